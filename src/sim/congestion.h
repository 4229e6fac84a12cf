/* The congestion control agent, and what its settings do to flows. */
#pragma once

#include "sim/request.h"
#include "wire/congestion.h"

/* Checks the CC_Key, with all that follows from a wrong one. */
bool cca_admits(struct device_request *request, struct packet *packet);
unsigned cca_answer(struct device_request *request, unsigned attribute);

/* The share of its packets that a switch's port marks while it is congested; 0 if it marks none. */
double cca_marked_share(const struct sim *sim, const struct device_port *port);

/* Whether an adapter slows a flow of this SL down when it hears of marks. */
bool cca_slows_down(const struct device_port *port, unsigned sl);
