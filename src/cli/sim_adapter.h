/* A simulated node as the programs on it see it: one adapter. */
#pragma once

#include "shim/protocol.h"
#include "sim/sim.h"

/* The end ports that a program sees, as indices. */
struct seat {
    uint32_t first;
    uint32_t last;
};

/* `host` is SIM_HOST, and may be empty. If it names one port of an adapter, the others are hidden,
 * since each program has its own idea of which is best. */
bool seat_find(const struct fabric *fabric, const char *host, struct seat *seat,
               struct error *error);

/* NONE if the seat has no port of that number. */
uint32_t seat_port(const struct fabric *fabric, const struct seat *seat, uint32_t number);

void adapter_describe(const struct sim *sim, const struct fabric *fabric, const struct seat *seat,
                      struct shim_adapter *adapter);

/* The little of sysfs that srptools read, below `root`. */
bool adapter_write_sysfs(const struct shim_adapter *adapter, const char *root, struct error *error);
