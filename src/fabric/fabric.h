/* A snapshot of a fabric, from a scan, a file or a built-in shape.
 *
 * Nodes and ports live in dense arrays and refer to each other by index, NONE for none. A node owns
 * ports 0 to port_count in a row; port 0 is in use only on a switch. An end port is one that can
 * have a LID: port 0 of a switch, or any port of an adapter or router. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "base/guid_map.h"
#include "wire/link.h"
#include "wire/mad.h"
#include "wire/subnet.h"

enum { FABRIC_MAX_NODES = 1 << 16, FABRIC_MAX_SWITCHES = 1 << 14 };

struct node {
    struct node_info info; /* GUIDs and IDs; the two per-port fields mean nothing here */
    uint8_t type;          /* enum node_type */
    uint8_t port_count;
    uint32_t first_port;   /* the index of its port 0 */
    uint32_t switch_index; /* into fabric.switches and the tables; NONE if it is no switch */
    struct switch_info switch_info;         /* as last read; a file gives only enhanced_port0 */
    char description[DESCRIPTION_SIZE + 1]; /* anyone's text */
    const char *mapped_name;                /* borrowed from a node name map, or NULL */
};

struct port {
    uint64_t guid; /* end ports only */
    uint32_t node;
    uint32_t peer;
    uint16_t lid; /* end ports only; 0 for none, and then nothing is routed to it */
    uint8_t lmc;
    uint8_t number;
    uint8_t width;         /* enum link_width */
    uint8_t speed;         /* enum link_speed */
    bool unrouted;         /* the link is there but must carry nothing; set on both its ends */
    bool has_info;         /* only a scan reads PortInfo */
    struct port_info info; /* as last read */
};

/* All zeros but for `origin` is an empty fabric: start from FABRIC_EMPTY. */
struct fabric {
    ARRAY(struct node) nodes;
    ARRAY(struct port) ports;
    ARRAY(uint32_t) switches;      /* node indices */
    struct guid_map node_by_guid;  /* the first, where a file has duplicates */
    struct guid_map port_by_guid;  /* end ports; the same */
    struct guid_map node_by_label; /* by the hash of a file's own identifier for the node */
    uint32_t origin; /* the end port that it was scanned from, or a file's first host */
};

#define FABRIC_EMPTY ((struct fabric){.origin = NONE})

/* Takes the type, the port count and the GUIDs from `info`. Callers keep within the limits above.
 * Moves the nodes and the ports. */
uint32_t fabric_add_node(struct fabric *fabric, const struct node_info *info);
void fabric_set_port_guid(struct fabric *fabric, uint32_t port, uint64_t guid);
void fabric_connect(struct fabric *fabric, uint32_t port, uint32_t peer);
void fabric_disconnect(struct fabric *fabric, uint32_t port);
void fabric_free(struct fabric *fabric);

/* Keeps as much of the text as a description holds. */
void node_describe(struct node *node, const char *text, size_t length);

static inline uint64_t node_guid(const struct node *node)
{
    return node_info_node_guid(&node->info);
}

/* What people call it: its entry in the node name map, or else its description. */
static inline const char *node_title(const struct node *node)
{
    return node->mapped_name ? node->mapped_name : node->description;
}

static inline bool node_is_switch(const struct node *node)
{
    return node->type == NODE_SWITCH;
}

static inline struct node *fabric_switch(const struct fabric *fabric, uint32_t switch_index)
{
    return &fabric->nodes.at[fabric->switches.at[switch_index]];
}

static inline struct port *node_port(const struct fabric *fabric, const struct node *node,
                                     unsigned number)
{
    return &fabric->ports.at[node->first_port + number];
}

static inline struct node *port_node(const struct fabric *fabric, const struct port *port)
{
    return &fabric->nodes.at[port->node];
}

static inline uint32_t port_index(const struct fabric *fabric, const struct port *port)
{
    return (uint32_t)(port - fabric->ports.at);
}

/* NULL without a link. */
static inline struct port *port_peer(const struct fabric *fabric, const struct port *port)
{
    return port->peer == NONE ? NULL : &fabric->ports.at[port->peer];
}

static inline bool port_is_end(const struct fabric *fabric, const struct port *port)
{
    return node_is_switch(port_node(fabric, port)) == (port->number == 0);
}

/* The port whose LID, key and capability masks stand for this one. */
static inline struct port *port_end(const struct fabric *fabric, const struct port *port)
{
    const struct node *node = port_node(fabric, port);
    return node_port(fabric, node, node_is_switch(node) ? 0 : port->number);
}

static inline bool port_carries_routes(const struct port *port)
{
    return port->peer != NONE && !port->unrouted;
}

static inline bool port_has_lid(const struct port *port, unsigned lid)
{
    return port->lid && lid - port->lid < 1U << port->lmc;
}

/* A switch's built-in SHARP engine, which shows as an adapter on an extra port. */
bool node_is_aggregator(const struct node *node);
/* Whether the port's link leads to a real adapter or router. */
bool port_faces_host(const struct fabric *fabric, const struct port *port);
/* The switch index of what the port's link leads to, or NONE. */
uint32_t port_far_switch(const struct fabric *fabric, const struct port *port);

/* `item` points at each of the node's ports from 1 up. */
#define FOR_PORTS(item, fabric, node)                                                             \
    for (struct port *item = node_port(fabric, node, 1), *item##_end = item + (node)->port_count; \
         item < item##_end; item++)
