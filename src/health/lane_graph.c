#include "health/lane_graph.h"

#include "base/sort.h"

enum colour { UNSEEN, ON_PATH, CLEARED };

void lane_graph_add(struct lane_graph *graph, uint32_t from_lane, uint32_t to_lane)
{
    uint64_t edge = (uint64_t)from_lane << 32 | to_lane;
    if (guid_map_get(&graph->known, edge + 1) != NONE)
        return;
    guid_map_put(&graph->known, edge + 1, 0);
    ARRAY_PUSH(graph->edges, edge);
}

/* Depth first from one lane. Returns the lane that closes a cycle, which `path` then ends with. */
static uint32_t search(const struct lane_graph *graph, uint32_t *next_edge, uint8_t *colours,
                       struct port_indices *path)
{
    while (path->count) {
        uint32_t lane = path->at[path->count - 1], edge = next_edge[lane]++;
        colours[lane] = ON_PATH;
        if (edge >= graph->edges.count || graph->edges.at[edge] >> 32 != lane) {
            colours[lane] = CLEARED;
            path->count--;
            continue;
        }
        uint32_t to = (uint32_t)graph->edges.at[edge];
        if (colours[to] == ON_PATH)
            return to;
        if (colours[to] == UNSEEN)
            ARRAY_PUSH(*path, to);
    }
    return NONE;
}

bool lane_graph_find_loop(struct lane_graph *graph, uint32_t port_count, struct port_indices *loop,
                          unsigned *vls)
{
    uint32_t *next_edge = NEW_ARRAY(uint32_t, lane_of(port_count, 0));
    uint8_t *colours = NEW_ARRAY(uint8_t, lane_of(port_count, 0));
    sort_numbers(graph->edges.at, graph->edges.count);
    for (uint32_t edge = graph->edges.count; edge-- > 0;)
        next_edge[graph->edges.at[edge] >> 32] = edge;

    struct port_indices path = {0};
    uint32_t closing = NONE;
    for (uint32_t edge = 0; edge < graph->edges.count && closing == NONE; edge++) {
        uint32_t start = (uint32_t)(graph->edges.at[edge] >> 32);
        if (colours[start] == UNSEEN) {
            ARRAY_PUSH(path, start);
            closing = search(graph, next_edge, colours, &path);
        }
    }
    *vls = 0;
    FOR_EACH (lane, path) {
        if (*vls || *lane == closing) {
            ARRAY_PUSH(*loop, *lane >> 4);
            *vls |= 1U << (*lane & 15);
        }
    }
    ARRAY_FREE(path);
    free(next_edge);
    free(colours);
    return closing != NONE;
}

void lane_graph_free(struct lane_graph *graph)
{
    ARRAY_FREE(graph->edges);
    guid_map_free(&graph->known);
}
