/* Reads FIELD=VALUE into any layout. It takes every value in the form that print.h writes. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "wire/walk.h"

/* Stores one value of the row, `offset` bits into the bytes. */
bool wire_parse_value(const struct wire_field *field, const char *text, void *bytes,
                      unsigned offset, struct error *error);

/* By its full name, or by the end of it where that is clear: "lid" for "details.lid". The name of
 * an array finds its first item, and "p_key[3]" is "p_key.3". */
bool wire_find(const struct wire_layout *layout, const void *bytes, const char *name,
               struct wire_place *place, struct error *error);

/* What assignments touched. */
struct wire_changes {
    uint64_t components; /* as an SA component mask */
    uint8_t bits[256];   /* ones over every value */
};

/* Applies FIELD=VALUE texts, in any order. An array takes values with commas between them. A value
 * behind a selector makes that "exactly" unless it is assigned too. */
bool wire_assign(const struct wire_layout *layout, void *bytes, char *const *assignments,
                 size_t count, struct wire_changes *changes, struct error *error);
