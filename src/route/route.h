/* Plans forwarding tables: a pure function of the fabric's links, GUIDs and LIDs, whatever the
 * order of its arrays and the number of threads. */
#pragma once

#include "base/error.h"
#include "fabric/tables.h"

enum route_engine { ROUTE_AUTO, ROUTE_TREE, ROUTE_GRAPH };

struct route_options {
    enum route_engine engine;
    unsigned threads; /* 0 for one a core */
};

struct routing {
    struct tables tables;
    enum route_engine engine; /* the one that was used */
    unsigned levels;          /* of a tree */
};

/* Routes every end port that has a LID, over the links that carry routes. Each part of a split
 * fabric is routed by itself. The result is not to be written before prove_tables accepts it. */
bool route_fabric(const struct fabric *fabric, const struct route_options *options,
                  struct routing *routing, struct error *error);
void routing_free(struct routing *routing);

const char *route_engine_name(enum route_engine engine);
