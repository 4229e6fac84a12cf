#include "sm/phases.h"

/* How long a few nodes may keep all others waiting. It doubles each time that they are dropped. */
#define STRAGGLER_PATIENCE (1500 * MILLISECOND)

static bool stop_if_dry_run(struct sweep *sweep)
{
    if (sweep->context->options.mode == MANAGE_DRY_RUN) {
        count_table_changes(sweep);
        count_port_changes(sweep);
        sweep->changes.keys = count_key_changes(sweep);
        sweep->changes.lane_tables = count_lane_changes(sweep);
        sweep->changes.congestion_settings = count_congestion_changes(sweep);
        sweep->result = SWEEP_PLANNED;
    }
    return false;
}

/* Where links have only been lost, hosts are waiting for the tables and for nothing else. */
static bool choose_sequence(struct sweep *sweep)
{
    const struct sweep *installed = sweep->installed;
    sweep->mends_first = installed && sweep->discovery.lost_trunk &&
                         installed->policy == sweep->policy &&
                         installed->active_ports == installed->linked_ports && !sweep->lids.added &&
                         !sweep->lids.moves.count;
    FOR_EACH (port, sweep->scan.ports)
        sweep->mends_first &= !port->newly_linked;
    return false;
}

/* A step without a name counts toward the phase before it. */
struct phase {
    const char *name;
    bool (*start)(struct sweep *sweep);
};

/* clang-format off */
#define SCAN_AND_ROUTE                                                              \
    {"discover", discover}, {NULL, take_scan},                                      \
    {"elect", ask_rivals}, {NULL, judge_rivals}, {NULL, yield_to_rival},            \
    {"renew", renew_leases}, {NULL, stop_if_unchanged},                             \
    {"assign", assign_lids}, {NULL, choose_sequence},                               \
    {"route", choose_routes},                                                       \
    {"prove", prove_routes}
#define PLAN_PORTS                                                                  \
    {NULL, begin_upkeep}, {NULL, review_hosts},                                     \
    {"partition", read_pkeys}, {"partition", look_for_tenants}, {NULL, plan_pkeys}, \
    {"call", take_charge_of_hosts}
#define PLAN_WRITES                                                                 \
    {"read", read_tables},                                                          \
    {"prune", prune_multicast},                                                     \
    {"order", order_writes}, {NULL, stop_if_dry_run},                               \
    {"store", store_plan}
#define SET_PORTS                                                                   \
    {"partition", write_pkeys}, {NULL, confirm_pkeys},                              \
    {"arm", arm_ports},                                                             \
    {"partition", write_new_pkeys}, {NULL, confirm_pkeys},                          \
    {"protect", protect_ports},                                                     \
    {"join", activate_trunks}
#define WRITE_TABLES                                                                \
    {"write", write_tops}, {NULL, write_waves}
#define OPEN_TO_HOSTS                                                               \
    {"lanes", write_lanes}, {NULL, publish},                                        \
    {"activate", activate_ports},                                                   \
    {"call", call_hosts},                                                           \
    {"congestion", set_congestion}, {NULL, confirm_congestion}, {NULL, confirm_ports}
/* clang-format on */

static const struct phase usual[] = {SCAN_AND_ROUTE, PLAN_PORTS,   PLAN_WRITES,
                                     SET_PORTS,      WRITE_TABLES, OPEN_TO_HOSTS};
static const struct phase mending[] = {SCAN_AND_ROUTE, PLAN_WRITES, WRITE_TABLES,
                                       PLAN_PORTS,     SET_PORTS,   OPEN_TO_HOSTS};
_Static_assert(COUNT_OF(usual) <= SWEEP_MAX_PHASES, "each phase has room for its cost");

struct sweep *sweep_create(struct sweep_context *context, struct sweep *earlier,
                           const struct sweep *installed, const struct sweep_order *order)
{
    struct sweep *sweep = NEW(struct sweep);
    sweep->holders = 1;
    sweep->serial = ++context->sweeps_begun;
    sweep->context = context;
    sweep->earlier = earlier;
    sweep->installed = installed;
    sweep->order = order;
    sweep->policy = policy_hold(context->steward.policy);
    sweep->scan = SCAN_EMPTY;
    sweep->scan.keys = &context->steward.keys;
    /* A single run reports on all its sweeps as one. */
    if (earlier && context->options.mode == MANAGE_ONCE && earlier->result >= SWEEP_INCOMPLETE) {
        memcpy(sweep->costs, earlier->costs, sizeof sweep->costs);
        sweep->cost_count = earlier->cost_count;
        sweep->changes = earlier->changes;
    }
    return sweep;
}

