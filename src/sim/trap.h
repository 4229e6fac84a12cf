/* The traps that devices send to their manager, and repeat until it represses them. */
#pragma once

#include "sim/state.h"

/* Each takes the end port that sends the trap. */
void trap_link_change(struct sim *sim, struct device_port *port);
void trap_capability_change(struct sim *sim, struct device_port *port);
void trap_bad_m_key(struct sim *sim, struct device_port *port, struct packet *request);

void trap_repress(struct device_port *port, uint64_t tid);
void trap_forget(struct sim *sim, struct device_port *port);
