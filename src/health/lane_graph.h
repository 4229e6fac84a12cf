/* Which lane of which link waits on which: the dependencies of paths that use several lanes. */
#pragma once

#include "route/turns.h"

/* All zeros is an empty graph. */
struct lane_graph {
    ARRAY(uint64_t) edges;
    struct guid_map known;
};

/* One lane of a link, by the port that it leaves by. */
static inline uint32_t lane_of(uint32_t port, unsigned vl)
{
    return port << 4 | vl;
}

void lane_graph_add(struct lane_graph *graph, uint32_t from_lane, uint32_t to_lane);

/* True if there is a cycle. Its ports are then appended to `loop`, and `vls` has a bit for each
 * virtual lane that it uses. */
bool lane_graph_find_loop(struct lane_graph *graph, uint32_t port_count, struct port_indices *loop,
                          unsigned *vls);
void lane_graph_free(struct lane_graph *graph);
