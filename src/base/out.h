/* The one writer behind text and JSON. A command states typed values once, by key, and the writer
 * lays them out. Strings may hold anything: they come out as harmless text in both formats.
 *
 *   call          JSON            text
 *   out_object    {...}           "key:" and its members below it, one a line
 *   out_line      {...}           its members on one line, as key=value
 *   out_list      [...]           "key:" and its items below it; nothing when it is empty
 *   out_row       [...]           its items on one line
 *   out_table     [{...}, ...]    aligned columns; each item is an out_object of plain values
 *
 * Each of those is closed by out_end. The key is NULL at the top and inside a list or table.
 * JSON takes one line for each value at the top. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

enum out_format { OUT_TEXT, OUT_JSON };

struct out;

struct out *out_open(FILE *stream, enum out_format format);
void out_flush(struct out *out);
/* False if the stream refused any of it. */
bool out_close(struct out *out);
/* For a writer that was opened with no stream: its text, without the last newline, to free. */
char *out_close_string(struct out *out);

void out_object(struct out *out, const char *key);
void out_line(struct out *out, const char *key);
void out_list(struct out *out, const char *key);
void out_row(struct out *out, const char *key);
void out_table(struct out *out, const char *key);
void out_end(struct out *out);

void out_uint(struct out *out, const char *key, uint64_t value);
void out_real(struct out *out, const char *key, double value, int decimals);
void out_bool(struct out *out, const char *key, bool value);
/* A string in JSON too, whose numbers cannot hold 64 bits. */
void out_hex(struct out *out, const char *key, uint64_t value, unsigned digits);
/* Our own text, which needs no escaping. */
void out_word(struct out *out, const char *key, const char *word, size_t length);
void out_text(struct out *out, const char *key, const char *text, size_t length);
void out_string(struct out *out, const char *key, const char *string);
__attribute__((format(printf, 3, 4))) void out_printf(struct out *out, const char *key,
                                                      const char *format, ...);

static inline void out_guid(struct out *out, const char *key, uint64_t guid)
{
    out_hex(out, key, guid, 16);
}
