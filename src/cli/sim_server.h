/* Serves a simulated fabric to other programs, through a socket in the simulation's folder. */
#pragma once

#include "cli/loop.h"
#include "sim/sim.h"

struct sim_server;

/* All that it is given must outlast it. It may use `descriptors` file descriptors. */
struct sim_server *sim_server_start(struct sim *sim, const struct fabric *fabric, struct loop *loop,
                                    const char *folder, uint64_t descriptors, struct error *error);
void sim_server_stop(struct sim_server *server);
