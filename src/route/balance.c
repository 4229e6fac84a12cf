#include "route/balance.h"

#include "route/fare.h"

/* A price has a port number in its low byte, so that the lowest names its port. */
enum { PORT_BITS = 8 };
#define PORT_MASK UINT64_C(0xff)
#define NO_WAY (UINT64_C(1) << 62)

/* Work is counted in hops looked at. Past FREE_WORK, it goes on only for larger savings. */
enum { MOST_PASSES = 8, FREE_WORK = 60000000, HOMES_PER_REVIEW = 32 };
#define SMALL_SAVING 0.0005
#define LARGE_SAVING 0.01

struct balancer {
    struct baseline *plan;
    const struct slope *slope;
    /* By hop. */
    uint64_t *price; /* a fare for each pair of hosts that uses it */
    uint64_t *fare;
    uint32_t *back;
    uint32_t *hop_by_port; /* as the mesh's channel_by_port */
    uint64_t least_saving; /* for which an entry changes */

    /* For one home: the switches that reach it, each after those that it can send to. */
    uint16_t *order;
    uint32_t count;
    uint32_t descending; /* so many, the first */

    /* For one host, by switch. */
    uint64_t *cost;
    uint32_t *way;  /* its hop */
    uint32_t *flow; /* hosts that send through it */

    /* Since the last review. */
    double saved;
    double spent;
};

static uint32_t *hop_at(const struct balancer *balancer, uint32_t s, unsigned port)
{
    return &balancer->hop_by_port[balancer->plan->mesh.switches.at[s].first_port + port];
}

static void set_fares(struct balancer *balancer)
{
    const struct mesh *mesh = &balancer->plan->mesh;
    const struct slope *slope = balancer->slope;
    uint32_t fastest = mesh_fastest(mesh);
    for (uint32_t s = 0; s < slope->switch_count; s++)
        for (uint32_t hop = slope->first[2 * s]; hop < slope->first[2 * s + 2]; hop++)
            *hop_at(balancer, s, slope->hops[hop].port) = hop;
    for (uint32_t s = 0; s < slope->switch_count; s++) {
        for (uint32_t hop = slope->first[2 * s]; hop < slope->first[2 * s + 2]; hop++) {
            const struct channel *channel =
                &mesh->channels.at[mesh_channel(mesh, s, slope->hops[hop].port)];
            uint64_t fare = fare_of(channel, fastest);
            balancer->fare[hop] = fare << PORT_BITS;
            balancer->price[hop] =
                fare_when_idle(balancer->plan, fare) << PORT_BITS | channel->port;
            balancer->back[hop] = *hop_at(balancer, channel->to, channel->far_port);
        }
    }
    balancer->least_saving = fare_of_meeting(balancer->plan) / 128 << PORT_BITS | PORT_MASK;
}

static void list_switches(struct balancer *balancer, uint16_t home)
{
    const struct slope *slope = balancer->slope;
    uint32_t column = balancer->plan->first_column[home];
    uint32_t count = 0;
    for (uint32_t s = 0; s < slope->switch_count; s++)
        balancer->cost[s] = NO_WAY;
    balancer->cost[balancer->order[count++] = home] = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint32_t parents;
        const struct hop *up = slope_hops(slope, balancer->order[i], UP, &parents);
        for (uint32_t k = 0; k < parents; k++)
            if (balancer->cost[up[k].to])
                balancer->cost[balancer->order[count++] = up[k].to] = 0;
    }
    balancer->descending = count;
    for (uint32_t i = 0; i < slope->switch_count; i++) {
        uint16_t s = slope->top_down[i];
        if (balancer->cost[s] && plan_row(balancer->plan, s)[column] != NO_ROUTE)
            balancer->order[count++] = s;
    }
    balancer->count = count;
}

static void read_ways(struct balancer *balancer, uint32_t column)
{
    for (uint32_t i = 1; i < balancer->count; i++) {
        uint32_t s = balancer->order[i];
        balancer->way[s] = *hop_at(balancer, s, plan_row(balancer->plan, s)[column]);
    }
}

/* Adds the traffic to one host to the prices along its ways, or with -1 takes it off. */
static void charge(struct balancer *balancer, int64_t sign)
{
    uint32_t *flow = balancer->flow;
    for (uint32_t s = 0; s < balancer->slope->switch_count; s++)
        flow[s] = plan_hosts(balancer->plan, s);
    for (uint32_t i = balancer->count - 1; i; i--) {
        uint32_t s = balancer->order[i];
        uint32_t hop = balancer->way[s];
        if (!flow[s])
            continue;
        balancer->price[hop] += (uint64_t)(sign * flow[s]) * balancer->fare[hop];
        flow[balancer->slope->hops[hop].to] += flow[s];
    }
}

