/* Guesses the levels of a tree from where the hosts are. A wrong guess costs balance, not safety.
 */
#pragma once

#include "route/plan.h"

/* By switch, 1 for a leaf; for the caller to free. */
uint16_t *levels_find(const struct baseline *plan);
