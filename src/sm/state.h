/* The manager, as the files that make it up see it. */
#pragma once

#include "sm/administration.h"
#include "sm/manager.h"
#include "sm/review.h"
#include "sm/sync.h"
#include "sm/watch.h"

struct manager {
    struct sweep_context context;
    struct mad_port *port;
    struct manager_totals totals;

    /* schedule.c */
    struct sweep *running;
    struct sweep *last;      /* the last that found something to do */
    struct sweep *installed; /* the last that wrote, while we are master; it may be `last` too */
    struct sweep_order order;
    struct sweep_order next_order;
    bool afresh; /* the next sweep starts from nothing */
    uint64_t next_sweep;
    uint64_t next_check;
    unsigned repeats;
    uint64_t settled; /* the serial of the last sweep that called for no other at once */

    /* tending.c */
    uint64_t next_release; /* of a held link */
    struct review review;
    uint64_t next_review;
    bool review_is_asked_for; /* by an operator, who wants nothing changed */
    uint64_t fresh_plan_serial;
    uint64_t plan_is_young_until;

    /* reload.c */
    struct policy *proven_policy; /* while another is on trial */
    bool were_partitions_held;
    struct error refusal; /* of the last policy that failed its trial */
    uint64_t refused_at;  /* the serial of that sweep */

    /* standby.c */
    struct watch watch;
    uint64_t watched; /* the serial of the last sweep that a watch was started from */
    struct sync_copy copy;
    uint64_t following_since;
    uint64_t next_claim;

    struct sync_source source;
    uint64_t last_run;
    bool finished;
    struct error outcome;
};

/* Each of these returns when to be called again. */
uint64_t schedule_run(struct manager *manager, uint64_t now);
uint64_t tending_run(struct manager *manager, uint64_t now);
uint64_t standby_run(struct manager *manager, uint64_t now);

/* Drops the running sweep, and trusts nothing that was read: another manager may have been at work.
 */
void schedule_afresh(struct manager *manager);
void schedule_stop(struct manager *manager);

/* After any sweep. */
void reload_judge(struct manager *manager, const struct sweep *sweep);
/* After a sweep that wrote. */
void tending_after(struct manager *manager, const struct sweep *sweep, uint64_t now);
