/* Brings a query's scan and every linked port's counters up to date, round after round.
 *
 * Only the first round discovers everything by directed routes. After it the counters, which go by
 * LID and leave the managers' lane alone, tell which links have been down and which LIDs have
 * moved. Nothing is ever written. */
#pragma once

#include <stdatomic.h>

#include "query/query.h"
#include "scan/counters.h"
#include "web/atlas.h"

/* Every node is read again once in so many rounds, for what no counter shows. */
enum { AUDIT_ROUNDS = 30 };

/* Set `query`, and leave the rest zero. */
struct collector {
    struct query *query;
    atomic_bool is_stopping; /* any thread may set it, to cut a round short */
    struct counters counters;
    ARRAY(struct counted_node) layout; /* the nodes that the counters are indexed for */
    uint32_t rounds;
};

/* `atlas` holds the round before. The samples then go by the indices of the query's scan. */
bool collector_run(struct collector *collector, const struct atlas *atlas, struct error *error);
void collector_free(struct collector *collector);
