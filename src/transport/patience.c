#include "transport/patience.h"

#include <math.h>

#include "base/alloc.h"
#include "base/clock.h"

enum {
    SHORTEST_MS = 25,
    UNMEASURED_MS = 200,
    LONGEST_MS = 1000,
    MOST_ATTEMPTS = 250,
    MEMORY = 1024, /* requests */
    LOSSY_ONE_IN = 100,
};

/* Quick repeats find a lost packet, and the long last ones an agent that is only slow. */
static const uint8_t stretches[] = {1, 1, 1, 1, 2, 4, 8, 16};

void round_trip_learn(struct round_trip *round_trip, uint64_t sample)
{
    if (!round_trip->mean) {
        *round_trip = (struct round_trip){sample + 1, sample / 2};
        return;
    }
    uint64_t mean = round_trip->mean;
    uint64_t miss = sample > mean ? sample - mean : mean - sample;
    round_trip->deviation = (3 * round_trip->deviation + miss) / 4;
    round_trip->mean = (7 * mean + sample) / 8 + 1;
}

void patience_learn(struct patience *patience, uint64_t round_trip, unsigned attempts)
{
    round_trip_learn(&patience->round_trip, round_trip);
    patience->lost += attempts - 1;
    if (++patience->answered == 2 * MEMORY) {
        patience->answered /= 2;
        patience->lost /= 2;
    }
}

bool patience_sees_loss(const struct patience *patience)
{
    return patience->lost * LOSSY_ONE_IN > patience->answered;
}

static uint64_t slowest_likely(const struct round_trip *round_trip)
{
    return round_trip ? round_trip->mean + 4 * round_trip->deviation : 0;
}

unsigned patience_timeout_ms(const struct patience *patience, const struct round_trip *node,
                             unsigned attempt)
{
    if (!patience->answered)
        return UNMEASURED_MS;
    uint64_t slowest = slowest_likely(&patience->round_trip);
    if (slowest < slowest_likely(node))
        slowest = slowest_likely(node);

    /* Under loss a longer wait seldom gains anything, so only one attempt in 32 has it. */
    unsigned last = COUNT_OF(stretches) - 1;
    unsigned stretch = attempt % 32 == 31 ? stretches[last] : 1;
    if (attempt <= last && patience_attempts(patience) < 32)
        stretch = stretches[attempt];
    return (unsigned)earlier((SHORTEST_MS + slowest / MILLISECOND) * stretch, LONGEST_MS);
}

unsigned patience_attempts(const struct patience *patience)
{
    const unsigned fewest = COUNT_OF(stretches);
    if (!patience->lost)
        return fewest;
    /* The longest routes lose more than the mean does: allow for twice the hops. */
    double delivered = (double)patience->answered / (patience->answered + patience->lost);
    double needed = ceil(log(1e-7) / log1p(-delivered * delivered));
    return (unsigned)fmin(fmax(needed, fewest), MOST_ATTEMPTS);
}
