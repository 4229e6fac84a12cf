#include "sim/travel.h"

#include "sim/kernel.h"
#include "sim/sma.h"

/* A packet's place on its way. */
struct position {
    uint32_t port0; /* of the node that it is in */
    uint8_t number; /* of the port that it came in by, or that it starts from */
    uint8_t exits;  /* the ports by which that node forwards */
    unsigned hops;
};

static struct position start_of(const struct sim *sim, const struct packet *packet)
{
    const struct device_port *port = &sim->ports[packet->port];
    return (struct position){
        .port0 = packet->port - port->number,
        .number = port->number,
        .exits = port->number ? 0 : device_of(sim, port)->port_count,
    };
}

static struct device_port *end_port_at(const struct sim *sim, const struct position *at)
{
    return &sim->ports[at->port0 + (at->exits ? 0 : at->number)];
}

/* Only switches forward. Any other node sends only by the port that the packet starts from. */
static bool can_leave_by(const struct position *at, unsigned number)
{
    return at->exits ? number - 1 < at->exits : !at->hops && number == at->number;
}

static inline bool cross(struct sim *sim, struct position *at, unsigned number)
{
    if (!can_leave_by(at, number))
        return false;
    struct hop *hop = &sim->hops[at->port0 + number];
    if (!hop->far_number)
        return false;
    hop->sent++;
    if (sim->loss && random_next(&sim->random) >> 32 < sim->loss) {
        sim->totals.lost++;
        return false;
    }
    *at = (struct position){hop->far_port0, hop->far_number, hop->far_exits, at->hops + 1};
    return true;
}

static bool has_lid(const struct device_port *port, unsigned lid)
{
    unsigned lmc = port_info_lmc(&port->info);
    return lid && lid >> lmc == (unsigned)port_info_lid(&port->info) >> lmc;
}

/* SMPs need only a trained link. Anything else leaves Active ports, and enters Armed ones too. */
static bool cross_by_lid(struct sim *sim, struct position *at, unsigned number, bool is_smp)
{
    if (!can_leave_by(at, number) ||
        (!is_smp && state_of(&sim->ports[at->port0 + number]) != PORT_ACTIVE))
        return false;
    return cross(sim, at, number) &&
           (is_smp || state_of(&sim->ports[at->port0 + at->number]) >= PORT_ARMED);
}

static bool follow_tables(struct sim *sim, struct position *at, const struct packet *packet)
{
    bool is_smp = packet->dest_qp == 0;
    unsigned lid = packet->dlid;
    if (!at->exits && !has_lid(end_port_at(sim, at), lid) &&
        !cross_by_lid(sim, at, at->number, is_smp))
        return false;

    /* A packet that has passed more switches than there are is in a loop. */
    for (uint32_t passed = 0; at->exits; passed++) {
        uint32_t switch_index = device_of(sim, end_port_at(sim, at))->switch_index;
        if (lid > switch_info_linear_fdb_top(&sim->switches[switch_index].info) ||
            passed > sim->fabric->switches.count)
            return false;
        unsigned number = linear_entry(sim, switch_index, lid);
        if (number == 0)
            break;
        if (number == at->number || !cross_by_lid(sim, at, number, is_smp))
            return false;
    }
    return has_lid(end_port_at(sim, at), lid) || (is_smp && lid == LID_PERMISSIVE);
}

static inline bool follow_initial_path(struct sim *sim, struct position *at, struct smp *smp)
{
    unsigned count = mad_hop_count(smp_header(smp));
    for (unsigned hop = 1; hop <= count; hop++) {
        if (!cross(sim, at, smp_initial_path(smp)[hop]))
            return false;
        smp_edit_return_path(smp)[hop] = at->number;
    }
    mad_set_hop_pointer(smp_edit_header(smp), count + 1);
    return true;
}

static inline bool follow_return_path(struct sim *sim, struct position *at, struct smp *smp)
{
    for (unsigned hop = mad_hop_count(smp_header(smp)); hop >= 1; hop--)
        if (!cross(sim, at, smp_return_path(smp)[hop]))
            return false;
    mad_set_hop_pointer(smp_edit_header(smp), 0);
    return true;
}

static bool is_returning(const struct smp *smp)
{
    return mad_status(smp_header(smp)) & STATUS_RETURNING;
}

/* The directed part of a route may have a LID-routed part before it and another after it. Where it
 * does, the switch at the joint readdresses the packet. */
