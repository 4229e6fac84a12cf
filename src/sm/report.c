#include "sm/report.h"

#include <inttypes.h>

#include "fabric/names.h"

static void report_found(struct out *out, const struct fabric *fabric)
{
    uint32_t nodes[NODE_ROUTER + 1] = {0};
    uint32_t linked = 0;
    FOR_EACH (node, fabric->nodes)
        nodes[node->type]++;
    FOR_EACH (port, fabric->ports)
        linked += port->peer != NONE;
    out_line(out, "found");
    out_uint(out, "switches", nodes[NODE_SWITCH]);
    out_uint(out, "adapters", nodes[NODE_ADAPTER]);
    out_uint(out, "routers", nodes[NODE_ROUTER]);
    out_uint(out, "links", linked / 2);
    out_end(out);
}

const char *sm_state_name(unsigned state)
{
    static const char *const names[] = {"not active", "discovering", "standby", "master"};
    return state <= SM_MASTER ? names[state] : "unknown";
}

void report_managers(struct out *out, const struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    out_table(out, "other_managers");
    FOR_EACH (rival, sweep->rivals) {
        out_object(out, NULL);
        out_string(out, "port", port_name(fabric, &fabric->ports.at[rival->port]).text);
        out_string(out, "state", rival->silent ? "silent" : sm_state_name(rival->state));
        out_uint(out, "priority", rival->priority);
        out_end(out);
    }
    out_end(out);
}

static void report_lids(struct out *out, const struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    out_line(out, "lids");
    out_uint(out, "ports", sweep->lids.ports);
    out_uint(out, "new", sweep->lids.added);
    out_uint(out, "moved", sweep->lids.moves.count);
    out_uint(out, "top", sweep->routing.tables.top_lid);
    out_uint(out, "lmc", sweep->lids.lmc);
    out_guid(out, "subnet_prefix", sweep->subnet_prefix);
    out_end(out);

    out_table(out, "moved_lids");
    FOR_EACH (move, sweep->lids.moves) {
        const struct port *port = &fabric->ports.at[move->port];
        out_object(out, NULL);
        out_string(out, "port", port_name(fabric, port).text);
        out_uint(out, "from", move->old_lid);
        out_uint(out, "to", port->lid);
        out_end(out);
    }
    out_end(out);
}

static void report_plan(struct out *out, const struct sweep *sweep)
{
    out_line(out, "routed");
    out_string(out, "engine", route_engine_name(sweep->routing.engine));
    if (sweep->routing.engine == ROUTE_TREE)
        out_uint(out, "levels", sweep->routing.levels);
    out_end(out);

    out_line(out, "proved");
    out_uint(out, "routes", sweep->proof.routes);
    out_uint(out, "lost", sweep->proof.lost_routes);
    out_uint(out, "credit_loops", sweep->proof.loop.count > 0);
    out_end(out);

    out_line(out, sweep->result == SWEEP_PLANNED ? "to_write" : "written");
    out_uint(out, "table_blocks", sweep->changes.blocks);
    out_uint(out, "table_tops", sweep->changes.switches);
    out_uint(out, "ports_configured", sweep->changes.ports_configured);
    out_uint(out, "ports_activated", sweep->changes.ports_activated);
    out_uint(out, "routes_interrupted", sweep->changes.interrupted);
    out_end(out);

    static const char *const tenancies[] = {
        [TENANCY_OPEN] = "open", [TENANCY_FILE] = "file", [TENANCY_ADOPTED] = "adopted"};
    out_line(out, "policy");
    out_string(out, "partitions", tenancies[sweep->upkeep.tenancy]);
    out_uint(out, "pkey_tables", sweep->changes.pkey_tables);
    out_uint(out, "lane_tables", sweep->changes.lane_tables);
    out_uint(out, "keys", sweep->changes.keys);
    out_uint(out, "congestion_settings", sweep->changes.congestion_settings);
    out_end(out);
}

static void report_cost(struct out *out, const struct phase_cost *cost)
{
    out_object(out, NULL);
    out_string(out, "phase", cost->name);
    out_real(out, "seconds", (double)cost->time / (double)SECOND, 3);
    out_uint(out, "datagrams", cost->datagrams);
    out_end(out);
}

static struct phase_cost total_cost(const struct sweep *sweep)
{
    struct phase_cost total = {.name = "total"};
    for (unsigned i = 0; i < sweep->cost_count; i++) {
        total.time += sweep->costs[i].time;
        total.datagrams += sweep->costs[i].datagrams;
    }
    return total;
}

