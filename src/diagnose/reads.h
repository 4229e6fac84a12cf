/* Reads many attributes from the nodes of a query's scan, by directed routes, and waits for them.
 */
#pragma once

#include "query/query.h"
#include "scan/pass.h"

struct read {
    uint32_t port; /* whose agent is asked */
    uint32_t modifier;
    uint32_t next; /* of the same node */
};

/* All zeros is an empty list. */
struct reads {
    ARRAY(struct read) list;
};

static inline void reads_add(struct reads *reads, uint32_t port, uint32_t modifier)
{
    ARRAY_PUSH(reads->list, (struct read){port, modifier, NONE});
}

/* Empties the list. `take` hears every answer; a node that falls silent is asked nothing more. */
void reads_run(struct reads *reads, struct query *query, unsigned attribute,
               void (*take)(void *context, const struct answer *answer), void *context);

/* Tells FDR10 links from the QDR that PortInfo shows for them. */
void read_fdr10(struct query *query);
/* Scans, and then does that. */
bool read_topology(struct query *query, struct error *error);

/* Asks the SA many questions at once. `fill` is given each request's record and returns its
 * component mask; `take` gets each record of the answers. False if the SA stopped answering. */
struct sa_reads {
    unsigned method;
    unsigned attribute;
    size_t record_size;
    uint32_t count;
    uint64_t (*fill)(void *context, uint32_t index, void *record);
    void (*take)(void *context, uint32_t index, const void *record);
    void *context;
};

bool sa_reads_run(const struct sa_reads *reads, struct query *query);
