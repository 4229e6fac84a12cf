/* The linear forwarding tables of every switch: which port each LID leaves by. */
#pragma once

#include <stddef.h>
#include <string.h>

#include "fabric/fabric.h"

/* One row for each switch index. A block of 64 LIDs is one cache line and one datagram. */
struct tables {
    uint8_t *ports;
    uint32_t switch_count;
    uint32_t block_count;
    uint16_t top_lid;
};

/* The entries are left for the caller to fill, all of them: 0 is a port, and NO_ROUTE is 255. */
void tables_init(struct tables *tables, uint32_t switch_count, uint16_t top_lid);
void tables_free(struct tables *tables);

/* The highest LID in use, LMC included. */
uint16_t fabric_top_lid(const struct fabric *fabric);

static inline bool tables_blocks_match(const uint8_t *a, const uint8_t *b)
{
    uint64_t difference = 0;
    for (size_t at = 0; at < LIDS_PER_BLOCK; at += sizeof difference) {
        uint64_t x, y;
        memcpy(&x, a + at, sizeof x);
        memcpy(&y, b + at, sizeof y);
        difference |= x ^ y;
    }
    return !difference;
}

static inline size_t tables_row_size(const struct tables *tables)
{
    return (size_t)tables->block_count * LIDS_PER_BLOCK;
}

static inline uint8_t *tables_row(const struct tables *tables, uint32_t switch_index)
{
    return tables->ports + switch_index * tables_row_size(tables);
}

static inline uint8_t *tables_block(const struct tables *tables, uint32_t switch_index,
                                    uint32_t block)
{
    return tables_row(tables, switch_index) + (size_t)block * LIDS_PER_BLOCK;
}
