#include "route/trunks.h"

#include <string.h>

#include "base/groups.h"
#include "base/random.h"

struct chooser {
    struct trunks *trunks;
    const struct baseline *plan;
    const struct slope *slope;
    const uint16_t *level;
    uint16_t *top_number; /* by switch */
    /* By switch: one of those at its level that it is joined to through higher levels. */
    uint16_t *plane;
    uint32_t *plane_use;  /* trunks so far, by plane */
    uint32_t *switch_use; /* by switch */
    float *hop_use;       /* by hop, in units of hop_step */
    float *hop_step;
    bool *visited;
};

static void find_planes(struct chooser *chooser)
{
    const struct slope *slope = chooser->slope;
    uint32_t *groups = groups_new(slope->switch_count);
    for (uint32_t first = 0, end = 0; first < slope->switch_count; first = end) {
        uint16_t level = chooser->level[slope->top_down[first]];
        for (; end < slope->switch_count && chooser->level[slope->top_down[end]] == level; end++) {
            uint16_t s = slope->top_down[end];
            uint32_t count;
            const struct hop *up = slope_hops(slope, s, UP, &count);
            for (uint32_t i = 0; i < count; i++)
                groups_join(groups, s, up[i].to);
        }
        for (uint32_t i = first; i < end; i++)
            chooser->plane[slope->top_down[i]] =
                (uint16_t)groups_leader(groups, slope->top_down[i]);
    }
    free(groups);
}

static void find_fans(struct chooser *chooser)
{
    const struct slope *slope = chooser->slope;
    struct trunks *trunks = chooser->trunks;
    for (uint32_t s = 0; s < slope->switch_count; s++)
        if (slope->first[2 * s] == slope->first[2 * s + 1])
            chooser->top_number[s] = (uint16_t)trunks->top_count++;
    size_t tops = trunks->top_count;
    trunks->fans = NEW_ARRAY(struct fan, slope->switch_count * tops);
    /* The tops above each switch, and for one switch how many of its parents lead to each. */
    uint16_t **above = NEW_ARRAY(uint16_t *, slope->switch_count);
    uint32_t *above_count = NEW_ARRAY(uint32_t, slope->switch_count);
    uint16_t *list = NEW_ARRAY(uint16_t, tops);
    uint8_t *ways = NEW_ARRAY(uint8_t, tops);
    for (uint32_t i = 0; i < slope->switch_count; i++) {
        uint32_t s = slope->top_down[i];
        uint32_t count;
        uint32_t listed = 0;
        const struct hop *up = slope_hops(slope, s, UP, &count);
        struct fan *fans = trunks->fans + s * tops;
        for (size_t top = 0; top < tops; top++)
            fans[top].count = (uint8_t)count;
        if (!count)
            list[listed++] = chooser->top_number[s];
        for (uint32_t first = 0, end = 0; first < count; first = end) {
            while (end < count && up[end].to == up[first].to)
                end++;
            for (uint32_t k = 0; k < above_count[up[first].to]; k++) {
                uint16_t top = above[up[first].to][k];
                if (!ways[top]++)
                    list[listed++] = top;
                if (ways[top] == 1 || (top + s) % ways[top] == 0)
                    fans[top] = (struct fan){(uint8_t)first, (uint8_t)(end - first)};
            }
        }
        above[s] = alloc_copy(list, listed * sizeof *list);
        above_count[s] = listed;
        memset(ways, 0, tops);
    }
    for (uint32_t s = 0; s < slope->switch_count; s++)
        free(above[s]);
    free(above);
    free(above_count);
    free(list);
    free(ways);
}

static bool is_less_used(const struct chooser *chooser, uint32_t a, uint32_t b)
{
    float use_a = (chooser->hop_use[a] + 1) * chooser->hop_step[a];
    float use_b = (chooser->hop_use[b] + 1) * chooser->hop_step[b];
    if (use_a != use_b)
        return use_a < use_b;
    uint16_t to_a = chooser->slope->hops[a].to;
    uint16_t to_b = chooser->slope->hops[b].to;
    uint16_t plane_a = chooser->plane[to_a];
    uint16_t plane_b = chooser->plane[to_b];
    if (chooser->plane_use[plane_a] != chooser->plane_use[plane_b])
        return chooser->plane_use[plane_a] < chooser->plane_use[plane_b];
    if (plane_a != plane_b)
        return plane_a < plane_b;
    return chooser->switch_use[to_a] < chooser->switch_use[to_b];
}

