/* The engine for any fabric: short, lightly loaded paths, taking only turns that close no cycle.
 * The turns of one spanning tree are admitted first, so that every switch can always be reached. */
#include <string.h>

#include "base/groups.h"
#include "base/random.h"
#include "route/admission.h"
#include "route/mend.h"
#include "route/order.h"
#include "route/plan.h"

enum { EFFORT = 1024 };

struct graph {
    struct baseline *plan;
    struct mesh *mesh;
    struct admission admission;
    struct mender *mender;
    uint8_t **rows;
    float *load; /* by channel: pairs of hosts */
    /* For one destination, by switch. */
    uint32_t *way; /* its channel */
    float *cost;
    uint32_t *flow;
    uint32_t *layer;
    uint32_t *tried_in;
    uint16_t *queue;
    uint16_t *waiting;
};

/* Joins what the spanning channels leave apart, by the first links that do. */
static void complete_spanning(struct mesh *mesh)
{
    uint32_t *groups = groups_new(mesh->switches.count);
    for (uint32_t c = 0; c < mesh->channels.count; c++)
        if (mesh->spanning[c])
            groups_join(groups, mesh->channels.at[c].from, mesh->channels.at[c].to);
    for (uint32_t c = 0; c < mesh->channels.count; c++)
        if (groups_join(groups, mesh->channels.at[c].from, mesh->channels.at[c].to))
            mesh->spanning[c] = mesh->spanning[mesh->channels.at[c].back] = true;
    free(groups);
}

static void position_along_spanning(struct mesh *mesh)
{
    uint16_t *queue = NEW_ARRAY(uint16_t, mesh->switches.count);
    bool *queued = NEW_ARRAY(bool, mesh->switches.count);
    for (uint32_t i = 0, count = 0, root = 0; i < mesh->switches.count; i++) {
        if (i == count) {
            while (queued[root])
                root++;
            queued[queue[count++] = (uint16_t)root] = true;
        }
        mesh->position[queue[i]] = (uint16_t)i;
        FOR_CHANNELS (c, mesh, queue[i])
            if (mesh->spanning[c] && !queued[mesh->channels.at[c].to])
                queued[queue[count++] = mesh->channels.at[c].to] = true;
    }
    free(queue);
    free(queued);
}

static void start_ranks(struct mesh *mesh)
{
    uint16_t *precedence = NEW_ARRAY(uint16_t, mesh->switches.count);
    uint16_t *depth = NEW_ARRAY(uint16_t, mesh->switches.count);
    mesh_spread_to_rest(mesh, precedence, 0, depth);
    free(order_rank_channels(mesh, precedence));
    mesh->spanning = NEW_ARRAY(bool, mesh->channels.count);
    for (uint32_t s = 0; s < mesh->switches.count; s++) {
        FOR_CHANNELS (c, mesh, s) {
            if (depth[mesh->channels.at[c].to] < depth[s]) {
                mesh->spanning[c] = mesh->spanning[mesh->channels.at[c].back] = true;
                break;
            }
        }
    }
    free(precedence);
    free(depth);
}

static bool attach(struct graph *graph, uint32_t s, uint32_t layer)
{
    const struct mesh *mesh = graph->mesh;
    bool refused[MAX_PORTS + 1] = {0};
    for (;;) {
        uint32_t best = NONE;
        float lowest = 0;
        FOR_CHANNELS (c, mesh, s) {
            const struct channel *channel = &mesh->channels.at[c];
            if (graph->layer[channel->to] != layer || refused[channel->port])
                continue;
            float cost = graph->cost[channel->to] + (graph->load[c] + 1) / (float)channel->megabits;
            if (best == NONE || cost < lowest) {
                best = c;
                lowest = cost;
            }
        }
        if (best == NONE)
            return false;
        uint32_t next = graph->way[mesh->channels.at[best].to];
        if (next == NONE || admission_admit(&graph->admission, best, next, EFFORT)) {
            graph->way[s] = best;
            graph->cost[s] = lowest;
            graph->layer[s] = layer + 1;
            return true;
        }
        refused[mesh->channels.at[best].port] = true;
    }
}

