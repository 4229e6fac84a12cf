#include "route/grow.h"

#include <string.h>

#include "base/random.h"
#include "route/fare.h"
#include "route/mend.h"

/* An offer has its channel in the low bits, so that among equals the lowest port wins. No price
 * is 0. */
enum { CHANNEL_BITS = 22 };
#define CHANNEL_MASK ((UINT64_C(1) << CHANNEL_BITS) - 1)
#define NO_OFFER UINT64_MAX

/* A turn that needs more channels moved gains too little for the time that it takes. */
enum { EFFORT = 64 };
/* A pass over all hosts is repeated while hosts times channels stays within the budget. */
enum { MOST_PASSES = 6, BUDGET = 100000000 };

struct grower {
    struct baseline *plan;
    const struct mesh *mesh;
    struct admission *admission;
    struct mender *mender;
    uint8_t **rows;
    bool is_first_pass;
    /* By channel. */
    uint16_t *neighbour;
    uint64_t *fare;
    /* Of its other direction, so that those into a switch lie in a row: a fare for each pair of
     * hosts that uses it. */
    uint64_t *price_in;

    /* For one destination, by switch. */
    uint64_t *offer; /* 0 once it has a way */
    uint64_t *cost;
    uint32_t *way;   /* the channel that it sends by; NONE at home */
    uint16_t *layer; /* hops from home, plus one; 0 without a way */
    uint32_t *flow;
    uint16_t *feeders;
    uint16_t *queue; /* and a spare place */
};

/* Offers a switch's way to its neighbours, and queues those that had no offer yet. */
static uint32_t make_offers(struct grower *grower, uint32_t s, uint32_t count)
{
    const struct admission *admission = grower->admission;
    const uint64_t *price_in = grower->price_in;
    const uint16_t *neighbour = grower->neighbour;
    uint64_t *offer = grower->offer;
    uint16_t *queue = grower->queue;
    uint64_t cost = grower->cost[s];
    size_t way = grower->way[s];
    size_t first = grower->mesh->switches.at[s].first_channel;
    size_t end = grower->mesh->switches.at[s].end_channel;
    for (size_t word = 0; first < end; first += 64, word++) {
        uint64_t open = end - first < 64 ? (UINT64_C(1) << (end - first)) - 1 : UINT64_MAX;
        if (way != NONE)
            open &= ~admission->refused[way * admission->words + word];
        for (; open; open &= open - 1) {
            size_t c = first + (size_t)__builtin_ctzll(open);
            uint16_t to = queue[count] = neighbour[c];
            uint64_t held = offer[to];
            offer[to] = cost + price_in[c] < held ? cost + price_in[c] : held;
            count += held == NO_OFFER;
        }
    }
    return count;
}

/* The best that the switches of a layer have for s, after `declined`. */
static uint64_t next_offer(const struct grower *grower, uint32_t s, uint16_t layer,
                           uint64_t declined)
{
    uint64_t best = NO_OFFER;
    FOR_CHANNELS (c, grower->mesh, s) {
        uint16_t to = grower->neighbour[c];
        if (grower->layer[to] != layer)
            continue;
        uint64_t offer = grower->cost[to] + grower->price_in[grower->mesh->channels.at[c].back];
        best = offer > declined && offer < best ? offer : best;
    }
    return best;
}

/* Queues the switches that get an offer from the layer at the queue's end. Whichever side is the
 * smaller does the asking. */
static uint32_t gather_offers(struct grower *grower, uint32_t first, uint32_t count)
{
    uint32_t switches = grower->mesh->switches.count;
    uint32_t end = count;
    if (4 * (switches - end) > end - first) {
        for (uint32_t i = first; i < end; i++)
            count = make_offers(grower, grower->queue[i], count);
        return count;
    }
    for (uint32_t s = 0; s < switches; s++) {
        if (!grower->layer[s]) {
            grower->offer[s] = next_offer(grower, s, grower->layer[grower->queue[first]], 0);
            grower->queue[count++] = (uint16_t)s;
        }
    }
    return count;
}

/* Takes the best offer from `layer` whose turn is admitted. */
static bool accept_offer(struct grower *grower, uint32_t s, uint16_t layer)
{
    for (uint64_t offer = grower->offer[s]; offer != NO_OFFER;
         offer = next_offer(grower, s, layer, offer)) {
        uint32_t way = offer & CHANNEL_MASK;
        uint32_t onward = grower->way[grower->neighbour[way]];
        if (onward == NONE || admission_admit(grower->admission, way, onward, EFFORT)) {
            grower->way[s] = way;
            grower->cost[s] = offer & ~CHANNEL_MASK;
            grower->layer[s] = (uint16_t)(layer + 1);
            grower->offer[s] = 0;
            return true;
        }
    }
    grower->offer[s] = NO_OFFER;
    return false;
}

