/* Shortest paths that first climb and then descend, to many switches at once. */
#pragma once

#include "route/mesh.h"

enum { SLOPE_LANES = 64, SLOPE_FAR = 0x7000 };

enum direction { UNUSED, UP, DOWN };

struct hop {
    uint16_t to;
    uint8_t port;
};

/* The channels that climb and descend from each switch. They must form no cycle. */
struct slope {
    uint32_t switch_count;
    const uint16_t *top_down; /* every switch, before all that are below it; borrowed */
    uint32_t *first;          /* [2s] where its hops up start, [2s + 1] those down, and one more */
    struct hop *hops;         /* hops up to the same switch are adjacent */
};

/* From one switch to SLOPE_LANES others. A switch descends whenever that gets there. */
struct slope_ways {
    int16_t length[SLOPE_LANES];  /* SLOPE_FAR if there is no way */
    int16_t descent[SLOPE_LANES]; /* the same, without climbing */
    int16_t port[SLOPE_LANES];    /* of one shortest way, or NO_ROUTE */
    int16_t choices[SLOPE_LANES]; /* the number of ports that start a shortest way */
};

/* `direction` is by channel. */
void slope_init(struct slope *slope, const struct mesh *mesh, const uint8_t *direction,
                const uint16_t *top_down);
void slope_free(struct slope *slope);

/* Fills `ways`, by switch, for the `count` switches in `targets`. */
void slope_measure(const struct slope *slope, const uint16_t *targets, uint32_t count,
                   struct slope_ways *ways);

static inline const struct hop *slope_hops(const struct slope *slope, uint32_t s,
                                           enum direction direction, uint32_t *count)
{
    const uint32_t *first = &slope->first[2 * s + (direction == DOWN)];
    *count = first[1] - first[0];
    return slope->hops + first[0];
}
