#include "route/slope.h"

#include <string.h>

#include "base/vector.h"

static void add_hops(struct slope *slope, uint32_t *count, const struct mesh *mesh, uint32_t s,
                     const uint8_t *direction, enum direction wanted)
{
    uint32_t first = *count;
    FOR_CHANNELS (c, mesh, s) {
        if (direction[c] != wanted)
            continue;
        struct hop hop = {mesh->channels.at[c].to, mesh->channels.at[c].port};
        uint32_t at = *count;
        while (at > first && slope->hops[at - 1].to != hop.to)
            at--;
        at = at == first ? *count : at;
        memmove(&slope->hops[at + 1], &slope->hops[at], ((*count)++ - at) * sizeof hop);
        slope->hops[at] = hop;
    }
}

void slope_init(struct slope *slope, const struct mesh *mesh, const uint8_t *direction,
                const uint16_t *top_down)
{
    *slope = (struct slope){
        .switch_count = mesh->switches.count,
        .top_down = top_down,
        .first = NEW_ARRAY(uint32_t, 2 * (size_t)mesh->switches.count + 1),
        .hops = NEW_ARRAY(struct hop, mesh->channels.count),
    };
    for (uint32_t s = 0, count = 0; s < mesh->switches.count; s++) {
        add_hops(slope, &count, mesh, s, direction, UP);
        slope->first[2 * s + 1] = count;
        add_hops(slope, &count, mesh, s, direction, DOWN);
        slope->first[2 * s + 2] = count;
    }
}

void slope_free(struct slope *slope)
{
    free(slope->first);
    free(slope->hops);
    *slope = (struct slope){0};
}

/* Takes the best of a switch's hops in every lane that has no descent yet. `turn` decides between
 * equals, so that different switches choose differently. */
VECTORISED static void relax(const struct slope *slope, uint32_t s, enum direction direction,
                             uint32_t turn, struct slope_ways *ways)
{
    uint32_t count;
    const struct hop *hops = slope_hops(slope, s, direction, &count);
    if (!count)
        return;
    int16_t best[SLOPE_LANES];
    int16_t port[SLOPE_LANES] = {0};
    int16_t choices[SLOPE_LANES] = {0};
    for (int lane = 0; lane < SLOPE_LANES; lane++)
        best[lane] = SLOPE_FAR;
    for (uint32_t left = count, i = turn % count; left; left--, i = i + 1 < count ? i + 1 : 0) {
        const int16_t *rest = ways[hops[i].to].length;
        int16_t number = hops[i].port;
        for (int lane = 0; lane < SLOPE_LANES; lane++) {
            int16_t better = (int16_t) - (rest[lane] < best[lane]);
            choices[lane] = (int16_t)((choices[lane] & ~better) + (rest[lane] <= best[lane]));
            port[lane] = (int16_t)((port[lane] & ~better) | (number & better));
            best[lane] = (int16_t)(rest[lane] < best[lane] ? rest[lane] : best[lane]);
        }
    }
    struct slope_ways *own = &ways[s];
    for (int lane = 0; lane < SLOPE_LANES; lane++) {
        int16_t take = (int16_t) - ((own->length[lane] == SLOPE_FAR) & (best[lane] < SLOPE_FAR));
        own->length[lane] = (int16_t)((own->length[lane] & ~take) | ((best[lane] + 1) & take));
        own->port[lane] = (int16_t)((own->port[lane] & ~take) | (port[lane] & take));
        own->choices[lane] = (int16_t)((own->choices[lane] & ~take) | (choices[lane] & take));
    }
}

void slope_measure(const struct slope *slope, const uint16_t *targets, uint32_t count,
                   struct slope_ways *ways)
{
    struct slope_ways none = {0};
    for (int lane = 0; lane < SLOPE_LANES; lane++) {
        none.length[lane] = SLOPE_FAR;
        none.port[lane] = NO_ROUTE;
    }
    for (uint32_t s = 0; s < slope->switch_count; s++)
        ways[s] = none;
    for (uint32_t lane = 0; lane < count; lane++)
        ways[targets[lane]].length[lane] = 0;
    for (uint32_t i = slope->switch_count; i--;) {
        uint32_t s = slope->top_down[i];
        relax(slope, s, DOWN, i + targets[0] / SLOPE_LANES, ways);
        memcpy(ways[s].descent, ways[s].length, sizeof ways[s].descent);
    }
    for (uint32_t i = 0; i < slope->switch_count; i++)
        relax(slope, slope->top_down[i], UP, i + targets[0] / SLOPE_LANES, ways);
}
