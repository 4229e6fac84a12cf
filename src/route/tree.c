/* The engine for levelled fabrics. Hosts are reached by climbing and then descending the levels,
 * along their trunks. Switches are reached by the up/down order, which is built so that it allows
 * those paths too. */
#include <assert.h>
#include <string.h>

#include "base/parallel.h"
#include "base/random.h"
#include "base/sort.h"
#include "route/balance.h"
#include "route/levels.h"
#include "route/mend.h"
#include "route/order.h"
#include "route/trunks.h"

struct worker {
    struct slope_ways *ways;
    struct mender *mender;
    uint16_t *pathless;
    uint64_t pathless_pairs; /* of hosts with no path up and then down */
    bool met_detour;         /* a link up that is not on a shortest way to some host */
};

struct tree {
    struct baseline *plan;
    uint16_t *level;
    uint16_t *sequence;
    struct slope by_level;
    struct slope by_order;
    struct trunks trunks;
    uint8_t **rows;
    ARRAY(uint16_t) homes;           /* the switches that have hosts */
    bool *has_pathless;              /* by place in `homes` */
    uint32_t inverse[MAX_PORTS + 1]; /* for remainder_of */
    struct worker workers[PARALLEL_MAX_THREADS];
};

static bool links_follow_levels(const struct tree *tree)
{
    uint32_t fitting = 0;
    FOR_EACH (channel, tree->plan->mesh.channels)
        fitting += abs(tree->level[channel->from] - tree->level[channel->to]) == 1;
    return fitting >= 0.9 * tree->plan->mesh.channels.count;
}

/* The leaf through which routes between switches pass from one plane to another. */
static uint16_t choose_bridge(const struct tree *tree)
{
    const struct baseline *plan = tree->plan;
    uint32_t best = 0;
    uint32_t best_merit = 0;
    for (uint32_t s = 0; s < plan->mesh.switches.count; s++) {
        uint32_t merit = mesh_degree(&plan->mesh, s) * 256 + MAX_PORTS - plan_hosts(plan, s);
        if (tree->level[s] == 1 && merit > best_merit) {
            best = s;
            best_merit = merit;
        }
    }
    return (uint16_t)best;
}

/* Highest level first: then in a fat tree, whatever links it lacks, the earlier neighbours of a
 * switch are either all parents or one child, and no path up and then down is forbidden. Within a
 * level, nearest the bridge first, so that a sibling stands in for it after a fault. */
static void set_precedence(struct tree *tree)
{
    struct baseline *plan = tree->plan;
    uint32_t count = plan->mesh.switches.count;
    uint16_t *depth = NEW_ARRAY(uint16_t, count);
    uint64_t *keys = NEW_ARRAY(uint64_t, count);
    free(plan->precedence);
    plan->precedence = NEW_ARRAY(uint16_t, count);
    if (count) {
        depth[plan->precedence[0] = choose_bridge(tree)] = 1;
        mesh_spread(&plan->mesh, plan->precedence, 1, depth);
    }
    for (uint32_t s = 0; s < count; s++)
        keys[s] = (uint64_t)(plan->levels - tree->level[s]) << 32 | (uint64_t)depth[s] << 16 | s;
    sort_numbers(keys, count);
    for (uint32_t i = 0; i < count; i++) {
        plan->precedence[i] = (uint16_t)keys[i];
        plan->top_count += keys[i] >> 32 == 0;
    }
    free(depth);
    free(keys);
}

/* The order forbids passing a switch between two earlier neighbours. Where a switch has an earlier
 * child and another earlier neighbour, as in a director, the link to that child is left out. */
static void direct_by_level(const struct tree *tree, uint32_t s, uint8_t *direction)
{
    const struct mesh *mesh = &tree->plan->mesh;
    uint32_t earlier = NONE;
    FOR_CHANNELS (c, mesh, s)
        if (!order_goes_out(mesh, c) && tree->level[mesh->channels.at[c].to] == tree->level[s] + 1)
            earlier = mesh->channels.at[c].to;
    FOR_CHANNELS (c, mesh, s) {
        const struct channel *channel = &mesh->channels.at[c];
        if (tree->level[channel->to] + 1 != tree->level[s])
            continue;
        if (!order_goes_out(mesh, c) && earlier == NONE)
            earlier = channel->to;
        if (order_goes_out(mesh, c) || earlier == channel->to) {
            direction[c] = DOWN;
            direction[channel->back] = UP;
        }
    }
}

static void find_slopes(struct tree *tree)
{
    const struct mesh *mesh = &tree->plan->mesh;
    uint8_t *direction = NEW_ARRAY(uint8_t, mesh->channels.count);
    for (uint32_t s = 0; s < mesh->switches.count; s++)
        direct_by_level(tree, s, direction);
    slope_init(&tree->by_level, mesh, direction, tree->plan->precedence);
    for (uint32_t c = 0; c < mesh->channels.count; c++)
        direction[c] = order_goes_out(mesh, c) ? DOWN : UP;
    slope_init(&tree->by_order, mesh, direction, tree->sequence);
    free(direction);
}

