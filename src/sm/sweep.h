/* One sweep: scan the fabric, plan, prove the plan and write the difference, as a list of phases.
 */
#pragma once

#include "base/thread.h"
#include "route/prove.h"
#include "scan/discovery.h"
#include "scan/faults.h"
#include "sm/election.h"
#include "sm/options.h"

enum { SWEEP_MAX_PHASES = 24 };

/* What every sweep of one manager shares. */
struct sweep_context {
    struct manager_options options;
    struct engine *engine;
    struct election election;
    struct lid_book book;
};

/* What a sweep is to look at, where it has an earlier one to start from. */
struct sweep_order {
    bool check_all;
    ARRAY(uint16_t) lids; /* the nodes that sent a trap */
};

enum sweep_result {
    SWEEP_RUNNING,
    SWEEP_UNCHANGED,  /* the earlier sweep still holds */
    SWEEP_YIELDED,    /* to another manager: see `verdict` */
    SWEEP_FAILED,     /* before anything was written: see `error` */
    SWEEP_PLANNED,    /* a dry run, whose plan is proved */
    SWEEP_INCOMPLETE, /* written, but something stays down: see `faults` */
    SWEEP_UP,         /* every linked port is Active */
};

struct phase_cost {
    const char *name;
    uint64_t time;
    uint64_t datagrams;
};

/* What was written, or in a dry run would be. */
struct sweep_changes {
    uint64_t blocks;
    uint32_t switches;
    uint32_t ports_configured;
    uint32_t ports_activated;
};

struct sweep {
    struct sweep_context *context;
    struct sweep *earlier;         /* whose scan this one starts from, while it runs; or NULL */
    const struct sweep *installed; /* whose tables the switches hold, the same */
    const struct sweep_order *order;

    struct scan scan;
    ARRAY(struct rival) rivals;
    enum verdict verdict;
    const struct rival *rival;
    struct lid_plan lids;
    uint64_t subnet_prefix;
    struct routing routing;
    struct proof proof;

    /* What the switches held: so many blocks from the first, for each. */
    struct tables held;
    bool owns_held;
    uint32_t *held_blocks;
    bool *holds_plan; /* for each switch: every write to it was confirmed */

    enum sweep_result result;
    uint64_t news; /* counts the sweeps up to this one that had something to tell */
    bool has_scan;
    bool repeat; /* another sweep at once would get further */
    struct error error;
    struct faults faults;
    struct sweep_changes changes;
    uint32_t linked_ports;
    uint32_t active_ports;
    struct phase_cost costs[SWEEP_MAX_PHASES];
    unsigned cost_count;

    /* The phase under way. */
    unsigned phase;
    bool phase_begun;
    uint64_t now;
    uint64_t phase_began_at;
    uint64_t sent_before_phase;
    struct discovery discovery;
    struct pass pass;
    struct job job;
    struct error job_error;
    struct port_progress *ports;
};

/* The arguments must last until the sweep is over. */
struct sweep *sweep_create(struct sweep_context *context, struct sweep *earlier,
                           const struct sweep *installed, const struct sweep_order *order);
void sweep_destroy(struct sweep *sweep);

/* Returns when to call again, unless a reply comes first. It is over once `result` is set. */
uint64_t sweep_run(struct sweep *sweep, uint64_t now);

const char *sweep_phase_name(const struct sweep *sweep);
