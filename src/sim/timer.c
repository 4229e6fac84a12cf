#include "sim/timer.h"

static bool before(const struct timer *a, const struct timer *b)
{
    return a->when != b->when ? a->when < b->when : a->order < b->order;
}

static struct timer *at(const struct timers *timers, uint32_t place)
{
    return timers->heap.at[place - 1];
}

static void put(struct timers *timers, struct timer *timer, uint32_t place)
{
    timers->heap.at[place - 1] = timer;
    timer->place = place;
}

/* Moves the gap at `place` up or down to where `timer` belongs, and fills it. */
static void settle(struct timers *timers, struct timer *timer, uint32_t place)
{
    for (; place > 1 && before(timer, at(timers, place / 2)); place /= 2)
        put(timers, at(timers, place / 2), place);
    for (uint32_t child; (child = 2 * place) <= timers->heap.count; place = child) {
        if (child < timers->heap.count && before(at(timers, child + 1), at(timers, child)))
            child++;
        if (!before(at(timers, child), timer))
            break;
        put(timers, at(timers, child), place);
    }
    put(timers, timer, place);
}

void timer_set(struct timers *timers, struct timer *timer, uint64_t when)
{
    timer->when = when;
    timer->order = ++timers->last_order;
    if (!timer->place) {
        ARRAY_PUSH(timers->heap, timer);
        timer->place = timers->heap.count;
    }
    settle(timers, timer, timer->place);
}

void timer_cancel(struct timers *timers, struct timer *timer)
{
    if (!timer->place)
        return;
    struct timer *last = at(timers, timers->heap.count--);
    if (last != timer)
        settle(timers, last, timer->place);
    timer->place = 0;
}