static inline void settle(struct balancer *balancer, uint32_t s, uint32_t column, uint64_t best)
{
    uint32_t hop = balancer->way[s];
    uint64_t cost = balancer->price[hop] + balancer->cost[balancer->slope->hops[hop].to];
    if (cost > best + balancer->least_saving) {
        balancer->saved += (double)(cost - best) * balancer->flow[s];
        plan_row(balancer->plan, s)[column] = (uint8_t)best;
        balancer->way[s] = *hop_at(balancer, s, (uint8_t)best);
        cost = best;
    }
    balancer->cost[s] = cost & ~PORT_MASK;
}

static void choose_ways(struct balancer *balancer, uint32_t column)
{
    const uint32_t *first = balancer->slope->first;
    const struct hop *hops = balancer->slope->hops;
    const uint64_t *price = balancer->price;
    uint64_t *cost = balancer->cost;
    for (uint32_t i = 1; i < balancer->descending; i++)
        cost[balancer->order[i]] = NO_WAY;
    for (uint32_t i = 0; i < balancer->descending; i++) {
        uint32_t s = balancer->order[i];
        if (i)
            settle(balancer, s, column, cost[s]);
        for (uint32_t hop = first[2 * s]; hop < first[2 * s + 1]; hop++) {
            uint64_t offer = cost[s] + price[balancer->back[hop]];
            cost[hops[hop].to] = offer < cost[hops[hop].to] ? offer : cost[hops[hop].to];
        }
    }
    uint64_t spent = 0;
    for (uint32_t i = balancer->descending; i < balancer->count; i++) {
        uint32_t s = balancer->order[i];
        uint64_t best = NO_WAY;
#pragma GCC unroll 4
        for (size_t hop = first[2 * s]; hop < first[2 * s + 1]; hop++) {
            uint64_t offer = price[hop] + cost[hops[hop].to];
            best = offer < best ? offer : best;
        }
        settle(balancer, s, column, best);
        spent += cost[s] * plan_hosts(balancer->plan, s);
    }
    balancer->spent += (double)spent;
}

static void visit_home(struct balancer *balancer, uint16_t home, bool moves)
{
    const struct baseline *plan = balancer->plan;
    list_switches(balancer, home);
    for (uint32_t host = 0; host < plan_hosts(plan, home); host++) {
        read_ways(balancer, plan->first_column[home] + host);
        if (moves) {
            charge(balancer, -1);
            choose_ways(balancer, plan->first_column[home] + host);
        }
        charge(balancer, 1);
    }
}

static void improve(struct balancer *balancer, const uint16_t *homes, uint32_t home_count)
{
    const struct baseline *plan = balancer->plan;
    uint64_t work = 0;
    for (uint32_t visit = 0; visit < MOST_PASSES * home_count; visit++) {
        uint16_t home = homes[visit % home_count];
        visit_home(balancer, home, true);
        work += (uint64_t)plan_hosts(plan, home) * plan->mesh.channels.count / 2;
        if ((visit + 1) % HOMES_PER_REVIEW)
            continue;
        if (balancer->saved < balancer->spent * (work < FREE_WORK ? SMALL_SAVING : LARGE_SAVING))
            return;
        balancer->saved = balancer->spent = 0;
    }
}

void balance_hosts(struct baseline *plan, const struct slope *slope, const uint16_t *homes,
                   uint32_t home_count)
{
    const struct mesh *mesh = &plan->mesh;
    struct balancer balancer = {
        .plan = plan,
        .slope = slope,
        .price = NEW_ARRAY(uint64_t, mesh->channels.count),
        .fare = NEW_ARRAY(uint64_t, mesh->channels.count),
        .back = NEW_ARRAY(uint32_t, mesh->channels.count),
        .hop_by_port = NEW_ARRAY(uint32_t, mesh->channel_by_port.count),
        .order = NEW_ARRAY(uint16_t, mesh->switches.count),
        .cost = NEW_ARRAY(uint64_t, mesh->switches.count),
        .way = NEW_ARRAY(uint32_t, mesh->switches.count),
        .flow = NEW_ARRAY(uint32_t, mesh->switches.count),
    };
    set_fares(&balancer);
    for (uint32_t i = 0; i < home_count; i++)
        visit_home(&balancer, homes[i], false);
    improve(&balancer, homes, home_count);
    free(balancer.price);
    free(balancer.fare);
    free(balancer.back);
    free(balancer.hop_by_port);
    free(balancer.order);
    free(balancer.cost);
    free(balancer.way);
    free(balancer.flow);
}
