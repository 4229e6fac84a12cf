/* The prover for an order of writes. It shares no code with the scheduler. */
#pragma once

#include "route/transition.h"

/* The first `clearing_count` waves add no turn to those of the held tables. No turns that the later
 * ones can bring about, in any order, close a loop with each other or with those of the goal. */
struct wave_claim {
    struct held_tables held;
    const struct tables *goal;
    const struct wave *waves;
    uint32_t wave_count;
    uint32_t clearing_count;
};

/* `old_turns` is needed only with clearing waves. `proof` is that of the goal. */
bool prove_waves(const struct fabric *fabric, const struct wave_claim *claim,
                 const struct turns *old_turns, const struct proof *proof, struct error *error);
