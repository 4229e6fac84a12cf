#include "sm/phases.h"

void upkeep_free(struct upkeep *upkeep)
{
    free(upkeep->ports);
    key_lists_free(&upkeep->tables);
}

uint16_t own_default_pkey_index(const struct sweep *sweep)
{
    const struct upkeep *upkeep = &sweep->upkeep;
    struct key_list own =
        key_lists_get(&upkeep->tables, upkeep->ports[sweep->scan.fabric.origin].held);
    return default_pkey_index(own.at, own.count);
}

uint32_t sweep_visit_where(struct sweep *sweep,
                           bool (*needs)(const struct sweep *, const struct port *))
{
    uint32_t count = 0;
    FOR_EACH (port, sweep->scan.fabric.ports) {
        if (needs(sweep, port)) {
            pass_visit(&sweep->pass, port->node);
            count++;
        }
    }
    return count;
}

uint32_t pkey_room(const struct fabric *fabric, const struct port *port)
{
    const struct node *node = port_node(fabric, port);
    uint32_t room = port_is_end(fabric, port)
                        ? node_info_partition_cap(&node->info)
                        : switch_info_partition_enforcement_cap(&node->switch_info);
    return room < MOST_PKEYS ? room : MOST_PKEYS;
}

/* A device that has lost its settings comes back with its links at Init. */
static bool is_in_service(const struct fabric *fabric, const struct port *port)
{
    return port->number ? port_is_active(port) : port_in_service(fabric, port);
}

struct handover {
    const struct sweep *from;
    uint32_t *renamed; /* by a table's name there: its name here, or 0 */
    bool same_partitions;
    bool same_lanes;
    bool same_congestion;
};

static void hand_over(struct sweep *sweep, const struct handover *handover,
                      const struct port_upkeep *then, struct port_upkeep *now)
{
    uint32_t *name = &handover->renamed[then->held];
    if (then->held && !*name)
        *name = key_lists_add(&sweep->upkeep.tables,
                              key_lists_get(&handover->from->upkeep.tables, then->held));
    now->held = *name;
    now->blocks_read = then->blocks_read;
    now->is_settled = handover->same_partitions && then->is_settled && then->wanted == then->held;
    now->wanted = now->is_settled ? now->held : 0;
    now->lane_vls = handover->same_lanes ? then->lane_vls : 0;
    now->congestion = handover->same_congestion ? then->congestion : CONGESTION_UNSET;
}

static void hand_over_node(struct sweep *sweep, const struct handover *handover,
                           const struct node *node)
{
    const struct fabric *then = &handover->from->scan.fabric;
    uint32_t found = guid_map_get(&then->node_by_guid, node_guid(node));
    if (found == NONE || then->nodes.at[found].port_count != node->port_count)
        return;
    for (uint32_t number = 0; number <= node->port_count; number++) {
        uint32_t was = then->nodes.at[found].first_port + number;
        struct port_upkeep *now = &sweep->upkeep.ports[node->first_port + number];
        if (now->in_service && is_in_service(then, &then->ports.at[was]))
            hand_over(sweep, handover, &handover->from->upkeep.ports[was], now);
    }
}

bool begin_upkeep(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    sweep->upkeep.ports = NEW_ARRAY(struct port_upkeep, fabric->ports.count);
    FOR_EACH (port, fabric->ports)
        sweep->upkeep.ports[port_index(fabric, port)].in_service = is_in_service(fabric, port);
    const struct sweep *from = sweep->installed;
    if (!from || sweep->order->read_all)
        return false;

    const struct policy *then = from->policy;
    const struct policy *now = sweep->policy;
    struct handover handover = {
        .from = from,
        .renamed = NEW_ARRAY(uint32_t, from->upkeep.tables.words.count + 1),
        .same_partitions = then == now,
        .same_lanes = memcmp(then->lanes, now->lanes, sizeof now->lanes) == 0,
        .same_congestion = then->config.cc_key.number == now->config.cc_key.number &&
                           memcmp(&then->congestion, &now->congestion, sizeof now->congestion) == 0,
    };
    FOR_EACH (node, fabric->nodes)
        hand_over_node(sweep, &handover, node);
    free(handover.renamed);
    return false;
}