static void grow(struct graph *graph, uint32_t home, uint32_t column, bool loads)
{
    const struct mesh *mesh = graph->mesh;
    uint32_t switches = mesh->switches.count;
    memset(graph->way, 0xff, switches * sizeof *graph->way);
    memset(graph->layer, 0, switches * sizeof *graph->layer);
    memset(graph->tried_in, 0, switches * sizeof *graph->tried_in);
    graph->layer[graph->queue[0] = (uint16_t)home] = 1;
    graph->cost[home] = 0;
    uint32_t count = 1;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t layer = graph->layer[graph->queue[i]];
        FOR_CHANNELS (c, mesh, graph->queue[i]) {
            uint16_t s = mesh->channels.at[c].to;
            if (graph->layer[s] || graph->tried_in[s] == layer)
                continue;
            graph->tried_in[s] = layer;
            if (attach(graph, s, layer))
                graph->queue[count++] = s;
        }
    }
    uint32_t waiting = 0;
    for (uint32_t s = 0; s < switches; s++) {
        graph->rows[s][column] =
            graph->way[s] == NONE ? NO_ROUTE : mesh->channels.at[graph->way[s]].port;
        graph->flow[s] = plan_hosts(graph->plan, s);
        if (!graph->layer[s])
            graph->waiting[waiting++] = (uint16_t)s;
    }
    if (waiting) {
        mend_column(graph->mender, &(struct column){graph->rows, column, home, hash64(column)},
                    graph->waiting, waiting);
        for (uint32_t s = 0; s < switches; s++) {
            uint32_t c = mesh_channel(mesh, s, graph->rows[s][column]);
            uint32_t to = c == NONE ? home : mesh->channels.at[c].to;
            if (to != home)
                admission_admit(&graph->admission, c,
                                mesh_channel(mesh, to, graph->rows[to][column]), 0);
        }
    }
    while (loads && --count) {
        uint32_t s = graph->queue[count];
        graph->load[graph->way[s]] += (float)graph->flow[s];
        graph->flow[mesh->channels.at[graph->way[s]].to] += graph->flow[s];
    }
}

static void record_turns(struct baseline *plan)
{
    const struct mesh *mesh = &plan->mesh;
    uint32_t switches = mesh->switches.count;
    uint16_t *home = NEW_ARRAY(uint16_t, plan->column_count);
    for (uint32_t s = 0; s < switches; s++) {
        home[s] = (uint16_t)s;
        for (uint32_t d = plan->first_column[s]; d < plan->first_column[s + 1]; d++)
            home[d] = (uint16_t)s;
    }
    uint8_t(*used)[256] = alloc_zeroed(256, sizeof *used);
    for (uint32_t s = 0; s < switches; s++) {
        for (uint32_t d = 0; d < plan->column_count; d++) {
            uint32_t c = home[d] == s ? NONE : mesh_channel(mesh, s, plan_row(plan, s)[d]);
            if (c != NONE && mesh->channels.at[c].to != home[d])
                used[mesh->channels.at[c].port][plan_row(plan, mesh->channels.at[c].to)[d]] = true;
        }
        FOR_CHANNELS (in, mesh, s) {
            FOR_CHANNELS (out, mesh, mesh->channels.at[in].to)
                if (used[mesh->channels.at[in].port][mesh->channels.at[out].port])
                    ARRAY_PUSH(plan->turns, (struct turn){in, out});
            memset(used[mesh->channels.at[in].port], 0, sizeof *used);
        }
    }
    free(used);
    free(home);
}

void graph_plan(struct baseline *plan)
{
    struct mesh *mesh = &plan->mesh;
    uint32_t switches = mesh->switches.count;
    struct graph graph = {
        .plan = plan,
        .mesh = mesh,
        .mender = mender_new(mesh),
        .rows = plan_rows(plan),
        .load = NEW_ARRAY(float, mesh->channels.count),
        .way = NEW_ARRAY(uint32_t, switches),
        .cost = NEW_ARRAY(float, switches),
        .flow = NEW_ARRAY(uint32_t, switches),
        .layer = NEW_ARRAY(uint32_t, switches),
        .tried_in = NEW_ARRAY(uint32_t, switches),
        .queue = NEW_ARRAY(uint16_t, switches),
        .waiting = NEW_ARRAY(uint16_t, switches),
    };
    start_ranks(mesh);
    position_along_spanning(mesh);
    admission_init(&graph.admission, mesh);
    admission_admit_spanning(&graph.admission);
    for (uint32_t round = 0; round < MAX_PORTS; round++)
        for (uint32_t s = 0; s < switches; s++)
            if (round < plan_columns(plan, s))
                grow(&graph, s, plan->first_column[s] + round, round < plan_hosts(plan, s));
    for (uint32_t s = 0; s < switches; s++)
        grow(&graph, s, s, false);
    record_turns(plan);
    admission_free(&graph.admission);
    mender_free(graph.mender);
    free(graph.rows);
    free(graph.load);
    free(graph.way);
    free(graph.cost);
    free(graph.flow);
    free(graph.layer);
    free(graph.tried_in);
    free(graph.queue);
    free(graph.waiting);
}

void graph_rerank(const struct baseline *plan, struct mesh *now)
{
    const struct mesh *then = &plan->mesh;
    uint32_t *successor = NEW_ARRAY(uint32_t, then->channels.count);
    now->spanning = NEW_ARRAY(bool, now->channels.count);
    for (uint32_t old = 0; old < then->channels.count; old++) {
        uint32_t c = successor[old] = mesh_same_channel(now, &then->channels.at[old]);
        if (c != NONE) {
            now->rank[c] = then->rank[old];
            now->spanning[c] = then->spanning[old];
        }
    }
    complete_spanning(now);
    position_along_spanning(now);
    struct admission admission;
    admission_init(&admission, now);
    admission_admit_spanning(&admission);
    FOR_EACH (turn, plan->turns)
        if (successor[turn->in] != NONE && successor[turn->out] != NONE)
            admission_admit(&admission, successor[turn->in], successor[turn->out], UINT32_MAX);
    admission_free(&admission);
    free(successor);
}
