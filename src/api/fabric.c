#include "api/objects.h"
#include "fabric/find.h"
#include "fabric/load.h"

ibw_fabric *public_fabric(const struct fabric *fabric)
{
    return alloc_copy(&(ibw_fabric){*fabric, .holders = 1}, sizeof(ibw_fabric));
}

ibw_fabric *ibw_fabric_load(const char *source, ibw_error *error)
{
    struct error cause;
    struct fabric fabric = FABRIC_EMPTY;
    if (fabric_load(&fabric, source, NULL, &cause))
        return public_fabric(&fabric);
    public_fail(error, &cause);
    return NULL;
}

void ibw_fabric_free(ibw_fabric *fabric)
{
    if (!fabric || --fabric->holders)
        return;
    fabric_free(&fabric->fabric);
    free(fabric);
}

size_t ibw_fabric_nodes(const ibw_fabric *fabric)
{
    return fabric->fabric.nodes.count;
}

bool ibw_fabric_find(const ibw_fabric *fabric, const char *name, size_t *node, ibw_error *error)
{
    struct error cause;
    struct found found;
    if (!fabric_find(&fabric->fabric, name, &found, &cause))
        return public_fail(error, &cause);
    *node = found.node;
    return true;
}

const struct node *node_of_public(const ibw_fabric *fabric, size_t node)
{
    return node < ibw_fabric_nodes(fabric) ? &fabric->fabric.nodes.at[node] : NULL;
}

static const struct port *find_port(const ibw_fabric *fabric, size_t node, unsigned number)
{
    const struct node *found = node_of_public(fabric, node);
    return found && number <= found->port_count ? node_port(&fabric->fabric, found, number) : NULL;
}

unsigned ibw_node_type(const ibw_fabric *fabric, size_t node)
{
    const struct node *found = node_of_public(fabric, node);
    return found ? found->type : 0;
}

uint64_t ibw_node_guid(const ibw_fabric *fabric, size_t node)
{
    const struct node *found = node_of_public(fabric, node);
    return found ? node_guid(found) : 0;
}

const char *ibw_node_description(const ibw_fabric *fabric, size_t node)
{
    const struct node *found = node_of_public(fabric, node);
    return found ? found->description : NULL;
}

unsigned ibw_node_ports(const ibw_fabric *fabric, size_t node)
{
    const struct node *found = node_of_public(fabric, node);
    return found ? found->port_count : 0;
}

uint16_t ibw_node_lid(const ibw_fabric *fabric, size_t node, unsigned number)
{
    const struct port *port = find_port(fabric, node, number);
    return port ? port_end(&fabric->fabric, port)->lid : 0;
}

bool ibw_link_peer(const ibw_fabric *fabric, size_t node, unsigned number, size_t *peer_node,
                   unsigned *peer_number)
{
    const struct port *port = find_port(fabric, node, number);
    const struct port *peer = port ? port_peer(&fabric->fabric, port) : NULL;
    if (!peer)
        return false;
    *peer_node = peer->node;
    *peer_number = peer->number;
    return true;
}

uint32_t ibw_link_megabits(const ibw_fabric *fabric, size_t node, unsigned number)
{
    const struct port *port = find_port(fabric, node, number);
    return port && port->peer != NONE ? link_megabits(port->width, port->speed) : 0;
}
