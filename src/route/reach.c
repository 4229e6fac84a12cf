#include "route/reach.h"

#include "base/groups.h"

/* Switches join all their ports; an adapter's ports have nothing to do with each other. */
static uint32_t *join_ports(const struct fabric *fabric)
{
    uint32_t *groups = groups_new(fabric->ports.count);
    FOR_EACH (port, fabric->ports)
        if (port_carries_routes(port))
            groups_join(groups, port_index(fabric, port_end(fabric, port)),
                        port_index(fabric, port_end(fabric, port_peer(fabric, port))));
    return groups;
}

static bool counts(const struct fabric *fabric, const struct port *port)
{
    return port_is_end(fabric, port) && (!port->number || port->peer != NONE);
}

static uint32_t largest_part(const struct fabric *fabric, uint32_t *groups)
{
    uint32_t *sizes = NEW_ARRAY(uint32_t, fabric->ports.count);
    uint32_t largest = 0;
    FOR_EACH (port, fabric->ports) {
        uint32_t part = groups_leader(groups, port_index(fabric, port));
        sizes[part] += counts(fabric, port);
        largest = sizes[part] > sizes[largest] ? part : largest;
    }
    free(sizes);
    return largest;
}

void reach_find_cut_off(const struct fabric *fabric, uint32_t from, struct port_indices *cut_off)
{
    uint32_t *groups = join_ports(fabric);
    uint32_t part = from == NONE ? largest_part(fabric, groups) : groups_leader(groups, from);
    FOR_EACH (port, fabric->ports)
        if (counts(fabric, port) && groups_leader(groups, port_index(fabric, port)) != part)
            ARRAY_PUSH(*cut_off, port_index(fabric, port));
    free(groups);
}
