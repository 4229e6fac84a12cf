/* Evens out the routes to the hosts of a tree that is damaged or irregular.
 *
 * A flow is slowed by flows to other hosts on its links, and never by those to its own. So one host
 * at a time gives up its routes and takes those that meet the least of the others' traffic. Each
 * such move lowers the number of meetings overall, so the process settles. */
#pragma once

#include "route/plan.h"
#include "route/slope.h"

/* `homes` are the switches that have hosts. Every entry in their columns follows the slope or is
 * NO_ROUTE, before and after. */
void balance_hosts(struct baseline *plan, const struct slope *slope, const uint16_t *homes,
                   uint32_t home_count);
