/* What every command shares: its flags and help, and the way it reports and ends. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "base/out.h"

#define STATE_ROOT "/var/lib/ibweave"

struct command {
    const char *name;
    const char *arguments; /* for the usage line */
    const char *summary;
    const char *details; /* optional paragraphs for --help */
    const char *example;
    void (*offer_operands)(void);      /* optional: calls help_offer with first operands */
    int (*run)(int argc, char **argv); /* argv[0] is the command's name; returns the exit status */
};

#define COMMAND(name) extern const struct command command_##name;
#include "cli/commands.def"
#undef COMMAND

/* One row gives a flag's parsing and its help. */
struct flag {
    const char *name;
    char letter;       /* or 0 */
    const char *value; /* what to call its value; NULL if it takes none */
    const char *help;  /* NULL leaves it out of the help */
    bool (*take)(const struct flag *flag, const char *text, struct error *error);
    void *target;
    uint64_t least;
    uint64_t most;
};

bool flag_true(const struct flag *flag, const char *text, struct error *error);   /* bool */
bool flag_string(const struct flag *flag, const char *text, struct error *error); /* const char * */
bool flag_number(const struct flag *flag, const char *text, struct error *error); /* uint64_t */
/* A uint64_t time, as are its bounds; the user may give a fraction. */
bool flag_seconds(const struct flag *flag, const char *text, struct error *error);

#define FLAG_SWITCH(name, letter, help, target)           \
    {                                                     \
        name, letter, NULL, help, flag_true, target, 0, 0 \
    }
#define FLAG_STRING(name, letter, value, help, target)       \
    {                                                        \
        name, letter, value, help, flag_string, target, 0, 0 \
    }
#define FLAG_NUMBER(name, letter, value, help, target, least, most) \
    {                                                               \
        name, letter, value, help, flag_number, target, least, most \
    }
#define FLAG_SECONDS(name, letter, help, target, least, most)            \
    {                                                                    \
        name, letter, "SECONDS", help, flag_seconds, target, least, most \
    }
#define FLAG_JSON(target) FLAG_SWITCH("json", 0, "report as JSON", target)
#define FLAGS_END \
    {             \
        0         \
    }

/* What is left of the command line. */
struct operands {
    char **at;
    int count;
};

/* Exits after --help, on a bad flag, or if the operands are too few or too many. */
struct operands command_parse(const struct command *command, const struct flag *flags, int argc,
                              char **argv, int fewest, int most);

/* One line on standard error, made harmless. */
__attribute__((format(printf, 1, 2))) void say(const char *format, ...);

/* Says the error's text, if it has any, and returns its exit status. */
int complain(const struct error *error);

/* A line that the next one replaces, on a terminal only. */
__attribute__((format(printf, 1, 2))) void progress(const char *format, ...);
void progress_end(void);

struct out *report_open(bool json);
/* The local time, to the second. */
void out_time(struct out *out, const char *key);
/* Returns `status`, or a failure if standard output refused the report. */
int report_close(struct out *out, int status);