static void route_to_switches(struct tree *tree, uint32_t first, struct slope_ways *ways)
{
    uint32_t switches = tree->plan->mesh.switches.count;
    uint32_t count = switches - first < SLOPE_LANES ? switches - first : SLOPE_LANES;
    uint16_t targets[SLOPE_LANES];
    for (uint32_t lane = 0; lane < SLOPE_LANES; lane++)
        targets[lane] = (uint16_t)(first + lane);
    slope_measure(&tree->by_order, targets, count, ways);
    for (uint32_t s = 0; s < switches; s++) {
        uint8_t ports[SLOPE_LANES];
        for (uint32_t lane = 0; lane < SLOPE_LANES; lane++)
            ports[lane] = (uint8_t)ways[s].port[lane];
        memcpy(tree->rows[s] + first, ports, count);
    }
}

/* turn % count without a division, given 2^32 / count rounded up. */
static uint32_t remainder_of(uint32_t turn, uint32_t count, uint32_t inverse)
{
    return (uint32_t)((uint64_t)(turn * inverse) * count >> 32);
}

/* The entries of switch s for the hosts of `home`, where it has a choice. */
static void choose_ports(const struct tree *tree, const struct slope_ways *ways, uint32_t lane,
                         uint32_t s, uint32_t home)
{
    bool descends = ways[s].descent[lane] < SLOPE_FAR;
    uint32_t count;
    const struct hop *hops = slope_hops(&tree->by_level, s, descends ? DOWN : UP, &count);
    const uint16_t *turn = tree->trunks.turn[tree->level[s] - 1 - descends];
    const struct fan *fans = tree->trunks.fans + (size_t)s * tree->trunks.top_count;
    const uint16_t *top = tree->trunks.top;
    const uint32_t *inverse = tree->inverse;
    uint8_t *row = tree->rows[s];
    uint32_t first = tree->plan->first_column[home];
    uint32_t end = tree->plan->first_column[home + 1];
    if (!descends) {
        for (uint32_t d = first; d < end; d++) {
            struct fan fan = fans[top[d]];
            row[d] = hops[fan.first + remainder_of(turn[d], fan.count, inverse[fan.count])].port;
        }
        if ((uint32_t)ways[s].choices[lane] == count)
            return;
    }
    uint8_t good[MAX_PORTS];
    bool is_good[256];
    uint32_t good_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        const struct slope_ways *next = &ways[hops[i].to];
        is_good[hops[i].port] =
            (descends ? next->descent : next->length)[lane] + 1 == ways[s].length[lane];
        good[good_count] = hops[i].port;
        good_count += is_good[hops[i].port];
    }
    assert(good_count);
    for (uint32_t d = first; d < end; d++)
        if (descends || !is_good[row[d]])
            row[d] = good[remainder_of(turn[d], good_count, inverse[good_count])];
}

static void route_to_hosts(struct tree *tree, uint32_t first, struct worker *worker)
{
    const struct baseline *plan = tree->plan;
    const struct mesh *mesh = &plan->mesh;
    const uint16_t *homes = tree->homes.at + first;
    uint32_t count =
        tree->homes.count - first < SLOPE_LANES ? tree->homes.count - first : SLOPE_LANES;
    bool met_detour = false;
    slope_measure(&tree->by_level, homes, count, worker->ways);
    for (uint32_t s = 0; s < mesh->switches.count; s++) {
        const struct slope_ways *ways = &worker->ways[s];
        uint32_t parents;
        slope_hops(&tree->by_level, s, UP, &parents);
        for (uint32_t lane = 0; lane < count; lane++) {
            uint32_t home = homes[lane];
            met_detour |=
                ways->descent[lane] == SLOPE_FAR && (uint32_t)ways->choices[lane] != parents;
            if (ways->choices[lane] > 1)
                choose_ports(tree, worker->ways, lane, s, home);
            else
                memset(tree->rows[s] + plan->first_column[home], ways->port[lane],
                       plan_columns(plan, home));
            if (ways->length[lane] == SLOPE_FAR &&
                mesh->switches.at[s].part == mesh->switches.at[home].part) {
                tree->has_pathless[first + lane] = true;
                worker->pathless_pairs += (uint64_t)plan_hosts(plan, s) * plan_hosts(plan, home);
            }
        }
    }
    worker->met_detour |= met_detour;
}

static uint32_t jobs_for(uint32_t targets)
{
    return (targets + SLOPE_LANES - 1) / SLOPE_LANES;
}

static void fill_job(void *context, uint32_t job, unsigned worker_index)
{
    struct tree *tree = context;
    struct worker *worker = &tree->workers[worker_index];
    if (!worker->ways)
        worker->ways = NEW_ARRAY(struct slope_ways, tree->plan->mesh.switches.count);
    if (job < jobs_for(tree->homes.count))
        route_to_hosts(tree, job * SLOPE_LANES, worker);
    else
        route_to_switches(tree, (job - jobs_for(tree->homes.count)) * SLOPE_LANES, worker->ways);
}

