#include "route/repair.h"

#include "base/parallel.h"
#include "base/random.h"
#include "route/mend.h"
#include "route/order.h"

struct repair {
    const struct mesh *then;
    const struct mesh *now;
    const struct destination *destinations;
    uint8_t **rows;
    bool *is_suspect;
    ARRAY(uint16_t) suspects; /* the switches where a planned route can first go wrong */
    ARRAY(uint16_t) everyone;
    struct mender *menders[PARALLEL_MAX_THREADS];
};

static void suspect_lost_links(struct repair *repair, struct drift *drift)
{
    const struct mesh *now = repair->now;
    uint32_t lost = 0;
    FOR_EACH (channel, repair->then->channels) {
        uint32_t same = mesh_same_channel(now, channel);
        if (same != NONE) {
            drift->links_rerated +=
                channel->from < channel->to && now->channels.at[same].megabits != channel->megabits;
            continue;
        }
        lost++;
        repair->is_suspect[channel->from] = true;
        /* The port leads somewhere else now, so the turns into it are all new. */
        if (mesh_channel(now, channel->from, channel->port) != NONE)
            FOR_CHANNELS (c, now, channel->from)
                repair->is_suspect[now->channels.at[c].to] = true;
    }
    drift->links_lost = lost / 2;
    drift->links_added = (now->channels.count + lost - repair->then->channels.count) / 2;
}

static void suspect_lost_turns(struct repair *repair, uint32_t s)
{
    const struct mesh *then = repair->then;
    const struct mesh *now = repair->now;
    /* For each link of the switch: the ranks of its two channels, then and now. */
    struct {
        uint32_t in_then, in_now, out_then, out_now;
        uint16_t neighbour;
    } links[MAX_PORTS];
    unsigned count = 0;
    FOR_CHANNELS (c, now, s) {
        const struct channel *channel = &now->channels.at[c];
        uint32_t old = mesh_same_channel(then, channel);
        if (old == NONE)
            continue;
        links[count].in_then = then->rank[then->channels.at[old].back];
        links[count].in_now = now->rank[channel->back];
        links[count].out_then = then->rank[old];
        links[count].out_now = now->rank[c];
        links[count++].neighbour = channel->to;
    }
    /* In an up/down order, turns change only where a link has changed its direction. */
    bool same_sides = true;
    for (unsigned i = 0; i < count; i++)
        same_sides &=
            (links[i].in_then < links[i].out_then) == (links[i].in_now < links[i].out_now);
    if (same_sides && !now->spanning)
        return;
    for (unsigned in = 0; in < count; in++)
        for (unsigned out = 0; out < count; out++)
            if (links[in].in_then < links[out].out_then && links[in].in_now >= links[out].out_now)
                repair->is_suspect[links[in].neighbour] = true;
}

static void find_suspects(struct repair *repair, struct drift *drift)
{
    const struct mesh *then = repair->then;
    const struct mesh *now = repair->now;
    bool parts_have_joined = false;
    repair->is_suspect = NEW_ARRAY(bool, now->switches.count);
    suspect_lost_links(repair, drift);
    for (uint32_t s = 0; s < then->switches.count; s++) {
        suspect_lost_turns(repair, s);
        parts_have_joined |=
            then->switches.at[s].part != then->switches.at[now->switches.at[s].part].part;
    }
    for (uint32_t s = 0; s < now->switches.count; s++) {
        if (now->switches.at[s].fabric_index == NONE)
            continue;
        ARRAY_PUSH(repair->everyone, (uint16_t)s);
        if (repair->is_suspect[s] || parts_have_joined || s >= then->switches.count)
            ARRAY_PUSH(repair->suspects, (uint16_t)s);
    }
    free(repair->is_suspect);
}

static void mend_block(void *context, uint32_t block, unsigned worker)
{
    struct repair *repair = context;
    if (!repair->menders[worker])
        repair->menders[worker] = mender_new(repair->now);
    for (uint32_t lid = block * LIDS_PER_BLOCK; lid < (block + 1) * LIDS_PER_BLOCK; lid++) {
        const struct destination *destination = &repair->destinations[lid];
        if (destination->switch_index == NONE)
            continue;
        uint32_t home = repair->now->by_fabric_index[destination->switch_index];
        struct column column = {
            .rows = repair->rows,
            .index = lid,
            .home = home,
            .key = hash64(repair->now->switches.at[home].guid) + destination->port * 256U +
                   destination->offset,
        };
        column.key = hash64(column.key);
        if (home < repair->then->switches.count)
            mend_column(repair->menders[worker], &column, repair->suspects.at,
                        repair->suspects.count);
        else
            mend_column(repair->menders[worker], &column, repair->everyone.at,
                        repair->everyone.count);
    }
}

void repair_tables(const struct baseline *plan, const struct destination *destinations,
                   struct routing *routing, unsigned threads)
{
    struct mesh *now = routing->mesh;
    if (plan->engine == ROUTE_GRAPH)
        graph_rerank(plan, now);
    else
        order_rerank(plan->precedence, plan->mesh.switches.count, now);

    struct repair repair = {
        .then = &plan->mesh,
        .now = now,
        .destinations = destinations,
        .rows = NEW_ARRAY(uint8_t *, now->switches.count),
    };
    for (uint32_t index = 0; index < routing->tables.switch_count; index++)
        repair.rows[now->by_fabric_index[index]] = tables_row(&routing->tables, index);
    find_suspects(&repair, &routing->drift);
    if (repair.suspects.count)
        parallel_for(threads, routing->tables.block_count, mend_block, &repair);
    for (unsigned worker = 0; worker < PARALLEL_MAX_THREADS; worker++)
        mender_free(repair.menders[worker]);
    free(repair.rows);
    ARRAY_FREE(repair.suspects);
    ARRAY_FREE(repair.everyone);
}
