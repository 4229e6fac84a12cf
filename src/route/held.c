#include "route/held.h"

#include <string.h>

uint32_t held_count_differences(struct held_tables held, const struct tables *goal)
{
    uint32_t count = 0;
    for (uint32_t s = 0; s < goal->switch_count; s++)
        for (uint32_t block = 0; block < goal->block_count; block++)
            count += held_differs(held, goal, s, block);
    return count;
}

const uint8_t *held_block(struct held_tables held, uint32_t switch_index, uint32_t block)
{
    static const uint8_t empty[LIDS_PER_BLOCK] = {[0 ... LIDS_PER_BLOCK - 1] = NO_ROUTE};
    return held_is_known(held, switch_index, block) ? tables_block(held.tables, switch_index, block)
                                                    : empty;
}

void held_add_turns(struct held_tables held, uint16_t top_lid, const uint16_t *lids,
                    uint32_t lid_count, struct turns *turns)
{
    uint32_t count = turns->switch_count;
    uint32_t last_block = top_lid / LIDS_PER_BLOCK;
    uint32_t *switches = NEW_ARRAY(uint32_t, count);
    uint32_t *stops = NEW_ARRAY(uint32_t, count);
    bool all_known = true;
    for (uint32_t s = 0; s < count; s++) {
        switches[s] = s;
        all_known &= held_is_known(held, s, last_block);
    }
    struct tables padded = {0};
    if (!all_known) {
        tables_init(&padded, count, top_lid);
        for (uint32_t s = 0; s < count; s++)
            for (uint32_t block = 0; block <= last_block; block++)
                memcpy(tables_block(&padded, s, block), held_block(held, s, block), LIDS_PER_BLOCK);
    }
    turns_add_routes(turns, all_known ? held.tables : &padded, switches, count, lids, lid_count,
                     stops);
    tables_free(&padded);
    free(switches);
    free(stops);
}
