/* What a sweep knows of the tables and settings that the policy puts on ports. It is handed on from
 * sweep to sweep for each port that has stayed in service, so only what changed costs datagrams. */
#pragma once

#include "policy/applied.h"

enum congestion_state { CONGESTION_UNSET, CONGESTION_SET, CONGESTION_FAILED };

struct port_upkeep {
    uint32_t held;       /* its P_Key table, as far as it is known; 0 if it is not */
    uint32_t wanted;     /* what that should be; 0 if it does not matter */
    uint8_t blocks_read; /* of that table; ALL_BLOCKS once there is no more to learn */
    uint8_t enforcement; /* what a switch is to check there, as ENFORCE_ bits */
    uint8_t lane_vls;    /* the OperationalVLs that its lane tables were written for; 0 for none */
    uint8_t congestion;
    bool in_service;  /* when the sweep found it */
    bool is_settled;  /* `wanted` needs no new plan */
    bool must_rejoin; /* its host has groups that the subnet administrator may not know of */
    bool failed;      /* in the phase under way */
};

enum { ALL_BLOCKS = UINT8_MAX };

/* Where the partitions come from. */
enum tenancy { TENANCY_OPEN, TENANCY_FILE, TENANCY_ADOPTED };

struct upkeep {
    struct port_upkeep *ports; /* by the fabric's indices */
    struct key_lists tables;
    enum tenancy tenancy;
    /* A host can write its own table before its link is up, so that counts only at a first look. */
    bool trusts_newcomers;
    bool has_armed;
    bool keeps_live_lanes;        /* since not every switch has our routes yet */
    uint32_t congestion_silences; /* in a row */
};

void upkeep_free(struct upkeep *upkeep);

static inline uint32_t pkey_modifier(const struct fabric *fabric, const struct port *port,
                                     uint32_t block)
{
    return (port_is_end(fabric, port) ? 0 : (uint32_t)port->number << 16) | block;
}

/* The entries of a port's P_Key table that are managed. */
uint32_t pkey_room(const struct fabric *fabric, const struct port *port);

/* What a switch port checks now, as ENFORCE_ bits. */
static inline unsigned port_enforcement(const struct port *port)
{
    return (port_info_partition_enforcement_inbound(&port->info) ? ENFORCE_IN : 0) |
           (port_info_partition_enforcement_outbound(&port->info) ? ENFORCE_OUT : 0);
}

/* Whether a port may be armed, as far as its own P_Key table goes. */
static inline bool pkeys_are_in_place(const struct upkeep *upkeep, uint32_t port)
{
    return !upkeep->ports[port].wanted || upkeep->ports[port].wanted == upkeep->ports[port].held;
}
