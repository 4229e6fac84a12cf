#pragma once

#include "fabric/find.h"
#include "query/query.h"
#include "scan/counters.h"

/* Registers the classes that a reading needs, and addresses it from the query's port. */
bool query_use_counters(struct query *query, struct counter_options *options, struct error *error);

/* Reads the ports that are wanted, and waits. Each sample tells how it fared: this fails only if
 * the local port cannot send. */
bool query_counters(struct query *query, struct counters *counters, struct counter_options options,
                    struct error *error);

/* Finds a name in the query's scan, whose fabric is returned. Where the name needs no scan, it
 * makes the empty `lone_node` a fabric of that one node with no links, and returns that. NULL on
 * failure. */
const struct fabric *query_find_node(struct query *query, const char *name,
                                     struct fabric *lone_node, struct found *found,
                                     struct error *error);
