/* When the manager sweeps, and what follows from each sweep. */
#include "sm/events.h"
#include "sm/state.h"

/* While an election is open, or the local port has no link. */
#define LOOK_AGAIN_INTERVAL (250 * MILLISECOND)

#define RETRY_INTERVAL (10 * SECOND)

enum { MOST_REPEATS = 4, MOST_HURRIES = 8 };

static void replace(struct sweep **place, struct sweep *sweep)
{
    struct sweep *old = *place;
    *place = sweep_hold(sweep);
    sweep_release(old);
}

/* One of two masters changes nothing, but its hosts have nobody else to ask. */
static void step_down(struct manager *manager, bool keeps_serving)
{
    if (!keeps_serving)
        administration_withdraw(manager->context.administration);
    replace(&manager->installed, NULL);
    manager->context.steward.has_led = false;
}

void schedule_afresh(struct manager *manager)
{
    step_down(manager, false);
    replace(&manager->running, NULL);
    watch_stop(&manager->watch);
    manager->afresh = true;
}

void schedule_stop(struct manager *manager)
{
    schedule_afresh(manager);
    replace(&manager->last, NULL);
}

static uint64_t next_sweep_at(const struct manager *manager, uint64_t now)
{
    const struct sweep_order *order = &manager->next_order;
    if (manager->context.election.state == SM_NOT_ACTIVE)
        return NEVER;
    if (manager->afresh || order->read_all || order->replan || order->rebalance)
        return now;
    if (!manager->installed || manager->context.options.mode != MANAGE_ALWAYS)
        return manager->next_sweep;
    return manager->context.trap_senders.lids.count
               ? now
               : earlier(manager->next_sweep, manager->next_check);
}

static void begin_sweep(struct manager *manager, uint64_t now)
{
    struct sweep_context *context = &manager->context;
    uint64_t interval = steward_check_interval(context->steward.policy);
    struct sweep *last = manager->last;
    struct sweep *earlier = last && last->has_scan && !manager->afresh ? last : NULL;
    watch_stop(&manager->watch);
    sync_pause(&manager->copy);
    manager->order = manager->next_order;
    manager->next_order = (struct sweep_order){.hurried = manager->order.hurried};
    manager->order.is_periodic = manager->installed && now >= manager->next_check;
    manager->order.check_all |= manager->order.is_periodic;
    if (manager->order.check_all || !earlier)
        manager->next_check = interval == NEVER ? NEVER : now + interval;
    if (!earlier || manager->order.read_all)
        mirror_free(&context->mirror);
    if (!earlier)
        context->trap_senders.lids.count = 0;
    manager->running = sweep_create(context, earlier, manager->installed, &manager->order);
    manager->afresh = false;
    manager->next_sweep = NEVER;
}

static void finish(struct manager *manager, const struct sweep *sweep)
{
    bool all_well = (sweep->result == SWEEP_UP || sweep->result == SWEEP_PLANNED) &&
                    !faults_keep_down(&sweep->faults) && !manager->context.memory.trouble.kind;
    manager->finished = true;
    manager->outcome = sweep->error;
    if (!all_well && !sweep->error.kind)
        manager->outcome.kind = ERROR_FAULT;
}

/* True if another sweep at once would get further, which is then given its order. */
static bool order_sequel(struct manager *manager, const struct sweep *sweep, bool follows_hurry)
{
    struct sweep_order *next = &manager->next_order;
    if (sweep->plan_failed && !manager->order.safe_plan)
        return next->safe_plan = true;
    /* First the rest comes up without the slow nodes, and then they are given longer. */
    if (sweep->dropped_stragglers && next->hurried < MOST_HURRIES) {
        next->hurried++;
        return true;
    }
    if (follows_hurry)
        return next->check_all = true;
    manager->repeats = sweep->repeat ? manager->repeats + 1 : 0;
    if (sweep->repeat) {
        next->check_all |= sweep->discovery.cut_short || sweep->write_failed;
        return manager->repeats <= MOST_REPEATS;
    }
    if (manager->order.check_all)
        next->hurried = 0;

    /* A scan from nothing cleared no change flag, so a change during it may have raised no trap. */
    bool flags_are_uncleared =
        sweep->result >= SWEEP_INCOMPLETE && !sweep->discovery.clears_changes;
    next->check_all |= flags_are_uncleared;
    return flags_are_uncleared && manager->context.options.mode == MANAGE_ALWAYS;
}

static void schedule_after(struct manager *manager, const struct sweep *sweep, uint64_t now)
{
    const struct manager_options *options = &manager->context.options;
    bool follows_hurry = manager->last && manager->last->dropped_stragglers;
    if (order_sequel(manager, sweep, follows_hurry)) {
        manager->next_sweep = now;
        return;
    }
    manager->settled = sweep->serial;
    if (options->mode == MANAGE_DRY_RUN ||
        (options->mode == MANAGE_ONCE && sweep->verdict != VERDICT_WAIT))
        finish(manager, sweep);
    else if (sweep->result == SWEEP_YIELDED)
        manager->next_sweep = now + LOOK_AGAIN_INTERVAL;
    else if (sweep->result == SWEEP_FAILED)
        manager->next_sweep = now + RETRY_INTERVAL;
}

/* Managers change their state without any change to the fabric. */
static void refresh_rivals(struct sweep *kept, const struct sweep *latest)
{
    kept->rivals.count = 0;
    FOR_EACH (rival, latest->rivals)
        ARRAY_PUSH(kept->rivals, *rival);
}

static void end_sweep(struct manager *manager, uint64_t now)
{
    struct sweep *sweep = manager->running;
    const struct manager_options *options = &manager->context.options;
    manager->running = NULL;
    schedule_after(manager, sweep, now);
    manager->totals.sweeps++;
    if (sweep->result != SWEEP_UNCHANGED) {
        sweep->news = manager->last ? manager->last->news : 0;
        if (options->mode == MANAGE_ALWAYS || sweep->plan_failed ||
            (!manager->finished && sweep->result == SWEEP_YIELDED))
            sweep->news += log_sweep(sweep, manager->last);
        replace(&manager->last, sweep);
    }
    if (sweep->result == SWEEP_UNCHANGED) {
        refresh_rivals(manager->installed, sweep);
    } else if (sweep->result == SWEEP_YIELDED) {
        step_down(manager, sweep->verdict == VERDICT_PAUSE);
    } else if (sweep->result >= SWEEP_INCOMPLETE) {
        sync_stop(&manager->copy);
        manager->totals.repairs += sweep->discovery.lost_trunk;
        manager->totals.table_blocks += sweep->changes.blocks;
        manager->totals.routes_interrupted += sweep->changes.interrupted;
        replace(&manager->installed, sweep);
        tending_after(manager, sweep, now);
    }
    reload_judge(manager, sweep);
    sweep_release(sweep);
}

uint64_t schedule_run(struct manager *manager, uint64_t now)
{
    if (!manager->running && next_sweep_at(manager, now) <= now)
        begin_sweep(manager, now);
    if (!manager->running)
        return next_sweep_at(manager, now);
    uint64_t deadline = sweep_run(manager->running, now);
    if (manager->running->result != SWEEP_RUNNING)
        end_sweep(manager, now);
    return deadline;
}
