#include "fabric/fabric.h"

#include <assert.h>
#include <string.h>

static void remember_first(struct guid_map *map, uint64_t guid, uint32_t index)
{
    if (guid && guid_map_get(map, guid) == NONE)
        guid_map_put(map, guid, index);
}

uint32_t fabric_add_node(struct fabric *fabric, const struct node_info *info)
{
    uint32_t index = fabric->nodes.count;
    struct node node = {
        .info = *info,
        .type = node_info_node_type(info),
        .port_count = node_info_num_ports(info),
        .first_port = fabric->ports.count,
        .switch_index = NONE,
    };
    assert(index < FABRIC_MAX_NODES && node.port_count <= MAX_PORTS);
    if (node_is_switch(&node)) {
        assert(fabric->switches.count < FABRIC_MAX_SWITCHES);
        node.switch_index = fabric->switches.count;
        ARRAY_PUSH(fabric->switches, index);
    }
    ARRAY_PUSH(fabric->nodes, node);
    for (unsigned number = 0; number <= node.port_count; number++)
        ARRAY_PUSH(fabric->ports,
                   (struct port){.node = index, .peer = NONE, .number = (uint8_t)number});
    remember_first(&fabric->node_by_guid, node_guid(&node), index);
    return index;
}

void fabric_set_port_guid(struct fabric *fabric, uint32_t port, uint64_t guid)
{
    fabric->ports.at[port].guid = guid;
    remember_first(&fabric->port_by_guid, guid, port);
}

void fabric_connect(struct fabric *fabric, uint32_t port, uint32_t peer)
{
    fabric->ports.at[port].peer = peer;
    fabric->ports.at[peer].peer = port;
}

void fabric_disconnect(struct fabric *fabric, uint32_t port)
{
    struct port *peer = port_peer(fabric, &fabric->ports.at[port]);
    if (peer)
        peer->peer = NONE;
    fabric->ports.at[port].peer = NONE;
}

void fabric_free(struct fabric *fabric)
{
    ARRAY_FREE(fabric->nodes);
    ARRAY_FREE(fabric->ports);
    ARRAY_FREE(fabric->switches);
    guid_map_free(&fabric->node_by_guid);
    guid_map_free(&fabric->port_by_guid);
    guid_map_free(&fabric->node_by_label);
    *fabric = FABRIC_EMPTY;
}

void node_describe(struct node *node, const char *text, size_t length)
{
    memset(node->description, 0, sizeof node->description);
    memcpy(node->description, text, length < DESCRIPTION_SIZE ? length : DESCRIPTION_SIZE);
}

bool node_is_aggregator(const struct node *node)
{
    return node->type == NODE_ADAPTER && strstr(node->description, "Aggregation Node");
}

bool port_faces_host(const struct fabric *fabric, const struct port *port)
{
    const struct node *far = port->peer == NONE ? NULL : port_node(fabric, port_peer(fabric, port));
    return far && !node_is_switch(far) && !node_is_aggregator(far);
}

uint32_t port_far_switch(const struct fabric *fabric, const struct port *port)
{
    return port->peer == NONE ? NONE : port_node(fabric, port_peer(fabric, port))->switch_index;
}
