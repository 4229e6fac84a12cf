#include "sm/agent.h"
#include "sm/lid_file.h"
#include "sm/state.h"

/* A master wakes this often, so that it can tell when it has been stalled. */
#define HEARTBEAT (250 * MILLISECOND)

enum { DATAGRAMS_PER_RUN = 1024 };

static bool recall(struct sweep_context *context, struct error *error)
{
    const struct manager_options *options = &context->options;
    struct memory *memory = &context->memory;
    if (options->store && !memory_read(memory, options->store, error))
        return false;
    memory->store = options->mode == MANAGE_DRY_RUN ? NULL : options->store;
    if (memory->book.entries.count || !options->guid2lid)
        return true;
    if (!guid2lid_read(&memory->book, options->guid2lid, error))
        return false;
    manager_log(options, "read the LIDs of %u ports from %s", memory->book.entries.count,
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
        .rules = ELECTION_DEFAULTS,
        .guid = port->guid,
        .state = SM_DISCOVERING,
        .is_passing = options->mode != MANAGE_ALWAYS,
        .is_shy = true,
    };
    manager->context.election.rules.priority = options->priority;
    if (recall(&manager->context, error) && claim_port(port, options->mode, error))
        return manager;
    manager_destroy(manager);
    return NULL;
}

void manager_destroy(struct manager *manager)
{
    struct sweep_context *context = &manager->context;
    review_stop(&manager->review);
    schedule_stop(manager);
    engine_destroy(context->engine);
    memory_free(&context->memory);
    mirror_free(&context->mirror);
    holds_free(&context->holds);
    trap_senders_free(&context->trap_senders);
    free(manager);
}

void manager_sweep_afresh(struct manager *manager)
{
    manager->next_order.read_all = true;
}

static void note_trap(struct manager *manager, uint16_t lid, uint64_t now)
{
    manager->totals.traps++;
    if (manager->context.election.state == SM_MASTER &&
        trap_senders_add(&manager->context.trap_senders, lid, now))
        manager_log(&manager->context.options,
                    "LID %u sends a storm of traps, and is looked at less often", lid);
}

static void handle_request(struct manager *manager, const struct datagram *request, uint64_t now)
{
    struct election *election = &manager->context.election;
    enum sm_state before = election->state;
    election->activity = (uint32_t)manager_counts(manager)->sent;
    const struct fabric *fabric = manager->last ? &manager->last->scan.fabric : NULL;
    uint16_t lid = agent_handle(manager->port, election, fabric, request);
    if (lid)
        note_trap(manager, lid, now);
    bool was_paused =
        election->predecessor && manager->last && manager->last->verdict == VERDICT_PAUSE;
    if (election->state != before || was_paused)
        schedule_afresh(manager);
}

/* A standby may have taken over meanwhile. Where none was seen, one would wait its full patience.
 */
static void check_for_stall(struct manager *manager, uint64_t now)
{
    struct election *election = &manager->context.election;
    uint64_t gap = now - manager->last_run;
    const struct sweep *latest =
        manager->running && manager->running->rivals.count ? manager->running : manager->last;
    bool has_rivals = latest && latest->rivals.count;
    uint64_t limit = has_rivals ? MASTER_ANSWERS_WITHIN - HEARTBEAT : election->rules.patience / 2;
    if (manager->last_run && election->state == SM_MASTER && gap >= limit) {
        manager_log(&manager->context.options, "stalled for %.1f s: holding the election again",
                    (double)gap / (double)SECOND);
        election_start_over(election);
        schedule_afresh(manager);
    }
    manager->last_run = now;
}

uint64_t manager_run(struct manager *manager, uint64_t now)
{
    struct mad_port *port = manager->port;
    struct sweep_context *context = &manager->context;
    manager->finished |= port->ops->failed(port, &manager->outcome);
    if (manager->finished)
        return NEVER;
    check_for_stall(manager, now);

    struct datagram datagram;
    manager->watch.now = now;
    port->ops->poll(port, now);
    for (unsigned i = 0; i < DATAGRAMS_PER_RUN && port->ops->receive(port, &datagram); i++)
        if (!engine_receive(context->engine, &datagram, now))
            handle_request(manager, &datagram, now);

    uint64_t deadline = context->election.state == SM_MASTER ? now + HEARTBEAT : NEVER;
    deadline = earlier(deadline, trap_senders_run(&context->trap_senders, now));
    deadline = earlier(deadline, tending_run(manager, now));
    deadline = earlier(deadline, standby_run(manager, now));
    deadline = earlier(deadline, schedule_run(manager, now));
    if (!manager->running)
        deadline = earlier(deadline,
                           memory_keep(&context->memory, !context->options.single_threaded, now));
    deadline = earlier(deadline, engine_run(context->engine, now));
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

const struct manager_totals *manager_totals(const struct manager *manager)
{
    return &manager->totals;
}
