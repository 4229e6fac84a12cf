#include "route/quality.h"

#include <string.h>

#include "base/parallel.h"
#include "base/random.h"
#include "base/sort.h"
#include "route/held.h"
#include "route/mesh.h"
#include "route/tiers.h"

/* Enough flows for three digits, in at least so many patterns. */
enum { FLOWS = 400000, FEWEST_PATTERNS = 16, MOST_PATTERNS = 1000 };
enum { SHIFTS = 1024 };
enum { HOSTS_PER_JOB = 64 };

struct host {
    uint16_t s;
    uint16_t lid;
    uint8_t port;
    uint32_t megabits;
};

struct scorer {
    const struct fabric *fabric;
    const struct tables *tables;
    struct mesh mesh;
    ARRAY(struct host) hosts; /* in cabling order */
    uint16_t *far_switch;     /* by channel; a copy that takes less of the cache */
    uint32_t *load;           /* by channel: flows of the pattern in hand */
    ARRAY(uint32_t) steps;    /* the channels of those flows, each ended by ARRIVED or NONE */
};

#define ARRIVED (NONE - 1)

/* Depth first, down the tiers, by port. */
static void list_hosts_below(struct scorer *scorer, const uint16_t *tiers, bool *listed, uint32_t s)
{
    const struct fabric *fabric = scorer->fabric;
    const struct mesh *mesh = &scorer->mesh;
    uint32_t index = mesh->switches.at[s].fabric_index;
    if (listed[s])
        return;
    listed[s] = true;
    FOR_PORTS (port, fabric, fabric_switch(fabric, index)) {
        const struct port *host = port_peer(fabric, port);
        if (port_faces_host(fabric, port) && host->lid && host->lid <= scorer->tables->top_lid &&
            !port->unrouted)
            ARRAY_PUSH(scorer->hosts, (struct host){(uint16_t)s, host->lid, port->number,
                                                    mesh_megabits(port, host)});
    }
    FOR_CHANNELS (c, mesh, s)
        if (tiers[mesh->switches.at[mesh->channels.at[c].to].fabric_index] < tiers[index])
            list_hosts_below(scorer, tiers, listed, mesh->channels.at[c].to);
}

static void scorer_init(struct scorer *scorer, const struct fabric *fabric,
                        const struct tables *tables)
{
    *scorer = (struct scorer){.fabric = fabric, .tables = tables};
    mesh_of_live_links(&scorer->mesh, fabric);
    scorer->load = NEW_ARRAY(uint32_t, scorer->mesh.channels.count);
    scorer->far_switch = NEW_ARRAY(uint16_t, scorer->mesh.channels.count);
    for (uint32_t c = 0; c < scorer->mesh.channels.count; c++)
        scorer->far_switch[c] = scorer->mesh.channels.at[c].to;
    uint32_t count = fabric->switches.count;
    uint16_t *tiers = tiers_find(fabric);
    uint64_t *top_down = NEW_ARRAY(uint64_t, count);
    bool *listed = NEW_ARRAY(bool, count);
    for (uint32_t s = 0; s < count; s++)
        top_down[s] =
            (uint64_t)(UINT16_MAX - tiers[scorer->mesh.switches.at[s].fabric_index]) << 32 | s;
    sort_numbers(top_down, count);
    for (uint32_t i = 0; i < count; i++)
        list_hosts_below(scorer, tiers, listed, (uint32_t)top_down[i]);
    free(tiers);
    free(top_down);
    free(listed);
}

static void scorer_free(struct scorer *scorer)
{
    mesh_free(&scorer->mesh);
    ARRAY_FREE(scorer->hosts);
    ARRAY_FREE(scorer->steps);
    free(scorer->far_switch);
    free(scorer->load);
}

static const uint8_t *row_of(const struct scorer *scorer, uint32_t s)
{
    return tables_row(scorer->tables, scorer->mesh.switches.at[s].fabric_index);
}

