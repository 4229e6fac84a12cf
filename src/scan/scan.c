#include "scan/scan.h"

#include "base/random.h"

uint32_t scan_add_node(struct scan *scan, const struct node_info *info)
{
    uint32_t node = fabric_add_node(&scan->fabric, info);
    ARRAY_PUSH(scan->nodes, (struct scan_node){.through = NONE, .hops = UNREACHED});
    while (scan->ports.count < scan->fabric.ports.count)
        ARRAY_PUSH(scan->ports, (struct scan_port){.claim = NONE});
    return node;
}

/* The hops before a datagram can leave by this port. Adapters forward nothing, so only the origin's
 * own port counts among theirs. */
static unsigned hops_to_exit(const struct scan *scan, uint32_t port)
{
    return port == scan->fabric.origin ? 0 : scan->nodes.at[scan->fabric.ports.at[port].node].hops;
}

/* Gives the switch beyond `port` a route through it, if that is its first or a shorter one. */
static bool reach_through(struct scan *scan, uint32_t port)
{
    const struct port *peer = port_peer(&scan->fabric, &scan->fabric.ports.at[port]);
    unsigned hops = hops_to_exit(scan, port) + 1;
    if (!peer || hops > MAX_HOPS || !node_is_switch(port_node(&scan->fabric, peer)))
        return false;
    struct scan_node *far = &scan->nodes.at[peer->node];
    if (hops >= far->hops)
        return false;
    far->hops = (uint8_t)hops;
    far->through = port;
    return true;
}

static void update_routes(struct scan *scan)
{
    const struct fabric *fabric = &scan->fabric;
    if (!scan->routes_outdated)
        return;
    scan->routes_outdated = false;
    FOR_EACH (index, fabric->switches) {
        struct scan_node *node = &scan->nodes.at[*index];
        node->hops = UNREACHED;
        node->through = NONE;
        node->detour = 0;
    }

    ARRAY(uint32_t) queue = {0};
    const struct port *origin = &fabric->ports.at[fabric->origin];
    if (origin->number == 0) {
        scan->nodes.at[origin->node].hops = 0;
        ARRAY_PUSH(queue, origin->node);
    } else if (reach_through(scan, fabric->origin)) {
        ARRAY_PUSH(queue, port_peer(fabric, origin)->node);
    }
    for (uint32_t next = 0; next < queue.count; next++) {
        const struct node *node = &fabric->nodes.at[queue.at[next]];
        for (uint32_t port = node->first_port + 1; port <= node->first_port + node->port_count;
             port++)
            if (reach_through(scan, port))
                ARRAY_PUSH(queue, port_peer(fabric, &fabric->ports.at[port])->node);
    }
    ARRAY_FREE(queue);
}

void scan_link(struct scan *scan, uint32_t port, uint32_t peer)
{
    update_routes(scan);
    fabric_connect(&scan->fabric, port, peer);
    const uint32_t ends[] = {port, peer};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        struct scan_port *end = &scan->ports.at[ends[i]];
        end->beyond = BEYOND_KNOWN;
        end->claim = NONE;
        end->newly_linked = true;
        /* Only a switch that has been read can have others behind it. */
        if (reach_through(scan, ends[i]))
            scan->routes_outdated |=
                port_end(&scan->fabric, &scan->fabric.ports.at[ends[1 - i]])->has_info;
    }
}

void scan_unlink(struct scan *scan, uint32_t index)
{
    const struct port *port = &scan->fabric.ports.at[index];
    const struct port *peer = port_peer(&scan->fabric, port);
    if (!peer)
        return;
    scan->routes_outdated |= scan->nodes.at[port->node].through == port->peer ||
                             scan->nodes.at[peer->node].through == index;
    fabric_disconnect(&scan->fabric, index);
}

unsigned scan_hops(struct scan *scan, uint32_t end_port)
{
    const struct port *port = &scan->fabric.ports.at[end_port];
    update_routes(scan);
    if (end_port == scan->fabric.origin || port->number == 0)
        return hops_to_exit(scan, end_port);
    unsigned hops = port->peer == NONE ? UNREACHED : hops_to_exit(scan, port->peer) + 1;
    return hops <= MAX_HOPS ? hops : UNREACHED;
}

/* The port by which some shortest route leaves for this switch. */
static uint32_t last_hop_to(const struct scan *scan, uint32_t index, unsigned detour)
{
    const struct scan_node *reach = &scan->nodes.at[index];
    const struct node *node = &scan->fabric.nodes.at[index];
    uint32_t chosen = reach->through;
    uint64_t best = 0;
    for (unsigned number = 1; detour && number <= node->port_count; number++) {
        uint32_t peer = node_port(&scan->fabric, node, number)->peer;
        uint64_t draw = hash64((uint64_t)peer << 8 | detour);
        if (peer != NONE && peer != reach->through && hops_to_exit(scan, peer) + 1 == reach->hops &&
            draw >= best) {
            chosen = peer;
            best = draw;
        }
    }
    return chosen;
}

