#include "sm/phases.h"

#define JOB_POLL_INTERVAL MILLISECOND

static void reread_trap_senders(struct sweep *sweep)
{
    bool *named = NEW_ARRAY(bool, UINT16_MAX + 1);
    uint32_t unknown = 0;
    FOR_EACH (lid, sweep->order->lids) {
        unknown += !named[*lid];
        named[*lid] = true;
    }
    FOR_EACH (port, sweep->scan.fabric.ports) {
        uint16_t lid = port_info_lid(&port->info);
        if (named[lid] && port->guid) {
            discovery_reread(&sweep->discovery, port->node);
            named[lid] = false;
            unknown--;
        }
    }
    free(named);
    if (unknown || sweep->order->check_all)
        discovery_check_all(&sweep->discovery);
}

static bool discover(struct sweep *sweep)
{
    const struct sweep_context *context = sweep->context;
    struct sweep *earlier = sweep->earlier;
    if (earlier)
        scan_copy(&sweep->scan, &earlier->scan);
    /* Clearing a switch's change flag would hide the change from another master. */
    bool is_master =
        earlier && earlier->verdict == VERDICT_LEAD && context->election.state == SM_MASTER;
    discovery_start(&sweep->discovery, context->engine, &sweep->scan, is_master);
    if (!earlier)
        return true;
    reread_trap_senders(sweep);
    if (earlier->rival)
        discovery_reread(&sweep->discovery,
                         earlier->scan.fabric.ports.at[earlier->rival->port].node);
    return true;
}

static bool take_scan(struct sweep *sweep)
{
    sweep->error = sweep->discovery.error;
    sweep->has_scan = !sweep->error.kind;
    sweep->repeat = sweep->discovery.cut_short;
    if (sweep->has_scan)
        faults_add_from_scan(&sweep->faults, &sweep->scan);
    return false;
}

static bool stop_if_unchanged(struct sweep *sweep)
{
    if (sweep->installed && sweep->earlier == sweep->installed && !sweep->discovery.changed &&
        sweep->installed->active_ports == sweep->installed->linked_ports &&
        !sweep->installed->repeat)
        sweep->result = SWEEP_UNCHANGED;
    return false;
}

static void route_job(void *argument)
{
    struct sweep *sweep = argument;
    route_fabric(&sweep->scan.fabric, &sweep->context->options.route, &sweep->routing,
                 &sweep->job_error);
}

static void prove_job(void *argument)
{
    struct sweep *sweep = argument;
    if (!prove_tables(&sweep->scan.fabric, &sweep->routing.tables, &sweep->proof,
                      &sweep->job_error))
        error_prefix(&sweep->job_error, "the plan failed its proof and was not written");
}

static bool route(struct sweep *sweep)
{
    job_start(&sweep->job, route_job, sweep, !sweep->context->options.single_threaded);
    return true;
}

static bool prove(struct sweep *sweep)
{
    job_start(&sweep->job, prove_job, sweep, !sweep->context->options.single_threaded);
    return true;
}

static bool stop_if_dry_run(struct sweep *sweep)
{
    if (sweep->context->options.mode == MANAGE_DRY_RUN) {
        count_table_changes(sweep);
        count_port_changes(sweep);
        sweep->result = SWEEP_PLANNED;
    }
    return false;
}

/* A step without a name counts toward the phase before it. */
static const struct {
    const char *name;
    bool (*start)(struct sweep *sweep);
} phases[] = {
    {"discover", discover},       {NULL, take_scan},         {"elect", ask_rivals},
    {NULL, judge_rivals},         {NULL, yield_to_rival},    {NULL, stop_if_unchanged},
    {"assign", assign_lids},      {"route", route},          {"prove", prove},
    {"read", read_tables},        {NULL, stop_if_dry_run},   {"store", store_lids},
    {"arm", arm_ports},           {"join", activate_trunks}, {"write", write_tables},
    {"activate", activate_ports}, {NULL, confirm_ports},
};
_Static_assert(COUNT_OF(phases) <= SWEEP_MAX_PHASES, "each phase has room for its cost");

struct sweep *sweep_create(struct sweep_context *context, struct sweep *earlier,
                           const struct sweep *installed, const struct sweep_order *order)
{
    struct sweep *sweep = NEW(struct sweep);
    sweep->context = context;
    sweep->earlier = earlier;
    sweep->installed = installed;
    sweep->order = order;
    sweep->scan = SCAN_EMPTY;
    return sweep;
}

/* Frees what only the phases needed. */
static void wind_up(struct sweep *sweep)
{
    job_wait(&sweep->job);
    discovery_stop(&sweep->discovery);
    pass_stop(&sweep->pass);
    if (sweep->owns_held)
        tables_free(&sweep->held);
    free(sweep->held_blocks);
    free(sweep->ports);
    sweep->owns_held = false;
    sweep->held_blocks = NULL;
    sweep->ports = NULL;
    sweep->installed = sweep->earlier = NULL;
}

void sweep_destroy(struct sweep *sweep)
{
    if (!sweep)
        return;
    wind_up(sweep);
    scan_free(&sweep->scan);
    ARRAY_FREE(sweep->rivals);
    lid_plan_free(&sweep->lids);
    routing_free(&sweep->routing);
    proof_free(&sweep->proof);
    faults_free(&sweep->faults);
    free(sweep->holds_plan);
    free(sweep);
}

static void begin_phase(struct sweep *sweep)
{
    sweep->phase_began_at = sweep->now;
    sweep->sent_before_phase = engine_counts(sweep->context->engine)->sent;
    const char *name = phases[sweep->phase].name;
    if (phases[sweep->phase].start(sweep) && name)
        sweep->costs[sweep->cost_count++] = (struct phase_cost){.name = name};
    sweep->phase_begun = true;
}

static void end_phase(struct sweep *sweep)
{
    struct phase_cost *cost = &sweep->costs[sweep->cost_count - 1];
    cost->time += sweep->now - sweep->phase_began_at;
    cost->datagrams += engine_counts(sweep->context->engine)->sent - sweep->sent_before_phase;
    if (sweep->job_error.kind)
        sweep->error = sweep->job_error;
    if (sweep->error.kind)
        sweep->result = SWEEP_FAILED;
    sweep->phase++;
    sweep->phase_begun = false;
}

uint64_t sweep_run(struct sweep *sweep, uint64_t now)
{
    sweep->now = now;
    if (sweep->phase_begun) {
        if (!job_done(&sweep->job))
            return now + JOB_POLL_INTERVAL;
        if (sweep->phase == 0 ? !discovery_run(&sweep->discovery) : !pass_run(&sweep->pass))
            return NEVER;
        end_phase(sweep);
    }
    if (sweep->result == SWEEP_RUNNING)
        begin_phase(sweep);
    if (sweep->result != SWEEP_RUNNING)
        wind_up(sweep);
    /* Coming back for each phase gives it the true time, and lets the manager answer in between. */
    return now;
}

const char *sweep_phase_name(const struct sweep *sweep)
{
    return sweep->cost_count ? sweep->costs[sweep->cost_count - 1].name : phases[0].name;
}
