/* --help, from the commands' own tables. --help=man gives the same as a manual page, and
 * --help=words as rows for a shell's completion: a word, the name of its value or "-", and its
 * meaning, with tabs between. */
#pragma once

#include "cli/command.h"

void help_usage(FILE *stream, const struct command *const *commands, size_t count);

/* Both return the exit status. A command's `form` may be NULL, for text. */
int help_program(const struct command *const *commands, size_t count, const char *form);
int help_command(const struct command *command, const struct flag *flags, const char *form);

/* One row, for a word that takes no value. */
void help_offer(const char *word, const char *meaning);
