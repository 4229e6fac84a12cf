#include "route/transition.h"

#include <string.h>

#include "base/parallel.h"
#include "route/common_order.h"
#include "route/prove_waves.h"
#include "route/schedule.h"

enum { SWITCHES_PER_JOB = 64 };

struct planning {
    struct schedule_rules rules;
    bool *differs; /* [block * switch_count + switch] */
    struct scheduler schedulers[PARALLEL_MAX_THREADS];
};

static void compare_rows(void *context, uint32_t job, unsigned worker)
{
    (void)worker;
    struct planning *work = context;
    const struct tables *goal = work->rules.goal;
    struct held_tables held = work->rules.held;
    for (uint32_t s = job * SWITCHES_PER_JOB;
         s < (job + 1) * SWITCHES_PER_JOB && s < goal->switch_count; s++)
        for (uint32_t block = 0; block < goal->block_count; block++)
            if (held_differs(held, goal, s, block))
                work->differs[(size_t)block * goal->switch_count + s] = true;
}

static void schedule_job(void *context, uint32_t block, unsigned worker)
{
    struct planning *work = context;
    struct scheduler *scheduler = &work->schedulers[worker];
    uint32_t switches = work->rules.goal->switch_count;
    const bool *differs = work->differs + (size_t)block * switches;
    if (!scheduler->rules)
        scheduler_init(scheduler, &work->rules);
    if (!scheduler->has_failed && memchr(differs, true, switches))
        schedule_block(scheduler, block, differs);
}

static void drop_schedule(struct planning *work)
{
    for (unsigned worker = 0; worker < PARALLEL_MAX_THREADS; worker++)
        scheduler_free(&work->schedulers[worker]);
    memset(work->schedulers, 0, sizeof work->schedulers);
}

static bool schedule(struct planning *work)
{
    drop_schedule(work);
    parallel_for(0, work->rules.goal->block_count, schedule_job, work);
    for (unsigned worker = 0; worker < PARALLEL_MAX_THREADS; worker++)
        if (work->schedulers[worker].has_failed)
            return false;
    return true;
}

static void add_old_turns(const struct schedule_rules *rules, bool only_hosts, struct turns *turns)
{
    uint16_t top_lid = rules->goal->top_lid;
    uint16_t *lids = NEW_ARRAY(uint16_t, top_lid);
    uint32_t count = 0;
    for (uint16_t lid = 1; lid <= top_lid; lid++)
        if (!only_hosts || rules->destinations[lid].is_host)
            lids[count++] = lid;
    held_add_turns(rules->held, top_lid, lids, count, turns);
    free(lids);
}

/* For old tables that follow another order of channels, or none. Fills `old_turns`. */
static bool schedule_across_orders(struct planning *work, const struct fabric *fabric,
                                   const struct proof *proof, uint32_t *rank,
                                   struct turns *old_turns)
{
    struct turns to_hosts;
    struct port_indices loop = {0};
    turns_init(&to_hosts, fabric, true);
    turns_init(old_turns, fabric, true);
    add_old_turns(&work->rules, true, &to_hosts);
    add_old_turns(&work->rules, false, old_turns);
    bool had_loop = turns_find_loop(old_turns, &loop);
    bool all_rise = common_order_widen(rank, fabric, &proof->graph, &to_hosts, old_turns);
    turns_free(&to_hosts);
    free(loop.at);
    if (all_rise && !had_loop && schedule(work))
        return true;
    work->rules.clears_first = true;
    work->rules.old_turns = had_loop ? NULL : old_turns;
    return schedule(work);
}

static int by_moment(const void *left, const void *right)
{
    const struct scheduled_write *a = left;
    const struct scheduled_write *b = right;
    if (a->at != b->at)
        return a->at < b->at ? -1 : 1;
    if (a->is_urgent != b->is_urgent)
        return b->is_urgent - a->is_urgent;
    if (a->switch_index != b->switch_index)
        return a->switch_index < b->switch_index ? -1 : 1;
    return a->block < b->block ? -1 : 1;
}

/* Takes over what the threads have scheduled. Returns it in order, for the caller to free. */
static struct scheduled_write *merge(struct transition *transition, const struct planning *work)
{
    ARRAY(struct scheduled_write) all = {0};
    ARRAY(struct table_block) interims = {0};
    for (unsigned worker = 0; worker < PARALLEL_MAX_THREADS; worker++) {
        const struct scheduler *scheduler = &work->schedulers[worker];
        FOR_EACH (write, scheduler->writes) {
            ARRAY_PUSH(all, *write);
            all.at[all.count - 1].interim += interims.count;
        }
        FOR_EACH (contents, scheduler->interims)
            ARRAY_PUSH(interims, *contents);
        transition->interrupted += scheduler->interrupted;
    }
    if (all.count)
        qsort(all.at, all.count, sizeof *all.at, by_moment);
    transition->write_count = all.count;
    transition->interim_blocks = (uint8_t *)interims.at;
    return all.at;
}

