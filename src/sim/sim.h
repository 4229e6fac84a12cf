/* A simulated fabric. It does no I/O and has no clock: its ports' `poll` tells it the time. */
#pragma once

#include "base/error.h"
#include "fabric/fabric.h"
#include "transport/mad_port.h"

struct sim;

struct sim_options {
    uint64_t seed;
};

/* The devices start as if just powered on: links at Init, tables empty, and only the fabric's LIDs,
 * widths, speeds and IDs kept. `fabric` must outlive the simulator, whose nodes and ports go by the
 * same indices. */
struct sim *sim_create(const struct fabric *fabric, const struct sim_options *options);
void sim_destroy(struct sim *sim);

/* Opens an end port as a program on that node would. Close it before the simulator goes. */
struct mad_port *sim_open_port(struct sim *sim, uint32_t port);
