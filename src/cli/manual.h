/* Writes manual pages to standard output. */
#pragma once

#include "cli/command.h"

#define FIRST_EXAMPLE "ibweave sm --once --fabric fattree3:16"

void manual_program(const struct command *const *commands, size_t count);
void manual_command(const struct command *command, const struct flag *flags);
