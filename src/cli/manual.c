#include "cli/manual.h"

#include <ctype.h>
#include <string.h>

/* Leaves each character as it must be typed, and lets none act as a request. */
static void put_span(const char *text, size_t length)
{
    static const char special[] = "\\-'`^~";
    static const char *const escapes[] = {"\\e", "\\-", "\\(aq", "\\(ga", "\\(ha", "\\(ti"};
    if (*text == '.')
        fputs("\\&", stdout);
    for (const char *at = text; at < text + length; at++) {
        const char *found = strchr(special, *at);
        if (found)
            fputs(escapes[found - special], stdout);
        else
            putchar(*at);
    }
}

static void put(const char *before, const char *text, const char *after)
{
    fputs(before, stdout);
    put_span(text, strlen(text));
    fputs(after, stdout);
}

static void put_title(const char *command)
{
    fputs(".TH IBWEAVE", stdout);
    for (const char *at = command; *at; at++)
        printf("%s%c", at == command ? "-" : "", toupper((unsigned char)*at));
    puts(" 1 " IBWEAVE_DATE " \"ibweave " IBWEAVE_VERSION "\"\n.nh\n.ad l\n.SH NAME");
}

/* Prose is filled. Lines that spaces have set in columns stay as they are. */
static void put_details(const char *details)
{
    bool in_table = false;
    bool is_first = true;
    for (const char *line = details; *line; line += *line == '\n') {
        size_t length = strcspn(line, "\n");
        bool is_row = memmem(line, length, "  ", 2);
        if (length) {
            if (in_table && !is_row)
                puts(".fi");
            if (is_first || is_row != in_table || strncmp(line, "Exit status", 11) == 0)
                puts(is_row ? ".PP\n.nf" : ".PP");
            in_table = is_row;
            is_first = false;
            put_span(line, length);
            putchar('\n');
        }
        line += length;
    }
    if (in_table)
        puts(".fi");
}

void manual_command(const struct command *command, const struct flag *flags)
{
    put_title(command->name);
    put("ibweave-", command->name, " \\- ");
    put("", command->summary, "\n");
    put(".SH SYNOPSIS\n\\fBibweave ", command->name, "\\fR ");
    put("", command->arguments, "\n");
    put(".SH DESCRIPTION\n", command->summary, ".\n");
    if (command->details)
        put_details(command->details);
    puts(".SH OPTIONS");
    for (const struct flag *flag = flags; flag->name; flag++) {
        if (!flag->help)
            continue;
        puts(".TP");
        if (flag->letter)
            printf("\\fB\\-%c\\fR, ", flag->letter);
        put("\\fB\\-\\-", flag->name, "\\fR");
        if (flag->value)
            put(" \\fI", flag->value, "\\fR");
        put("\n", flag->help, "\n");
    }
    put(".SH EXAMPLES\n.nf\n", command->example, "\n.fi\n");
    puts(".SH SEE ALSO\n.BR ibweave (1)");
}

static const char overview[] =
    ".SH DESCRIPTION\n"
    "It manages, diagnoses, monitors and simulates an InfiniBand subnet.\n"
    "A command uses the local adapter, or with\n.B \\-\\-fabric\na simulated copy of a fabric.\n"
    "A node is named by its description, host name, GUID, LID or directed route, with\n"
    ".BI : PORT\nwhere that matters.\n"
    "The full manual is in\n.I share/doc/ibweave\nunder the prefix of the installation.\n";

static const char reference[] =
    ".SH ENVIRONMENT\n"
    ".TP\n.B SIM_HOST\nthe node of a simulated fabric that a program sits on\n"
    ".TP\n.B IBWEAVE_STATE_ROOT\nwhere managers keep their state, in place of " STATE_ROOT "\n"
    ".SH EXIT STATUS\n"
    ".TP\n.B 0\nall is well\n"
    ".TP\n.B 1\nfaults were found, or the job is incomplete\n"
    ".TP\n.B 2\nbad usage or input\n"
    ".TP\n.B 3\nno fabric could be reached\n";

void manual_program(const struct command *const *commands, size_t count)
{
    put_title("");
    puts("ibweave \\- InfiniBand subnet manager, diagnostics and fabric simulator\n"
         ".SH SYNOPSIS\n\\fBibweave\\fR COMMAND [FLAG]...");
    printf("%s.SH COMMANDS\n", overview);
    for (size_t i = 0; i < count; i++) {
        printf(".TP\n.BR ibweave-%s (1)\n", commands[i]->name);
        put("", commands[i]->summary, "\n");
    }
    fputs(reference, stdout);
    put(".SH EXAMPLES\n.nf\n", FIRST_EXAMPLE, "\n.fi\n");
}