/* The channel by which an entry sends towards a host, or ARRIVED, or NONE. */
static inline uint32_t step_by(const struct scorer *scorer, uint32_t s, uint8_t port,
                               const struct host *to)
{
    return s == to->s && port == to->port ? ARRIVED : mesh_channel(&scorer->mesh, s, port);
}

static uint32_t next_step(const struct scorer *scorer, uint32_t s, const struct host *to)
{
    return step_by(scorer, s, row_of(scorer, s)[to->lid], to);
}

static void start_pattern(struct scorer *scorer)
{
    memset(scorer->load, 0, scorer->mesh.channels.count * sizeof *scorer->load);
    scorer->steps.count = 0;
}

/* A flow that is lost loads nothing. */
static void add_flow(struct scorer *scorer, const struct host *from, const struct host *to)
{
    uint32_t first = scorer->steps.count;
    uint32_t step = next_step(scorer, from->s, to);
    while (step < ARRIVED && scorer->steps.count - first < scorer->mesh.switches.count) {
        ARRAY_PUSH(scorer->steps, step);
        step = next_step(scorer, scorer->far_switch[step], to);
    }
    if (step != ARRIVED)
        scorer->steps.count = first;
    for (uint32_t i = first; i < scorer->steps.count; i++)
        scorer->load[scorer->steps.at[i]]++;
    ARRAY_PUSH(scorer->steps, step == ARRIVED ? ARRIVED : NONE);
}

/* Host i sends to host i ^ 1. */
static double share_of_pairs(struct scorer *scorer, const struct host *hosts, uint32_t count)
{
    start_pattern(scorer);
    for (uint32_t i = 0; i < count; i++)
        add_flow(scorer, &hosts[i], &hosts[i ^ 1]);
    double sum = 0;
    const uint32_t *step = scorer->steps.at;
    for (uint32_t i = 0; i < count; i++, step++) {
        double wanted = hosts[hosts[i].megabits < hosts[i ^ 1].megabits ? i : i ^ 1].megabits;
        double rate = wanted;
        for (; *step < ARRIVED; step++) {
            double share = (double)scorer->mesh.channels.at[*step].megabits / scorer->load[*step];
            rate = share < rate ? share : rate;
        }
        sum += *step == ARRIVED ? rate / wanted : 0;
    }
    return sum / count;
}

static double bisection_of(struct scorer *scorer)
{
    uint32_t count = scorer->hosts.count;
    if (count < 2)
        return 1;
    uint32_t patterns = FLOWS / count;
    patterns = patterns < FEWEST_PATTERNS ? FEWEST_PATTERNS : patterns;
    patterns = patterns > MOST_PATTERNS ? MOST_PATTERNS : patterns;
    /* By switch and port, an order that no fault changes. */
    uint64_t *order = NEW_ARRAY(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] =
            (uint64_t)scorer->hosts.at[i].s << 40 | (uint64_t)scorer->hosts.at[i].port << 32 | i;
    sort_numbers(order, count);
    struct host *hosts = NEW_ARRAY(struct host, count);
    struct random random = {1};
    double sum = 0;
    for (uint32_t pattern = 0; pattern < patterns; pattern++) {
        for (uint32_t i = 0; i < count; i++) {
            uint32_t other = random_below(&random, i + 1);
            hosts[i] = hosts[other];
            hosts[other] = scorer->hosts.at[(uint32_t)order[i]];
        }
        sum += share_of_pairs(scorer, hosts, count & ~1U);
    }
    free(order);
    free(hosts);
    return sum / patterns;
}

static uint32_t shift_congestion_of(struct scorer *scorer)
{
    uint32_t count = scorer->hosts.count;
    uint32_t worst = count > 1;
    struct random random = {1};
    for (uint32_t k = 1; k < (count <= SHIFTS ? count : SHIFTS * SHIFTS / count); k++) {
        uint32_t shift = count <= SHIFTS ? k : 1 + random_below(&random, count - 1);
        start_pattern(scorer);
        for (uint32_t i = 0; i < count; i++)
            add_flow(scorer, &scorer->hosts.at[i], &scorer->hosts.at[(i + shift) % count]);
        for (uint32_t c = 0; c < scorer->mesh.channels.count; c++)
            worst = scorer->load[c] > worst ? scorer->load[c] : worst;
    }
    return worst;
}

