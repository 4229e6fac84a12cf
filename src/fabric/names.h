/* How messages name nodes, ports and links. A name is a value, for use inside one call:
 * printf("%s", port_name(fabric, port).text). */
#pragma once

#include "fabric/fabric.h"

struct name {
    char text[240];
};

/* "leaf03" (0x0002c90400001230) */
struct name node_name(const struct node *node);
/* "leaf03":8 (0x0002c90400001230) */
struct name port_name(const struct fabric *fabric, const struct port *port);
/* Both ends, or the port alone if it has no link. */
struct name link_name(const struct fabric *fabric, const struct port *port);
/* The "node7" of "node7 HCA-1". */
struct name host_name(const char *description);
/* 4X EDR */
struct name rate_name(unsigned width, enum link_speed speed);
