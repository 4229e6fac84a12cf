#include "cli/help.h"

#include <ctype.h>
#include <string.h>

#include "cli/manual.h"

enum { HELP_COLUMN = 28 };

void help_usage(FILE *stream, const struct command *const *commands, size_t count)
{
    fputs("Usage: ibweave COMMAND [FLAG]...\n\n", stream);
    for (size_t i = 0; i < count; i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`ibweave COMMAND --help` tells more.\n\n"
          "Example, which needs no adapter:\n  " FIRST_EXAMPLE "\n",
          stream);
}

static void print_text(const struct command *command, const struct flag *flags)
{
    printf("Usage: ibweave %s %s\n\n%s.\n\n", command->name, command->arguments, command->summary);
    if (command->details)
        printf("%s\n\n", command->details);
    for (const struct flag *flag = flags; flag->name; flag++) {
        if (!flag->help)
            continue;
        int width = flag->letter ? printf("  -%c, ", flag->letter) : printf("      ");
        width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
        printf("%*s %s\n", width < HELP_COLUMN ? HELP_COLUMN - width : 0, "", flag->help);
    }
    printf("\nExample:\n  %s\n", command->example);
}

void help_offer(const char *word, const char *meaning)
{
    printf("%s\t-\t%s\n", word, meaning);
}

/* The details list a command's verbs on lines that are indented by two. */
static void offer_verbs(const struct command *command)
{
    for (const char *line = command->details; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        if (strncmp(line, "  ", 2) != 0 || !islower((unsigned char)line[2]))
            continue;
        const char *verb = line + 2;
        int length = (int)strcspn(verb, " \n");
        if (strncmp(verb, command->name, strlen(command->name)) != 0)
            printf("%.*s\t-\t\n", length, verb);
    }
}

static void print_words(const struct command *command, const struct flag *flags)
{
    offer_verbs(command);
    if (command->offer_operands)
        command->offer_operands();
    for (const struct flag *flag = flags; flag->name; flag++) {
        const char *value = flag->value ? flag->value : "-";
        if (flag->help)
            printf("--%s\t%s\t%s\n", flag->name, value, flag->help);
        if (flag->help && flag->letter)
            printf("-%c\t%s\t%s\n", flag->letter, value, flag->help);
    }
    help_offer("--help", "tell how it is used");
}

static int refuse_form(const char *form)
{
    say("--help=%s: the forms are man and words", form);
    return ERROR_INPUT;
}

int help_command(const struct command *command, const struct flag *flags, const char *form)
{
    if (!form)
        print_text(command, flags);
    else if (strcmp(form, "man") == 0)
        manual_command(command, flags);
    else if (strcmp(form, "words") == 0)
        print_words(command, flags);
    else
        return refuse_form(form);
    return 0;
}

int help_program(const struct command *const *commands, size_t count, const char *form)
{
    if (strcmp(form, "man") == 0) {
        manual_program(commands, count);
    } else if (strcmp(form, "words") == 0) {
        for (size_t i = 0; i < count; i++)
            help_offer(commands[i]->name, commands[i]->summary);
        help_offer("--help", "list the commands");
        help_offer("--version", "tell the version");
    } else {
        return refuse_form(form);
    }
    return 0;
}
