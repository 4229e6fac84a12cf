/* One sweep: scan the fabric, plan, prove the plan and write the difference, as a list of phases.
 */
#pragma once

#include "base/thread.h"
#include "route/transition.h"
#include "scan/discovery.h"
#include "scan/faults.h"
#include "sm/election.h"
#include "sm/holds.h"
#include "sm/memory.h"
#include "sm/mirror.h"
#include "sm/options.h"
#include "sm/steward.h"
#include "sm/traps.h"
#include "sm/upkeep.h"

enum { SWEEP_MAX_PHASES = 48 };

/* What every sweep of one manager shares. */
struct sweep_context {
    struct manager_options options;
    struct engine *engine;
    struct steward steward;
    struct administration *administration; /* NULL unless the manager keeps running */
    struct election election;
    struct memory memory;
    struct mirror mirror;
    struct holds holds;
    struct trap_senders trap_senders;
    uint64_t sweeps_begun;
    uint32_t switches_audited;
};

/* What a sweep is to do, besides looking at the senders of traps. */
struct sweep_order {
    bool check_all;   /* ask every switch whether a port has changed */
    bool is_periodic; /* nothing calls for it but the time */
    bool read_all;    /* read every node again */
    bool replan;      /* even if the fabric is as it was */
    bool rebalance;   /* leave the baseline for a fresh plan */
    bool safe_plan;   /* since the last one failed its proof */
    unsigned hurried; /* how often slow nodes have been dropped lately */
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
    uint32_t pkey_tables;
    uint32_t lane_tables;
    uint32_t keys;
    uint32_t congestion_settings;
    uint64_t interrupted; /* entries that had to be taken out for a pause, to avoid a loop */
};

struct sweep {
    unsigned holders;
    uint64_t serial; /* counts the manager's sweeps, from 1 */
    struct sweep_context *context;
    struct sweep *earlier;         /* whose scan this one starts from, while it runs; or NULL */
    const struct sweep *installed; /* whose tables the switches hold, the same */
    const struct sweep_order *order;

    struct policy *policy;
    struct scan scan;
    ARRAY(struct rival) rivals;
    enum verdict verdict;
    const struct rival *rival;
    struct lid_plan lids;
    uint64_t subnet_prefix;
    bool carries_traffic; /* when the sweep began */
    uint64_t planned_at;
    struct upkeep upkeep;
    struct applied_policy *applied;
    struct left_out left_out;
    struct baseline *new_baseline; /* until it is proved, and the memory takes it */
    struct routing routing;
    struct proof proof;
    struct transition transition;
    bool *holds_plan; /* for each switch: every write to it was confirmed */

    enum sweep_result result;
    uint64_t news; /* counts the sweeps up to this one that had something to tell */
    bool has_scan;
    bool repeat; /* another sweep at once would get further */
    bool mends_first;
    bool plan_failed;
    bool write_failed;
    bool has_fresh_plan;
    bool dropped_stragglers;
    struct error error;
    struct faults faults;
    struct sweep_changes changes;
    uint32_t hidden_keys;
    uint32_t linked_ports;
    uint32_t active_ports;
    struct phase_cost costs[SWEEP_MAX_PHASES];
    unsigned cost_count;

    /* The phase under way. */
    unsigned phase;
    bool phase_begun;
    bool phase_returns;  /* set by a phase that wants another turn */
    uint32_t phase_turn; /* from 0 */
    uint64_t wait_until; /* set by a phase that must not end sooner */
    uint64_t stragglers_since;
    struct phase_cost *cost;
    uint64_t now;
    uint64_t phase_began_at;
    uint64_t sent_before_phase;
    struct discovery discovery;
    struct pass pass;
    struct job job;
    struct error job_error;
    struct port_progress *ports;
    uint32_t *cursors; /* for each switch: the blocks read, or its first write in the batch */
    const struct block_write *batch;
    uint32_t batch_count;
};

/* The arguments must last until the sweep is over. */
struct sweep *sweep_create(struct sweep_context *context, struct sweep *earlier,
                           const struct sweep *installed, const struct sweep_order *order);
/* A sweep that is over never changes, and lasts while it has a holder. Both take NULL. */
struct sweep *sweep_hold(struct sweep *sweep);
void sweep_release(struct sweep *sweep);

/* Returns when to call again, unless a reply comes first. It is over once `result` is set. */
uint64_t sweep_run(struct sweep *sweep, uint64_t now);

/* For a fresh plan, as the sweep's policy asks. */
struct route_options route_options_for(const struct sweep *sweep);

/* The longest that a packet can stay in any of the switches. */
uint64_t packet_lifetime(const struct fabric *fabric);

const char *sweep_phase_name(const struct sweep *sweep);
