/* The form of every file in the state folder: a line "ibweave-KIND VERSION", lines of words, and a
 * line "end COUNT", so that a damaged or newer file is never taken for a good one. */
#pragma once

#include <stdint.h>

#include "base/buffer.h"
#include "base/text_file.h"

enum { STATE_MAX_WORDS = 4 };

struct state_words {
    char *at[STATE_MAX_WORDS];
    unsigned count;
};

/* The next line that holds more than a comment. False at the end of the file. */
bool state_next_words(struct text_file *file, struct state_words *words);

/* True for the line "NAME NUMBER". */
bool state_is_setting(const struct state_words *words, const char *name, uint64_t *value);

typedef bool state_line_reader(void *context, const struct text_file *file,
                               const struct state_words *words, struct error *error);

/* Gives `read_line` each line between the first and the last. */
bool state_file_read(struct text_file *file, const char *kind, unsigned version,
                     state_line_reader *read_line, void *context, struct error *error);

/* `text` starts empty, and gets whole lines in between. */
void state_file_begin(struct buffer *text, const char *kind, unsigned version);
void state_file_end(struct buffer *text);
