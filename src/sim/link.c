#include "sim/link.h"

#include "sim/flows.h"
#include "sim/tally.h"
#include "sim/trap.h"

/* Sets of speeds have the bit 1 << speed. */
static unsigned speeds_up_to(enum link_speed top)
{
    return (2U << top) - 1;
}

static unsigned enabled_speeds(const struct device_port *port)
{
    const struct port_info *info = &port->info;
    unsigned plain = port_info_link_speed_enabled(info);
    bool fdr10 = port->fdr10_enabled && (plain << SPEED_SDR & 1U << SPEED_QDR);
    return plain << SPEED_SDR | (unsigned)fdr10 << SPEED_FDR10 |
           (unsigned)port_info_link_speed_ext_enabled(info) << SPEED_FDR |
           (unsigned)port_info_link_speed_ext_enabled2(info) << SPEED_XDR;
}

static enum link_speed best_speed(const struct device_port *port, const struct device_port *peer)
{
    unsigned speeds = enabled_speeds(port) & enabled_speeds(peer) & speeds_up_to(port->cable_speed);
    return speeds ? (enum link_speed)(31 - __builtin_clz(speeds)) : SPEED_UNKNOWN;
}

static unsigned best_width(const struct device_port *port, const struct device_port *peer)
{
    static const uint8_t widest_first[] = {WIDTH_12X, WIDTH_8X, WIDTH_4X, WIDTH_2X, WIDTH_1X};
    unsigned widths =
        port_info_link_width_enabled(&port->info) & port_info_link_width_enabled(&peer->info);
    bool fits = false;
    for (size_t i = 0; i < COUNT_OF(widest_first); i++) {
        fits |= widest_first[i] == port->cable_width;
        if (fits && (widths & widest_first[i]))
            return widest_first[i];
    }
    return 0;
}

void link_show(struct device_port *port, unsigned width, enum link_speed speed)
{
    struct port_info *info = &port->info;
    port->speed = (uint8_t)speed;
    port_info_set_port_physical_state(info, PHYS_LINK_UP);
    port_info_set_link_width_active(info, width);
    link_set_speed_active(info, speed);
}

static void report_change(struct sim *sim, struct device_port *port)
{
    const struct device *device = device_of(sim, port);
    if (!device_is_switch(device))
        return;
    switch_info_set_port_state_change(&sim->switches[device->switch_index].info, 1);
    trap_link_change(sim, end_port_of(sim, port));
}

static void report_changes(struct sim *sim, struct device_port *port, bool requested)
{
    traffic_disturb_now(sim);
    if (!requested)
        report_change(sim, port);
    report_change(sim, &sim->ports[port->cable]);
}

static void raise_end(struct sim *sim, struct device_port *port, unsigned width,
                      enum link_speed speed)
{
    const struct device_port *peer = &sim->ports[port->cable];
    const struct device *far = device_of(sim, peer);
    sim->hops[index_of(sim, port)] = (struct hop){
        .far_port0 = far->port0,
        .far_number = peer->number,
        .far_exits = device_is_switch(far) ? far->port_count : 0,
    };
    port_info_set_port_state(&port->info, PORT_INIT);
    link_show(port, width, speed);
}

void link_train(struct sim *sim, struct device_port *port, bool requested)
{
    if (port->cable == NONE || port->pulled || link_is_up(sim, port))
        return;
    struct device_port *peer = &sim->ports[port->cable];
    if (device_of(sim, port)->off || device_of(sim, peer)->off)
        return;

    /* A port that polls wakes one that sleeps. */
    unsigned near = port_info_port_physical_state(&port->info);
    unsigned far = port_info_port_physical_state(&peer->info);
    if (near == PHYS_DISABLED || far == PHYS_DISABLED || (near == PHYS_SLEEP && far == PHYS_SLEEP))
        return;

    unsigned width = best_width(port, peer);
    enum link_speed speed = best_speed(port, peer);
    if (!width || !speed)
        return;
    raise_end(sim, port, width, speed);
    raise_end(sim, peer, width, speed);
    report_changes(sim, port, requested);
}

static void lower_end(struct sim *sim, struct device_port *port)
{
    struct port_info *info = &port->info;
    tally_close_link(sim, port);
    sim->hops[index_of(sim, port)] = (struct hop){0};
    port_info_set_port_state(info, PORT_DOWN);
    port_info_set_port_physical_state(info, port_info_link_down_default_state(info));
}

void link_drop(struct sim *sim, struct device_port *port, bool requested)
{
    if (!link_is_up(sim, port))
        return;
    lower_end(sim, port);
    lower_end(sim, &sim->ports[port->cable]);
    report_changes(sim, port, requested);
}

void link_fail(struct sim *sim, struct device_port *port, bool requested)
{
    if (!link_is_up(sim, port))
        return;
    tally_event(sim, port, SIM_LINK_DOWNED);
    tally_event(sim, &sim->ports[port->cable], SIM_LINK_DOWNED);
    link_drop(sim, port, requested);
}