/* One switch's part in the routes to one host. */
struct branch {
    uint32_t step;
    uint32_t hops; /* NONE if the route is lost */
    uint32_t flows;
    uint32_t seen_by; /* the destination, plus one */
};

/* What one thread has counted, and its scratch space. */
struct census {
    const uint32_t *senders; /* by switch */
    /* By switch: its entries for the hosts in hand. The tables' rows lie too far apart. */
    uint8_t (*entries)[HOSTS_PER_JOB];
    struct branch *branches;
    uint16_t *path;
    uint16_t *nearest_first;
    uint32_t count;
    uint64_t *pairs; /* by channel */
    uint64_t total_hops;
    uint64_t lost_pairs;
    uint32_t max_hops;
};

struct counting {
    const struct scorer *scorer;
    uint32_t *senders;
    struct census censuses[PARALLEL_MAX_THREADS];
};

static void follow(const struct scorer *scorer, struct census *census, uint32_t s, uint32_t to)
{
    uint32_t length = 0;
    while (census->branches[s].seen_by != to + 1) {
        uint32_t step =
            step_by(scorer, s, census->entries[s][to % HOSTS_PER_JOB], &scorer->hosts.at[to]);
        census->branches[s] =
            (struct branch){step, step == ARRIVED ? 0 : NONE, census->senders[s], to + 1};
        if (step >= ARRIVED)
            break;
        census->path[length++] = (uint16_t)s;
        s = scorer->far_switch[step];
    }
    for (uint32_t hops = census->branches[s].hops; length && hops != NONE;) {
        census->nearest_first[census->count++] = census->path[--length];
        census->branches[census->path[length]].hops = ++hops;
    }
}

static void count_pairs_to(const struct scorer *scorer, struct census *census, uint32_t to)
{
    census->count = 0;
    for (uint32_t s = 0; s < scorer->mesh.switches.count; s++) {
        if (!census->senders[s])
            continue;
        follow(scorer, census, s, to);
        uint32_t hops = census->branches[s].hops;
        if (hops == NONE) {
            census->lost_pairs += census->senders[s] - (s == scorer->hosts.at[to].s);
            continue;
        }
        census->total_hops += (uint64_t)hops * census->senders[s];
        census->max_hops = hops > census->max_hops ? hops : census->max_hops;
    }
    while (census->count) {
        const struct branch *branch = &census->branches[census->nearest_first[--census->count]];
        census->pairs[branch->step] += branch->flows;
        census->branches[scorer->far_switch[branch->step]].flows += branch->flows;
    }
}

static void list_busiest(const struct scorer *scorer, uint64_t *pairs, struct quality *quality)
{
    const struct mesh *mesh = &scorer->mesh;
    for (unsigned place = 0; place < QUALITY_BUSIEST && mesh->channels.count; place++) {
        uint32_t top = 0;
        for (uint32_t c = 1; c < mesh->channels.count; c++)
            if (pairs[c] * mesh->channels.at[top].megabits >
                pairs[top] * mesh->channels.at[c].megabits)
                top = c;
        const struct channel *channel = &mesh->channels.at[top];
        const struct node *node =
            fabric_switch(scorer->fabric, mesh->switches.at[channel->from].fabric_index);
        quality->busiest[place] = (struct link_load){node->first_port + channel->port, pairs[top]};
        pairs[top] = 0;
    }
}

