/* The phases that settle LIDs and the subnet prefix, and which part of the fabric can come up. */
#include "fabric/names.h"
#include "sm/phases.h"

static unsigned table_size(const struct node *node)
{
    return switch_info_linear_fdb_cap(&node->switch_info);
}

/* LIDs stay within every switch's table where they can. Where they cannot, the switches in service
 * come before the newcomers that would outgrow them. */
static uint16_t top_lid_allowed(const struct fabric *fabric, int lmc)
{
    unsigned smallest = LID_MAX_UNICAST + 1;
    unsigned smallest_in_service = smallest;
    unsigned needed = 1;
    unsigned top_in_service = 0;
    FOR_EACH (port, fabric->ports) {
        if (!port->guid)
            continue;
        bool in_service = port_in_service(fabric, port);
        needed += 1U << (port->number && lmc != LMC_AS_FOUND ? lmc : port->lmc);
        if (in_service && port->lid > top_in_service)
            top_in_service = port->lid;
        unsigned size = port->number == 0 ? table_size(port_node(fabric, port)) : UINT16_MAX;
        smallest = size < smallest ? size : smallest;
        if (in_service && size < smallest_in_service)
            smallest_in_service = size;
    }
    if (needed <= smallest && top_in_service < smallest)
        return (uint16_t)(smallest - 1);
    return top_in_service < smallest_in_service ? (uint16_t)(smallest_in_service - 1) : 0;
}

static void report_lids(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    FOR_EACH (move, sweep->lids.moves) {
        const struct port *port = &fabric->ports.at[move->port];
        if (move->rival != NONE)
            faults_add(&sweep->faults, "duplicate_lid", false,
                       "%s had LID %u, which belongs to %s, and gets LID %u",
                       link_name(fabric, port).text, move->old_lid,
                       link_name(fabric, &fabric->ports.at[move->rival]).text, port->lid);
    }
    FOR_EACH (port, fabric->ports)
        if (port->guid && !port->lid && (port->number == 0 || port->peer != NONE))
            faults_add(&sweep->faults, "no_lid", true,
                       "%s is left down: the smallest forwarding table has no room for its LID",
                       link_name(fabric, port).text);
}

static void leave_out_small_switches(struct sweep *sweep)
{
    struct fabric *fabric = &sweep->scan.fabric;
    unsigned top = fabric_top_lid(fabric);
    FOR_EACH (index, fabric->switches) {
        const struct node *node = &fabric->nodes.at[*index];
        if (table_size(node) > top)
            continue;
        uint32_t through = sweep->scan.nodes.at[*index].through;
        const struct port *way_in = through == NONE ? node_port(fabric, node, 0)
                                                    : port_peer(fabric, &fabric->ports.at[through]);
        faults_add(
            &sweep->faults, "table_too_small", true,
            "the switch at %s is left down: its table holds %u LIDs, and the fabric's go up to %u",
            link_name(fabric, way_in).text, table_size(node), top);
        node_port(fabric, node, 0)->lid = 0;
    }
}

/* What can only be reached through something that has no LID does without one too. */
static void leave_out_cut_off(struct sweep *sweep)
{
    struct fabric *fabric = &sweep->scan.fabric;
    bool *joined = NEW_ARRAY(bool, fabric->ports.count);
    ARRAY(uint32_t) queue = {0};
    joined[fabric->origin] = true;
    ARRAY_PUSH(queue, fabric->origin);
    for (uint32_t next = 0; next < queue.count; next++) {
        const struct port *end = &fabric->ports.at[queue.at[next]];
        unsigned exits = end->number == 0 ? port_node(fabric, end)->port_count : 0;
        for (const struct port *port = end; port <= end + exits; port++) {
            if (!link_is_planned(fabric, port))
                continue;
            uint32_t far = port_index(fabric, port_end(fabric, port_peer(fabric, port)));
            if (!joined[far])
                ARRAY_PUSH(queue, far);
            joined[far] = true;
        }
    }
    for (uint32_t index = 0; index < fabric->ports.count; index++) {
        struct port *port = &fabric->ports.at[index];
        if (port->lid && !joined[index]) {
            faults_add(&sweep->faults, "cut_off", true,
                       "%s is left down: the only way to it is through a switch that is",
                       link_name(fabric, port).text);
            port->lid = 0;
        }
    }
    FOR_EACH (port, fabric->ports)
        port->unrouted = port->peer != NONE && !link_is_planned(fabric, port);
    ARRAY_FREE(queue);
    free(joined);
}

/* The prefix that most ports in service have (by Boyer and Moore's vote), or 0. */
static uint64_t prefix_in_service(const struct fabric *fabric)
{
    uint64_t leader = 0;
    uint32_t lead = 0;
    FOR_EACH (port, fabric->ports) {
        uint64_t prefix = port_info_gid_prefix(&port->info);
        if (!port->guid || !prefix || !port_in_service(fabric, port))
            continue;
        if (lead == 0)
            leader = prefix;
        lead = prefix == leader ? lead + 1 : lead - 1;
    }
    return leader;
}

static void choose_prefix(struct sweep *sweep)
{
    struct lid_book *book = &sweep->context->memory.book;
    uint64_t prefix = sweep->policy->config.subnet_prefix.number;
    if (!prefix)
        prefix = prefix_in_service(&sweep->scan.fabric);
    if (!prefix)
        prefix = book->subnet_prefix ? book->subnet_prefix : DEFAULT_SUBNET_PREFIX;
    book->unsaved |= book->subnet_prefix != prefix;
    book->subnet_prefix = sweep->subnet_prefix = prefix;
}

bool assign_lids(struct sweep *sweep)
{
    struct fabric *fabric = &sweep->scan.fabric;
    const struct setting *wish = &sweep->policy->config.lmc;
    int lmc = wish->given ? (int)wish->number : LMC_AS_FOUND;
    struct lid_options options = {.lmc = lmc, .top_lid = top_lid_allowed(fabric, lmc)};
    if (!lids_assign(fabric, &sweep->context->memory.book, &options, &sweep->lids, &sweep->error))
        return true;
    choose_prefix(sweep);
    uint32_t faults_before = sweep->faults.list.count;
    report_lids(sweep);
    leave_out_small_switches(sweep);
    if (sweep->faults.list.count > faults_before)
        leave_out_cut_off(sweep);
    return true;
}
