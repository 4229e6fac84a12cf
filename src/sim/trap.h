/* The traps that devices send to their manager, and repeat until it represses them. */
#pragma once

#include "sim/counters.h"
#include "sim/state.h"
#include "wire/general.h"

/* These take the end port that sends the trap. */
void trap_link_change(struct sim *sim, struct device_port *port);
void trap_capability_change(struct sim *sim, struct device_port *port);
void trap_description_change(struct sim *sim, struct device_port *port);
void trap_bad_m_key(struct sim *sim, struct device_port *port, struct packet *request);
void trap_bad_p_key(struct sim *sim, struct device_port *port, const struct packet *packet);

/* This one goes once, to where the congestion manager has asked for it in ClassPortInfo. */
void trap_bad_cc_key(struct sim *sim, struct device_port *port, struct packet *request,
                     const struct class_port_info *class_info);

/* These take the port that it befell. Most counters have no trap. */
void trap_threshold(struct sim *sim, struct device_port *port, enum sim_counter counter);
void trap_switch_bad_p_key(struct sim *sim, struct device_port *port, const struct packet *packet);

void trap_repress(struct device_port *port, uint64_t tid);
void trap_forget(struct sim *sim, struct device_port *port);
