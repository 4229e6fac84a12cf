/* The engine for any fabric: short, lightly loaded paths, taking only turns that close no cycle.
 * The turns of one spanning tree are admitted first, so that every switch can always be reached. */
#include <string.h>

#include "base/groups.h"
#include "route/grow.h"
#include "route/order.h"
#include "route/plan.h"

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

/* An up/down order, breadth first but with the switches that have hosts last: on a dragonfly+ that
 * allows every path from leaf to leaf. Each switch spans by its first shortest link in. */
static void start_ranks(struct baseline *plan)
{
    struct mesh *mesh = &plan->mesh;
    uint32_t switches = mesh->switches.count;
    uint16_t *queue = NEW_ARRAY(uint16_t, switches);
    uint16_t *depth = NEW_ARRAY(uint16_t, switches);
    uint16_t *precedence = NEW_ARRAY(uint16_t, switches);
    uint32_t count = 0;
    mesh_spread_to_rest(mesh, queue, 0, depth);
    for (unsigned has_hosts = 0; has_hosts < 2; has_hosts++)
        for (uint32_t i = 0; i < switches; i++)
            if ((plan_hosts(plan, queue[i]) > 0) == has_hosts)
                precedence[count++] = queue[i];
    free(order_rank_channels(mesh, precedence));
    mesh->spanning = NEW_ARRAY(bool, mesh->channels.count);
    for (uint32_t s = 0; s < switches; s++) {
        uint32_t way = NONE;
        FOR_CHANNELS (c, mesh, s)
            if (!order_goes_out(mesh, c) &&
                (way == NONE || depth[mesh->channels.at[c].to] < depth[mesh->channels.at[way].to]))
                way = c;
        if (way != NONE)
            mesh->spanning[way] = mesh->spanning[mesh->channels.at[way].back] = true;
    }
    free(queue);
    free(depth);
    free(precedence);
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
    struct admission admission;
    start_ranks(plan);
    position_along_spanning(mesh);
    admission_init(&admission, mesh);
    admission_admit_spanning(&admission);
    grow_routes(plan, &admission);
    admission_free(&admission);
    record_turns(plan);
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
