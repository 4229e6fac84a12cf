#include "sm/manager.h"

#include "sm/agent.h"
#include "sm/lid_file.h"
#include "sm/report.h"

#define STANDBY_POLL_INTERVAL (500 * MILLISECOND)

enum { MOST_REPEATS = 2, MOST_TRAPS_NOTED = 4096, DATAGRAMS_PER_RUN = 1024 };

struct manager {
    struct sweep_context context;
    struct mad_port *port;
    struct sweep *running;
    struct sweep *last;      /* the last that found something to do */
    struct sweep *installed; /* the last that wrote; it may be `last` too */
    struct sweep_order order;
    struct sweep_order next_order;
    uint64_t next_sweep;
    bool afresh;
    unsigned repeats;
    bool finished;
    struct error outcome;
};

static bool read_book(struct sweep_context *context, struct error *error)
{
    const struct manager_options *options = &context->options;
    if (options->store && !store_read_lids(options->store, &context->book, error))
        return false;
    if (context->book.entries.count || !options->guid2lid)
        return true;
    if (!guid2lid_read(&context->book, options->guid2lid, error))
        return false;
    manager_log(options, "read the LIDs of %u ports from %s", context->book.entries.count,
                options->guid2lid);
    return true;
}

static bool claim_port(struct mad_port *port, enum manager_mode mode, struct error *error)
{
    struct mad_agent agent = {.mgmt_class = CLASS_SMP_DIRECTED, .class_version = SMP_CLASS_VERSION};
    if (mode == MANAGE_DRY_RUN)
        return port->ops->add_agent(port, &agent, error);
    agent.methods = METHOD_BIT(METHOD_GET) | METHOD_BIT(METHOD_SET);
    if (!port->ops->add_agent(port, &agent, error))
        return false;
    agent.mgmt_class = CLASS_SMP_LID;
    agent.methods |= METHOD_BIT(METHOD_TRAP);
    return port->ops->add_agent(port, &agent, error) && port->ops->claim_sm(port, error);
}

struct manager *manager_create(struct mad_port *port, const struct manager_options *options,
                               struct error *error)
{
    struct manager *manager = NEW(struct manager);
    manager->port = port;
    manager->context.options = *options;
    manager->context.engine = engine_create(port, &options->engine);
    manager->context.election = (struct election){
        .guid = port->guid,
        .priority = options->priority,
        .state = SM_DISCOVERING,
        .is_passing = options->mode != MANAGE_ALWAYS,
    };
    if (read_book(&manager->context, error) && claim_port(port, options->mode, error))
        return manager;
    manager_destroy(manager);
    return NULL;
}

static void replace_sweeps(struct manager *manager, struct sweep *last, struct sweep *installed)
{
    struct sweep *old[] = {manager->last,
                           manager->installed == manager->last ? NULL : manager->installed};
    for (size_t i = 0; i < COUNT_OF(old); i++)
        if (old[i] != last && old[i] != installed)
            sweep_destroy(old[i]);
    manager->last = last;
    manager->installed = installed;
}

void manager_destroy(struct manager *manager)
{
    sweep_destroy(manager->running);
    replace_sweeps(manager, NULL, NULL);
    engine_destroy(manager->context.engine);
    lid_book_free(&manager->context.book);
    ARRAY_FREE(manager->order.lids);
    ARRAY_FREE(manager->next_order.lids);
    free(manager);
}

void manager_sweep_afresh(struct manager *manager)
{
    manager->afresh = true;
}

static void handle_request(struct manager *manager, const struct datagram *request)
{
    struct election *election = &manager->context.election;
    enum sm_state before = election->state;
    election->activity = (uint32_t)manager_counts(manager)->sent;
    const struct fabric *fabric = manager->last ? &manager->last->scan.fabric : NULL;
    uint16_t lid = agent_handle(manager->port, election, fabric, request);
    if (lid && manager->next_order.lids.count < MOST_TRAPS_NOTED)
        ARRAY_PUSH(manager->next_order.lids, lid);
    else if (lid)
        manager->next_order.check_all = true;

    if (election->state != before || election->predecessor) {
        sweep_destroy(manager->running);
        manager->running = NULL;
        manager->afresh = true;
    }
}

static bool sweep_is_due(const struct manager *manager, uint64_t now)
{
    if (manager->context.election.state == SM_NOT_ACTIVE)
        return false;
    bool answers_traps =
        manager->context.options.mode == MANAGE_ALWAYS && manager->last && manager->last->has_scan;
    return manager->afresh || now >= manager->next_sweep ||
           (answers_traps && manager->next_order.lids.count);
}

