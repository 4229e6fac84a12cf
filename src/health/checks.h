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
void check_lids(struct findings *findings, const struct fabric *fabric);
void check_uplinks(struct findings *findings, const struct fabric *fabric);

struct link_rate {
    uint8_t width; /* enum link_width */
    uint8_t speed; /* enum link_speed */
};

/* The best that both ends of a linked port support. */
struct link_rate link_best_rate(const struct fabric *fabric, const struct port *port);
