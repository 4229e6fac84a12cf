#include <assert.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "base/number.h"
#include "cli/command.h"
#include "cli/help.h"

enum { MOST_FLAGS = 96, FIRST_LONG_CODE = 256 };

bool flag_true(const struct flag *flag, const char *text, struct error *error)
{
    (void)text, (void)error;
    *(bool *)flag->target = true;
    return true;
}

bool flag_string(const struct flag *flag, const char *text, struct error *error)
{
    *(const char **)flag->target = text;
    return *text || FAIL(error, ERROR_INPUT, "its %s is empty", flag->value);
}

bool flag_number(const struct flag *flag, const char *text, struct error *error)
{
    uint64_t *number = flag->target;
    if (number_parse(text, number) && *number >= flag->least && *number <= flag->most)
        return true;
    if (flag->most == UINT64_MAX)
        return FAIL(error, ERROR_INPUT,
                    "\"%s\" is not a %s: give it in decimal, or in hex after 0x", text,
                    flag->value);
    return FAIL(error, ERROR_INPUT, "\"%s\" is not a number from %" PRIu64 " to %" PRIu64, text,
                flag->least, flag->most);
}

bool flag_seconds(const struct flag *flag, const char *text, struct error *error)
{
    char *end;
    double time = strtod(text, &end) * SECOND;
    if (end == text || *end || !(time >= (double)flag->least && time <= (double)flag->most))
        return FAIL(error, ERROR_INPUT, "\"%s\" is not a number of seconds from %g to %.0f", text,
                    (double)flag->least / SECOND, (double)flag->most / SECOND);
    *(uint64_t *)flag->target = (uint64_t)time;
    return true;
}

static _Noreturn void refuse(const struct command *command, const struct error *error)
{
    say("%s; see `ibweave %s --help`", error->text, command->name);
    exit(ERROR_INPUT);
}

/* getopt's code for a flag. */
static int code_of(const struct flag *flags, const struct flag *flag)
{
    return flag->letter ? flag->letter : FIRST_LONG_CODE + (int)(flag - flags);
}

static bool take_flag(const struct flag *flags, int code, const char *word, struct error *error)
{
    for (const struct flag *flag = flags; flag->name; flag++) {
        if (code_of(flags, flag) != code)
            continue;
        if (flag->take(flag, optarg, error))
            return true;
        error_prefix(error, "--%s", flag->name);
        return false;
    }
    if (code == ':')
        return FAIL(error, ERROR_INPUT, "%s needs a value", word);
    if (optopt && strncmp(word, "--", 2) != 0)
        return FAIL(error, ERROR_INPUT, "there is no flag -%c", optopt);
    return FAIL(error, ERROR_INPUT, "%s is unknown, ambiguous or takes no value", word);
}

struct operands command_parse(const struct command *command, const struct flag *flags, int argc,
                              char **argv, int fewest, int most)
{
    struct option options[MOST_FLAGS + 2] = {{"help", optional_argument, NULL, 'h'}};
    char letters[2 * MOST_FLAGS + 3] = ":h";
    char *next_letter = letters + 2;
    for (const struct flag *flag = flags; flag->name; flag++) {
        assert(flag - flags < MOST_FLAGS);
        int has_value = flag->value ? required_argument : no_argument;
        options[1 + flag - flags] =
            (struct option){flag->name, has_value, NULL, code_of(flags, flag)};
        if (flag->letter)
            *next_letter++ = flag->letter;
        if (flag->letter && flag->value)
            *next_letter++ = ':';
    }

    struct error error;
    for (int code; (code = getopt_long(argc, argv, letters, options, NULL)) != -1;) {
        if (code == 'h')
            exit(help_command(command, flags, optarg));
        if (!take_flag(flags, code, argv[optind - 1], &error))
            refuse(command, &error);
    }
    struct operands operands = {argv + optind, argc - optind};
    if (operands.count < fewest)
        error_set(&error, ERROR_INPUT, "usage: ibweave %s %s", command->name, command->arguments);
    else if (operands.count > most)
        error_set(&error, ERROR_INPUT, "unexpected argument \"%s\"", operands.at[most]);
    else
        return operands;
    refuse(command, &error);
}
