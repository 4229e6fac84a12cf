#include "scan/meeting.h"

static bool is_switch(const struct node_info *info)
{
    return node_info_node_type(info) == NODE_SWITCH;
}

bool node_info_is_plausible(const struct node_info *info, bool is_origin)
{
    unsigned type = node_info_node_type(info);
    unsigned ports = node_info_num_ports(info);
    unsigned arrival = node_info_local_port_num(info);
    return type >= NODE_ADAPTER && type <= NODE_ROUTER && ports <= MAX_PORTS && arrival <= ports &&
           (arrival > 0 || (is_origin && is_switch(info))) && node_info_node_guid(info) &&
           node_info_port_guid(info);
}

static uint32_t arrival_port(const struct node *node, const struct node_info *info)
{
    return node->first_port + node_info_local_port_num(info);
}

static uint32_t end_port(const struct node *node, const struct node_info *info)
{
    return is_switch(info) ? node->first_port : arrival_port(node, info);
}

/* Makes the end port known, with its node if that is new, and has both read. NONE past a limit. */
static uint32_t admit(struct discovery *discovery, uint32_t node, const struct node_info *info)
{
    struct fabric *fabric = &discovery->scan->fabric;
    if (fabric->port_by_guid.count >= LID_MAX_UNICAST &&
        guid_map_get(&fabric->port_by_guid, node_info_port_guid(info)) == NONE) {
        error_set(&discovery->error, ERROR_INPUT,
                  "the fabric has more ports than the %d LIDs of a subnet", LID_MAX_UNICAST);
        return NONE;
    }
    if (node == NONE && is_switch(info) && fabric->switches.count >= FABRIC_MAX_SWITCHES) {
        error_set(&discovery->error, ERROR_INPUT,
                  "the fabric has more than the limit of %d switches", FABRIC_MAX_SWITCHES);
        return NONE;
    }
    if (node == NONE)
        node = scan_add_node(discovery->scan, info);
    uint32_t end = end_port(&fabric->nodes.at[node], info);
    fabric_set_port_guid(fabric, end, node_info_port_guid(info));
    discovery->scan->ports.at[end].silent = false;
    discovery->changed = true;
    discovery_reread(discovery, node);
    return node;
}

void meet_origin(struct discovery *discovery, const struct node_info *info)
{
    struct scan *scan = discovery->scan;
    if (!node_info_is_plausible(info, true)) {
        error_set(&discovery->error, ERROR_UNREACHABLE, "the local port's NodeInfo is invalid");
        return;
    }
    uint32_t node = admit(discovery, NONE, info);
    scan->fabric.origin = end_port(&scan->fabric.nodes.at[node], info);
    scan->routes_outdated = true;
}

/* The known port whose GUID the answer carries, if it cannot be that port. NONE if all fits. */
static uint32_t contradicted_by(const struct fabric *fabric, uint32_t node,
                                const struct node_info *info)
{
    uint32_t owner = guid_map_get(&fabric->port_by_guid, node_info_port_guid(info));
    if (node == NONE)
        return owner;
    const struct node *known = &fabric->nodes.at[node];
    if (known->type != node_info_node_type(info) || known->port_count != node_info_num_ports(info))
        return known->first_port;
    uint32_t end = end_port(known, info);
    if (owner != NONE)
        return owner == end ? NONE : owner;
    return fabric->ports.at[end].guid ? end : NONE;
}

/* Has the other side say where its link goes. */
static void ask_back(struct discovery *discovery, uint32_t claimed)
{
    struct scan *scan = discovery->scan;
    const struct port *port = &scan->fabric.ports.at[claimed];
    uint32_t witness = port_is_end(&scan->fabric, port) ? port->peer : claimed;
    if (witness == NONE || !scan->fabric.ports.at[witness].has_info)
        return;
    struct scan_port *state = &scan->ports.at[witness];
    if (state->beyond == BEYOND_UNASKED || state->beyond == BEYOND_ASKED || state->newly_linked ||
        state->beyond == BEYOND_CLAIMED)
        return;
    state->stale = true;
    pass_visit(&discovery->pass, scan->fabric.ports.at[witness].node);
}

static bool claims(const struct scan *scan, uint32_t port, uint32_t other)
{
    return scan->ports.at[port].beyond == BEYOND_CLAIMED && scan->ports.at[port].claim == other;
}

static void meet_known(struct discovery *discovery, uint32_t port, uint32_t node,
                       const struct node_info *info)
{
    struct scan *scan = discovery->scan;
    const struct node *known = &scan->fabric.nodes.at[node];
    uint32_t far = arrival_port(known, info);
    unsigned hops = scan_hops(scan, end_port(known, info));
    bool is_free = scan->fabric.ports.at[far].peer == NONE && far != port;
    if (is_free && hops == UNREACHED) {
        if (admit(discovery, node, info) != NONE)
            scan_link(scan, port, far);
    } else if (is_free && (claims(scan, far, port) || hops == MAX_HOPS)) {
        scan_link(scan, port, far);
        discovery->changed = true;
    } else {
        scan->ports.at[port].beyond = BEYOND_CLAIMED;
        scan->ports.at[port].claim = far;
        ask_back(discovery, far);
    }
}

void meet_beyond(struct discovery *discovery, uint32_t port, const struct node_info *info)
{
    struct scan *scan = discovery->scan;
    struct scan_port *state = &scan->ports.at[port];
    if (state->beyond != BEYOND_ASKED)
        return; /* settled meanwhile, from the other end or by going down */
    if (!info || !node_info_is_plausible(info, false)) {
        state->beyond = info ? BEYOND_INVALID : BEYOND_SILENT;
        return;
    }

    uint32_t node = guid_map_get(&scan->fabric.node_by_guid, node_info_node_guid(info));
    uint32_t rival = contradicted_by(&scan->fabric, node, info);
    if (rival != NONE) {
        state->beyond = BEYOND_DUPLICATE;
        state->claim = rival;
    } else if (node != NONE) {
        meet_known(discovery, port, node, info);
    } else if ((node = admit(discovery, NONE, info)) != NONE) {
        scan_link(scan, port, arrival_port(&scan->fabric.nodes.at[node], info));
    }
}
