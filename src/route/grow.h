/* Fills the grid of any fabric, one destination at a time: a tree of shortest ways grows outwards
 * from it, over the turns that can be admitted and the links that others' traffic uses least. */
#pragma once

#include "route/admission.h"
#include "route/plan.h"

/* The turns already admitted must join every pair of switches of a part. */
void grow_routes(struct baseline *plan, struct admission *admission);
