#include "route/destinations.h"

#include "fabric/names.h"

bool port_is_host(const struct fabric *fabric, const struct port *port)
{
    const struct node *node = port_node(fabric, port);
    return !node_is_switch(node) && !node_is_aggregator(node);
}

static struct destination destination_of(const struct fabric *fabric, const struct port *end)
{
    struct destination destination = {
        .owner = port_index(fabric, end),
        .switch_index = port_node(fabric, end)->switch_index,
        .is_host = port_is_host(fabric, end),
    };
    if (end->number && port_carries_routes(end)) {
        destination.switch_index = port_node(fabric, port_peer(fabric, end))->switch_index;
        destination.port = port_peer(fabric, end)->number;
    }
    return destination;
}

static bool add_lids(struct destination *by_lid, unsigned top_lid, const struct fabric *fabric,
                     const struct port *end, struct error *error)
{
    struct destination destination = destination_of(fabric, end);
    for (unsigned lid = end->lid; lid < end->lid + (1U << end->lmc); lid++, destination.offset++) {
        if (lid > top_lid)
            return FAIL(error, ERROR_INPUT, "LID %u of %s is out of range", lid,
                        port_name(fabric, end).text);
        if (by_lid[lid].owner != NONE)
            return FAIL(error, ERROR_INPUT, "%s and %s both have LID %u",
                        port_name(fabric, &fabric->ports.at[by_lid[lid].owner]).text,
                        port_name(fabric, end).text, lid);
        by_lid[lid] = destination;
    }
    return true;
}

struct destination *destinations_find(const struct fabric *fabric, const struct tables *tables,
                                      struct error *error)
{
    struct destination *by_lid = NEW_ARRAY(struct destination, tables_row_size(tables));
    for (size_t lid = 0; lid < tables_row_size(tables); lid++)
        by_lid[lid].owner = by_lid[lid].switch_index = NONE;
    FOR_EACH (port, fabric->ports) {
        if (port->lid && port_is_end(fabric, port) &&
            !add_lids(by_lid, tables->top_lid, fabric, port, error)) {
            free(by_lid);
            return NULL;
        }
    }
    return by_lid;
}