static bool follow_mixed_route(struct sim *sim, struct position *at, struct packet *packet)
{
    struct smp *smp = packet_smp(packet);
    bool returning = is_returning(smp);
    uint16_t first = returning ? smp_dr_dlid(smp) : smp_dr_slid(smp);
    uint16_t last = returning ? smp_dr_slid(smp) : smp_dr_dlid(smp);
    if (first != LID_PERMISSIVE && !follow_tables(sim, at, packet))
        return false;
    if (!(returning ? follow_return_path(sim, at, smp) : follow_initial_path(sim, at, smp)))
        return false;
    packet->slid = LID_PERMISSIVE;
    packet->dlid = last;
    if (last == LID_PERMISSIVE)
        return true;
    packet->slid = port_info_lid(&end_port_at(sim, at)->info);
    if (!at->exits)
        return has_lid(end_port_at(sim, at), last);
    at->number = 0;
    return follow_tables(sim, at, packet);
}

static bool follow(struct sim *sim, struct position *at, struct packet *packet)
{
    struct smp *smp = packet_smp(packet);
    if (mad_mgmt_class(smp_header(smp)) != CLASS_SMP_DIRECTED)
        return follow_tables(sim, at, packet);
    if (smp_dr_slid(smp) != LID_PERMISSIVE || smp_dr_dlid(smp) != LID_PERMISSIVE)
        return follow_mixed_route(sim, at, packet);
    if (packet->dlid != LID_PERMISSIVE && mad_hop_count(smp_header(smp)))
        return false;
    packet->slid = LID_PERMISSIVE;
    return is_returning(smp) ? follow_return_path(sim, at, smp) : follow_initial_path(sim, at, smp);
}

bool travel_accepts_route(const struct device_port *port, const struct smp *smp)
{
    unsigned count = mad_hop_count(smp_header(smp));
    unsigned pointer = mad_hop_pointer(smp_header(smp));
    bool returning = is_returning(smp);
    if (count > MAX_HOPS || pointer != (returning ? count + 1 : 0))
        return false;
    if (!count || !port->number ||
        (returning ? smp_dr_dlid(smp) : smp_dr_slid(smp)) != LID_PERMISSIVE)
        return true;
    return port->number == (returning ? smp_return_path(smp)[count] : smp_initial_path(smp)[1]);
}

void travel_reply(struct sim *sim, struct packet *packet)
{
    uint16_t slid = packet->slid;
    packet->slid = packet->dlid;
    packet->dlid = slid;
    travel_send(sim, packet);
}

static void serve(struct sim *sim, struct packet *packet)
{
    const struct device *device = device_of(sim, &sim->ports[packet->port]);
    enum verdict verdict = VERDICT_PASS;
    if (device->off || device->muted)
        verdict = VERDICT_SILENT;
    else if (packet->dest_qp == 0)
        verdict = sma_handle(sim, packet);

    if (verdict == VERDICT_REPLY)
        travel_reply(sim, packet);
    else if (verdict == VERDICT_PASS)
        kernel_receive(sim, packet);
    else
        packet_free(sim, packet);
}

static void serve_when_due(struct sim *sim, struct timer *timer)
{
    serve(sim, TIMER_OWNER(timer, struct packet, timer));
}

/* VL15 has no credits, so an SMP that finds the agent's queue full is dropped. */
static void arrive(struct sim *sim, struct packet *packet)
{
    uint64_t service_time = sim->options.service_time;
    if (!service_time || packet->dest_qp != 0 || !sma_takes(packet_mad(packet))) {
        serve(sim, packet);
        return;
    }
    struct device *device = device_of(sim, &sim->ports[packet->port]);
    uint64_t wait = device->busy_until > sim->now ? device->busy_until - sim->now : 0;
    if (wait > sim->options.vl15_queue * service_time) {
        sim->totals.lost++;
        packet_free(sim, packet);
        return;
    }
    device->busy_until = sim->now + wait + service_time;
    packet->timer.fire = serve_when_due;
    timer_set(&sim->timers, &packet->timer, device->busy_until);
}

static void arrive_when_due(struct sim *sim, struct timer *timer)
{
    arrive(sim, TIMER_OWNER(timer, struct packet, timer));
}

void travel_run(struct sim *sim)
{
    for (struct packet *packet; (packet = packet_pop(&sim->leaving));) {
        struct position at = start_of(sim, packet);
        if (!follow(sim, &at, packet)) {
            packet_free(sim, packet);
            continue;
        }
        packet->port = index_of(sim, end_port_at(sim, &at));
        packet->arrival = at.number;
        uint64_t delay = at.hops * sim->options.hop_latency;
        if (delay) {
            packet->timer.fire = arrive_when_due;
            timer_set(&sim->timers, &packet->timer, sim->now + delay);
        } else {
            arrive(sim, packet);
        }
    }
}

void travel_abandon(struct sim *sim)
{
    for (struct timer *timer; (timer = timers_first(&sim->timers));) {
        timer_cancel(&sim->timers, timer);
        if (timer->fire == arrive_when_due || timer->fire == serve_when_due)
            packet_free(sim, TIMER_OWNER(timer, struct packet, timer));
    }
    for (struct packet *packet; (packet = packet_pop(&sim->leaving));)
        packet_free(sim, packet);
}
