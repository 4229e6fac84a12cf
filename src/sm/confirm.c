/* The last phase: judges the sweep by what the devices replied, never by what was sent. */
#include "fabric/names.h"
#include "sm/phases.h"

static void confirm_end_port(struct sweep *sweep, const struct port *port)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct scan_port *state = scan_end_state(&sweep->scan, port);
    if (state->silent && state->silent_in_scan && port_info_lid(&port->info) == port->lid)
        return; /* the scan has told of it, and nothing was asked of it since */
    if (state->silent) {
        faults_add(&sweep->faults, "silent_node", true,
                   "%s stopped answering while it was being set up", link_name(fabric, port).text);
        sweep->repeat = true;
    } else if (port_info_lid(&port->info) != port->lid || port_info_lmc(&port->info) != port->lmc) {
        faults_add(&sweep->faults, "lid_refused", true,
                   "%s was given LID %u and LMC %u, but has %u and %u",
                   link_name(fabric, port).text, port->lid, port->lmc, port_info_lid(&port->info),
                   port_info_lmc(&port->info));
    }
}

static const char *state_name(const struct port *port)
{
    static const char *const names[] = {"Down", "Down", "Init", "Armed"};
    return port_is_active(port) ? "Active" : names[port_info_port_state(&port->info)];
}

static void confirm_link(struct sweep *sweep, const struct port *port, const struct port *peer)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    if (port_is_silent(&sweep->scan, port) || port_is_silent(&sweep->scan, peer))
        return;
    if (!port_is_active(port) || !port_is_active(peer)) {
        faults_add(&sweep->faults, "not_active", true,
                   "%s did not become Active: its ends are %s and %s", link_name(fabric, port).text,
                   state_name(port), state_name(peer));
        sweep->repeat = true;
    }
    if (port_info_neighbor_mtu(&port->info) != port_info_neighbor_mtu(&peer->info))
        faults_add(&sweep->faults, "mtu_mismatch", true,
                   "%s: the ends keep different MTUs, %u and %u bytes",
                   link_name(fabric, port).text, 128U << port_info_neighbor_mtu(&port->info),
                   128U << port_info_neighbor_mtu(&peer->info));
    if (port_info_operational_vls(&port->info) != port_info_operational_vls(&peer->info))
        faults_add(&sweep->faults, "vl_mismatch", true,
                   "%s: the ends keep different OperationalVLs, %u and %u",
                   link_name(fabric, port).text, port_info_operational_vls(&port->info),
                   port_info_operational_vls(&peer->info));
}

bool confirm_ports(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    FOR_EACH (port, fabric->ports) {
        const struct port *peer = port_peer(fabric, port);
        sweep->linked_ports += peer != NULL;
        sweep->active_ports += peer && port_is_active(port);
        if (port->lid)
            confirm_end_port(sweep, port);
        if (peer && peer > port && link_is_planned(fabric, port))
            confirm_link(sweep, port, peer);
    }
    sweep->result =
        faults_keep_down(&sweep->faults) || sweep->write_failed ? SWEEP_INCOMPLETE : SWEEP_UP;
    return false;
}