/* Frees what only the phases needed. */
static void wind_up(struct sweep *sweep)
{
    job_wait(&sweep->job);
    discovery_stop(&sweep->discovery);
    pass_stop(&sweep->pass);
    transition_free(&sweep->transition);
    sweep->transition = (struct transition){0};
    free(sweep->cursors);
    free(sweep->ports);
    sweep->cursors = NULL;
    sweep->ports = NULL;
    sweep->installed = sweep->earlier = NULL;
}

struct sweep *sweep_hold(struct sweep *sweep)
{
    if (sweep)
        sweep->holders++;
    return sweep;
}

void sweep_release(struct sweep *sweep)
{
    if (!sweep || --sweep->holders)
        return;
    wind_up(sweep);
    scan_free(&sweep->scan);
    ARRAY_FREE(sweep->rivals);
    lid_plan_free(&sweep->lids);
    ARRAY_FREE(sweep->left_out.ports);
    baseline_free(sweep->new_baseline);
    routing_free(&sweep->routing);
    proof_free(&sweep->proof);
    faults_free(&sweep->faults);
    free(sweep->holds_plan);
    upkeep_free(&sweep->upkeep);
    applied_policy_release(sweep->applied);
    policy_release(sweep->policy);
    free(sweep);
}

static struct phase_cost *cost_named(struct sweep *sweep, const char *name)
{
    struct phase_cost *cost = sweep->costs;
    while (cost->name && strcmp(cost->name, name) != 0)
        cost++;
    sweep->cost_count += !cost->name;
    cost->name = name;
    return cost;
}

static void begin_phase(struct sweep *sweep)
{
    sweep->phase_began_at = sweep->now;
    sweep->stragglers_since = NEVER;
    sweep->sent_before_phase = engine_counts(sweep->context->engine)->sent;
    const struct phase *phase = &(sweep->mends_first ? mending : usual)[sweep->phase];
    if (phase->start(sweep) && phase->name)
        sweep->cost = cost_named(sweep, phase->name);
    sweep->phase_begun = true;
}

static void end_phase(struct sweep *sweep)
{
    sweep->cost->time += sweep->now - sweep->phase_began_at;
    sweep->cost->datagrams +=
        engine_counts(sweep->context->engine)->sent - sweep->sent_before_phase;
    if (sweep->job_error.kind)
        sweep->error = sweep->job_error;
    if (sweep->error.kind)
        sweep->result = SWEEP_FAILED;
    sweep->phase_turn = sweep->phase_returns ? sweep->phase_turn + 1 : 0;
    sweep->phase += !sweep->phase_returns;
    sweep->phase_begun = sweep->phase_returns = false;
}

/* Goes on without slow nodes, if they carry no traffic yet or a trap is waiting. A later sweep
 * gives them longer. Under loss the last few requests are slow by chance, and are left to finish.
 */
static uint64_t hurry(struct sweep *sweep, struct pass *pass)
{
    const struct sweep_context *context = sweep->context;
    if (!pass_has_stragglers(pass))
        return sweep->stragglers_since = NEVER;
    sweep->stragglers_since = earlier(sweep->stragglers_since, sweep->now);
    uint64_t limit = sweep->stragglers_since + (STRAGGLER_PATIENCE << sweep->order->hurried);
    if (sweep->now < limit)
        return limit;
    bool has_news = sweep->installed && context->trap_senders.lids.count;
    if ((has_news || !engine_sees_loss(context->engine)) && pass_drop_stragglers(pass, has_news))
        sweep->dropped_stragglers = true;
    return NEVER;
}

/* Returns 0 once the phase is over. */
static uint64_t run_phase(struct sweep *sweep)
{
    if (sweep->now < sweep->wait_until)
        return sweep->wait_until;
    if (!job_done(&sweep->job))
        return sweep->now + JOB_POLL_INTERVAL;
    if (sweep->phase > 0)
        return pass_run(&sweep->pass) ? 0 : hurry(sweep, &sweep->pass);
    /* Traps that come meanwhile join in, so that a rack that fails is one repair. */
    reread_trap_senders(sweep);
    return discovery_run(&sweep->discovery) ? 0 : hurry(sweep, &sweep->discovery.pass);
}

uint64_t sweep_run(struct sweep *sweep, uint64_t now)
{
    sweep->now = now;
    if (sweep->phase_begun) {
        uint64_t deadline = run_phase(sweep);
        if (deadline)
            return deadline;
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
    return sweep->cost ? sweep->cost->name : usual[0].name;
}