static void count_job(void *context, uint32_t job, unsigned worker)
{
    struct counting *work = context;
    const struct scorer *scorer = work->scorer;
    struct census census = work->censuses[worker]; /* a copy, so that threads share no cache line */
    uint32_t switches = scorer->mesh.switches.count;
    if (!census.senders)
        census = (struct census){
            .senders = work->senders,
            .entries = alloc_zeroed(switches, sizeof *census.entries),
            .branches = NEW_ARRAY(struct branch, switches),
            .path = NEW_ARRAY(uint16_t, switches),
            .nearest_first = NEW_ARRAY(uint16_t, switches),
            .pairs = NEW_ARRAY(uint64_t, scorer->mesh.channels.count),
        };
    uint32_t first = job * HOSTS_PER_JOB;
    uint32_t left = scorer->hosts.count - first;
    uint32_t count = left < HOSTS_PER_JOB ? left : HOSTS_PER_JOB;
    const struct host *hosts = scorer->hosts.at + first;
    for (uint32_t s = 0; s < switches; s++) {
        const uint8_t *row = row_of(scorer, s);
        for (uint32_t i = 0; i < count; i++)
            census.entries[s][i] = row[hosts[i].lid];
    }
    for (uint32_t i = 0; i < count; i++)
        count_pairs_to(scorer, &census, first + i);
    work->censuses[worker] = census;
}

static void count_all_pairs(const struct scorer *scorer, struct quality *quality)
{
    struct counting work = {.scorer = scorer,
                            .senders = NEW_ARRAY(uint32_t, scorer->mesh.switches.count)};
    uint64_t *pairs = NEW_ARRAY(uint64_t, scorer->mesh.channels.count);
    uint64_t total_hops = 0;
    FOR_EACH (host, scorer->hosts)
        work.senders[host->s]++;
    parallel_for(0, (scorer->hosts.count + HOSTS_PER_JOB - 1) / HOSTS_PER_JOB, count_job, &work);
    for (unsigned worker = 0; worker < PARALLEL_MAX_THREADS; worker++) {
        const struct census *census = &work.censuses[worker];
        for (uint32_t c = 0; census->pairs && c < scorer->mesh.channels.count; c++)
            pairs[c] += census->pairs[c];
        total_hops += census->total_hops;
        quality->lost_pairs += census->lost_pairs;
        quality->max_hops =
            census->max_hops > quality->max_hops ? census->max_hops : quality->max_hops;
        free(census->entries);
        free(census->branches);
        free(census->path);
        free(census->nearest_first);
        free(census->pairs);
    }
    uint64_t joined = quality->hosts * (quality->hosts - UINT64_C(1)) - quality->lost_pairs;
    quality->mean_hops = joined ? (double)total_hops / (double)joined : 0;
    list_busiest(scorer, pairs, quality);
    free(work.senders);
    free(pairs);
}

void quality_measure(const struct fabric *fabric, const struct tables *tables,
                     struct quality *quality)
{
    struct scorer scorer;
    scorer_init(&scorer, fabric, tables);
    *quality = (struct quality){
        .hosts = scorer.hosts.count,
        .bisection = bisection_of(&scorer),
        .shift_congestion = shift_congestion_of(&scorer),
    };
    count_all_pairs(&scorer, quality);
    scorer_free(&scorer);
}

double quality_bisection(const struct fabric *fabric, const struct tables *tables)
{
    struct scorer scorer;
    scorer_init(&scorer, fabric, tables);
    double bisection = bisection_of(&scorer);
    scorer_free(&scorer);
    return bisection;
}

bool quality_gain(const struct fabric *fabric, const struct tables *tables,
                  const struct route_options *options, struct gain *gain, struct error *error)
{
    struct routing fresh;
    if (!route_fabric(fabric, options, &fresh, error))
        return false;
    *gain = (struct gain){
        .bisection_now = quality_bisection(fabric, tables),
        .bisection_fresh = quality_bisection(fabric, &fresh.tables),
        .blocks = held_count_differences((struct held_tables){.tables = tables}, &fresh.tables),
    };
    routing_free(&fresh);
    return true;
}
