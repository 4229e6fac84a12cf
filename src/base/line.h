/* Reads files that are made of lines of words, with comments after '#'. */
#pragma once

#include <stdint.h>

#include "base/text_file.h"

/* The next line that holds more than a comment, without that and without blanks at its ends. */
char *line_next(struct text_file *file);

/* Gives `take` each such line, and puts "PATH:LINE" before its error. A file with none is refused
 * unless `may_be_empty`. */
bool line_read_file(const char *path, bool may_be_empty,
                    bool (*take)(void *context, char *line, struct error *error), void *context,
                    struct error *error);

char *line_trim(char *text);
char *line_unquoted(char *text);

/* Cuts the text up to the next separator off `*rest`, trimmed. NULL once nothing is left. */
char *line_cut(char **rest, const char *separators);
/* The same, passing over empty pieces. */
char *line_word(char **rest, const char *separators);

/* Decimal, or hexadecimal after 0x. A number that C would read as a different, octal one is
 * refused.
 */
bool word_number(const char *word, uint64_t least, uint64_t most, uint64_t *number,
                 struct error *error);
/* The same for a key, which the error does not quote. */
bool word_key(const char *word, uint64_t *key, struct error *error);
bool word_guid(const char *word, uint64_t *guid, struct error *error);
