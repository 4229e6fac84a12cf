/* What the switches' linear tables hold, as far as replies have confirmed it. It outlasts sweeps,
 * so that a repair reads no table, and one that was cut short goes on from where it was. */
#pragma once

#include "fabric/tables.h"

struct mirror_row {
    uint64_t guid;
    uint16_t top;
    bool is_read; /* else `known_blocks` and the entries mean nothing */
};

/* By switch index. All zeros knows nothing. */
struct mirror {
    struct tables tables;
    struct mirror_row *rows;
    uint32_t *known_blocks; /* from the first */
};

/* Takes on the switches of this fabric and the size of this plan. A switch that has rebooted, or
 * that somebody else has written to, shows it by its top and is to be read again. */
void mirror_align(struct mirror *mirror, const struct fabric *fabric, const struct tables *plan);

/* Leaves it knowing nothing. */
void mirror_free(struct mirror *mirror);

static inline uint16_t switch_top(const struct node *node)
{
    return switch_info_linear_fdb_top(&node->switch_info);
}