/* Returns how many of the waves make up the first phase. */
static uint32_t form_waves(struct transition *transition, const struct planning *work)
{
    struct scheduled_write *all = merge(transition, work);
    uint32_t in_first_phase = 0;
    transition->writes = NEW_ARRAY(struct block_write, transition->write_count);
    for (uint32_t i = 0; i < transition->write_count; i++) {
        const struct scheduled_write *write = &all[i];
        if (!i || write->at != write[-1].at) {
            bool needs_pause = i && write->at / MOMENT_PHASE != write[-1].at / MOMENT_PHASE;
            ARRAY_PUSH(transition->waves,
                       (struct wave){.writes = &transition->writes[i], .needs_pause = needs_pause});
            in_first_phase += write->at < MOMENT_PHASE;
        }
        struct wave *wave = &transition->waves.at[transition->waves.count - 1];
        wave->urgent_count += write->is_urgent;
        wave->writes[wave->count++] = (struct block_write){
            .switch_index = write->switch_index,
            .block = write->block,
            .ports = write->is_final
                         ? tables_block(work->rules.goal, write->switch_index, write->block)
                         : transition->interim_blocks + (size_t)write->interim * LIDS_PER_BLOCK,
        };
    }
    free(all);
    return in_first_phase;
}

static bool holds_nothing(struct held_tables held, uint32_t switch_count)
{
    for (uint32_t s = 0; s < switch_count; s++)
        if (held_is_known(held, s, 0))
            return false;
    return true;
}

/* Any part of tables that are free of loops is free of them too. */
static void write_all_at_once(struct transition *transition, const struct tables *goal)
{
    transition->writes =
        NEW_ARRAY(struct block_write, (size_t)goal->switch_count * goal->block_count);
    for (uint32_t s = 0; s < goal->switch_count; s++)
        for (uint32_t block = 0; block < goal->block_count; block++)
            transition->writes[transition->write_count++] =
                (struct block_write){s, block, tables_block(goal, s, block)};
    if (transition->write_count)
        ARRAY_PUSH(transition->waves,
                   (struct wave){.writes = transition->writes, .count = transition->write_count});
}

bool transition_plan(struct transition *transition, const struct fabric *fabric,
                     struct held_tables held, const struct routing *routing,
                     const struct proof *proof, struct error *error)
{
    const struct tables *goal = &routing->tables;
    *transition = (struct transition){0};
    if (holds_nothing(held, goal->switch_count)) {
        write_all_at_once(transition, goal);
        return true;
    }
    struct destination *destinations = destinations_find(fabric, goal, error);
    if (!destinations)
        return false;
    struct turns links;
    struct turns old_turns = {0};
    turns_init(&links, fabric, true);
    uint32_t *rank = common_order_of_routing(routing, &links);
    struct planning work = {
        .rules = {.held = held,
                  .goal = goal,
                  .destinations = destinations,
                  .links = &links,
                  .rank = rank},
        .differs = NEW_ARRAY(bool, (size_t)goal->block_count * goal->switch_count),
    };
    parallel_for(0, (goal->switch_count + SWITCHES_PER_JOB - 1) / SWITCHES_PER_JOB, compare_rows,
                 &work);

    bool planned = schedule(&work) ||
                   schedule_across_orders(&work, fabric, proof, rank, &old_turns) ||
                   FAIL(error, ERROR_FAULT, "no safe order of table writes was found");
    if (planned) {
        uint32_t in_first_phase = form_waves(transition, &work);
        struct wave_claim claim = {
            .held = held,
            .goal = goal,
            .waves = transition->waves.at,
            .wave_count = transition->waves.count,
            .clearing_count = work.rules.clears_first ? in_first_phase : 0,
        };
        planned = prove_waves(fabric, &claim, &old_turns, proof, error);
    }
    drop_schedule(&work);
    turns_free(&links);
    turns_free(&old_turns);
    free(work.differs);
    free(rank);
    free(destinations);
    return planned;
}

void transition_free(struct transition *transition)
{
    ARRAY_FREE(transition->waves);
    free(transition->writes);
    free(transition->interim_blocks);
    *transition = (struct transition){0};
}
