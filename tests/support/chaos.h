/* Deterministic simulation: three managers, hosts that join groups, and a fabric that a seed draws
 * and then torments, all on one thread in simulated time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Fails the test, naming the broken promise, unless all is well once the fabric has healed. */
void chaos_run(uint64_t seed, bool prints_its_story);
