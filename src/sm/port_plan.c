#include "sm/port_plan.h"

#include "sm/phases.h"

/* In the three Enabled fields. */
enum { ALL_WIDTHS = 255, ALL_SPEEDS = 15, NO_EXTENDED_SPEEDS = 30, ALL_EXTENDED_SPEEDS = 31 };

struct planner {
    const struct sweep *sweep;
    const struct fabric *fabric;
    const struct config *config;
    const struct port *port;
    bool in_service;
    struct port_plan *plan;
};

static unsigned least(unsigned a, unsigned b)
{
    return a < b ? a : b;
}

/* A port in service keeps what it has, unless the setting was given. */
static unsigned choose(const struct planner *planner, const struct setting *setting, unsigned found)
{
    if (planner->in_service && !setting->given)
        return found;
    planner->plan->differs |= planner->in_service && found != setting->number;
    return (unsigned)setting->number;
}

#define PLAN(planner, field, setting)            \
    port_info_set_##field(&(planner)->plan->set, \
                          choose(planner, setting, port_info_##field(&(planner)->port->info)))

/* A link in service keeps what its ends agree on, or else falls to the lesser. */
static unsigned negotiate(bool in_service, unsigned ours, unsigned theirs, unsigned most)
{
    unsigned agreed = in_service && ours && theirs ? least(least(ours, theirs), most) : most;
    return agreed ? agreed : 1;
}

static const struct lanes *lanes_at(const struct planner *planner, const struct port *port)
{
    return &planner->sweep->policy->lanes[lane_target_of(planner->fabric, port)];
}

static unsigned most_vls(const struct planner *planner, const struct port *port)
{
    unsigned most =
        least(port_info_vl_cap(&port->info), (unsigned)planner->config->max_op_vls.number);
    bool follows_qos = planner->config->qos.number && !planner->in_service;
    return follows_qos ? least(most, lanes_at(planner, port)->most_vls) : most;
}

static void plan_link(const struct planner *planner)
{
    const struct port *peer = port_peer(planner->fabric, planner->port);
    const struct port_info *ours = &planner->port->info;
    const struct port_info *theirs = &peer->info;
    struct port_plan *plan = planner->plan;
    unsigned mtu =
        negotiate(planner->in_service, port_info_neighbor_mtu(ours), port_info_neighbor_mtu(theirs),
                  least(port_info_mtu_cap(ours), port_info_mtu_cap(theirs)));
    unsigned vls = negotiate(planner->in_service, port_info_operational_vls(ours),
                             port_info_operational_vls(theirs),
                             least(most_vls(planner, planner->port), most_vls(planner, peer)));
    port_info_set_neighbor_mtu(&plan->set, mtu);
    port_info_set_operational_vls(&plan->set, vls);
    plan->link_changes =
        mtu != port_info_neighbor_mtu(ours) || vls != port_info_operational_vls(ours);

    if (!planner->in_service)
        port_info_set_link_down_default_state(&plan->set, PHYS_POLLING);
    PLAN(planner, local_phy_errors, &planner->config->local_phy_errors_threshold);
    PLAN(planner, overrun_errors, &planner->config->overrun_errors_threshold);
}

/* These count from the link's next training. Returns 0, which keeps the field, if all is well. */
static unsigned enable(const struct planner *planner, unsigned wish, unsigned all,
                       unsigned supported, unsigned enabled)
{
    unsigned wanted = wish == all ? supported : wish & supported;
    planner->plan->differs |= wanted && wanted != enabled;
    return wanted == enabled ? 0 : wanted;
}

static void plan_rate(const struct planner *planner)
{
    const struct config *config = planner->config;
    const struct port_info *found = &planner->port->info;
    struct port_info *set = &planner->plan->set;
    port_info_set_link_width_enabled(set, enable(planner, (unsigned)config->force_link_width.number,
                                                 ALL_WIDTHS, port_info_link_width_supported(found),
                                                 port_info_link_width_enabled(found)));
    port_info_set_link_speed_enabled(set, enable(planner, (unsigned)config->force_link_speed.number,
                                                 ALL_SPEEDS, port_info_link_speed_supported(found),
                                                 port_info_link_speed_enabled(found)));
    if (!(port_info_capability_mask(&port_end(planner->fabric, planner->port)->info) &
          CAP_EXTENDED_SPEEDS))
        return;
    unsigned wish = (unsigned)config->force_link_speed_ext.number;
    unsigned enabled = port_info_link_speed_ext_enabled(found);
    if (wish != NO_EXTENDED_SPEEDS) {
        port_info_set_link_speed_ext_enabled(set, enable(planner, wish, ALL_EXTENDED_SPEEDS,
                                                         port_info_link_speed_ext_supported(found),
                                                         enabled));
    } else if (enabled && enabled != NO_EXTENDED_SPEEDS) {
        port_info_set_link_speed_ext_enabled(set, NO_EXTENDED_SPEEDS);
        planner->plan->differs = true;
    }
}

static void plan_switch_port(const struct planner *planner)
{
    const struct config *config = planner->config;
    const struct port *port = planner->port;
    bool to_host = port_is_end(planner->fabric, port_peer(planner->fabric, port));
    PLAN(planner, hoq_life,
         to_host ? &config->leaf_head_of_queue_lifetime : &config->head_of_queue_lifetime);
    PLAN(planner, vl_stall_count, to_host ? &config->leaf_vl_stall_count : &config->vl_stall_count);

    /* A link between switches carries every partition, whatever was once plugged in there. */
    unsigned checks = planner->sweep->upkeep.ports[port_index(planner->fabric, port)].enforcement;
    port_info_set_partition_enforcement_inbound(&planner->plan->set, (checks & ENFORCE_IN) != 0);
    port_info_set_partition_enforcement_outbound(&planner->plan->set, (checks & ENFORCE_OUT) != 0);
    planner->plan->differs |= checks != port_enforcement(port);
}

static void plan_address(const struct planner *planner)
{
    const struct port *port = planner->port;
    const struct port_info *found = &port->info;
    struct port_plan *plan = planner->plan;
    uint16_t sm_lid = sweep_own_port(planner->sweep)->lid;
    uint64_t prefix = planner->sweep->subnet_prefix;
    port_info_set_lid(&plan->set, port->lid);
    port_info_set_lmc(&plan->set, port->lmc);
    port_info_set_master_sm_lid(&plan->set, sm_lid);
    port_info_set_gid_prefix(&plan->set, prefix);
    plan->differs = port_info_lid(found) != port->lid || port_info_lmc(found) != port->lmc ||
                    port_info_master_sm_lid(found) != sm_lid ||
                    port_info_gid_prefix(found) != prefix;
    PLAN(planner, subnet_timeout, &planner->config->subnet_timeout);
    PLAN(planner, master_sm_sl, &planner->config->sm_sl);
}

static void plan_high_limit(const struct planner *planner)
{
    struct setting limit = {.number = lanes_at(planner, planner->port)->high_limit, .given = true};
    PLAN(planner, vl_high_limit, &limit);
}

/* An end that was read before another manager set it up has nothing worth keeping. */
static bool link_is_in_service(const struct port *port, const struct port *peer)
{
    return (port_is_active(port) || port_is_active(peer)) &&
           port_info_port_state(&port->info) >= PORT_ARMED &&
           port_info_port_state(&peer->info) >= PORT_ARMED;
}

void plan_port(const struct sweep *sweep, const struct port *port, struct port_plan *plan)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct port *peer = port_peer(fabric, port);
    bool in_service = peer ? link_is_in_service(port, peer) : port_in_service(fabric, port);
    struct planner planner = {sweep, fabric, &sweep->policy->config, port, in_service, plan};
    *plan = (struct port_plan){.set = port->info};
    port_info_prepare_set(&plan->set);
    if (port_is_end(fabric, port))
        plan_address(&planner);
    else
        plan_switch_port(&planner);
    if (peer) {
        plan_link(&planner);
        plan_rate(&planner);
    } else if (port_has_state(fabric, port) && !port_is_active(port)) {
        port_info_set_neighbor_mtu(&plan->set, port_info_mtu_cap(&port->info));
    }
    if (planner.config->qos.number && port_has_state(fabric, port))
        plan_high_limit(&planner);
    plan->differs |= plan->link_changes;
}
