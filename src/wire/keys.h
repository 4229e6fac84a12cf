/* Zeroes the rows that the tables mark as secret. */
#pragma once

#include <stddef.h>

#include "wire/mad.h"

void wire_blank_keys(const struct wire_layout *layout, void *bytes);

/* In the header and the attribute of a datagram of MAD_SIZE bytes or more. It may be one segment
 * of a table, with parts of records. */
void mad_blank_keys(struct mad *mad, size_t length);