/* Gives a route to the switches that have no path up and then down to one home. */
static void mend_job(void *context, uint32_t job, unsigned worker_index)
{
    struct tree *tree = context;
    const struct baseline *plan = tree->plan;
    struct worker *worker = &tree->workers[worker_index];
    uint32_t home = tree->homes.at[job];
    if (!tree->has_pathless[job])
        return;
    if (!worker->mender) {
        worker->mender = mender_new(&plan->mesh);
        worker->pathless = NEW_ARRAY(uint16_t, plan->mesh.switches.count);
    }
    uint32_t count = 0;
    for (uint32_t s = 0; s < plan->mesh.switches.count; s++)
        if (tree->rows[s][plan->first_column[home]] == NO_ROUTE)
            worker->pathless[count++] = (uint16_t)s;
    for (uint32_t d = plan->first_column[home]; d < plan->first_column[home + 1]; d++) {
        /* With no hosts' traffic to spread, the last column's entry is worth trying first. */
        for (uint32_t i = 0; i < count && d > plan->first_column[home]; i++)
            if (!plan_hosts(plan, worker->pathless[i]))
                tree->rows[worker->pathless[i]][d] = tree->rows[worker->pathless[i]][d - 1];
        mend_column(worker->mender, &(struct column){tree->rows, d, home, hash64(d)},
                    worker->pathless, count);
    }
}

/* Whether all switches of a level have as many links, and all links up from it one rate. */
static bool levels_are_uniform(const struct tree *tree)
{
    const struct mesh *mesh = &tree->plan->mesh;
    uint32_t degree[TREE_MAX_LEVELS + 1] = {0};
    uint32_t megabits[TREE_MAX_LEVELS + 1] = {0};
    FOR_EACH (channel, mesh->channels) {
        uint16_t level = tree->level[channel->from];
        if (tree->level[channel->to] < level)
            continue;
        if (degree[level] && (degree[level] != mesh_degree(mesh, channel->from) ||
                              megabits[level] != channel->megabits))
            return false;
        degree[level] = mesh_degree(mesh, channel->from);
        megabits[level] = channel->megabits;
    }
    return true;
}

/* False if too many pairs of hosts have no path up and then down, unless it `must`. */
static bool fill_grid(struct tree *tree, bool must, unsigned threads)
{
    struct baseline *plan = tree->plan;
    uint32_t switches = plan->mesh.switches.count;
    tree->rows = plan_rows(plan);
    tree->has_pathless = NEW_ARRAY(bool, switches);
    for (uint32_t s = 0; s < switches; s++)
        if (plan_hosts(plan, s))
            ARRAY_PUSH(tree->homes, (uint16_t)s);
    for (uint32_t count = 1; count <= MAX_PORTS; count++)
        tree->inverse[count] = UINT32_MAX / count + 1;
    parallel_for(threads, jobs_for(tree->homes.count) + jobs_for(switches), fill_job, tree);

    uint64_t pathless_pairs = 0;
    bool is_regular = levels_are_uniform(tree);
    for (unsigned i = 0; i < PARALLEL_MAX_THREADS; i++) {
        pathless_pairs += tree->workers[i].pathless_pairs;
        is_regular &= !tree->workers[i].met_detour;
    }
    uint64_t hosts = plan->host_ports.count;
    bool fits = must || 10 * pathless_pairs <= hosts * hosts;
    if (fits && !is_regular)
        balance_hosts(plan, &tree->by_level, tree->homes.at, tree->homes.count);
    if (fits && memchr(tree->has_pathless, true, tree->homes.count))
        parallel_for(threads, tree->homes.count, mend_job, tree);

    for (unsigned i = 0; i < PARALLEL_MAX_THREADS; i++) {
        free(tree->workers[i].ways);
        free(tree->workers[i].pathless);
        mender_free(tree->workers[i].mender);
    }
    free(tree->rows);
    free(tree->has_pathless);
    ARRAY_FREE(tree->homes);
    return fits;
}

bool tree_plan(struct baseline *plan, unsigned threads)
{
    struct tree tree = {.plan = plan, .level = levels_find(plan)};
    bool must = plan->wanted == ROUTE_TREE;
    for (uint32_t s = 0; s < plan->mesh.switches.count; s++)
        plan->levels = tree.level[s] > plan->levels ? tree.level[s] : plan->levels;
    bool fits = plan->levels <= TREE_MAX_LEVELS && (must || links_follow_levels(&tree));
    if (fits) {
        set_precedence(&tree);
        tree.sequence = order_rank_channels(&plan->mesh, plan->precedence);
        find_slopes(&tree);
        trunks_choose(&tree.trunks, plan, &tree.by_level, tree.level);
        fits = fill_grid(&tree, must, threads);
        trunks_free(&tree.trunks);
        slope_free(&tree.by_level);
        slope_free(&tree.by_order);
        free(tree.sequence);
    }
    if (!fits)
        plan->levels = plan->top_count = 0;
    free(tree.level);
    return fits;
}
