/* Adapts the routes of a baseline to a fabric that has changed. */
#pragma once

#include "route/destinations.h"
#include "route/plan.h"

/* `routing` comes with the plan's entries in its tables, and with the mesh of the fabric as it is
 * now. Ranks that mesh, and replaces the entries that no longer serve. */
void repair_tables(const struct baseline *plan, const struct destination *destinations,
                   struct routing *routing, unsigned threads);