static void choose_trunk(struct chooser *chooser, uint32_t s, uint32_t column, bool counts)
{
    const struct slope *slope = chooser->slope;
    for (unsigned level = 0; level < chooser->plan->levels; level++)
        chooser->trunks->turn[level][column] = (uint16_t)column;
    while (slope->first[2 * s] < slope->first[2 * s + 1]) {
        uint32_t best = slope->first[2 * s];
        for (uint32_t hop = best + 1; hop < slope->first[2 * s + 1]; hop++)
            best = is_less_used(chooser, hop, best) ? hop : best;
        uint16_t parent = slope->hops[best].to;
        chooser->trunks->turn[chooser->level[s] - 1][column] =
            (uint16_t)(chooser->switch_use[parent] + hash64(chooser->plane[parent]) % 1024);
        chooser->hop_use[best]++;
        chooser->plane_use[chooser->plane[parent]] += counts;
        chooser->switch_use[parent] += counts;
        s = parent;
    }
    chooser->trunks->top[column] = chooser->top_number[s];
}

/* Depth first and by port, which follows the cabling: racks in a row take the tops in turn. */
static void visit(struct chooser *chooser, uint32_t s)
{
    const struct baseline *plan = chooser->plan;
    if (chooser->visited[s])
        return;
    chooser->visited[s] = true;
    for (uint32_t i = 0; i < plan_columns(plan, s); i++)
        choose_trunk(chooser, s, plan->first_column[s] + i, i < plan_hosts(plan, s));
    uint32_t count;
    const struct hop *down = slope_hops(chooser->slope, s, DOWN, &count);
    for (uint32_t i = 0; i < count; i++)
        visit(chooser, down[i].to);
}

void trunks_choose(struct trunks *trunks, const struct baseline *plan, const struct slope *slope,
                   const uint16_t *level)
{
    const struct mesh *mesh = &plan->mesh;
    uint32_t switches = mesh->switches.count;
    *trunks = (struct trunks){.top = NEW_ARRAY(uint16_t, plan->column_count)};
    for (unsigned i = 0; i < plan->levels; i++)
        trunks->turn[i] = NEW_ARRAY(uint16_t, plan->column_count);
    struct chooser chooser = {
        .trunks = trunks,
        .plan = plan,
        .slope = slope,
        .level = level,
        .top_number = NEW_ARRAY(uint16_t, switches),
        .plane = NEW_ARRAY(uint16_t, switches),
        .plane_use = NEW_ARRAY(uint32_t, switches),
        .switch_use = NEW_ARRAY(uint32_t, switches),
        .hop_use = NEW_ARRAY(float, mesh->channels.count),
        .hop_step = NEW_ARRAY(float, mesh->channels.count),
        .visited = NEW_ARRAY(bool, switches),
    };
    for (uint32_t s = 0; s < switches; s++)
        for (uint32_t hop = slope->first[2 * s]; hop < slope->first[2 * s + 1]; hop++)
            chooser.hop_step[hop] =
                1 / (float)mesh->channels.at[mesh_channel(mesh, s, slope->hops[hop].port)].megabits;
    find_planes(&chooser);
    find_fans(&chooser);
    for (uint32_t i = 0; i < switches; i++)
        visit(&chooser, slope->top_down[i]);
    free(chooser.top_number);
    free(chooser.plane);
    free(chooser.plane_use);
    free(chooser.switch_use);
    free(chooser.hop_use);
    free(chooser.hop_step);
    free(chooser.visited);
}

void trunks_free(struct trunks *trunks)
{
    free(trunks->fans);
    free(trunks->top);
    for (unsigned i = 0; i < TREE_MAX_LEVELS; i++)
        free(trunks->turn[i]);
}
