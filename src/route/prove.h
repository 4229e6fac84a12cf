/* The prover that gates every table set. It shares no code with the engines. */
#pragma once

#include "base/error.h"
#include "route/port_set.h"
#include "route/turns.h"

struct proof {
    uint32_t lids;
    uint64_t routes;          /* pairs of a switch and a LID that were checked */
    uint64_t lost_routes;     /* those that the cabling allows and the tables do not deliver */
    uint32_t channels;        /* links between switches, counted in each direction */
    uint64_t turns;           /* dependencies between channels */
    struct port_indices loop; /* a credit loop, as the ports that it leaves by; empty if none */
    struct turns graph;       /* the dependencies themselves */
};

/* True if every LID reaches every other in its part of the fabric, with no credit loop when all
 * traffic shares one lane. Otherwise `error` names a route that breaks, or the loop. The proof is
 * to be freed either way. */
bool prove_tables(const struct fabric *fabric, const struct tables *tables, struct proof *proof,
                  struct error *error);
void proof_free(struct proof *proof);

/* One switch's entry for one multicast group. */
struct group_entry {
    uint32_t switch_index;
    uint16_t mlid;
};

struct group_tables {
    /* The ports that an entry forwards to; NULL for none. */
    const struct port_set *(*ports)(const void *context, struct group_entry entry);
    const void *context;
};

/* Extends a proof by the turns that multicast takes through `entries`: all that have changed since
 * the last call, or all there are. False if they close a credit loop. */
bool prove_groups(const struct fabric *fabric, const struct group_tables *tables,
                  const struct group_entry *entries, uint32_t count, struct proof *proof,
                  struct error *error);