/* Where a leaf's neighbours have no hosts, traffic is best brought in by one of them, as in a tree.
 * Prices lead there too, but only after several passes. */
static void favour_one_spine(struct grower *grower, const uint16_t *neighbours, uint32_t count)
{
    uint64_t toll = 8 * fare_of_meeting(grower->plan) << CHANNEL_BITS;
    uint16_t best = neighbours[0];
    for (uint32_t i = 0; i < count; i++) {
        if (plan_hosts(grower->plan, neighbours[i]))
            return;
        best = grower->offer[neighbours[i]] < grower->offer[best] ? neighbours[i] : best;
    }
    for (uint32_t i = 0; i < count; i++)
        grower->offer[neighbours[i]] += neighbours[i] == best ? 0 : toll;
}

/* Returns how many switches have a way. They are in the queue, nearest first. */
static uint32_t spread(struct grower *grower, uint16_t home)
{
    uint32_t switches = grower->mesh->switches.count;
    memset(grower->offer, 0xff, switches * sizeof *grower->offer);
    memset(grower->way, 0xff, switches * sizeof *grower->way);
    memset(grower->layer, 0, switches * sizeof *grower->layer);
    grower->queue[0] = home;
    grower->offer[home] = grower->cost[home] = 0;
    grower->layer[home] = 1;
    uint32_t count = 1;
    for (uint32_t first = 0; first < count && count < switches;) {
        uint16_t layer = grower->layer[grower->queue[first]];
        uint32_t offered = gather_offers(grower, first, count);
        if (layer == 1 && grower->is_first_pass)
            favour_one_spine(grower, grower->queue + 1, offered - 1);
        for (uint32_t i = first = count; i < offered; i++)
            if (accept_offer(grower, grower->queue[i], layer))
                grower->queue[count++] = grower->queue[i];
    }
    return count;
}

/* Fills the ways from the grid, and the queue so that each switch follows its next hop. */
static void read_ways(struct grower *grower, uint32_t home, uint32_t column)
{
    uint32_t switches = grower->mesh->switches.count;
    uint32_t *way = grower->way;
    memset(grower->feeders, 0, switches * sizeof *grower->feeders);
    for (uint32_t s = 0; s < switches; s++) {
        way[s] = s == home ? NONE : mesh_channel(grower->mesh, s, grower->rows[s][column]);
        if (way[s] != NONE)
            grower->feeders[grower->neighbour[way[s]]]++;
    }
    uint32_t first = switches;
    for (uint32_t s = 0; s < switches; s++)
        if (!grower->feeders[s])
            grower->queue[--first] = (uint16_t)s;
    for (uint32_t i = switches; i--;) {
        uint32_t c = way[grower->queue[i]];
        if (c != NONE && !--grower->feeders[grower->neighbour[c]])
            grower->queue[--first] = grower->neighbour[c];
    }
}

/* Adds the traffic to one host to the prices along its ways, or with -1 takes it off. */
static void charge(struct grower *grower, int64_t sign)
{
    const struct mesh *mesh = grower->mesh;
    for (uint32_t s = 0; s < mesh->switches.count; s++)
        grower->flow[s] = plan_hosts(grower->plan, s);
    for (uint32_t i = mesh->switches.count; i--;) {
        uint32_t s = grower->queue[i];
        uint32_t c = grower->way[s];
        if (c == NONE)
            continue;
        grower->price_in[mesh->channels.at[c].back] +=
            (uint64_t)(sign * grower->flow[s]) * grower->fare[c];
        grower->flow[grower->neighbour[c]] += grower->flow[s];
    }
}

static void mend_stranded(struct grower *grower, uint32_t home, uint32_t column)
{
    const struct mesh *mesh = grower->mesh;
    uint32_t count = 0;
    for (uint32_t s = 0; s < mesh->switches.count; s++)
        if (!grower->layer[s])
            grower->queue[count++] = (uint16_t)s;
    mend_column(grower->mender, &(struct column){grower->rows, column, home, hash64(column)},
                grower->queue, count);
    read_ways(grower, home, column);
    for (uint32_t s = 0; s < mesh->switches.count; s++) {
        uint32_t way = grower->way[s];
        if (way != NONE && grower->neighbour[way] != home)
            admission_admit(grower->admission, way, grower->way[grower->neighbour[way]], 0);
    }
}

