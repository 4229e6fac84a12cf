#include "sim/faults.h"

#include "sim/device.h"
#include "sim/link.h"
#include "sim/trap.h"

struct flap {
    struct timer timer;
    struct device_port *port;
    uint32_t times_left; /* 0 for no end */
    uint64_t period;
    uint64_t time_down;
    struct random random;
};

static void set_pulled(struct sim *sim, struct device_port *port, bool pulled)
{
    if (port->cable != NONE)
        port->pulled = sim->ports[port->cable].pulled = pulled;
    (pulled ? link_fail : link_train)(sim, port, false);
}

static void stop_flapping(struct sim *sim, const struct device_port *port)
{
    FOR_EACH (held, sim->flaps) {
        struct flap *flap = *held;
        if (flap->port == port || flap->port->cable == index_of(sim, port)) {
            timer_cancel(&sim->timers, &flap->timer);
            free(flap);
            *held = sim->flaps.at[--sim->flaps.count];
            return;
        }
    }
}

static void flap_on(struct sim *sim, struct timer *timer)
{
    struct flap *flap = TIMER_OWNER(timer, struct flap, timer);
    set_pulled(sim, flap->port, !flap->port->pulled);
    if (flap->port->pulled) {
        flap->time_down = flap->period / 4 + random_next(&flap->random) % (flap->period / 2 + 1);
        timer_set(&sim->timers, timer, sim->now + flap->time_down);
    } else if (flap->times_left && !--flap->times_left) {
        stop_flapping(sim, flap->port);
    } else {
        timer_set(&sim->timers, timer, sim->now + flap->period - flap->time_down);
    }
}

void sim_cut(struct sim *sim, uint32_t port)
{
    stop_flapping(sim, &sim->ports[port]);
    set_pulled(sim, &sim->ports[port], true);
}

void sim_plug(struct sim *sim, uint32_t port)
{
    stop_flapping(sim, &sim->ports[port]);
    set_pulled(sim, &sim->ports[port], false);
}

void sim_flap(struct sim *sim, uint32_t port, uint32_t times, uint64_t period)
{
    if (sim->ports[port].cable == NONE)
        return;
    sim_plug(sim, port);
    struct flap *flap = NEW(struct flap);
    *flap = (struct flap){
        .timer.fire = flap_on,
        .port = &sim->ports[port],
        .times_left = times,
        .period = period ? period : 1,
        .random = {random_next(&sim->fault_random)},
    };
    ARRAY_PUSH(sim->flaps, flap);
    flap_on(sim, &flap->timer);
}

/* Puts the loose end of the cable that hangs from `far` into `port`. */
static void attach(struct sim *sim, uint32_t port, uint32_t far)
{
    struct device_port *socket = &sim->ports[port];
    socket->cable = far;
    socket->pulled = far != NONE && sim->ports[far].pulled;
    if (far == NONE)
        return;
    sim->ports[far].cable = port;
    socket->cable_width = sim->ports[far].cable_width;
    socket->cable_speed = sim->ports[far].cable_speed;
}

void sim_swap(struct sim *sim, uint32_t port, uint32_t other)
{
    uint32_t far = sim->ports[port].cable, other_far = sim->ports[other].cable;
    sim_cut(sim, port);
    sim_cut(sim, other);
    if (far != other) {
        attach(sim, port, other_far);
        attach(sim, other, far);
    }
    sim_plug(sim, port);
    sim_plug(sim, other);
}

void sim_degrade(struct sim *sim, uint32_t port, enum link_width width, enum link_speed speed)
{
    struct device_port *near = &sim->ports[port];
    if (near->cable == NONE)
        return;
    if (width)
        near->cable_width = (uint8_t)width;
    if (speed)
        near->cable_speed = (uint8_t)speed;
    attach(sim, near->cable, port);
    link_fail(sim, near, false);
    link_train(sim, near, false);
}

void sim_power(struct sim *sim, uint32_t node, bool on)
{
    struct device *device = &sim->devices[node];
    if (device->off != on)
        return;
    device->off = !on;
    if (on)
        device_reset(sim, node);
    for (unsigned number = 1; number <= device->port_count; number++)
        (on ? link_train : link_fail)(sim, &sim->ports[device->port0 + number], false);
}

void sim_mute(struct sim *sim, uint32_t node, bool muted)
{
    sim->devices[node].muted = muted;
}

static uint64_t chance_of(double percent)
{
    return (uint64_t)(percent / 100 * 0x1p32);
}

void sim_set_loss(struct sim *sim, double percent)
{
    sim->loss = chance_of(percent);
}

void sim_set_duplication(struct sim *sim, double percent)
{
    sim->duplication = chance_of(percent);
}

void sim_set_delay(struct sim *sim, double percent, uint64_t longest)
{
    sim->lateness = longest ? chance_of(percent) : 0;
    sim->longest_delay = longest;
}

void sim_set_timing(struct sim *sim, const struct sim_options *timing)
{
    sim->options.hop_latency = timing->hop_latency;
    sim->options.service_time = timing->service_time;
    sim->options.vl15_queue = timing->vl15_queue;
}

void sim_describe(struct sim *sim, uint32_t node, const char *text)
{
    struct device *device = &sim->devices[node];
    free(device->description);
    device->description = NEW(struct node_description);
    memcpy(node_description_edit_text(device->description), text, strnlen(text, DESCRIPTION_SIZE));

    bool is_switch = device_is_switch(device);
    for (unsigned number = !is_switch; number <= (is_switch ? 0 : device->port_count); number++)
        trap_description_change(sim, &sim->ports[device->port0 + number]);
}

void sim_serve_storage(struct sim *sim, uint32_t node)
{
    struct device *device = &sim->devices[node];
    device->is_storage = true;
    for (unsigned number = 1; number <= device->port_count; number++) {
        struct device_port *port = &sim->ports[device->port0 + number];
        port_info_set_capability_mask(&port->info, port_info_capability_mask(&port->info) |
                                                       CAP_DEVICE_MANAGEMENT);
        trap_capability_change(sim, port);
    }
}
