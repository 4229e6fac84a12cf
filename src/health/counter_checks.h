/* Judges a port's counters. */
#pragma once

#include "health/findings.h"
#include "scan/sample.h"

/* Adds at most one finding of each kind: flapping, rising, stuck, high, congested. `before` is an
 * earlier sample of the same port, or NULL; without it, nothing counts as rising. */
void check_port_counters(struct findings *findings, const struct fabric *fabric,
                         const struct port *port, const struct sample *before,
                         const struct sample *now);

/* False if a later sample could show nothing that this one does not hint at. */
bool sample_needs_second_look(const struct sample *sample);

/* The share of the time between two samples, from 0 to 1, in which the port had data to send and
 * could not. An estimate, as devices differ in their tick. */
double port_wait_share(const struct fabric *fabric, const struct port *port,
                       const struct sample *before, const struct sample *now);
