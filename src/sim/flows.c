/* What flows do to links. Each is slowed to its share of the most oversubscribed link on its path.
 * That link is congested, and the ports before it wait for credits, unless congestion control
 * makes the source hold back by itself. */
#include "sim/flows.h"

#include <math.h>

#include "sim/congestion.h"
#include "sim/partition.h"
#include "sim/relay.h"
#include "sim/tally.h"

enum { PACKET_BYTES = 2048, BYTES_PER_WORD = 4, PACKETS_PER_CREDIT_UPDATE = 8, DATA_VLS = 15 };

/* What leaves by a port, in bytes a second. */
struct load {
    double capacity;
    double offered;
    double held_back; /* by a link further on */
    double carried[DATA_VLS];
    bool is_congested;
};

struct path {
    unsigned length;
    uint32_t exits[MAX_HOPS + 1];
    uint8_t vls[MAX_HOPS + 1];
    struct relay end;
    bool arrives;
    double offered;
};

static double capacity_of(const struct device_port *port)
{
    double bits = 1e6 * link_megabits(port_info_link_width_active(&port->info), port->speed);
    /* Up to QDR a link sends ten bits for a byte. */
    return bits / (port->speed <= SPEED_QDR ? 10 : 8);
}

static uint16_t lid_of(const struct sim *sim, uint32_t port)
{
    return port_info_lid(&sim->ports[port].info);
}

/* False if the flow cannot even start. One that is still under way after MAX_HOPS just ends. */
static bool trace(struct sim *sim, struct flow flow, struct path *path)
{
    const struct traffic *traffic = &sim->traffic;
    struct device_port *port = &sim->ports[flow.source], *target = &sim->ports[flow.target];
    struct relay_header header = {
        .dlid = lid_of(sim, flow.target),
        .pkey = partition_shared(port, target),
        .sl = traffic->asked.sl,
    };
    if (state_of(port) != PORT_ACTIVE || !header.dlid || !header.pkey)
        return false;
    path->offered = capacity_of(port) * traffic->asked.load / 100 / traffic->flows_per_host;
    path->length = 0;
    do {
        path->end = relay_choose(sim, port, &header);
        if (path->end.is_dropped || path->end.port->number == 0)
            break;
        path->exits[path->length] = index_of(sim, path->end.port);
        path->vls[path->length++] = path->end.vl;
        port = &sim->ports[path->end.port->cable];
    } while (device_is_switch(device_of(sim, port)) && path->length <= MAX_HOPS);
    path->arrives = port == target && state_of(port) >= PORT_ARMED;
    return true;
}

static void count(struct sim *sim, uint32_t port, enum sim_counter counter, uint8_t vl, double rate)
{
    struct tally_key key = {(uint8_t)counter, sim->traffic.asked.sl, vl, true};
    tally_add_rate(sim, &sim->ports[port], key, rate);
}

/* Returns whether the source then slows down by itself. */
static bool mark(struct sim *sim, struct flow flow, uint32_t congested_port, double packets)
{
    double share = cca_marked_share(sim, &sim->ports[congested_port]);
    if (share == 0)
        return false;
    uint8_t sl = sim->traffic.asked.sl;
    count(sim, flow.target, SIM_FECN_PKTS, 0, packets * share);
    count(sim, flow.source, SIM_BECN_PKTS, 0, packets * share);
    ARRAY_PUSH(sim->traffic.marks,
               (struct mark){congested_port, flow.source, lid_of(sim, flow.source),
                             lid_of(sim, flow.target), sl});
    return cca_slows_down(&sim->ports[flow.source], sl);
}

/* Returns the rate that the flow gets. */
static double carry(struct sim *sim, struct flow flow, const struct path *path, struct load *loads)
{
    double share = 1;
    unsigned narrowest = 0;
    for (unsigned hop = 0; hop < path->length; hop++) {
        const struct load *load = &loads[path->exits[hop]];
        /* Sums that differ only by rounding are no congestion. */
        if (load->capacity < load->offered * share * (1 - 1e-9)) {
            share = load->capacity / load->offered;
            narrowest = hop;
        }
    }
    double rate = path->offered * share;
    bool waits = share < 1;
    if (waits)
        loads[path->exits[narrowest]].is_congested = true;
    if (waits && path->arrives)
        waits = !mark(sim, flow, path->exits[narrowest], rate / PACKET_BYTES);

    for (unsigned hop = 0; hop < path->length; hop++) {
        loads[path->exits[hop]].carried[path->vls[hop]] += rate;
        if (waits && hop < narrowest)
            loads[path->exits[hop]].held_back += path->offered - rate;
    }
    if (path->end.counter != SIM_NO_COUNTER)
        count(sim, index_of(sim, path->end.port), path->end.counter, 0, rate / PACKET_BYTES);
    return rate;
}

static void count_link(struct sim *sim, uint32_t port, const struct load *load)
{
    const double ticks = (double)SECOND / SIM_TICK;
    uint32_t peer = sim->ports[port].cable;
    double carried = 0;
    for (unsigned vl = 0; vl < DATA_VLS; vl++)
        carried += load->carried[vl];
    double waiting = fmin(load->held_back, load->capacity - carried) / load->capacity;

    for (unsigned lane = 0; lane < DATA_VLS; lane++) {
        uint8_t vl = (uint8_t)lane;
        double bytes = load->carried[vl], packets = bytes / PACKET_BYTES;
        if (bytes == 0)
            continue;
        count(sim, port, SIM_XMIT_DATA, vl, bytes / BYTES_PER_WORD);
        count(sim, peer, SIM_RCV_DATA, vl, bytes / BYTES_PER_WORD);
        count(sim, port, SIM_UNICAST_XMIT_PKTS, vl, packets);
        count(sim, peer, SIM_UNICAST_RCV_PKTS, vl, packets);
        count(sim, peer, SIM_XMIT_FLOW_PKTS, vl, packets / PACKETS_PER_CREDIT_UPDATE);
        count(sim, port, SIM_RCV_FLOW_PKTS, vl, packets / PACKETS_PER_CREDIT_UPDATE);
        count(sim, port, SIM_XMIT_WAIT, vl, ticks * waiting * bytes / carried);
        if (load->is_congested)
            count(sim, port, SIM_TIME_CONGESTED, vl, ticks * bytes / carried);
    }
}

struct sim_flow_totals flows_measure(struct sim *sim)
{
    uint32_t port_count = sim->fabric->ports.count;
    struct load *loads = NEW_ARRAY(struct load, port_count);
    for (uint32_t port = 0; port < port_count; port++) {
        tally_stop_flows(sim, &sim->ports[port]);
        loads[port].capacity = capacity_of(&sim->ports[port]);
    }
    sim->traffic.marks.count = 0;

    struct path path = {0};
    FOR_EACH (flow, sim->traffic.flows)
        if (trace(sim, *flow, &path))
            for (unsigned hop = 0; hop < path.length; hop++)
                loads[path.exits[hop]].offered += path.offered;

    struct sim_flow_totals totals = {.flows = sim->traffic.flows.count};
    FOR_EACH (flow, sim->traffic.flows) {
        if (!trace(sim, *flow, &path))
            continue;
        double rate = carry(sim, *flow, &path, loads);
        totals.arriving += path.arrives;
        totals.bytes_per_second += path.arrives ? rate : 0;
    }
    for (uint32_t port = 0; port < port_count; port++) {
        totals.congested_ports += loads[port].is_congested;
        if (loads[port].offered > 0)
            count_link(sim, port, &loads[port]);
    }
    free(loads);
    return totals;
}
