#include <string.h>

#include "base/alloc.h"
#include "cli/command.h"
#include "cli/help.h"
#include "cli/recording.h"

#define COMMAND(name) &command_##name,
static const struct command *const commands[] = {
#include "cli/commands.def"
};

int main(int argc, char **argv)
{
    if (argc < 2) {
        help_usage(stderr, commands, COUNT_OF(commands));
        return ERROR_INPUT;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0 ||
        strcmp(argv[1], "help") == 0) {
        help_usage(stdout, commands, COUNT_OF(commands));
        return 0;
    }
    if (strncmp(argv[1], "--help=", strlen("--help=")) == 0)
        return help_program(commands, COUNT_OF(commands), argv[1] + strlen("--help="));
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
