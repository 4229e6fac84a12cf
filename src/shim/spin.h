/* Whether to stay awake for a reply.
 *
 * Sleeping and being woken costs ten times what a datagram does, so a program that sends one
 * request and waits for its reply is served much sooner if it does not sleep. That needs a
 * second processor for the simulator. Where it keeps failing, it is tried ever more rarely. */
#pragma once

#include <stdbool.h>

#include "base/clock.h"

#define SPIN_TIME (60 * MICROSECOND)

enum { SPIN_MOST_SKIPS = 1023 };

struct spin {
    unsigned penalty;
    unsigned skips;
};

static inline bool spin_is_worthwhile(struct spin *spin)
{
    if (!spin->skips)
        return true;
    spin->skips--;
    return false;
}

static inline void spin_note(struct spin *spin, bool succeeded)
{
    if (succeeded)
        spin->penalty -= (spin->penalty + 7) / 8;
    else if (spin->penalty < SPIN_MOST_SKIPS)
        spin->penalty = 2 * spin->penalty + 1;
    spin->skips = succeeded ? 0 : spin->penalty / 4;
}
