/* The checks that need only a scan. They send nothing, and add what they find to `findings`. */
#pragma once

#include "health/findings.h"
#include "scan/scan.h"

/* All of those below. */
void check_topology(struct findings *findings, const struct scan *scan);

/* What the scan could not reach: silent nodes, duplicate GUIDs, no local link. */
void check_reach(struct findings *findings, const struct scan *scan);
/* State, rate, MTU and lanes of each link. */
void check_links(struct findings *findings, const struct fabric *fabric);
/* The same for one link, however alike the others are. */
void check_link(struct findings *findings, const struct fabric *fabric, const struct port *port);
void check_lids(struct findings *findings, const struct fabric *fabric);
void check_uplinks(struct findings *findings, const struct fabric *fabric);

struct link_rate {
    uint8_t width; /* enum link_width */
    uint8_t speed; /* enum link_speed */
};

/* The best that both ends of a linked port support. */
struct link_rate link_best_rate(const struct fabric *fabric, const struct port *port);

static inline bool link_is_active(const struct fabric *fabric, const struct port *port)
{
    return port->peer != NONE && port_is_active(port) && port_is_active(port_peer(fabric, port));
}

/* An adapter's or router's port that has a LID and an Active link. */
static inline bool port_is_live_host(const struct fabric *fabric, const struct port *port)
{
    return port->lid && port->number && link_is_active(fabric, port);
}

/* The lesser of its two ends' states, such as "Init". */
const char *link_state_word(const struct fabric *fabric, const struct port *port);
