/* The prover that gates every table set. It shares no code with the engines. */
#pragma once

#include "base/error.h"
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
