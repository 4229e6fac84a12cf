/* Carries packets across the fabric, and hands them to whatever waits at the end. */
#pragma once

#include "sim/state.h"

/* Queues a packet to leave `packet->port`, and takes it over. */
static inline void travel_send(struct sim *sim, struct packet *packet)
{
    packet_push(&sim->leaving, packet);
}

/* Sends a packet back to where it came from. */
void travel_reply(struct sim *sim, struct packet *packet);

/* Moves the queued packets, and those that they give rise to, as far as they get in no time. */
void travel_run(struct sim *sim);

/* False for a directed route that the kernel would not let out of this port. */
bool travel_accepts_route(const struct device_port *port, const struct smp *smp);

/* Frees the packets that are still under way. */
void travel_abandon(struct sim *sim);
