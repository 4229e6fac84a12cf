/* A simulated fabric. It does no I/O and has no clock: its ports' `poll` tells it the time. */
#pragma once

#include "base/error.h"
#include "fabric/fabric.h"
#include "transport/mad_port.h"

struct sim;

/* With all three times at 0, a device's reply is waiting when `send` returns. */
struct sim_options {
    uint64_t seed;
    uint64_t hop_latency;  /* for each link that a packet crosses */
    uint64_t service_time; /* for each SMP that a node's agent answers, one at a time */
    uint32_t vl15_queue;   /* the SMPs that may wait for a busy agent; the rest are dropped */
};

/* The devices start as if just powered on: links at Init, tables empty, and only the fabric's LIDs,
 * widths, speeds and IDs kept. `fabric` must outlive the simulator, whose nodes and ports go by the
 * same indices. */
struct sim *sim_create(const struct fabric *fabric, const struct sim_options *options);
void sim_destroy(struct sim *sim);

/* Opens an end port as a program on that node would. Close it before the simulator goes.
 * A send, a poll or a fault can bring datagrams to any open port, so poll them all before waiting.
 */
struct mad_port *sim_open_port(struct sim *sim, uint32_t port);

/* Does all that is due by `now`, and returns when more will be. A port's `poll` calls this. */
uint64_t sim_advance(struct sim *sim, uint64_t now);

/* Lesser hardware. Reboots do not undo these. */
void sim_limit_linear_table(struct sim *sim, uint32_t node, uint16_t capacity);
void sim_limit_mtu(struct sim *sim, uint32_t port, enum mtu mtu_cap);
void sim_limit_vls(struct sim *sim, uint32_t port, enum vls vl_cap);
void sim_limit_multicast_table(struct sim *sim, uint32_t node, uint16_t capacity);
/* An adapter's PartitionCap, at least 1, or a switch's PartitionEnforcementCap. */
void sim_limit_pkeys(struct sim *sim, uint32_t node, uint16_t capacity);

/* What the devices hold now, keys included, seen without sending anything. */
const struct port_info *sim_port_info(const struct sim *sim, uint32_t port);
const struct switch_info *sim_switch_info(const struct sim *sim, uint32_t node);
/* A switch's linear table entry, whatever LinearFDBTop is. NO_ROUTE if it was never written. */
uint8_t sim_route(const struct sim *sim, uint32_t node, uint16_t lid);
/* Whether a switch's multicast table sends an MLID out of a port, whatever MulticastFDBTop is. */
bool sim_multicast_route(const struct sim *sim, uint32_t node, uint16_t mlid, unsigned number);
/* An entry of any port's P_Key table, or of an end port's GUID table. 0 past the end. */
uint16_t sim_pkey(const struct sim *sim, uint32_t port, unsigned index);
uint64_t sim_guid(const struct sim *sim, uint32_t port, unsigned index);
/* Copies as much of a P_Key table as there is room for, and returns the table's size. */
unsigned sim_pkeys(const struct sim *sim, uint32_t port, uint16_t *pkeys, unsigned room);
/* The lane that an SL leaves a port on. `input` is a port's number on a switch, and else 0. */
uint8_t sim_lane(const struct sim *sim, uint32_t port, unsigned input, unsigned sl);
/* The port at the other end of the cable, or NONE. */
uint32_t sim_cable(const struct sim *sim, uint32_t port);

/* Called after each Set of a block of a linear or multicast table, which it may read with the calls
 * above. It must not change the simulator or send anything. */
struct sim_table_watch {
    void (*written)(void *context, uint32_t node, enum smp_attribute table, uint32_t block);
    void *context;
};

/* Replaces the one before. All zeros is none. */
void sim_watch_tables(struct sim *sim, struct sim_table_watch watch);

struct sim_totals {
    uint64_t gets; /* SMPs that agents have handled, refused ones included */
    uint64_t sets;
    uint64_t table_sets;      /* those of the Sets that wrote a block of a linear table */
    uint64_t multicast_sets;  /* and of a multicast table */
    uint64_t reregistrations; /* and that carried ClientReregister */
    uint64_t service_gets;    /* performance, congestion control and device management */
    uint64_t service_sets;
    uint64_t refused; /* answered with an error status */
    uint64_t traps;   /* repeats included */
    uint64_t lost;    /* packets lost at random or to a full VL15 queue */
};

const struct sim_totals *sim_totals(const struct sim *sim);
