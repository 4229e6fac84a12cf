/* Decides when each entry of one block of LIDs may change, on all switches.
 *
 * Time is counted in phases, with a pause between them, and in steps within a phase. An entry may
 * change once the turn out of it is allowed, the turns into it were allowed when the phase began,
 * and the route from its next hop is no worse than its own.
 *
 * If old and new turns all rise in rank, that always ends. Entries that are broken, or whose rank
 * rises, can go in falling order of new rank; the others then go in rising order of old rank. */
#pragma once

#include "route/destinations.h"
#include "route/held.h"

struct schedule_rules {
    struct held_tables held;
    const struct tables *goal;
    const struct destination *destinations;
    const struct turns *links;
    const uint32_t *rank; /* by port */
    /* Some old turns do not rise in rank. The first phase then takes none but `old_turns`, if those
     * are given, and ends by withdrawing the entries at fault. */
    bool clears_first;
    const struct turns *old_turns;
};

/* The phase in the high half, the step in the low. */
typedef uint32_t moment;
enum { MOMENT_PHASE = 1 << 16 };

struct scheduled_write {
    moment at;
    bool is_urgent;
    bool is_final;
    uint32_t switch_index;
    uint32_t block;
    uint32_t interim; /* unless it is final: the index of its contents */
};

struct table_block {
    uint8_t ports[LIDS_PER_BLOCK];
};

/* What one thread has scheduled, and its scratch space. */
struct scheduler {
    ARRAY(struct scheduled_write) writes;
    ARRAY(struct table_block) interims;
    uint64_t interrupted;
    bool has_failed; /* it met an old turn that the rules do not provide for */

    const struct schedule_rules *rules;
    struct scheduled_switch *switches;
    ARRAY(struct scheduled_row) rows;
    uint32_t *pending;
    uint32_t pending_count;
    uint32_t *path;
    uint32_t stamp;
    unsigned lane; /* the LID in hand, within its block */
    const struct destination *destination;
    const struct turns *only_turns; /* in place of the ranks */
};

void scheduler_init(struct scheduler *scheduler, const struct schedule_rules *rules);
/* All zeros is fine. */
void scheduler_free(struct scheduler *scheduler);

/* `differs` is by switch: whether the block is to be written there. */
void schedule_block(struct scheduler *scheduler, uint32_t block, const bool *differs);
