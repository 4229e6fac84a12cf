/* Managers on a simulated fabric, on one thread and in simulated time. */
#pragma once

#include "base/buffer.h"
#include "sim/faults.h"
#include "sm/manager.h"
#include "support/test.h"

enum { RIG_MANAGERS = 4 };

struct rig_manager {
    struct manager *manager; /* NULL while the place is free */
    struct mad_port *port;
    bool stalled; /* as by SIGSTOP */
    struct buffer log;
};

struct rig {
    struct fabric fabric; /* what the simulator was made from */
    struct sim *sim;
    uint64_t now;
    struct rig_manager managers[RIG_MANAGERS];
    ARRAY(struct policy *) policies;

    /* Optional: whatever else is on the fabric. It returns when to be called again. */
    uint64_t (*actor)(void *context, uint64_t now);
    void *actor_context;
};

/* Loads a file or a shape. Edit `fabric` before rig_power_on, if need be. */
void rig_load(struct rig *rig, const char *source);
void rig_power_on(struct rig *rig, struct sim_options options);
/* Both, with a simulator that answers at once. */
void rig_open(struct rig *rig, const char *source);
void rig_close(struct rig *rig);

/* Indices into the rig's fabric, by any name. */
uint32_t rig_node(const struct rig *rig, const char *name);
uint32_t rig_port(const struct rig *rig, const char *name);

/* Options with a policy made of these lines of opensm.conf. It lasts until the rig is closed. */
__attribute__((format(printf, 3, 4))) struct manager_options
rig_options(struct rig *rig, enum manager_mode mode, const char *format, ...);

/* Starts a manager on the named host, or with NULL on the first. */
struct rig_manager *rig_start(struct rig *rig, const char *host, struct manager_options options);
/* As by kill -9. */
void rig_kill(struct rig_manager *manager);

void rig_run(struct rig *rig, uint64_t duration);
/* False if the time ran out first. */
bool rig_run_until(struct rig *rig, bool (*condition)(void *context), void *context,
                   uint64_t duration);
/* Runs until the manager has finished, or has swept and then had nothing to do for a moment. */
const struct sweep *rig_settle(struct rig *rig, struct rig_manager *manager);

/* What the devices hold: the Active links, each port's LID, and every switch's table up to its top.
 * Indices are those of the rig's fabric. Free both. */
void rig_read_devices(const struct rig *rig, struct fabric *fabric, struct tables *tables);

/* Judges by the devices alone, in the part that `from` is cabled to: every linked port is Active
 * with a LID of its own, both ends agree, and every route arrives with no credit loop. */
void rig_assert_up(const struct rig *rig, uint32_t from);

/* The sweep's first fault of the kind, or the test fails. */
const char *fault_of_kind(const struct sweep *sweep, const char *kind);
