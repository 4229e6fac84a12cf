/* Watches management datagrams on the simulated wire. */
#pragma once

#include "sim/sim.h"
#include "wire/gid.h"

/* A datagram with the fields of its link and transport headers. It lasts for the call. */
struct sim_sighting {
    uint64_t time;
    uint32_t port;
    bool is_leaving;

    uint8_t vl;
    uint8_t sl;
    uint16_t slid;
    uint16_t dlid;
    uint16_t pkey;
    uint32_t source_qp;
    uint32_t dest_qp;
    uint32_t q_key;
    const struct grh *grh; /* or NULL */
    const struct mad *mad; /* MAD_SIZE bytes, keys included */
};

/* With a port of NONE it sees each packet once, as it leaves its source; otherwise, what crosses
 * that port's cable in the directions chosen, and once what it sends to its own LID. An SMP with no
 * hops never reaches the wire. */
struct sim_tap {
    uint32_t port;
    bool leaving;
    bool arriving;
    void (*see)(void *context,
                const struct sim_sighting *sighting); /* must not call the simulator */
    void *context;
};

/* The simulator keeps the pointer until the tap is removed. */
void sim_add_tap(struct sim *sim, const struct sim_tap *tap);
void sim_remove_tap(struct sim *sim, const struct sim_tap *tap);
