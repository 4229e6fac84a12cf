/* The lease of a management key. The first violation starts it and the right key stops it. When it
 * runs out the protection drops, so that a new manager can read a key that the old one took along.
 */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

struct lease {
    uint64_t end; /* 0 unless it is running out */
};

/* A period of 0 never ends. */
static inline void lease_start(struct lease *lease, uint64_t now, unsigned seconds)
{
    if (seconds && !lease->end)
        lease->end = now + seconds * SECOND;
}

static inline void lease_stop(struct lease *lease)
{
    lease->end = 0;
}

/* True once for each time that it runs out. */
static inline bool lease_take_expiry(struct lease *lease, uint64_t now)
{
    bool expired = lease->end && now >= lease->end;
    if (expired)
        lease_stop(lease);
    return expired;
}
