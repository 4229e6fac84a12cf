#pragma once

#include "query/query.h"
#include "scan/counters.h"

/* Registers the classes that a reading needs, and addresses it from the query's port. */
bool query_use_counters(struct query *query, struct counter_options *options, struct error *error);

/* Reads the ports that are wanted, and waits. Each sample tells how it fared: this fails only if
 * the local port cannot send. */
bool query_counters(struct query *query, struct counters *counters, struct counter_options options,
                    struct error *error);
