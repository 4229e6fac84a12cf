#include "sim/faults.h"

#include "sim/device.h"
#include "sim/link.h"

static void set_pulled(struct sim *sim, struct device_port *port, bool pulled)
{
    if (port->cable != NONE)
        port->pulled = sim->ports[port->cable].pulled = pulled;
}

void sim_cut(struct sim *sim, uint32_t port)
{
    set_pulled(sim, &sim->ports[port], true);
    link_drop(sim, &sim->ports[port], false);
}

void sim_plug(struct sim *sim, uint32_t port)
{
    set_pulled(sim, &sim->ports[port], false);
    link_train(sim, &sim->ports[port], false);
}

/* Puts the loose end of the cable that hangs from `far` into `port`. */
static void attach(struct sim *sim, uint32_t port, uint32_t far)
{
    struct device_port *socket = &sim->ports[port];
    socket->cable = far;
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
    link_drop(sim, near, false);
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
        (on ? link_train : link_drop)(sim, &sim->ports[device->port0 + number], false);
}

void sim_mute(struct sim *sim, uint32_t node, bool muted)
{
    sim->devices[node].muted = muted;
}

void sim_set_loss(struct sim *sim, double percent)
{
    sim->loss = (uint64_t)(percent / 100 * 0x1p32);
}
