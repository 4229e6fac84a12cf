/* How long to wait for a reply and how often to ask, learnt from the replies so far. */
#pragma once

#include <stdint.h>

/* All zeros knows nothing yet. */
struct patience {
    uint64_t slow_round_trip; /* a peak that decays */
    uint32_t lost;            /* attempts that failed, among the requests counted next */
    uint32_t answered;
};

/* Only requests that were answered in the end count, so a dead node does not pass for loss. */
void patience_learn(struct patience *patience, uint64_t round_trip, unsigned attempts);

/* `attempt` counts from 0. */
unsigned patience_timeout_ms(const struct patience *patience, unsigned attempt);

/* Enough that a live node is given up less than once in ten million requests. */
unsigned patience_attempts(const struct patience *patience);
