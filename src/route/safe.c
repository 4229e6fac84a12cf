/* Up/down routing from the first switch, one destination at a time. It rests on nothing but the
 * order: no levels, no loads, no mending. */
#include "route/order.h"
#include "route/plan.h"

enum { FAR = UINT16_MAX };

struct distance {
    uint32_t hops;
    bool goes_out; /* all the way; else it starts with an in hop */
};

static bool is_on_the_way(const struct mesh *mesh, const struct distance *distance, uint32_t c)
{
    const struct channel *channel = &mesh->channels.at[c];
    bool goes_out = distance[channel->from].goes_out;
    return order_goes_out(mesh, c) == goes_out && (!goes_out || distance[channel->to].goes_out);
}

static void relax(const struct mesh *mesh, struct distance *distance, uint32_t s)
{
    FOR_CHANNELS (c, mesh, s) {
        uint32_t hops = distance[mesh->channels.at[c].to].hops + 1;
        if (is_on_the_way(mesh, distance, c) && hops < distance[s].hops)
            distance[s].hops = hops;
    }
}

static void measure(const struct mesh *mesh, const uint16_t *sequence, uint32_t home,
                    struct distance *distance)
{
    for (uint32_t i = mesh->switches.count; i--;) {
        uint32_t s = sequence[i];
        distance[s] = (struct distance){.hops = s == home ? 0 : FAR, .goes_out = true};
        relax(mesh, distance, s);
        distance[s].goes_out = distance[s].hops < FAR;
    }
    for (uint32_t i = 0; i < mesh->switches.count; i++)
        relax(mesh, distance, sequence[i]);
}

void safe_plan(struct baseline *plan)
{
    struct mesh *mesh = &plan->mesh;
    uint32_t switches = mesh->switches.count;
    uint16_t *depth = NEW_ARRAY(uint16_t, switches);
    plan->precedence = NEW_ARRAY(uint16_t, switches);
    mesh_spread_to_rest(mesh, plan->precedence, 0, depth);
    uint16_t *sequence = order_rank_channels(mesh, plan->precedence);
    struct distance *distance = NEW_ARRAY(struct distance, switches);
    for (uint32_t home = 0; home < switches; home++) {
        measure(mesh, sequence, home, distance);
        for (uint32_t s = 0; s < switches; s++) {
            uint8_t ports[MAX_PORTS] = {NO_ROUTE};
            unsigned count = 0;
            FOR_CHANNELS (c, mesh, s)
                if (is_on_the_way(mesh, distance, c) &&
                    distance[mesh->channels.at[c].to].hops + 1 == distance[s].hops)
                    ports[count++] = mesh->channels.at[c].port;
            count += !count;
            plan_row(plan, s)[home] = ports[(s + home) % count];
            for (uint32_t d = plan->first_column[home]; d < plan->first_column[home + 1]; d++)
                plan_row(plan, s)[d] = ports[(s + d) % count];
        }
    }
    free(depth);
    free(sequence);
    free(distance);
}
