#include "route/levels.h"

/* Half of all hosts hang on switches with at least this many. */
static uint32_t usual_host_count(const struct baseline *plan)
{
    uint32_t hosts_on[MAX_PORTS + 1] = {0};
    for (uint32_t s = 0; s < plan->mesh.switches.count; s++)
        hosts_on[plan_hosts(plan, s)] += plan_hosts(plan, s);
    uint32_t usual = MAX_PORTS;
    for (uint32_t seen = hosts_on[usual]; usual > 1 && 2 * seen < plan->host_ports.count;)
        seen += hosts_on[--usual];
    return usual;
}

/* Fullest first, so that a spine with a few hosts finds its neighbours taken. */
static uint32_t find_leaves(const struct baseline *plan, uint16_t *leaves, uint16_t *depth)
{
    const struct mesh *mesh = &plan->mesh;
    uint32_t usual = usual_host_count(plan);
    uint32_t count = 0;
    for (uint32_t hosts = MAX_PORTS; 2 * hosts >= usual; hosts--) {
        for (uint32_t s = 0; s < mesh->switches.count; s++) {
            if (plan_hosts(plan, s) != hosts)
                continue;
            uint32_t to_leaves = 0;
            FOR_CHANNELS (c, mesh, s)
                to_leaves += depth[mesh->channels.at[c].to];
            if (2 * to_leaves <= mesh_degree(mesh, s))
                depth[leaves[count++] = (uint16_t)s] = 1;
        }
    }
    return count;
}

struct folding {
    const struct mesh *mesh;
    const uint16_t *depth;
    uint16_t *level;
    uint16_t *shared;  /* by switch: how many of the candidate's lower neighbours are its parents */
    uint32_t *counted; /* by switch: the channel for which it was last counted, plus one */
    uint16_t *seen_by; /* by switch: the candidate that last looked at it, plus one */
};

/* Counts one parent for each of its children. Returns the highest count so far. */
static uint32_t count_children(struct folding *folding, uint32_t s, uint32_t c)
{
    const struct mesh *mesh = folding->mesh;
    uint16_t parent = mesh->channels.at[c].to;
    uint32_t most = 0;
    FOR_CHANNELS (down, mesh, parent) {
        uint16_t child = mesh->channels.at[down].to;
        if (folding->depth[child] + 1 != folding->depth[parent] || folding->counted[child] == c + 1)
            continue;
        if (folding->seen_by[child] != s + 1)
            folding->shared[child] = 0;
        folding->seen_by[child] = (uint16_t)(s + 1);
        folding->counted[child] = c + 1;
        if (++folding->shared[child] > most)
            most = folding->shared[child];
    }
    return most;
}

/* A leaf with few hosts, or an empty pod, is far from the leaves and so looks like a peak. It gives
 * itself away by having the parents of a switch two levels below, or by hanging on such a switch.
 */
static void fold(struct folding *folding, uint32_t s)
{
    uint32_t lower = 0;
    uint32_t folded = 0;
    uint32_t most_shared = 0;
    uint16_t folded_level = 0;
    FOR_CHANNELS (c, folding->mesh, s) {
        uint16_t to = folding->mesh->channels.at[c].to;
        if (folding->depth[to] >= folding->depth[s])
            continue;
        lower++;
        if (folding->level[to] < folding->depth[to]) {
            folded++;
            folded_level = folding->level[to];
        } else {
            uint32_t shared = count_children(folding, s, c);
            most_shared = shared > most_shared ? shared : most_shared;
        }
    }
    if (2 * folded > lower)
        folding->level[s] = (uint16_t)(folded_level > 1 ? folded_level - 1 : 1);
    else if (4 * most_shared >= 3 * lower)
        folding->level[s] = (uint16_t)(folding->depth[s] - 2);
}

static uint16_t *levels_below_roots(const struct baseline *plan)
{
    uint32_t count = plan->mesh.switches.count;
    uint16_t *queue = NEW_ARRAY(uint16_t, count);
    uint16_t *level = NEW_ARRAY(uint16_t, count);
    uint32_t roots = 0;
    for (uint32_t s = 0; s < count; s++)
        if (plan->is_root[s])
            level[queue[roots++] = (uint16_t)s] = 1;
    mesh_spread_to_rest(&plan->mesh, queue, roots, level);
    uint16_t deepest = 0;
    for (uint32_t s = 0; s < count; s++)
        deepest = level[s] > deepest ? level[s] : deepest;
    for (uint32_t s = 0; s < count; s++)
        level[s] = (uint16_t)(deepest + 1 - level[s]);
    free(queue);
    return level;
}

uint16_t *levels_find(const struct baseline *plan)
{
    if (plan->is_root)
        return levels_below_roots(plan);
    uint32_t count = plan->mesh.switches.count;
    uint16_t *queue = NEW_ARRAY(uint16_t, count);
    uint16_t *depth = NEW_ARRAY(uint16_t, count);
    mesh_spread_to_rest(&plan->mesh, queue, find_leaves(plan, queue, depth), depth);
    struct folding folding = {
        .mesh = &plan->mesh,
        .depth = depth,
        .level = alloc_copy(depth, count * sizeof *depth),
        .shared = NEW_ARRAY(uint16_t, count),
        .counted = NEW_ARRAY(uint32_t, count),
        .seen_by = NEW_ARRAY(uint16_t, count),
    };
    for (uint32_t i = 0; i < count; i++)
        if (depth[queue[i]] >= 3)
            fold(&folding, queue[i]);
    free(queue);
    free(depth);
    free(folding.shared);
    free(folding.counted);
    free(folding.seen_by);
    return folding.level;
}
