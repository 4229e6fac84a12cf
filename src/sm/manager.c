#include <inttypes.h>

#include "sm/agent.h"
#include "sm/events.h"
#include "sm/lid_file.h"
#include "sm/report.h"
#include "sm/state.h"
#include "wire/congestion.h"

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
    if (memory->tenants.is_held)
        manager_log(options, "the fabric keeps the partitions that it has until a reload, as the "
                             "last master's were not ours");
    else if (!context->steward.policy->has_partition_file && memory->tenants.has_tenants)
        manager_log(options,
                    "there is no partition file: %u ports keep the partitions stored for them, and "
                    "new ports become limited members of the default partition",
                    memory->tenants.ports.count);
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
    const uint64_t sm_info = METHOD_BIT(METHOD_GET) | METHOD_BIT(METHOD_SET);
    struct mad_agent agents[] = {
        {.mgmt_class = CLASS_SMP_DIRECTED,
         .class_version = SMP_CLASS_VERSION,
         .methods = mode == MANAGE_DRY_RUN ? 0 : sm_info},
        {.mgmt_class = CLASS_SMP_LID,
         .class_version = SMP_CLASS_VERSION,
         .methods = sm_info | METHOD_BIT(METHOD_TRAP)},
        {.mgmt_class = CLASS_CONGESTION, .class_version = CONGESTION_CLASS_VERSION},
        sa_agent,
        sync_agent,
    };
    const size_t needed[] = {
        [MANAGE_DRY_RUN] = 1, [MANAGE_ONCE] = 3, [MANAGE_ALWAYS] = COUNT_OF(agents)};
    for (size_t i = 0; i < needed[mode]; i++)
        if (!port->ops->add_agent(port, &agents[i], error))
            return false;
    return mode == MANAGE_DRY_RUN || port->ops->claim_sm(port, error);
}

struct manager *manager_create(struct mad_port *port, const struct manager_options *options,
                               struct error *error)
{
    struct manager *manager = NEW(struct manager);
    struct sweep_context *context = &manager->context;
    bool stays = options->mode == MANAGE_ALWAYS;
    manager->port = port;
    context->options = *options;
    context->engine = engine_create(port, &options->engine);
    if (!steward_open(&context->steward, &context->options, error) || !recall(context, error) ||
        !claim_port(port, options->mode, error)) {
        manager_destroy(manager);
        return NULL;
    }
    const struct policy *policy = context->steward.policy;
    context->election = (struct election){
        .rules = steward_election_rules(policy),
        .guid = port->guid,
        .state = stays && policy->config.sm_inactive.number ? SM_NOT_ACTIVE : SM_DISCOVERING,
        .is_passing = !stays,
        .is_shy = true,
    };
    context->administration = stays ? administration_create(context, port) : NULL;
    return manager;
}

void manager_destroy(struct manager *manager)
{
    struct sweep_context *context = &manager->context;
    review_stop(&manager->review);
    schedule_stop(manager);
    sync_stop(&manager->copy);
    sync_source_free(&manager->source);
    administration_destroy(context->administration);
    engine_destroy(context->engine);
    policy_release(manager->proven_policy);
    steward_close(&context->steward);
    memory_free(&context->memory);
    mirror_free(&context->mirror);
    holds_free(&context->holds);
    trap_senders_free(&context->trap_senders);
    free(manager);
}

static void take_trap(struct manager *manager, const struct notice *notice, uint16_t source,
                      uint64_t now)
{
    struct sweep_context *context = &manager->context;
    unsigned number = notice_is_generic(notice) ? notice_trap_number(notice) : 0;
    uint16_t lid = notice_issuer_lid(notice);
    manager->totals.traps++;
    if (context->election.state != SM_MASTER || !lid)
        return;
    if (context->administration)
        sa_forward_trap(context->administration->sa, notice, source);
    if (number != TRAP_LINK_CHANGE && number != TRAP_LOCAL_CHANGE) {
        if (manager->installed)
            log_trap(manager->installed, notice);
    } else if (context->steward.policy->config.sweep_on_trap.number &&
               trap_senders_add(&context->trap_senders, lid, now)) {
        manager_log(&context->options, "LID %u sends a storm of traps, and is looked at less often",
                    lid);
    }
}

static void handle_smp(struct manager *manager, const struct datagram *request, uint64_t now)
{
    struct election *election = &manager->context.election;
    enum sm_state before = election->state;
    uint64_t predecessor = election->predecessor;
    election->activity = (uint32_t)manager_counts(manager)->sent;
    const struct notice *notice = agent_handle(manager->port, election, manager->last, request);
    if (notice)
        take_trap(manager, notice, request->address.lid, now);
    if (election->state == before && election->predecessor == predecessor)
        return;
    manager_log(&manager->context.options, "told by the manager on 0x%016" PRIx64 " to be %s",
                sm_info_guid((const struct sm_info *)smp_data((const struct smp *)request->mad)),
                sm_state_name(election->state));
    schedule_afresh(manager);
}

static void handle(struct manager *manager, const struct datagram *datagram, uint64_t now)
{
    struct administration *administration = manager->context.administration;
    unsigned mgmt_class = mad_mgmt_class(datagram->mad);
    if (mgmt_class == CLASS_SA && administration)
        sa_receive(administration->sa, datagram, now);
    else if (engine_receive(manager->context.engine, datagram, now))
        return;
    else if (mgmt_class == CLASS_SYNC)
        sync_serve(&manager->source, manager->port, manager->installed, datagram, now);
    else
        handle_smp(manager, datagram, now);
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
    uint64_t limit = MASTER_ANSWERS_WITHIN - HEARTBEAT;
    if (!has_rivals && limit < election->rules.patience / 2)
        limit = election->rules.patience / 2;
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
    manager->watch.now = manager->copy.now = now;
    port->ops->poll(port, now);
    for (unsigned i = 0; i < DATAGRAMS_PER_RUN && port->ops->receive(port, &datagram); i++)
        handle(manager, &datagram, now);

    uint64_t deadline = context->election.state == SM_MASTER ? now + HEARTBEAT : NEVER;
    deadline = earlier(deadline, trap_senders_run(&context->trap_senders, now));
    deadline = earlier(deadline, tending_run(manager, now));
    deadline = earlier(deadline, standby_run(manager, now));
    deadline = earlier(deadline, schedule_run(manager, now));
    if (context->administration)
        deadline = earlier(
            deadline, administration_run(context->administration, now, manager->running != NULL));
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

const struct sa *manager_sa(const struct manager *manager)
{
    return manager->context.administration ? manager->context.administration->sa : NULL;
}

const struct manager_totals *manager_totals(const struct manager *manager)
{
    return &manager->totals;
}
