#include "diagnose/explorer.h"

#include "diagnose/reads.h"
#include "query/target.h"
#include "scan/meeting.h"

static bool ask(struct query *query, uint32_t port, unsigned attribute, uint32_t modifier,
                void *data, size_t size)
{
    struct target target = target_of_port(query, port);
    struct scan_port *state = scan_end_state(&query->scan, &query->scan.fabric.ports.at[port]);
    state->silent =
        state->silent || !target.has_route ||
        !target_get(query, &target, attribute, modifier, data, size, &(struct error){0});
    return !state->silent;
}

static bool read_port(struct query *query, uint32_t index)
{
    struct fabric *fabric = &query->scan.fabric;
    struct port *port = &fabric->ports.at[index];
    struct port_info info;
    if (port->has_info || !ask(query, index, ATTR_PORT_INFO, port->number, &info, sizeof info))
        return port->has_info;
    scan_take_port_info(&query->scan, index, &info);
    if (port_is_end(fabric, port)) {
        port->lid = port_info_lid(&info) <= LID_MAX_UNICAST ? port_info_lid(&info) : 0;
        port->lmc = port_info_lmc(&info);
    }
    return true;
}

static void read_node(struct query *query, uint32_t index)
{
    struct fabric *fabric = &query->scan.fabric;
    struct node *node = port_node(fabric, &fabric->ports.at[index]);
    uint32_t end = port_index(fabric, port_end(fabric, &fabric->ports.at[index]));
    char description[DESCRIPTION_SIZE];
    if (fabric->ports.at[end].has_info)
        return;
    node->mapped_name = name_map_get(&query->names, node_guid(node));
    if (ask(query, end, ATTR_NODE_DESCRIPTION, 0, description, sizeof description))
        node_describe(node, description, sizeof description);
    if (node_is_switch(node))
        ask(query, end, ATTR_SWITCH_INFO, 0, &node->switch_info, sizeof node->switch_info);
    read_port(query, end);
}

/* The port by which the answer came in, or NONE if it cannot be that. */
static uint32_t admit(struct scan *scan, const struct node_info *info)
{
    struct fabric *fabric = &scan->fabric;
    uint32_t index = guid_map_get(&fabric->node_by_guid, node_info_node_guid(info));
    if (index == NONE)
        index = scan_add_node(scan, info);
    const struct node *node = &fabric->nodes.at[index];
    if (node->type != node_info_node_type(info) || node->port_count != node_info_num_ports(info))
        return NONE;
    const struct port *port = node_port(fabric, node, node_info_local_port_num(info));
    if (port->peer != NONE)
        return NONE;
    fabric_set_port_guid(fabric, port_index(fabric, port_end(fabric, port)),
                         node_info_port_guid(info));
    return port_index(fabric, port);
}

bool explore_origin(struct query *query, struct error *error)
{
    struct scan *scan = &query->scan;
    struct target local = {.has_route = true, .port = NONE};
    struct node_info info;
    if (query->has_scan)
        return true;
    if (!target_get(query, &local, ATTR_NODE_INFO, 0, &info, sizeof info, error) ||
        !node_info_is_plausible(&info, true))
        return explore_everything(query, error);
    uint32_t arrival = admit(scan, &info);
    scan->fabric.origin = node_info_node_type(&info) == NODE_SWITCH ? 0 : arrival;
    scan->routes_outdated = true;
    read_node(query, scan->fabric.origin);
    return true;
}

void explore_link(struct query *query, uint32_t index)
{
    struct scan *scan = &query->scan;
    const struct port *port = &scan->fabric.ports.at[index];
    if (query->has_scan || port->peer != NONE || !read_port(query, index) ||
        port_info_port_state(&port->info) <= PORT_DOWN)
        return;
    struct target beyond = target_of_port(query, index);
    struct node_info info;
    scan->ports.at[index].beyond = BEYOND_SILENT;
    if (beyond.hops == MAX_HOPS)
        return;
    beyond.route[++beyond.hops] = port->number;
    if (!target_get(query, &beyond, ATTR_NODE_INFO, 0, &info, sizeof info, &(struct error){0}))
        return;
    scan->ports.at[index].beyond = BEYOND_INVALID;
    uint32_t peer = node_info_is_plausible(&info, false) ? admit(scan, &info) : NONE;
    if (peer == NONE || peer == index)
        return;
    scan_link(scan, index, peer);
    read_node(query, peer);
    read_port(query, peer);
}

bool explore_everything(struct query *query, struct error *error)
{
    if (!query->has_scan) {
        scan_free(&query->scan);
        query->scan = SCAN_EMPTY;
    }
    return read_topology(query, error);
}
