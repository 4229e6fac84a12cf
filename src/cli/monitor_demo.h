#pragma once

#include "sim/sim.h"

/* Gives an embedded fabric something to show: traffic that swells and ebbs, and a few faults. Call
 * it before the first round with 0, and after each with its number. */
void monitor_demo_play(struct sim *sim, const struct fabric *fabric, uint64_t round);
