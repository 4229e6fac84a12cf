#pragma once

#include "base/out.h"
#include "cli/route_study.h"

/* Adds members to an open object. */
void route_report(struct out *out, const struct fabric *fabric, const struct study *study);
