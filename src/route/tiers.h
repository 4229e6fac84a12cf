/* The levels that the tree engine sees, for whoever draws or judges a fabric. */
#pragma once

#include "fabric/fabric.h"

/* By switch index: 1 for a leaf, 2 for a spine, and so on. For the caller to free. */
uint16_t *tiers_find(const struct fabric *fabric);
