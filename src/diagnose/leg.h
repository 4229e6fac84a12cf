/* One direction of a trace. */
#pragma once

#include "fabric/names.h"
#include "health/multicast_checks.h"
#include "query/query.h"

/* All zeros is an empty one. Indices are those of the query's scan. */
struct leg {
    ARRAY(uint32_t) exits; /* the ports that packets leave by; each has a peer */
    bool arrives;
    struct name outcome; /* as a sentence */
};

/* Returns the end port that the tables lead to, or NONE. They are followed on past a link that is
 * not Active, though packets are not. */
uint32_t leg_follow(struct leg *leg, struct query *query, uint32_t source, uint16_t lid);

/* A multicast packet's way to one end port, or for NONE its whole tree, nearest links first. */
void leg_follow_group(struct leg *leg, const struct fabric *fabric,
                      const struct multicast_block *block, unsigned mlid, uint32_t source,
                      uint32_t end);
