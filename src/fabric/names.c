#include "fabric/names.h"

#include <inttypes.h>
#include <stdio.h>

struct name node_name(const struct node *node)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "\"%s\" (0x%016" PRIx64 ")", node->description,
             node_guid(node));
    return name;
}

struct name port_name(const struct fabric *fabric, const struct port *port)
{
    const struct node *node = port_node(fabric, port);
    struct name name;
    snprintf(name.text, sizeof name.text, "\"%s\":%u (0x%016" PRIx64 ")", node->description,
             port->number, node_guid(node));
    return name;
}

struct name link_name(const struct fabric *fabric, const struct port *port)
{
    if (port->peer == NONE)
        return port_name(fabric, port);
    struct name name;
    snprintf(name.text, sizeof name.text, "%.110s <-> %.110s", port_name(fabric, port).text,
             port_name(fabric, port_peer(fabric, port)).text);
    return name;
}
