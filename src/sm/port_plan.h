/* What a port's PortInfo should be. */
#pragma once

#include "sm/sweep.h"

struct port_plan {
    struct port_info set; /* ready to send, with PortState left alone */
    bool differs;         /* in something that must be right */
    bool link_changes;    /* in MTU or lanes */
};

/* For port 0 of a switch that has a LID, or a port whose link is planned. */
void plan_port(const struct sweep *sweep, const struct port *port, struct port_plan *plan);
