/* The one path walker: follows a packet through the switches' forwarding tables.
 *
 * It judges tables and cables. Whether the ports on the way are Active is for the caller to see. */
#pragma once

#include "fabric/names.h"
#include "fabric/tables.h"

enum walk_state {
    WALK_AT_SWITCH, /* on its way: the switch's entry for the LID says what comes next */
    WALK_ARRIVED,
    WALK_NO_ROUTE,  /* the switch has no entry for the LID */
    WALK_BAD_PORT,  /* the entry names a port that the switch does not have */
    WALK_NO_LINK,   /* the port to leave by has no link */
    WALK_WRONG_END, /* delivered to an end port that does not have the LID */
    WALK_LOOP,      /* back at a switch that it has passed */
};

struct walk {
    const struct fabric *fabric;
    enum walk_state state;
    uint16_t lid;
    /* The port it last came in by, or started from. Once it has stopped: the end port that it
     * reached, or the port that lacks a link, or else the way into the switch at fault. */
    uint32_t at;
    uint32_t links;    /* crossed so far */
    uint32_t landmark; /* a node that it has passed, for noticing loops */
};

/* Hop by hop, for a caller that fetches table entries as they are needed. `source` is an end port.
 * While the state is WALK_AT_SWITCH, give walk_step the entry of walk_switch for the LID. Both
 * return the port by which the packet left over a link, or NONE. */
uint32_t walk_start(struct walk *walk, const struct fabric *fabric, uint32_t source, uint16_t lid);
uint32_t walk_step(struct walk *walk, uint8_t entry);

static inline const struct node *walk_switch(const struct walk *walk)
{
    return port_node(walk->fabric, &walk->fabric->ports.at[walk->at]);
}

/* Where and why it stopped, as a sentence. */
struct name walk_outcome(const struct walk *walk);

/* A whole path. All zeros is an empty one. */
struct walked_path {
    struct walk walk;
    ARRAY(uint32_t) exits; /* the ports it left by, in order; each has a peer */
};

/* Whether it arrived. Reuses the path's memory: release it with ARRAY_FREE(path.exits). */
bool walk_path(struct walked_path *path, const struct fabric *fabric, const struct tables *tables,
               uint32_t source, uint16_t lid);

/* The least that a path's links and its two end ports allow. */
struct path_limits {
    uint32_t megabits; /* with no link on the way, the source's own */
    uint32_t links;
    uint8_t mtu; /* enum mtu; 0 if no port on the way has PortInfo */
};

/* False if it does not arrive. Allocates nothing. */
bool walk_limits(struct path_limits *limits, const struct fabric *fabric,
                 const struct tables *tables, uint32_t source, uint16_t lid);
