/* The prices by which the engines choose between links. */
#pragma once

#include "route/plan.h"

enum { FASTEST_FARE = 12 };

/* What each pair of hosts that uses a link adds to its price. */
static inline uint64_t fare_of(const struct channel *channel, uint32_t fastest_megabits)
{
    return (uint64_t)FASTEST_FARE * fastest_megabits / channel->megabits;
}

/* The price of meeting one flow on a fast link, when the hosts pair up at random. */
static inline uint64_t fare_of_meeting(const struct baseline *plan)
{
    return (uint64_t)FASTEST_FARE * plan->host_ports.count;
}

/* A slow link holds back even a flow that has it to itself. Charging all of that would leave a 1X
 * link idle; two thirds leaves it about its share. */
static inline uint64_t fare_when_idle(const struct baseline *plan, uint64_t fare)
{
    return (fare - FASTEST_FARE) * plan->host_ports.count * 2 / 3;
}
