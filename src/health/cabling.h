/* Compares the cabling with a plan, and tells each difference as the move that would mend it. */
#pragma once

#include "fabric/cable_plan.h"
#include "health/findings.h"
#include "scan/scan.h"

/* Fails, by line, for a plan that contradicts itself or has an ambiguous name. */
bool check_cabling(struct findings *findings, const struct scan *scan,
                   const struct cable_plan *plan, struct error *error);