static void begin_sweep(struct manager *manager, uint64_t now)
{
    struct sweep_order spent = manager->order;
    spent.lids.count = 0;
    spent.check_all = false;
    manager->order = manager->next_order;
    manager->next_order = spent;

    struct sweep *last = manager->last;
    manager->order.check_all |= now >= manager->next_sweep && last && last->verdict == VERDICT_LEAD;
    if (manager->afresh)
        replace_sweeps(manager, manager->last, NULL);
    struct sweep *earlier = last && last->has_scan && !manager->afresh ? last : NULL;
    manager->running =
        sweep_create(&manager->context, earlier, manager->installed, &manager->order);
    manager->afresh = false;
}

static void finish(struct manager *manager, const struct sweep *sweep)
{
    bool all_well = (sweep->result == SWEEP_UP || sweep->result == SWEEP_PLANNED) &&
                    !faults_keep_down(&sweep->faults);
    if (sweep->result == SWEEP_UP && manager->context.options.store &&
        manager->context.book.unsaved)
        all_well = false;
    manager->finished = true;
    manager->outcome = sweep->error;
    if (!all_well && !sweep->error.kind)
        manager->outcome.kind = ERROR_FAULT;
}

static void schedule_after(struct manager *manager, const struct sweep *sweep, uint64_t now)
{
    const struct manager_options *options = &manager->context.options;
    bool follows = sweep->result == SWEEP_YIELDED && sweep->verdict != VERDICT_LEAD;
    /* A scan from nothing cleared no change flag, so a change during it may have raised no trap. */
    bool flags_uncleared = options->mode == MANAGE_ALWAYS && sweep->result >= SWEEP_INCOMPLETE &&
                           !sweep->discovery.clears_changes;
    manager->repeats = sweep->repeat ? manager->repeats + 1 : 0;
    if ((sweep->repeat && manager->repeats <= MOST_REPEATS) || flags_uncleared)
        manager->next_sweep = now;
    else if (options->mode == MANAGE_DRY_RUN ||
             (options->mode == MANAGE_ONCE && sweep->verdict != VERDICT_WAIT))
        finish(manager, sweep);
    else if (follows)
        manager->next_sweep = now + STANDBY_POLL_INTERVAL;
    else if (manager->next_sweep <= now)
        manager->next_sweep = options->sweep_interval ? now + options->sweep_interval : NEVER;
}

static void end_sweep(struct manager *manager, uint64_t now)
{
    struct sweep *sweep = manager->running;
    manager->running = NULL;
    schedule_after(manager, sweep, now);
    if (sweep->result == SWEEP_UNCHANGED) {
        sweep_destroy(sweep);
        return;
    }
    sweep->news = manager->last ? manager->last->news : 0;
    if (manager->context.options.mode == MANAGE_ALWAYS ||
        (!manager->finished && sweep->result == SWEEP_YIELDED))
        sweep->news += report_to_log(sweep, manager->last);
    struct sweep *installed = sweep->result == SWEEP_YIELDED ? NULL : manager->installed;
    replace_sweeps(manager, sweep, sweep->result >= SWEEP_INCOMPLETE ? sweep : installed);
}

uint64_t manager_run(struct manager *manager, uint64_t now)
{
    struct mad_port *port = manager->port;
    struct engine *engine = manager->context.engine;
    manager->finished |= port->ops->failed(port, &manager->outcome);
    if (manager->finished)
        return NEVER;

    struct datagram datagram;
    port->ops->poll(port, now);
    for (unsigned i = 0; i < DATAGRAMS_PER_RUN && port->ops->receive(port, &datagram); i++)
        if (!engine_receive(engine, &datagram, now))
            handle_request(manager, &datagram);

    if (!manager->running && sweep_is_due(manager, now))
        begin_sweep(manager, now);
    uint64_t deadline =
        manager->context.election.state == SM_NOT_ACTIVE ? NEVER : manager->next_sweep;
    if (manager->running) {
        deadline = sweep_run(manager->running, now);
        if (manager->running->result != SWEEP_RUNNING)
            end_sweep(manager, now);
    }
    deadline = earlier(deadline, engine_run(engine, now));
    return earlier(deadline, port->ops->poll(port, now));
}

bool manager_finished(const struct manager *manager, struct error *error)
{
    if (manager->finished)
        *error = manager->outcome;
    return manager->finished;
}

const struct sweep *manager_last_sweep(const struct manager *manager)
{
    return manager->last;
}

const char *manager_phase(const struct manager *manager)
{
    return manager->running ? sweep_phase_name(manager->running) : NULL;
}

enum sm_state manager_state(const struct manager *manager)
{
    return manager->context.election.state;
}

const struct engine_counts *manager_counts(const struct manager *manager)
{
    return engine_counts(manager->context.engine);
}
