/* Zeroes the rows that the tables mark as secret. */
#pragma once

#include <stddef.h>

#include "wire/mad.h"

void wire_blank_keys(const struct wire_layout *layout, void *bytes);

/* In the header and the attribute of a datagram of MAD_SIZE bytes or more. It may be one segment
 * of a table, with parts of records. */
void mad_blank_keys(struct mad *mad, size_t length);

/* Where SMPs have keys, by attribute. All zeros knows none yet. */
struct key_memo {
    struct {
        uint32_t subject;
        uint8_t kept[MAD_SIZE / 2]; /* after that come only the routes */
    } masks[64];
};

/* The same for MAD_SIZE bytes, without walking the tables again for each SMP. */
void mad_blank_keys_quickly(struct mad *mad, struct key_memo *memo);