bool scan_route(struct scan *scan, uint32_t index, bool one_further, unsigned detour,
                struct smp *smp)
{
    const struct fabric *fabric = &scan->fabric;
    const struct port *port = &fabric->ports.at[index];
    const struct port *end = port_end(fabric, port);
    unsigned hops = scan_hops(scan, port_index(fabric, end));
    if (hops + one_further > MAX_HOPS)
        return false;

    uint8_t *path = smp_edit_initial_path(smp);
    mad_set_hop_count(smp_edit_header(smp), hops + one_further);
    smp_set_dr_slid(smp, LID_PERMISSIVE);
    smp_set_dr_dlid(smp, LID_PERMISSIVE);
    if (one_further)
        path[hops + 1] = port->number;
    for (const struct port *at = end; hops > 0; hops--) {
        bool is_adapter = at == end && end->number != 0;
        at = &fabric->ports.at[is_adapter ? end->peer : last_hop_to(scan, at->node, detour)];
        path[hops] = at->number;
    }
    return true;
}

static bool is_reached(struct scan *scan, const struct node *node)
{
    unsigned last = node_is_switch(node) ? 0 : node->port_count;
    for (unsigned number = last ? 1 : 0; number <= last; number++)
        if (scan_hops(scan, node->first_port + number) != UNREACHED)
            return true;
    return false;
}

bool scan_reaches_all(struct scan *scan)
{
    FOR_EACH (node, scan->fabric.nodes)
        if (!is_reached(scan, node))
            return false;
    return true;
}

/* Leaves the ports' references to each other as the original's. */
static void copy_node(struct scan *copy, const struct scan *scan, uint32_t index,
                      uint32_t *moved_to)
{
    const struct node *node = &scan->fabric.nodes.at[index];
    uint32_t twin_index = scan_add_node(copy, &node->info);
    struct node *twin = &copy->fabric.nodes.at[twin_index];
    twin->switch_info = node->switch_info;
    copy->nodes.at[twin_index].unwritable = scan->nodes.at[index].unwritable;
    memcpy(twin->description, node->description, sizeof twin->description);
    for (uint32_t number = 0; number <= node->port_count; number++) {
        uint32_t from = node->first_port + number;
        uint32_t to = moved_to[from] = twin->first_port + number;
        copy->fabric.ports.at[to] = scan->fabric.ports.at[from];
        copy->fabric.ports.at[to].node = twin_index;
        copy->ports.at[to] = scan->ports.at[from];
        if (scan->fabric.ports.at[from].guid)
            fabric_set_port_guid(&copy->fabric, to, scan->fabric.ports.at[from].guid);
    }
}

void scan_copy(struct scan *copy, struct scan *scan)
{
    const struct fabric *fabric = &scan->fabric;
    uint32_t *moved_to = NEW_ARRAY(uint32_t, fabric->ports.count);
    memset(moved_to, 0xff, fabric->ports.count * sizeof *moved_to);
    *copy = SCAN_EMPTY;
    copy->keys = scan->keys;
    ARRAY_RESERVE(copy->fabric.nodes, fabric->nodes.count);
    ARRAY_RESERVE(copy->fabric.ports, fabric->ports.count);
    for (uint32_t node = 0; node < fabric->nodes.count; node++)
        if (is_reached(scan, &fabric->nodes.at[node]))
            copy_node(copy, scan, node, moved_to);

    for (uint32_t index = 0; index < copy->ports.count; index++) {
        struct port *port = &copy->fabric.ports.at[index];
        struct scan_port *state = &copy->ports.at[index];
        if (port->peer != NONE)
            port->peer = moved_to[port->peer];
        if (state->claim != NONE && moved_to[state->claim] == NONE)
            state->beyond = BEYOND_SILENT;
        if (state->claim != NONE)
            state->claim = moved_to[state->claim];
    }
    copy->fabric.origin = moved_to[fabric->origin];
    copy->routes_outdated = true;
    free(moved_to);
}

void scan_free(struct scan *scan)
{
    fabric_free(&scan->fabric);
    ARRAY_FREE(scan->nodes);
    ARRAY_FREE(scan->ports);
}

bool scan_node_is_active(const struct scan *scan, uint32_t index)
{
    const struct node *node = &scan->fabric.nodes.at[index];
    for (unsigned number = 1; number <= node->port_count; number++) {
        const struct port *peer = port_peer(&scan->fabric, node_port(&scan->fabric, node, number));
        if (peer && port_is_active(peer))
            return true;
    }
    return false;
}

void scan_take_port_info(struct scan *scan, uint32_t index, const struct port_info *info)
{
    struct port *port = &scan->fabric.ports.at[index];
    port->info = *info;
    port->has_info = true;
    port_info_set_client_reregister(&port->info, 0);
    port->width = port_info_link_width_active(info);
    enum link_speed speed = link_speed_active(info, &port_end(&scan->fabric, port)->info);
    /* PortInfo shows FDR10 as QDR, so what was learnt otherwise stands while the link does. */
    if (speed != SPEED_QDR || port->speed != SPEED_FDR10 || port->peer == NONE)
        port->speed = (uint8_t)speed;
}
