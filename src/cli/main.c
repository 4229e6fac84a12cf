#include <string.h>

#include "base/alloc.h"
#include "cli/command.h"
#include "cli/recording.h"

#define COMMAND(name) &command_##name,
static const struct command *const commands[] = {
#include "cli/commands.def"
};

static void print_usage(FILE *stream)
{
    fputs("Usage: ibweave COMMAND [FLAG]...\n\n", stream);
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        fprintf(stream, "  %-10s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n`ibweave COMMAND --help` tells more. To try it without an adapter:\n"
          "  ibweave sm --once --fabric fattree3:16\n",
          stream);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        print_usage(stderr);
        return ERROR_INPUT;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        print_usage(stdout);
        return 0;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("ibweave " IBWEAVE_VERSION);
        return 0;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return recording_verdict(commands[i]->run(argc - 1, argv + 1));
    say("there is no command \"%s\"; see `ibweave --help`", argv[1]);
    return ERROR_INPUT;
}
