#include "fabric/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

struct name node_name(const struct node *node)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "\"%.80s\" (0x%016" PRIx64 ")", node_title(node),
             node_guid(node));
    return name;
}

struct name port_name(const struct fabric *fabric, const struct port *port)
{
    const struct node *node = port_node(fabric, port);
    struct name name;
    snprintf(name.text, sizeof name.text, "\"%.80s\":%u (0x%016" PRIx64 ")", node_title(node),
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

struct name host_name(const char *description)
{
    const char *text = description;
    const char *stops = " \t";
    /* NVIDIA's managed switches describe themselves as "MF0;leaf03:MQM8700/U1". */
    if (strncmp(text, "MF0;", 4) == 0) {
        text += 4;
        stops = ":";
    }
    text += strspn(text, " \t");
    struct name name;
    snprintf(name.text, sizeof name.text, "%.*s", (int)strcspn(text, stops), text);
    return name;
}

struct name rate_name(unsigned width, enum link_speed speed)
{
    struct name name;
    snprintf(name.text, sizeof name.text, "%uX %s", link_lanes(width), link_speed_name(speed));
    return name;
}
