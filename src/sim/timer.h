/* Everything that the simulator will do later, in order of time and then of setting. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "base/clock.h"

struct sim;

/* Lives inside whatever it belongs to. All zeros but for `fire` is a timer that is not set. */
struct timer {
    void (*fire)(struct sim *sim, struct timer *timer);
    uint64_t when;
    uint64_t order;
    uint32_t place; /* in the heap, counted from 1 */
};

#define TIMER_OWNER(timer, type, member) ((type *)((char *)(timer)-offsetof(type, member)))

struct timers {
    ARRAY(struct timer *) heap;
    uint64_t last_order;
};

void timer_set(struct timers *timers, struct timer *timer, uint64_t when);
void timer_cancel(struct timers *timers, struct timer *timer);

/* NULL if none is set. */
static inline struct timer *timers_first(const struct timers *timers)
{
    return timers->heap.count ? timers->heap.at[0] : NULL;
}
