/* The simulator's own state, and how its parts call each other. Nothing outside sim/ reads this. */
#pragma once

#include "base/random.h"
#include "sim/packet.h"
#include "sim/sim.h"

/* All that a packet needs in order to leave by a port, kept small so that paths stay in cache. */
struct hop {
    uint32_t far_port0; /* the index of port 0 of the node at the other end */
    uint8_t far_number; /* 0 while the link is down */
    uint8_t far_exits;  /* that node's port count if it is a switch, else 0 */
    uint64_t sent;      /* datagrams that the counters of the two ends do not yet hold */
};

/* What most ports never need. A reboot forgets it. */
struct port_memory {
    struct trap_sender *traps;
    uint64_t lease_end; /* 0 unless the M_Key's lease is running out */
};

struct device_port {
    struct port_info info;
    uint32_t node;
    uint32_t cable; /* the port at its other end, or NONE */
    uint8_t number;
    bool pulled;         /* the cable is out of its socket; set at both ends */
    uint8_t cable_width; /* the most that the cable carries; the same at both ends */
    uint8_t cable_speed;
    uint8_t speed; /* enum link_speed, as last trained */
    bool fdr10_enabled;
    uint8_t mtu_cap;
    uint8_t vl_cap;
    struct port_memory *memory; /* NULL until port_memory() is called */
    struct sim_client *clients; /* the programs that have this end port open */
};

struct device_switch {
    struct switch_info info;
    uint16_t linear_capacity;
    uint16_t linear_blocks; /* none from here on was written */
};

struct device {
    uint32_t port0;
    uint32_t switch_index; /* NONE if it is no switch */
    uint8_t port_count;
    uint8_t top_speed; /* enum link_speed */
    bool off;
    bool muted;
    uint64_t busy_until;
};

struct sim {
    const struct fabric *fabric;
    struct sim_options options;
    struct sim_totals totals;
    struct random random;
    uint64_t loss; /* of 2^32 */
    uint64_t now;

    struct device *devices;
    struct device_port *ports;
    struct hop *hops;
    struct device_switch *switches;
    /* By block and then by switch, so that memory is touched only as far as tables are written.
     * Entries are inverted, so that untouched memory reads as NO_ROUTE. */
    uint8_t *linear;

    struct timers timers;
    struct packet_queue leaving;
    struct packet *spare_packets;
    ARRAY(struct sim_client *) clients; /* NULL for a free slot */
    uint32_t registrations;
    uint32_t last_trap_tid;
};

/* What an agent makes of a request. */
enum verdict {
    VERDICT_REPLY,  /* the packet now holds the reply */
    VERDICT_SILENT, /* it is dealt with, and gets none */
    VERDICT_DENIED, /* it had the wrong key */
    VERDICT_PASS    /* it is for the programs on the node */
};

static inline bool device_is_switch(const struct device *device)
{
    return device->switch_index != NONE;
}

static inline struct device *device_of(const struct sim *sim, const struct device_port *port)
{
    return &sim->devices[port->node];
}

static inline uint32_t index_of(const struct sim *sim, const struct device_port *port)
{
    return (uint32_t)(port - sim->ports);
}

/* The port whose LID, keys and capability masks stand for this one. */
static inline struct device_port *end_port_of(const struct sim *sim, struct device_port *port)
{
    return device_is_switch(device_of(sim, port)) ? port - port->number : port;
}

static inline enum port_state state_of(const struct device_port *port)
{
    return port_info_port_state(&port->info);
}

static inline uint8_t *linear_block(const struct sim *sim, uint32_t switch_index, uint32_t block)
{
    return sim->linear +
           ((size_t)block * sim->fabric->switches.count + switch_index) * LIDS_PER_BLOCK;
}

static inline uint8_t linear_entry(const struct sim *sim, uint32_t switch_index, unsigned lid)
{
    return (uint8_t)~linear_block(sim, switch_index, lid / LIDS_PER_BLOCK)[lid % LIDS_PER_BLOCK];
}

/* A packet with room for one MAD. Its fields hold whatever they held last. */
static inline struct packet *packet_new(struct sim *sim)
{
    struct packet *packet = sim->spare_packets;
    if (packet) {
        sim->spare_packets = packet->next;
        return packet;
    }
    packet = alloc_zeroed(1, sizeof *packet + MAD_SIZE);
    packet->room = MAD_SIZE;
    return packet;
}

static inline void packet_free(struct sim *sim, struct packet *packet)
{
    if (packet->room != MAD_SIZE) {
        free(packet);
        return;
    }
    packet->next = sim->spare_packets;
    sim->spare_packets = packet;
}
