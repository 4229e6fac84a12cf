/* Picks for each host of a tree the path down to it from one top switch, its trunk. Traffic to the
 * host joins the trunk as early as it can, so a link down carries as few destinations as possible.
 * On a full tree this is D-mod-k. */
#pragma once

#include "route/plan.h"
#include "route/slope.h"

enum { TREE_MAX_LEVELS = 8 };

/* Links up from a switch that lead towards one top: a range of its hops. */
struct fan {
    uint8_t first;
    uint8_t count;
};

struct trunks {
    uint32_t top_count;
    struct fan *fans; /* [switch * top_count + top]; all its hops up if none leads there */
    uint16_t *top;    /* by column */
    /* By level less one, then by column: spreads hosts over equal links above that level. */
    uint16_t *turn[TREE_MAX_LEVELS];
};

void trunks_choose(struct trunks *trunks, const struct baseline *plan, const struct slope *slope,
                   const uint16_t *level);
void trunks_free(struct trunks *trunks);
