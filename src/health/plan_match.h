/* Decides which node of a fabric each device of a plan is. */
#pragma once

#include "fabric/cable_plan.h"
#include "fabric/names.h"
#include "health/findings.h"

/* Returns the node or NONE by device, for the caller to free, and reports replaced devices. NULL
 * for an ambiguous name. */
uint32_t *plan_match(struct findings *findings, const struct fabric *fabric,
                     const struct cable_plan *plan, struct error *error);

struct name planned_device_name(const struct planned_device *device);
