/* A fabric as seen from one port: the snapshot, and the directed route to everything in it. */
#pragma once

#include "fabric/fabric.h"
#include "fabric/keyring.h"

enum { UNREACHED = UINT8_MAX };

struct scan_node {
    uint32_t through; /* switches: the port that the last hop of the route leaves by */
    uint8_t hops;     /* switches: the length of that route, or UNREACHED */
    uint8_t detour;   /* 0, or which other route got an answer when that one did not */
    bool unchecked;   /* switches: SwitchInfo is to be read */
    bool unwritable;  /* switches: it fell silent while its table was being written */
    bool stale;       /* the description is to be read, and on a switch every port */
};

/* What lies beyond a port that has a link. */
enum beyond {
    BEYOND_KNOWN, /* its peer, or nothing */
    BEYOND_UNASKED,
    BEYOND_ASKED,
    BEYOND_CLAIMED,   /* a node that calls itself `claim`, which that port has not confirmed */
    BEYOND_DUPLICATE, /* a different node with the GUID of `claim` */
    BEYOND_SILENT,
    BEYOND_INVALID, /* a node whose NodeInfo cannot be right */
    BEYOND_TOO_FAR,
};

struct scan_port {
    uint32_t claim;
    uint8_t beyond;
    bool stale;          /* PortInfo is to be read */
    bool newly_linked;   /* its link was found by the latest discovery */
    bool silent;         /* end ports: a request went unanswered, so no more are sent */
    bool silent_in_scan; /* and that was so by the end of the latest discovery */
    bool was_silent;     /* it, or what lies beyond it, was so before the latest discovery */
};

struct scan {
    struct fabric fabric;
    ARRAY(struct scan_node) nodes; /* by the fabric's indices */
    ARRAY(struct scan_port) ports;
    bool routes_outdated;
    const struct keyring *keys; /* to try on ports that hide theirs; or NULL */
};

#define SCAN_EMPTY ((struct scan){.fabric = FABRIC_EMPTY})

uint32_t scan_add_node(struct scan *scan, const struct node_info *info);
void scan_link(struct scan *scan, uint32_t port, uint32_t peer);
void scan_unlink(struct scan *scan, uint32_t port);

/* The hops to an end port, or UNREACHED. */
unsigned scan_hops(struct scan *scan, uint32_t end_port);

/* Makes `smp` a directed route to the port's agent, or with `one_further` out of the port to
 * whatever is there. Detours other than 0 pick among the equally short routes. False if there is no
 * route. */
bool scan_route(struct scan *scan, uint32_t port, bool one_further, unsigned detour,
                struct smp *smp);

/* Copies what can still be reached. The order of nodes is kept. */
void scan_copy(struct scan *copy, struct scan *scan);
bool scan_reaches_all(struct scan *scan);
void scan_free(struct scan *scan);

/* True for a port that packets can cross right now, as last read. */
static inline bool port_is_active(const struct port *port)
{
    return port->has_info && port_info_port_state(&port->info) >= PORT_ACTIVE;
}

static inline struct scan_port *scan_end_state(const struct scan *scan, const struct port *port)
{
    return &scan->ports.at[port_index(&scan->fabric, port_end(&scan->fabric, port))];
}

static inline bool port_is_silent(const struct scan *scan, const struct port *port)
{
    return scan_end_state(scan, port)->silent;
}

/* True if any link of the node carries traffic, as last read. */
bool scan_node_is_active(const struct scan *scan, uint32_t node);

/* Takes a PortInfo that the port's agent gave. LID and LMC stay as they are, since they are the
 * manager's plan once it has made one. */
void scan_take_port_info(struct scan *scan, uint32_t port, const struct port_info *info);
