#include "sim/travel.h"

#include "sim/kernel.h"
#include "sim/path.h"
#include "sim/services.h"
#include "sim/sma.h"
#include "sim/tally.h"

bool travel_accepts_route(const struct device_port *port, const struct smp *smp)
{
    unsigned count = mad_hop_count(smp_header(smp));
    unsigned pointer = mad_hop_pointer(smp_header(smp));
    bool returning = smp_is_returning(smp);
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
    else if (packet->dest_qp == 1)
        verdict = services_handle(sim, packet);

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
        tally_event(sim, &sim->ports[device->port0 + packet->arrival], SIM_VL15_DROPPED);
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

static void deliver(struct sim *sim, struct packet *packet, unsigned hops)
{
    uint64_t delay = hops * sim->options.hop_latency;
    if (hops && sim_chance(sim, sim->lateness))
        delay += random_next(&sim->random) % sim->longest_delay + 1;
    if (!delay) {
        arrive(sim, packet);
        return;
    }
    packet->timer.fire = arrive_when_due;
    timer_set(&sim->timers, &packet->timer, sim->now + delay);
}

static struct packet *copy_of(struct sim *sim, const struct packet *packet)
{
    struct packet *copy = memcpy(packet_new(sim), packet, sizeof *packet + MAD_SIZE);
    copy->room = MAD_SIZE;
    return copy;
}

void travel_run(struct sim *sim)
{
    for (struct packet *packet; (packet = packet_pop(&sim->leaving));) {
        unsigned hops;
        if (!path_follow(sim, packet, &hops)) {
            packet_free(sim, packet);
            continue;
        }
        if (hops && sim_chance(sim, sim->duplication))
            deliver(sim, copy_of(sim, packet), hops);
        deliver(sim, packet, hops);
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
