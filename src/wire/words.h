/* The names of values: 4X, HDR, Active, capability flags, and a reply's status. */
#pragma once

#include <stdint.h>

#include "base/error.h"
#include "wire/format.h"

/* Holds the names of every capability bit at once. */
enum { WORDS_SIZE = 640 };

static inline bool format_has_words(enum wire_format format)
{
    return format >= WIRE_CLASS;
}

/* The name of exactly this value, or NULL. */
const char *words_name(enum wire_format format, uint64_t value);

/* Flags are joined by commas, and what has no name is in hex. Returns the length. */
unsigned words_of(enum wire_format format, uint64_t value, char text[WORDS_SIZE]);

/* Reads what words_of writes, in any letter case, or a number. */
bool words_parse(enum wire_format format, const char *text, uint64_t *value, struct error *error);

/* What mad_result() means, such as "no records". */
const char *status_words(unsigned mgmt_class, unsigned status);
