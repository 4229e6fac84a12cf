/* Inside a baseline, and the engines that fill it.
 *
 * The routes are a grid with a row for each switch. A column holds the port by which each switch
 * sends towards one destination; the entry of the destination's own switch, its home, means
 * nothing. Column s leads to switch s itself. The hosts' columns follow, switch by switch. */
#pragma once

#include "route/baseline.h"
#include "route/mesh.h"

/* So many entries can be read from any column on, or from the one past the last. */
enum { PLAN_OVERREAD = 16 };

struct turn {
    uint32_t in; /* channels */
    uint32_t out;
};

struct baseline {
    /* What was planned for. All else follows from it. */
    enum route_engine wanted;
    struct mesh mesh;
    ARRAY(uint8_t) host_ports; /* rising within each switch */
    uint32_t *first_host;      /* by switch, and one more */
    uint8_t lmc;               /* the largest */
    bool *is_root;             /* by switch; NULL without that hint */

    enum route_engine engine;
    /* By switch, and one more. A switch with hosts has a column for each, and at least one for each
     * LID of a host: the further LIDs of a host take the columns of the hosts after it. */
    uint32_t *first_column;
    uint32_t column_count;
    size_t stride; /* past the last column, the rows hold NO_ROUTE */
    uint8_t *grid;

    unsigned levels;
    uint32_t top_count;       /* tree: so many switches, the first in `precedence`, form its top */
    uint16_t *precedence;     /* tree, safe: the switches, as order_rank_channels takes them */
    ARRAY(struct turn) turns; /* graph: those that the grid uses */
};

/* Fills the rest of a baseline from what was planned for. */
void plan_routes(struct baseline *plan, unsigned threads);

/* False if the fabric is no tree. With ROUTE_TREE wanted, only if it has too many levels. */
bool tree_plan(struct baseline *plan, unsigned threads);
void graph_plan(struct baseline *plan);
void safe_plan(struct baseline *plan);

/* Ranks the channels of a fabric that has changed, keeping as many turns of the plan as it can. */
void graph_rerank(const struct baseline *plan, struct mesh *now);

/* Every row, for the caller to free. */
uint8_t **plan_rows(const struct baseline *plan);

static inline uint8_t *plan_row(const struct baseline *plan, uint32_t s)
{
    return plan->grid + s * plan->stride;
}

static inline uint32_t plan_hosts(const struct baseline *plan, uint32_t s)
{
    return plan->first_host[s + 1] - plan->first_host[s];
}

static inline uint32_t plan_columns(const struct baseline *plan, uint32_t s)
{
    return plan->first_column[s + 1] - plan->first_column[s];
}
