/* The order in which to write new tables over any old ones, in waves of blocks.
 *
 * After every single write, in any order within a wave, there is no credit loop, unless the old
 * tables had one: that is gone by the first pause. A route that is whole before and after stays
 * whole throughout, but for those through the `interrupted` entries. */
#pragma once

#include "route/held.h"
#include "route/prove.h"
#include "route/route.h"

struct block_write {
    uint32_t switch_index;
    uint32_t block;
    const uint8_t *ports; /* LIDS_PER_BLOCK of them */
};

/* Every write of a wave must be confirmed before the next wave starts. */
struct wave {
    struct block_write *writes; /* by switch and block, within the urgent ones and the others */
    uint32_t count;
    uint32_t urgent_count; /* so many, the first, mend routes to hosts */
    /* Packets that were sent on by earlier entries must have left the next switch first: wait for
     * the switches' packet lifetime. On a fat tree no route between hosts waits for this. */
    bool needs_pause;
};

struct transition {
    ARRAY(struct wave) waves;
    uint32_t write_count;
    /* Working entries that are taken out until after a pause, since no order of writes avoids a
     * loop with them in place. */
    uint64_t interrupted;
    struct block_write *writes;
    uint8_t *interim_blocks;
};

/* `proof` is that of the routing, with any multicast trees that stay in place. Writes point into
 * the routing's tables. The waves are proved, and it fails if that does. Free it either way.
 *
 * To stop halfway, apply the confirmed writes to the held tables and plan again from those. */
bool transition_plan(struct transition *transition, const struct fabric *fabric,
                     struct held_tables held, const struct routing *routing,
                     const struct proof *proof, struct error *error);
void transition_free(struct transition *transition);
