#include "cli/command.h"
#include "cli/sim_remote.h"
#include "sim/fault_words.h"

static int run(int argc, char **argv)
{
    struct buffer details = {0};
    buffer_add_string(&details, "It works inside `ibweave sim`. A NODE is a description, a GUID or "
                                "a LID, and a PORT\nis NODE:NUMBER, or just a host. The faults:\n");
    sim_fault_help(&details);
    struct command described = command_fault;
    described.details = buffer_string(&details);

    bool json = false;
    const struct flag flags[] = {FLAG_JSON(&json), FLAGS_END};
    struct operands words = command_parse(&described, flags, argc, argv, 1, FAULT_MAX_WORDS);
    buffer_free(&details);
    return sim_remote_fault((const char *const *)words.at, (unsigned)words.count, json);
}

const struct command command_fault = {
    .name = "fault",
    .arguments = "FAULT [OPERAND]...",
    .summary = "Break or mend a part of the simulated fabric",
    .example = "ibweave fault cut leaf03:8",
    .run = run,
};
