/* What the switches hold, by the switch indices of the fabric that is to be routed. */
#pragma once

#include "route/turns.h"

struct held_tables {
    const struct tables *tables;
    /* By switch: how many blocks from the first are known. The rest count as empty, and are
     * written. NULL if all are known. */
    const uint32_t *known_blocks;
};

static inline bool held_is_known(struct held_tables held, uint32_t switch_index, uint32_t block)
{
    return block < held.tables->block_count &&
           (!held.known_blocks || block < held.known_blocks[switch_index]);
}

static inline bool held_differs(struct held_tables held, const struct tables *goal,
                                uint32_t switch_index, uint32_t block)
{
    return !held_is_known(held, switch_index, block) ||
           !tables_blocks_match(tables_block(held.tables, switch_index, block),
                                tables_block(goal, switch_index, block));
}

/* The blocks of `goal` that are not held. */
uint32_t held_count_differences(struct held_tables held, const struct tables *goal);

const uint8_t *held_block(struct held_tables held, uint32_t switch_index, uint32_t block);

/* Adds the turns that the held tables give to `lids`, none of which is above `top_lid`. */
void held_add_turns(struct held_tables held, uint16_t top_lid, const uint16_t *lids,
                    uint32_t lid_count, struct turns *turns);