/* Makes the ways of a column dear, or with -1 takes that back. */
static void shun(struct grower *grower, uint32_t home, uint32_t column, int64_t sign)
{
    const struct mesh *mesh = grower->mesh;
    uint64_t toll = (uint64_t)sign * fare_of_meeting(grower->plan) << CHANNEL_BITS;
    for (uint32_t s = 0; s < mesh->switches.count; s++) {
        uint32_t c = s == home ? NONE : mesh_channel(mesh, s, grower->rows[s][column]);
        if (c != NONE)
            grower->price_in[mesh->channels.at[c].back] += toll;
    }
}

static void grow(struct grower *grower, uint32_t home, uint32_t column)
{
    const struct mesh *mesh = grower->mesh;
    /* The column before it then leads to the same host. */
    bool has_twin = grower->plan->lmc && column > grower->plan->first_column[home];
    if (has_twin)
        shun(grower, home, column - 1, 1);
    uint32_t reached = spread(grower, (uint16_t)home);
    if (has_twin)
        shun(grower, home, column - 1, -1);
    for (uint32_t s = 0; s < mesh->switches.count; s++)
        grower->rows[s][column] =
            grower->way[s] == NONE ? NO_ROUTE : mesh->channels.at[grower->way[s]].port;
    if (reached < mesh->switches.count)
        mend_stranded(grower, home, column);
}

/* One host of each switch in turn, so that all get their pick of the turns. */
static void grow_to_hosts(struct grower *grower)
{
    const struct baseline *plan = grower->plan;
    for (uint32_t host = 0; host < MAX_PORTS; host++) {
        for (uint32_t s = 0; s < plan->mesh.switches.count; s++) {
            if (host >= plan_hosts(plan, s))
                continue;
            if (!grower->is_first_pass) {
                read_ways(grower, s, plan->first_column[s] + host);
                charge(grower, -1);
            }
            grow(grower, s, plan->first_column[s] + host);
            charge(grower, 1);
        }
    }
}

static void grow_to_the_rest(struct grower *grower)
{
    const struct baseline *plan = grower->plan;
    for (uint32_t s = 0; s < plan->mesh.switches.count; s++) {
        for (uint32_t i = plan_hosts(plan, s); i < plan_columns(plan, s); i++)
            grow(grower, s, plan->first_column[s] + i);
        grow(grower, s, s);
    }
}

static void set_fares(struct grower *grower)
{
    const struct mesh *mesh = grower->mesh;
    uint32_t fastest = mesh_fastest(mesh);
    for (uint32_t c = 0; c < mesh->channels.count; c++) {
        const struct channel *channel = &mesh->channels.at[c];
        grower->neighbour[c] = channel->to;
        uint64_t fare = fare_of(channel, fastest);
        grower->fare[c] = fare << CHANNEL_BITS;
        grower->price_in[channel->back] =
            (fare_when_idle(grower->plan, fare) + 1) << CHANNEL_BITS | c;
    }
}

void grow_routes(struct baseline *plan, struct admission *admission)
{
    const struct mesh *mesh = &plan->mesh;
    uint32_t switches = mesh->switches.count;
    struct grower grower = {
        .plan = plan,
        .mesh = mesh,
        .admission = admission,
        .mender = mender_new(mesh),
        .rows = plan_rows(plan),
        .neighbour = NEW_ARRAY(uint16_t, mesh->channels.count),
        .fare = NEW_ARRAY(uint64_t, mesh->channels.count),
        .price_in = NEW_ARRAY(uint64_t, mesh->channels.count),
        .offer = NEW_ARRAY(uint64_t, switches),
        .cost = NEW_ARRAY(uint64_t, switches),
        .way = NEW_ARRAY(uint32_t, switches),
        .layer = NEW_ARRAY(uint16_t, switches),
        .flow = NEW_ARRAY(uint32_t, switches),
        .feeders = NEW_ARRAY(uint16_t, switches),
        .queue = NEW_ARRAY(uint16_t, switches + 1),
    };
    set_fares(&grower);
    uint64_t work = (uint64_t)plan->host_ports.count * mesh->channels.count;
    for (unsigned pass = 1; pass == 1 || (pass <= MOST_PASSES && pass * work <= BUDGET); pass++) {
        grower.is_first_pass = pass == 1;
        grow_to_hosts(&grower);
    }
    grow_to_the_rest(&grower);
    mender_free(grower.mender);
    free(grower.rows);
    free(grower.neighbour);
    free(grower.fare);
    free(grower.price_in);
    free(grower.offer);
    free(grower.cost);
    free(grower.way);
    free(grower.layer);
    free(grower.flow);
    free(grower.feeders);
    free(grower.queue);
}
