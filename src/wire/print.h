/* Writes any layout as text or JSON, with its values decoded. */
#pragma once

#include "base/out.h"
#include "wire/walk.h"

#define WIRE_ALL_COMPONENTS UINT64_MAX

enum wire_keys { WIRE_HIDE_KEYS, WIRE_SHOW_KEYS };

/* Adds the rows that an SA component mask selects to the open object or line. */
void wire_print(struct out *out, const struct wire_layout *layout, const void *bytes,
                uint64_t components, enum wire_keys keys);

/* One value of the row, which starts `offset` bits into the bytes. */
void wire_print_value(struct out *out, const char *key, const struct wire_field *field,
                      const void *bytes, unsigned offset, enum wire_keys keys);
