/* Reads the forwarding tables of the switches in a query's scan. */
#pragma once

#include "fabric/tables.h"
#include "health/findings.h"
#include "query/query.h"

/* Only the blocks that hold a LID in use, and none above a switch's top, past which it drops all.
 * `unread`, by switch index, gets marked where a table stays unknown. */
void read_switch_tables(struct tables *tables, bool *unread, struct query *query,
                        struct findings *findings);
