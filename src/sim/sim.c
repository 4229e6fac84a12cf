#include "sim/sim.h"

#include "sim/device.h"
#include "sim/link.h"
#include "sim/partition.h"
#include "sim/relay.h"
#include "sim/travel.h"

static size_t linear_size(const struct fabric *fabric)
{
    return (size_t)fabric->switches.count * LINEAR_CAPACITY;
}

struct sim *sim_create(const struct fabric *fabric, const struct sim_options *options)
{
    struct sim *sim = NEW(struct sim);
    *sim = (struct sim){
        .fabric = fabric,
        .options = *options,
        .random = {options->seed},
        .fault_random = {~options->seed},
        .devices = NEW_ARRAY(struct device, fabric->nodes.count),
        .ports = alloc_pages(fabric->ports.count * sizeof *sim->ports),
        .hops = alloc_pages(fabric->ports.count * sizeof *sim->hops),
        .switches = NEW_ARRAY(struct device_switch, fabric->switches.count),
        .linear = alloc_pages(linear_size(fabric)),
    };
    for (uint32_t node = 0; node < fabric->nodes.count; node++)
        device_build(sim, node);
    for (uint32_t port = 0; port < fabric->ports.count; port++)
        link_train(sim, &sim->ports[port], false);
    return sim;
}

void sim_destroy(struct sim *sim)
{
    if (!sim)
        return;
    const struct fabric *fabric = sim->fabric;
    travel_abandon(sim);
    FOR_EACH (flap, sim->flaps)
        free(*flap);
    ARRAY_FREE(sim->flaps);
    ARRAY_FREE(sim->taps);
    ARRAY_FREE(sim->traffic.flows);
    ARRAY_FREE(sim->traffic.marks);
    for (uint32_t node = 0; node < fabric->nodes.count; node++)
        device_forget(sim, node);
    for (struct packet *packet; (packet = sim->spare_packets); free(packet))
        sim->spare_packets = packet->next;
    ARRAY_FREE(sim->timers.heap);
    ARRAY_FREE(sim->clients);
    free(sim->devices);
    free_pages(sim->ports, fabric->ports.count * sizeof *sim->ports);
    free_pages(sim->hops, fabric->ports.count * sizeof *sim->hops);
    free(sim->switches);
    free_pages(sim->linear, linear_size(fabric));
    free(sim);
}

uint64_t sim_advance(struct sim *sim, uint64_t now)
{
    struct timer *timer;
    while ((timer = timers_first(&sim->timers)) && timer->when <= now) {
        if (timer->when > sim->now)
            sim->now = timer->when;
        timer_cancel(&sim->timers, timer);
        timer->fire(sim, timer);
        travel_run(sim);
    }
    if (now > sim->now)
        sim->now = now;
    return timer ? timer->when : NEVER;
}

void sim_limit_linear_table(struct sim *sim, uint32_t node, uint16_t capacity)
{
    struct device_switch *unit = &sim->switches[sim->devices[node].switch_index];
    unit->linear_capacity = capacity < LINEAR_CAPACITY ? capacity : LINEAR_CAPACITY;
    switch_info_set_linear_fdb_cap(&unit->info, unit->linear_capacity);
}

void sim_limit_mtu(struct sim *sim, uint32_t port, enum mtu mtu_cap)
{
    sim->ports[port].mtu_cap = (uint8_t)mtu_cap;
    port_info_set_mtu_cap(&sim->ports[port].info, mtu_cap);
}

void sim_limit_vls(struct sim *sim, uint32_t port, enum vls vl_cap)
{
    sim->ports[port].vl_cap = (uint8_t)vl_cap;
    port_info_set_vl_cap(&sim->ports[port].info, vl_cap);
    port_info_set_operational_vls(&sim->ports[port].info, vl_cap);
}

void sim_limit_multicast_table(struct sim *sim, uint32_t node, uint16_t capacity)
{
    struct device_switch *unit = &sim->switches[sim->devices[node].switch_index];
    unit->multicast_capacity = capacity < MULTICAST_CAPACITY ? capacity : MULTICAST_CAPACITY;
    switch_info_set_multicast_fdb_cap(&unit->info, unit->multicast_capacity);
}

void sim_limit_pkeys(struct sim *sim, uint32_t node, uint16_t capacity)
{
    struct device *device = &sim->devices[node];
    device->pkey_capacity = capacity;
    if (device_is_switch(device))
        device_offer_enforcement(sim, device);
}

void sim_limit_counters(struct sim *sim, uint32_t node, uint16_t mask, uint32_t mask2)
{
    sim->devices[node].perf_mask = mask;
    sim->devices[node].perf_mask2 = mask2;
}

void sim_watch_tables(struct sim *sim, struct sim_table_watch watch)
{
    sim->table_watch = watch;
}

const struct port_info *sim_port_info(const struct sim *sim, uint32_t port)
{
    return &sim->ports[port].info;
}

const struct switch_info *sim_switch_info(const struct sim *sim, uint32_t node)
{
    return &sim->switches[sim->devices[node].switch_index].info;
}

uint8_t sim_route(const struct sim *sim, uint32_t node, uint16_t lid)
{
    return lid > LID_MAX_UNICAST ? NO_ROUTE
                                 : linear_entry(sim, sim->devices[node].switch_index, lid);
}

uint16_t sim_pkey(const struct sim *sim, uint32_t port, unsigned index)
{
    return partition_key(&sim->ports[port], index);
}

unsigned sim_pkeys(const struct sim *sim, uint32_t port, uint16_t *pkeys, unsigned room)
{
    unsigned size = partition_capacity(sim, &sim->ports[port]);
    for (unsigned index = 0; index < size && index < room; index++)
        pkeys[index] = sim_pkey(sim, port, index);
    return size;
}

uint64_t sim_guid(const struct sim *sim, uint32_t port, unsigned index)
{
    return port_guid_at(sim, &sim->ports[port], index);
}

uint8_t sim_lane(const struct sim *sim, uint32_t port, unsigned input, unsigned sl)
{
    return relay_lane(&sim->ports[port], input, sl);
}

uint32_t sim_cable(const struct sim *sim, uint32_t port)
{
    return sim->ports[port].cable;
}

const struct sim_totals *sim_totals(const struct sim *sim)
{
    return &sim->totals;
}
