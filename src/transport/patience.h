/* How long to wait for a reply and how often to ask, from the round trips and losses measured. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Smoothed as in TCP (RFC 6298). All zeros is one that was never measured. */
struct round_trip {
    uint64_t mean;
    uint64_t deviation;
};

/* All zeros is a fabric of which nothing is known. */
struct patience {
    struct round_trip round_trip;
    uint32_t answered; /* recent requests */
    uint32_t lost;     /* and the attempts of theirs that came to nothing */
};

void round_trip_learn(struct round_trip *round_trip, uint64_t sample);

/* For a request that was answered at its last attempt. */
void patience_learn(struct patience *patience, uint64_t round_trip, unsigned attempts);

/* Attempts count from 0. `node` is what was measured of the one that is asked, or NULL. */
unsigned patience_timeout_ms(const struct patience *patience, const struct round_trip *node,
                             unsigned attempt);

/* So many that a live node is hardly ever taken for a silent one. */
unsigned patience_attempts(const struct patience *patience);

/* True when silence is more likely a lost packet than a slow or dead node. */
bool patience_sees_loss(const struct patience *patience);
