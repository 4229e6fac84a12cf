#include "transport/patience.h"

#include <math.h>

#include "base/clock.h"

enum {
    SHORTEST_MS = 25,
    UNMEASURED_MS = 200,
    LONGEST_MS = 400,
    ATTEMPTS_WITHOUT_LOSS = 5, /* they span 775 ms or more, for an agent that is only slow */
    MOST_ATTEMPTS = 200,
    MEMORY = 1024, /* requests */
};

void patience_learn(struct patience *patience, uint64_t round_trip, unsigned attempts)
{
    patience->slow_round_trip -= patience->slow_round_trip / 256;
    if (round_trip > patience->slow_round_trip)
        patience->slow_round_trip = round_trip;

    patience->lost += attempts - 1;
    if (++patience->answered == 2 * MEMORY) {
        patience->answered /= 2;
        patience->lost /= 2;
    }
}

unsigned patience_timeout_ms(const struct patience *patience, unsigned attempt)
{
    uint64_t first = SHORTEST_MS + 2 * patience->slow_round_trip / MILLISECOND;
    if (!patience->answered)
        first = UNMEASURED_MS;
    /* Later attempts are made only under loss, where waiting longer gains nothing. */
    unsigned doublings = attempt < ATTEMPTS_WITHOUT_LOSS ? attempt : 0;
    return (unsigned)earlier(first << doublings, LONGEST_MS);
}

unsigned patience_attempts(const struct patience *patience)
{
    if (!patience->lost)
        return ATTEMPTS_WITHOUT_LOSS;
    /* The longest routes lose more than the mean does: allow for twice the hops. */
    double delivered = (double)patience->answered / (patience->answered + patience->lost);
    double needed = ceil(log(1e-7) / log1p(-delivered * delivered));
    return (unsigned)fmin(fmax(needed, ATTEMPTS_WITHOUT_LOSS), MOST_ATTEMPTS);
}
