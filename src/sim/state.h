/* The simulator's own state, and how its parts call each other. Nothing outside sim/ reads this. */
#pragma once

#include "base/random.h"
#include "sim/lease.h"
#include "sim/packet.h"
#include "sim/sim.h"
#include "sim/tap.h"
#include "sim/traffic.h"

/* All that a packet needs in order to leave by a port, kept small so that paths stay in cache. */
struct hop {
    uint32_t far_port0; /* the index of port 0 of the node at the other end */
    uint8_t far_number; /* 0 while the link is down */
    uint8_t far_exits;  /* that node's port count if it is a switch, else 0 */
    uint64_t sent;      /* datagrams, since the link came up */
};

enum { ARBITRATION_ENTRIES = 8 };

/* What most ports never need. A reboot forgets it. */
struct port_memory {
    ARRAY(uint16_t) pkeys;
    struct sl_to_vl *lanes; /* on a switch, by the port that a packet came in by */
    struct vl_weight weights[2][ARBITRATION_ENTRIES]; /* low priority, then high */
    ARRAY(struct tally) tallies;
    ARRAY(struct baseline) baselines;

    /* End ports only. */
    struct lease m_key_lease;
    uint64_t *guids;
    struct trap_sender *traps;
    struct sample *sample;
    struct congestion_settings *congestion;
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
    uint16_t multicast_capacity;
    ARRAY(struct multicast_table) multicast; /* by block and then by group of ports */
};

struct device {
    uint32_t port0;
    uint32_t switch_index; /* NONE if it is no switch */
    uint8_t port_count;
    uint8_t top_speed; /* enum link_speed */
    bool off;
    bool muted;
    bool is_storage;
    bool led;
    uint16_t pkey_capacity;
    uint16_t perf_mask;
    uint32_t perf_mask2;
    uint64_t busy_until;
    struct node_description *description; /* NULL while it is the fabric's */
};

struct flow {
    uint32_t source;
    uint32_t target;
};

/* A flow whose packets a congested port is marking. */
struct mark {
    uint32_t port;
    uint32_t source;
    uint16_t slid;
    uint16_t dlid;
    uint8_t sl;
};

struct traffic {
    struct sim_traffic asked;
    uint32_t flows_per_host;
    ARRAY(struct flow) flows;
    ARRAY(struct mark) marks;
    struct timer remeasure;
    struct timer end;
};

struct sim {
    const struct fabric *fabric;
    struct sim_options options;
    struct sim_totals totals;
    struct random random;       /* for what befalls packets */
    struct random fault_random; /* apart, so that no packet changes what a fault does */
    uint64_t now;

    /* Chances, of 2^32. */
    uint64_t loss;
    uint64_t duplication;
    uint64_t lateness;
    uint64_t longest_delay;

    struct traffic traffic;
    ARRAY(struct flap *) flaps;
    ARRAY(const struct sim_tap *) taps;
    struct sim_table_watch table_watch;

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

static inline bool answers_to(const struct device_port *port, unsigned lid)
{
    unsigned lmc = port_info_lmc(&port->info), base = port_info_lid(&port->info);
    return lid && base && lid >> lmc == base >> lmc;
}

static inline bool sim_chance(struct sim *sim, uint64_t chance)
{
    return chance && random_next(&sim->random) >> 32 < chance;
}

/* Violation counters stick at all ones. */
static inline unsigned count_violation(uint16_t count)
{
    return count < UINT16_MAX ? count + 1U : count;
}

static inline bool smp_is_returning(const struct smp *smp)
{
    return mad_status(smp_header(smp)) & STATUS_RETURNING;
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
