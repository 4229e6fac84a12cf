/* The phases that compute: the routes, their proof, and the order in which to write them. */
#include <inttypes.h>

#include "base/file_replace.h"
#include "fabric/write.h"
#include "route/adopt.h"
#include "sm/phases.h"

static void mark_left_out(struct sweep *sweep, bool unrouted)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    FOR_EACH (index, sweep->left_out.ports) {
        struct port *port = &fabric->ports.at[*index];
        port->unrouted = port_peer(fabric, port)->unrouted = unrouted;
    }
}

struct route_options route_options_for(const struct sweep *sweep)
{
    static const enum route_engine named[] = {
        [WISH_AUTO] = ROUTE_AUTO, [WISH_TREE] = ROUTE_TREE, [WISH_GRAPH] = ROUTE_GRAPH};
    const struct engines *engines = &sweep->policy->engines;
    return (struct route_options){
        .engine = named[engines->own],
        .threads = sweep->context->options.single_threaded,
        .roots = engines->roots.at,
        .root_count = engines->roots.count,
    };
}

static bool route_from(struct sweep *sweep, const struct baseline *baseline)
{
    struct route_options options = route_options_for(sweep);
    options.baseline = baseline;
    if (sweep->order->safe_plan)
        options.engine = ROUTE_SAFE;
    routing_free(&sweep->routing);
    return route_fabric(&sweep->scan.fabric, &options, &sweep->routing, &sweep->job_error);
}

/* True if that settles the matter, for better or worse. Tables that were sound and that a fault has
 * broken give way to our own, since a repair cannot wait for an operator. */
static bool take_site_tables(struct sweep *sweep)
{
    const struct engines *engines = &sweep->policy->engines;
    struct error cause;
    if (route_adopt(&sweep->scan.fabric, &engines->tables, &sweep->routing, &cause))
        return true;
    const struct sweep *installed = sweep->installed;
    bool is_repair =
        installed && installed->policy->engines.from_file &&
        (installed->policy == sweep->policy || installed->routing.engine != ROUTE_FILE);
    const char *path = sweep->policy->config.lfts_file.text;
    if (engines->own_is_named || (is_repair && !engines->no_fallback)) {
        faults_add(&sweep->faults, "tables_refused", false, "the tables in %s are not used: %s",
                   path, cause.text);
        return false;
    }
    error_set(&sweep->job_error, ERROR_INPUT, "the tables in %s are refused: %s", path, cause.text);
    return true;
}

/* Moving routes costs nothing while no traffic flows, and a single run cannot rebalance later. */
static bool has_outgrown_baseline(const struct sweep *sweep)
{
    const struct manager_options *options = &sweep->context->options;
    const struct drift *drift = &sweep->routing.drift;
    enum route_engine engine = route_options_for(sweep).engine;
    if (engine != ROUTE_AUTO && engine != sweep->routing.engine)
        return true;
    if (!sweep->carries_traffic)
        return drift->links_added || drift->hosts_added;
    return options->mode != MANAGE_ALWAYS && drift->links_added;
}

static void route_job(void *argument)
{
    struct sweep *sweep = argument;
    const struct baseline *baseline = sweep->context->memory.baseline;
    if (sweep->order->safe_plan) {
        route_from(sweep, NULL);
        return;
    }
    if (sweep->policy->engines.from_file && take_site_tables(sweep))
        return;
    if (baseline && !sweep->order->rebalance &&
        (!route_from(sweep, baseline) || !has_outgrown_baseline(sweep)))
        return;

    /* The new baseline has every link, so that routes return to one that is only held or drained.
     */
    mark_left_out(sweep, false);
    bool is_routed = route_from(sweep, NULL);
    mark_left_out(sweep, true);
    sweep->new_baseline = sweep->routing.baseline;
    sweep->routing.baseline = NULL;
    if (is_routed && sweep->left_out.ports.count)
        route_from(sweep, sweep->new_baseline);
}

/* Planning is a pure function of the topology, the baseline and the links left out. */
static void store_failed_case(struct sweep *sweep, const char *folder)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    struct buffer text = {0};
    struct error error;
    FOR_EACH (index, sweep->left_out.ports)
        buffer_printf(&text, "# left out: 0x%016" PRIx64 ":%u\n",
                      node_guid(port_node(fabric, &fabric->ports.at[*index])),
                      fabric->ports.at[*index].number);
    write_topology(&text, fabric);
    if (file_replace(folder, "failed-plan.topo", &text, &error))
        error_prefix(&sweep->job_error,
                     "%s/failed-plan.topo and the file routes beside it reproduce this", folder);
    buffer_free(&text);
}

static void blame_plan(struct sweep *sweep)
{
    const struct store *store = sweep->context->memory.store;
    if (store)
        store_failed_case(sweep, store->folder);
    error_prefix(&sweep->job_error, "the plan failed its proof and was not written");
    sweep->plan_failed = true;
}

static void prove_job(void *argument)
{
    struct sweep *sweep = argument;
    if (!prove_tables(&sweep->scan.fabric, &sweep->routing.tables, &sweep->proof,
                      &sweep->job_error))
        blame_plan(sweep);
}

static void order_job(void *argument)
{
    struct sweep *sweep = argument;
    const struct mirror *mirror = &sweep->context->mirror;
    struct held_tables held = {&mirror->tables, mirror->known_blocks};
    if (!transition_plan(&sweep->transition, &sweep->scan.fabric, held, &sweep->routing,
                         &sweep->proof, &sweep->job_error))
        blame_plan(sweep);
    sweep->changes.interrupted += sweep->transition.interrupted;
}

bool choose_routes(struct sweep *sweep)
{
    struct sweep_context *context = sweep->context;
    FOR_EACH (port, sweep->scan.fabric.ports)
        if ((sweep->carries_traffic = port->peer != NONE && port_is_active(port)))
            break;
    sweep->planned_at = sweep->now;
    holds_leave_out(&context->holds, &context->memory.drains, &sweep->scan.fabric, sweep->now,
                    &sweep->left_out);
    return sweep_start_job(sweep, route_job);
}

bool prove_routes(struct sweep *sweep)
{
    return sweep_start_job(sweep, prove_job);
}

bool order_writes(struct sweep *sweep)
{
    return sweep_start_job(sweep, order_job);
}

/* A full disk is no reason to leave a fabric down or unrepaired. */
bool store_plan(struct sweep *sweep)
{
    struct memory *memory = &sweep->context->memory;
    if (sweep->new_baseline) {
        baseline_free(memory->baseline);
        memory->baseline = sweep->new_baseline;
        memory->baseline_unsaved = sweep->has_fresh_plan = true;
        sweep->new_baseline = NULL;
    }
    /* Only LIDs and P_Keys that have changed must be on the disk before they are sent. */
    if (sweep->phase_turn == 0 && !sweep->lids.added && !sweep->lids.moves.count &&
        !sweep->changes.pkey_tables && sweep->context->options.mode == MANAGE_ALWAYS)
        return false;
    if (memory_is_busy(memory, !sweep->context->options.single_threaded, sweep->now)) {
        sweep->wait_until = sweep->now + JOB_POLL_INTERVAL;
        return sweep->phase_returns = true;
    }
    if (memory->trouble.kind)
        faults_add(&sweep->faults, "not_stored", false, "the state is not stored: %s",
                   memory->trouble.text);
    return false;
}
