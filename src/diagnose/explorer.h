/* Learns a fabric link by link, as far as a path needs it, into a query's scan. On a whole scan it
 * has nothing to ask. */
#pragma once

#include "query/query.h"

/* Makes the local port known. */
bool explore_origin(struct query *query, struct error *error);

/* Makes known what lies beyond a known node's port. What does not answer is marked as a scan would
 * mark it. Moves the nodes and the ports. */
void explore_link(struct query *query, uint32_t port);

/* Forgets all that was explored, and scans. */
bool explore_everything(struct query *query, struct error *error);
