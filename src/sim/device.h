/* What a simulated node is made of, and how it comes up. */
#pragma once

#include "sim/state.h"

enum { LINEAR_CAPACITY = LID_MAX_UNICAST + 1 };

/* Gives the node the hardware that the fabric describes, and its power-on settings. */
void device_build(struct sim *sim, uint32_t node);

/* Back to the power-on settings. Its links must be down. */
void device_reset(struct sim *sim, uint32_t node);

struct port_memory *port_memory(struct device_port *port);
void port_forget(struct sim *sim, struct device_port *port);

/* A switch's port 0 that has no link state of its own. */
bool port_is_base_port0(const struct sim *sim, const struct device_port *port);
