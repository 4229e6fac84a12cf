/* Takes a packet along its route, link by link, with all that can befall it on the way. */
#pragma once

#include "sim/state.h"

/* False if it is dropped. Otherwise it is at its end port, readdressed for a reply, having crossed
 * `hops` links. */
bool path_follow(struct sim *sim, struct packet *packet, unsigned *hops);

struct crossing {
    uint32_t port;
    unsigned hops_before;
    uint8_t vl;
    bool is_leaving;
    bool stays_inside; /* it is for the port that sent it */
};

void tap_show(const struct sim *sim, const struct packet *packet, struct crossing crossing);
