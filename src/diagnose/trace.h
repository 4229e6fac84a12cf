/* Follows packets through the tables that the switches really hold, and judges the links that they
 * cross. Between LIDs, and GUIDs that the SA knows, it asks only the nodes on the way. */
#pragma once

#include "diagnose/leg.h"
#include "health/findings.h"
#include "query/query.h"
#include "scan/counters.h"

struct trace_request {
    const char *from;
    const char *to;    /* a port, or a multicast group by MLID or MGID */
    const char *group; /* or NULL: the multicast group whose tree leads to the port `to` */
    uint64_t interval; /* between two readings of the counters; 0 for one reading */
};

struct trace {
    struct query *query;
    uint32_t source;
    uint32_t destination; /* NONE for a group, and for a LID that no port on the way has */
    uint16_t mlid;        /* or 0 */
    struct leg forward;
    struct leg back;
    bool has_way_back;
    struct counters counters;
    struct sample *earlier; /* by port index, or NULL */
    struct findings findings;
};

/* A path that breaks is no failure. Free it either way. */
bool trace_run(struct trace *trace, struct query *query, const struct trace_request *request,
               struct error *error);
void trace_free(struct trace *trace);
