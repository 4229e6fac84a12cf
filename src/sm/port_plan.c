#include "sm/port_plan.h"

/* Times are 4.096 us << n. These are the values that hosts and operators know from OpenSM. */
enum {
    SUBNET_TIMEOUT = 18,
    HEAD_OF_QUEUE_LIFE = 18,
    HEAD_OF_QUEUE_LIFE_TO_HOST = 16,
    STALL_COUNT = 7,
    ERROR_THRESHOLD = 8,
};

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* A link in service keeps what its ends agree on, or else falls to the lesser. */
static unsigned negotiate(bool in_service, unsigned ours, unsigned theirs, unsigned most)
{
    unsigned agreed = in_service && ours && theirs ? least(least(ours, theirs), most) : most;
    return agreed ? agreed : 1;
}

static void plan_link(const struct fabric *fabric, const struct port *port, bool in_service,
                      struct port_plan *plan)
{
    const struct port *peer = port_peer(fabric, port);
    const struct port_info *ours = &port->info;
    const struct port_info *theirs = &peer->info;
    unsigned mtu =
        negotiate(in_service, port_info_neighbor_mtu(ours), port_info_neighbor_mtu(theirs),
                  least(port_info_mtu_cap(ours), port_info_mtu_cap(theirs)));
    unsigned vls =
        negotiate(in_service, port_info_operational_vls(ours), port_info_operational_vls(theirs),
                  least(port_info_vl_cap(ours), port_info_vl_cap(theirs)));
    port_info_set_neighbor_mtu(&plan->set, mtu);
    port_info_set_operational_vls(&plan->set, vls);
    plan->link_changes =
        mtu != port_info_neighbor_mtu(ours) || vls != port_info_operational_vls(ours);
    if (in_service)
        return;

    port_info_set_link_down_default_state(&plan->set, PHYS_POLLING);
    port_info_set_local_phy_errors(&plan->set, ERROR_THRESHOLD);
    port_info_set_overrun_errors(&plan->set, ERROR_THRESHOLD);
    if (!port_is_end(fabric, port)) {
        bool to_host = port_node(fabric, peer)->type == NODE_ADAPTER;
        port_info_set_hoq_life(&plan->set,
                               to_host ? HEAD_OF_QUEUE_LIFE_TO_HOST : HEAD_OF_QUEUE_LIFE);
        port_info_set_vl_stall_count(&plan->set, STALL_COUNT);
    }
}

static void plan_address(const struct sweep *sweep, const struct port *port, struct port_plan *plan)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct port_info *found = &port->info;
    uint16_t sm_lid = fabric->ports.at[fabric->origin].lid;
    port_info_set_lid(&plan->set, port->lid);
    port_info_set_lmc(&plan->set, port->lmc);
    port_info_set_master_sm_lid(&plan->set, sm_lid);
    port_info_set_gid_prefix(&plan->set, sweep->subnet_prefix);
    if (!port_in_service(fabric, port))
        port_info_set_subnet_timeout(&plan->set, SUBNET_TIMEOUT);
    plan->differs = port_info_lid(found) != port->lid || port_info_lmc(found) != port->lmc ||
                    port_info_master_sm_lid(found) != sm_lid ||
                    port_info_gid_prefix(found) != sweep->subnet_prefix;
}

void plan_port(const struct sweep *sweep, const struct port *port, struct port_plan *plan)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    *plan = (struct port_plan){.set = port->info};
    port_info_prepare_set(&plan->set);
    if (port_is_end(fabric, port))
        plan_address(sweep, port, plan);
    if (port->peer != NONE) {
        plan_link(fabric, port, port_is_active(port) || port_is_active(port_peer(fabric, port)),
                  plan);
    } else if (switch_info_enhanced_port0(&port_node(fabric, port)->switch_info) &&
               !port_is_active(port)) {
        port_info_set_neighbor_mtu(&plan->set, port_info_mtu_cap(&port->info));
    }
    plan->differs |= plan->link_changes;
}
