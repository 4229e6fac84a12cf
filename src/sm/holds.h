/* Keeps a link between switches out of the routes for a while after it comes up, and for twice as
 * long each time that it does so again soon. */
#pragma once

#include "base/clock.h"
#include "scan/scan.h"
#include "sm/drains.h"

#define FIRST_HOLD (5 * SECOND)
#define LONGEST_HOLD (3600 * SECOND)
/* A link that has been in use for so long starts afresh. */
#define HOLD_MEMORY (600 * SECOND)

struct hold {
    struct link_end end; /* the lesser */
    unsigned flaps;      /* how often it has come up, less one */
    uint64_t until;
};

/* All zeros is none. */
struct holds {
    ARRAY(struct hold) list;
    struct guid_map by_key;
};

/* Holds the links that a discovery has newly found, and forgets old holds. */
void holds_note_returns(struct holds *holds, const struct scan *scan, uint64_t now);

/* When the next hold ends, or NEVER. */
uint64_t holds_next_end(const struct holds *holds, uint64_t now);

/* Marks held and drained links as unrouted, but for those that are the only way to somewhere. The
 * steadiest are used for that, and drained ones last. Lists the links that it marks, by one end. */
struct left_out {
    ARRAY(uint32_t) ports;
};
void holds_leave_out(struct holds *holds, const struct drains *drains, struct fabric *fabric,
                     uint64_t now, struct left_out *left_out);

void holds_free(struct holds *holds);
