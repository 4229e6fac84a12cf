/* The node or port that a user names, and how to reach it. A LID, a directed route, or a GUID that
 * the SA knows needs no scan. */
#pragma once

#include "query/query.h"

struct target {
    uint16_t lid;   /* 0 if unknown */
    uint32_t port;  /* the number that was named, or that a port GUID stands for; else NONE */
    bool has_route; /* SMPs then go by it */
    uint8_t hops;
    uint8_t route[MAX_HOPS + 1];
    uint64_t m_key;
};

/* The names of the local port, and of wherever that takes its manager to be. */
#define TARGET_LOCAL "0"
#define TARGET_MANAGER "@sm"

bool target_find(struct query *query, const char *name, struct target *target, struct error *error);

/* A port of the query's scan. */
struct target target_of_port(struct query *query, uint32_t port);

/* Learns the LID where only the route is known. Fails if the target or the local port has none. */
bool target_needs_lid(struct query *query, struct target *target, struct error *error);

/* A request addressed to the target, with its class registered, for query_call or engine_submit.
 * Either class of SMP stands for the one that reaches it. NULL on failure. */
struct request *target_request(struct query *query, struct target *target,
                               const struct mad_agent *agent, unsigned method, unsigned attribute,
                               struct error *error);

/* Reads a subnet management attribute into `data`. */
bool target_get(struct query *query, struct target *target, unsigned attribute, uint32_t modifier,
                void *data, size_t size, struct error *error);
