/* Seeded fabrics for the routing tests, and a plain judge that walks every route. */
#pragma once

#include "base/random.h"
#include "route/baseline.h"
#include "support/test.h"

/* Loads a shape or a file, and gives every end port LIDs. */
void load_with_lids(struct fabric *fabric, const char *source, uint8_t lmc);

/* A small tree or graph, often damaged, sometimes split or miscabled. Returns what it is. */
struct path random_fabric(struct fabric *fabric, struct random *random);

/* A port of a switch with a link to another switch; NULL if there is none. */
struct port *random_trunk(const struct fabric *fabric, struct random *random);

void route_or_fail(const struct fabric *fabric, struct route_options options,
                   struct routing *routing);

/* Whether a packet for `lid` gets from a switch to the port that has that LID. */
bool route_arrives(const struct fabric *fabric, const struct tables *tables, uint32_t switch_index,
                   unsigned lid);

/* Walks every route to find its turns, over `unrouted` links too. */
bool walks_find_loop(const struct fabric *fabric, const struct tables *tables);

/* Both the prover and the walks must accept the tables. */
void assert_sound(const struct fabric *fabric, const struct tables *tables, const char *what);
