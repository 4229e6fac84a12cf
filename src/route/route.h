/* Plans forwarding tables: a pure function of the fabric's links, GUIDs and LIDs and of the
 * baseline, whatever the order of the fabric's arrays and the number of threads. */
#pragma once

#include "base/error.h"
#include "fabric/tables.h"

/* ROUTE_SAFE is plain up/down routing with no tuning: slow and poorly balanced, for when a plan
 * has failed its proof. It ignores the baseline. ROUTE_FILE marks what route_adopt gives. */
enum route_engine { ROUTE_AUTO, ROUTE_TREE, ROUTE_GRAPH, ROUTE_SAFE, ROUTE_FILE };

/* The routes of the fabric as it was once planned, by GUID and port number. See baseline.h. */
struct baseline;

struct route_options {
    enum route_engine engine; /* for a fresh plan */
    unsigned threads;         /* 0 for one a core */
    /* For a fresh plan: the node GUIDs of the switches at the top of a tree, or of adapters on
     * them. Ignored if none is in the fabric, or if no tree hangs from them. */
    const uint64_t *roots;
    uint32_t root_count;
    /* Keeps every route of this plan that is still whole. NULL for a fresh plan. */
    const struct baseline *baseline;
};

/* How the fabric differs from the baseline. What was added is reached, but not balanced. */
struct drift {
    uint32_t links_lost; /* between switches, `unrouted` ones included */
    uint32_t links_added;
    uint32_t links_rerated; /* of another width or speed */
    uint32_t hosts_added;
};

struct routing {
    struct tables tables;
    enum route_engine engine; /* the one that was used */
    unsigned levels;          /* of a tree */
    struct drift drift;
    /* Of a fresh plan, else NULL. To keep it past routing_free, take it and leave NULL here. */
    struct baseline *baseline;
    struct mesh *mesh; /* the order of channels that the tables obey */
};

/* Routes every end port that has a LID, over the links that carry routes; a switch with no LID
 * still forwards. Each part of a split fabric is routed by itself. Fails only for LIDs that overlap
 * or are out of range. The result is not to be written before prove_tables accepts it. */
bool route_fabric(const struct fabric *fabric, const struct route_options *options,
                  struct routing *routing, struct error *error);
void routing_free(struct routing *routing);

const char *route_engine_name(enum route_engine engine);
/* Of those that a user may ask for. */
bool route_engine_parse(const char *name, enum route_engine *engine, struct error *error);
