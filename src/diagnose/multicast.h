#pragma once

#include "health/multicast_checks.h"
#include "query/query.h"

/* Reads the block that holds the MLID, from every switch of the query's scan. */
void multicast_block_read(struct multicast_block *block, struct query *query, unsigned mlid);
void multicast_block_free(struct multicast_block *block);

/* The MLID that a name stands for: a number, or an MGID that the SA knows. 0 if the name is neither
 * kind; `error` then has a kind only if it is an MGID that could not be resolved. */
uint16_t multicast_find(struct query *query, const char *name, struct error *error);
