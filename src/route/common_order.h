/* Ranks for a transition: by port, and for every live link, `unrouted` ones included. */
#pragma once

#include "route/route.h"
#include "route/turns.h"

/* The routing's own ranks. For the caller to free. */
uint32_t *common_order_of_routing(const struct routing *routing, const struct turns *links);

/* Changes `rank` so that, beside all of `new_turns`, as many old turns as it can find rise in it:
 * first `preferred`, then `old_turns`. Returns whether all do. */
bool common_order_widen(uint32_t *rank, const struct fabric *fabric, const struct turns *new_turns,
                        const struct turns *preferred, const struct turns *old_turns);
