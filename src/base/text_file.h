/* Reads a text file line by line, however it was saved: with a byte-order mark, or any line ending.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"

enum { TEXT_FILE_MAX_BYTES = 256 << 20 };

struct text_file {
    const char *path; /* borrowed */
    unsigned line;    /* the number of the line last returned */
    char *text;
    char *next;
    char *end;
};

bool text_file_open(struct text_file *file, const char *path, struct error *error);

/* Reads a copy of a string as if it were a file of that name. */
void text_file_from(struct text_file *file, const char *name, const char *text);

/* The next line without its ending, or NULL. Lines may be edited, and last until the file is
 * closed. */
char *text_file_next_line(struct text_file *file);

/* Takes out the codes that colour a terminal, as `grep --color` and terminal logs leave them. */
void text_drop_colours(char *text);
void text_file_drop_colours(struct text_file *file);

void text_file_close(struct text_file *file);

/* For files of any size: hands each line to `take`, and puts "PATH:LINE: " before its error. */
bool text_file_stream(const char *path,
                      bool (*take)(void *context, char *line, struct error *error), void *context,
                      struct error *error);

/* Fails with "PATH:LINE: cause" for the line last returned. */
#define FAIL_AT_LINE(file, error, ...)           \
    (error_set(error, ERROR_INPUT, __VA_ARGS__), \
     error_prefix(error, "%s:%u", (file)->path, (file)->line), false)