static void summarise_election(struct buffer *text, const struct sweep *sweep)
{
    static const char *const reasons[] = {
        [VERDICT_FOLLOW] = "leaving the fabric to the manager on %s",
        [VERDICT_WAIT] = "waiting for the manager on %s, which does not answer and may be master",
        [VERDICT_HAND_OVER] = "handed over to the better manager on %s",
        [VERDICT_PAUSE] = "changing nothing until the second master, on %s, hands over",
    };
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct rival *rival = sweep->rival;
    if (sweep->verdict == VERDICT_ALONE)
        buffer_add_string(text, "the local port has no link: waiting for one");
    else if (sweep->verdict == VERDICT_OVERRULED)
        buffer_add_string(text, "another manager has been at work: reading the whole fabric again");
    else if (!rival)
        buffer_add_string(text, "no other manager leads any more: taking over");
    else
        buffer_printf(text, reasons[sweep->verdict],
                      port_name(fabric, &fabric->ports.at[rival->port]).text);
    if (rival && sweep->verdict == VERDICT_FOLLOW)
        buffer_printf(text, ", which %s and has priority %u",
                      rival->state == SM_MASTER ? "is master" : "outranks this one",
                      rival->priority);
}

void report_summary(struct buffer *text, const struct sweep *sweep)
{
    if (sweep->result == SWEEP_FAILED) {
        buffer_add_string(text, sweep->error.text);
        return;
    }
    if (sweep->result == SWEEP_YIELDED) {
        summarise_election(text, sweep);
        return;
    }
    if (sweep->result == SWEEP_PLANNED)
        buffer_printf(text, "the plan is proved%s; nothing was changed",
                      faults_keep_down(&sweep->faults) ? ", but leaves part of the fabric down"
                                                       : "");
    else if (sweep->result == SWEEP_UP)
        buffer_printf(text, "the fabric is up: all %u linked ports are Active",
                      sweep->active_ports);
    else
        buffer_printf(text, "part of the fabric stays down: %u ports are Active",
                      sweep->active_ports);
    struct phase_cost total = total_cost(sweep);
    buffer_printf(text, " (%" PRIu64 " table blocks, %" PRIu64 " datagrams, %.3f s)",
                  sweep->changes.blocks, total.datagrams, (double)total.time / (double)SECOND);
}

void report_outcome(struct out *out, const struct sweep *sweep)
{
    static const char *const results[] = {
        [SWEEP_UNCHANGED] = "unchanged",   [SWEEP_YIELDED] = "not_master",
        [SWEEP_FAILED] = "failed",         [SWEEP_PLANNED] = "planned",
        [SWEEP_INCOMPLETE] = "incomplete", [SWEEP_UP] = "up",
    };
    struct buffer summary = {0};
    report_summary(&summary, sweep);
    faults_out(out, &sweep->faults);
    out_string(out, "result", results[sweep->result]);
    out_string(out, "summary", summary.bytes);
    buffer_free(&summary);
}

void report_sweep(struct out *out, const struct sweep *sweep)
{
    report_found(out, &sweep->scan.fabric);
    report_managers(out, sweep);
    if (sweep->result >= SWEEP_PLANNED) {
        report_lids(out, sweep);
        report_plan(out, sweep);
    }
    out_table(out, "phases");
    for (unsigned i = 0; i < sweep->cost_count; i++)
        report_cost(out, &sweep->costs[i]);
    struct phase_cost total = total_cost(sweep);
    report_cost(out, &total);
    out_end(out);
    if (sweep->result == SWEEP_PLANNED && sweep->carries_traffic)
        out_string(out, "caution",
                   "a vendor's adaptive routing, if it is on in the switches, overrides these "
                   "tables and their proof");
    if (sweep->result == SWEEP_PLANNED && sweep->rivals.count &&
        sweep->upkeep.tenancy != TENANCY_OPEN)
        out_string(out, "note",
                   "OpenSM shows this port only the groups of partitions that it is a member of; "
                   "others get new MLIDs at a takeover");
    report_outcome(out, sweep);
}

void report_rebalance_gain(struct out *out, const struct gain *gain)
{
    out_line(out, "rebalance");
    out_real(out, "bisection_now", gain->bisection_now, 3);
    out_real(out, "bisection_fresh", gain->bisection_fresh, 3);
    out_uint(out, "table_blocks", gain->blocks);
    out_end(out);
}
