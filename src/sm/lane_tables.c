/* The phase that writes SL-to-VL and arbitration tables. Without `qos` they stay as found. */
#include "fabric/names.h"
#include "sm/phases.h"

/* In SLtoVLMappingTable's modifier, and the bit of SwitchInfo that allows it. */
enum { ALL_INPUTS = 1 << 17, HAS_WILDCARDS = 1 };

static bool lacks_lanes(const struct sweep *sweep, const struct port *port)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct port_upkeep *known = &sweep->upkeep.ports[port_index(fabric, port)];
    return port_is_managed(fabric, port) && port_has_state(fabric, port) &&
           !(known->in_service && sweep->upkeep.keeps_live_lanes) &&
           (!known->lane_vls || known->lane_vls != port_info_operational_vls(&port->info));
}

uint32_t count_lane_changes(const struct sweep *sweep)
{
    uint32_t count = 0;
    if (sweep->policy->config.qos.number)
        FOR_EACH (port, sweep->scan.fabric.ports)
            count += lacks_lanes(sweep, port);
    return count;
}

static const struct lanes *lanes_of(const struct sweep *sweep, const struct port *port)
{
    return &sweep->policy->lanes[lane_target_of(&sweep->scan.fabric, port)];
}

static void write_map(struct sweep *sweep, const struct port *port, bool may_use_wildcard)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct node *node = port_node(fabric, port);
    uint32_t index = port_index(fabric, port);
    struct sl_to_vl map = lanes_map_for(lanes_of(sweep, port), &port->info);
    if (!node_is_switch(node))
        pass_set(&sweep->pass, index, ATTR_SL_TO_VL, 0, &map, sizeof map);
    else if (may_use_wildcard && switch_info_optimized_sl_to_vl(&node->switch_info) & HAS_WILDCARDS)
        pass_set(&sweep->pass, index, ATTR_SL_TO_VL, ALL_INPUTS | port->number, &map, sizeof map);
    else
        for (uint32_t input = 0; input <= node->port_count; input++)
            pass_set(&sweep->pass, index, ATTR_SL_TO_VL, input << 8 | port->number, &map,
                     sizeof map);
}

static void write_arbitration(struct sweep *sweep, const struct port *port)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    uint32_t number = port_is_end(fabric, port) ? 0 : port->number;
    for (uint32_t block = 0; block < ARBITRATION_BLOCKS; block++) {
        struct vl_arbitration table;
        if (lanes_arbitration_for(lanes_of(sweep, port), &port->info, block, &table))
            pass_set(&sweep->pass, port_index(fabric, port), ATTR_VL_ARBITRATION,
                     (block + 1) << 16 | number, &table, sizeof table);
    }
}

static enum step write_port(void *context, uint32_t index, uint32_t number)
{
    struct sweep *sweep = context;
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct node *node = &fabric->nodes.at[index];
    if (number > node->port_count)
        return STEP_END;
    const struct port *port = node_port(fabric, node, number);
    if (!lacks_lanes(sweep, port) || port_is_silent(&sweep->scan, port))
        return STEP_NEXT;
    sweep->upkeep.ports[port_index(fabric, port)].lane_vls = port_info_operational_vls(&port->info);
    write_arbitration(sweep, port);
    if (port_info_capability_mask(&port_end(fabric, port)->info) & CAP_SL_MAPPING)
        write_map(sweep, port, true);
    return STEP_NEXT;
}

static void take_reply(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    const struct port *port = &sweep->scan.fabric.ports.at[answer->port];
    struct port_upkeep *known = &sweep->upkeep.ports[answer->port];
    if (answer->data)
        return;
    bool is_refused = answer->outcome == OUTCOME_REFUSED;
    if (is_refused && answer->attribute == ATTR_SL_TO_VL && answer->modifier & ALL_INPUTS) {
        write_map(sweep, port, false);
        return;
    }
    if (is_refused && known->lane_vls)
        faults_add(&sweep->faults, "lanes_refused", false, "%s refused its %s table",
                   link_name(&sweep->scan.fabric, port).text,
                   answer->attribute == ATTR_SL_TO_VL ? "SL-to-VL" : "arbitration");
    known->lane_vls = 0;
}

/* Another manager's routes may be free of credit loops only on the lanes that it gave them. */
static bool routes_are_ours(const struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    for (uint32_t index = 0; index < fabric->switches.count; index++)
        if (!sweep->holds_plan[index] &&
            sweep->upkeep.ports[fabric_switch(fabric, index)->first_port].in_service &&
            node_port(fabric, fabric_switch(fabric, index), 0)->lid)
            return false;
    return true;
}

bool write_lanes(struct sweep *sweep)
{
    static const struct pass_ops ops = {.step = write_port, .answer = take_reply};
    if (!sweep->policy->config.qos.number)
        return false;
    sweep->upkeep.keeps_live_lanes = !routes_are_ours(sweep);
    sweep_start_pass(sweep, &ops);
    uint32_t count = sweep_visit_where(sweep, lacks_lanes);
    sweep->changes.lane_tables += count;
    return count > 0;
}
