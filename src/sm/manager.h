/* The subnet manager. It does no I/O but through its port and its store, and has no clock. */
#pragma once

#include "sm/sweep.h"

struct manager;
struct sa;

/* Claims the port, unless it is a dry run. The port and the store must outlast the manager. */
struct manager *manager_create(struct mad_port *port, const struct manager_options *options,
                               struct error *error);
void manager_destroy(struct manager *manager);

/* Handles what has arrived and sends what is due. Returns when to call again, unless the port's
 * descriptor becomes readable first. */
uint64_t manager_run(struct manager *manager, uint64_t now);

/* Reads the policy's files again, and has them applied. On failure nothing changes. */
bool manager_reload(struct manager *manager, struct error *error);

/* True once a single run is over, or the port is gone. `error` then holds the exit status. */
bool manager_finished(const struct manager *manager, struct error *error);

/* The last sweep that found something to do, or NULL. It lasts until the next manager_run. */
const struct sweep *manager_last_sweep(const struct manager *manager);

/* What the manager is doing, or NULL between sweeps. */
const char *manager_phase(const struct manager *manager);
enum sm_state manager_state(const struct manager *manager);
const struct engine_counts *manager_counts(const struct manager *manager);
/* NULL in a single run. */
const struct sa *manager_sa(const struct manager *manager);

struct manager_totals {
    uint64_t sweeps;  /* those that found nothing included */
    uint64_t repairs; /* sweeps that routed around a link that was lost */
    uint64_t traps;
    uint64_t table_blocks;
    uint64_t routes_interrupted;
};

const struct manager_totals *manager_totals(const struct manager *manager);
