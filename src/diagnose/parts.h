/* The parts of an inspection. Each reads what it needs, and adds its findings. */
#pragma once

#include "diagnose/inspection.h"
#include "route/turns.h"

void inspect_managers(struct inspection *inspection);
void inspect_routes(struct inspection *inspection);
void inspect_partitions(struct inspection *inspection);
void inspect_multicast(struct inspection *inspection);

/* `loop` is a credit loop of hosts' traffic, were it all on one lane. */
void inspect_lanes(struct inspection *inspection, const struct port_indices *loop);
