/* What `ctl status` shows. */
#include "fabric/names.h"
#include "sm/control.h"
#include "sm/report.h"
#include "sm/state.h"

static double seconds(uint64_t time)
{
    return (double)time / (double)SECOND;
}

static void write_master(const struct manager *manager, struct out *out)
{
    const struct sweep *last = manager->last;
    const struct fabric *fabric = &last->scan.fabric;
    if (manager->context.election.state == SM_MASTER) {
        out_string(out, "master", "this manager");
        out_string(out, "because",
                   last->rivals.count ? "no other manager that is heeded outranks it"
                                      : "it is the only manager");
    } else if (last->rival) {
        out_string(out, "master", port_name(fabric, &fabric->ports.at[last->rival->port]).text);
        out_string(out, "because",
                   last->rival->silent ? "it does not answer, and may be busy"
                   : !election_is_outranked_by(&manager->context.election, last->rival)
                       ? "it was master first, and is being asked to hand over"
                   : last->rival->priority > manager->context.election.rules.priority
                       ? "it has the higher priority"
                       : "it has the same priority and the lower GUID");
    }
}

static void write_sync(const struct manager *manager, struct out *out, uint64_t now)
{
    static const char *const states[] = {
        [SYNC_UNTRIED] = "not begun",       [SYNC_FOREIGN] = "none: the master is no ibweave",
        [SYNC_CATCHING_UP] = "catching up", [SYNC_REFUSED] = "refused",
        [SYNC_CURRENT] = "current",
    };
    const struct sync_copy *copy = &manager->copy;
    out_object(out, "sync");
    out_string(out, "state", states[copy->state]);
    if (copy->updated_at) {
        out_real(out, "age_seconds", seconds(now - copy->updated_at), 1);
        out_bool(out, "policy_differs", copy->policy_differs);
    }
    out_end(out);
}

static void write_policy(const struct manager *manager, struct out *out)
{
    const struct steward *steward = &manager->context.steward;
    out_list(out, "files");
    FOR_EACH (path, steward->policy->loaded)
        out_string(out, NULL, *path);
    out_end(out);
    if (manager->context.memory.tenants.is_held)
        out_bool(out, "partitions_wait_for_reload", true);
    if (manager->context.memory.trouble.kind)
        out_string(out, "not_stored", manager->context.memory.trouble.text);
}

static void write_links_left_out(const struct manager *manager, struct out *out, uint64_t now)
{
    const struct fabric *fabric = &manager->installed->scan.fabric;
    out_table(out, "held");
    FOR_EACH (hold, manager->context.holds.list) {
        const struct port *port = link_end_find(fabric, hold->end);
        if (hold->until <= now || !port)
            continue;
        out_object(out, NULL);
        out_string(out, "link", link_name(fabric, port).text);
        out_uint(out, "returns", hold->flaps + 1);
        out_real(out, "seconds_left", seconds(hold->until - now), 1);
        out_bool(out, "in_use", port_carries_routes(port));
        out_end(out);
    }
    out_end(out);

    out_list(out, "drained");
    FOR_EACH (end, manager->context.memory.drains.list)
        out_string(out, NULL, drained_name(fabric, *end).text);
    out_end(out);
}

static void write_plan(const struct manager *manager, struct out *out)
{
    const struct routing *routing = &manager->installed->routing;
    const struct gain *gain = review_gain(&manager->review, manager->installed);
    out_line(out, "plan");
    out_string(out, "engine", route_engine_name(routing->engine));
    out_uint(out, "links_lost", routing->drift.links_lost);
    out_uint(out, "links_added", routing->drift.links_added);
    out_uint(out, "hosts_added", routing->drift.hosts_added);
    out_end(out);
    if (gain)
        report_rebalance_gain(out, gain);
}

static void write_totals(const struct manager *manager, struct out *out)
{
    out_line(out, "totals");
    out_uint(out, "sweeps", manager->totals.sweeps);
    out_uint(out, "repairs", manager->totals.repairs);
    out_uint(out, "traps", manager->totals.traps);
    out_uint(out, "table_blocks", manager->totals.table_blocks);
    out_uint(out, "routes_interrupted", manager->totals.routes_interrupted);
    out_uint(out, "datagrams", manager_counts(manager)->sent);
    out_uint(out, "retries", manager_counts(manager)->retries);
    out_end(out);

    struct multicast_counts counts =
        multicast_writer_counts(manager->context.administration->multicast);
    out_line(out, "multicast");
    out_uint(out, "blocks_written", counts.blocks_written);
    out_bool(out, "settled", counts.is_settled);
    out_end(out);
}

void control_write_status(const struct manager *manager, struct out *out, uint64_t now)
{
    const struct election *election = &manager->context.election;
    out_string(out, "port", manager->port->name);
    out_string(out, "state", sm_state_name(election->state));
    out_uint(out, "priority", election->rules.priority);
    if (manager_phase(manager))
        out_string(out, "phase", manager_phase(manager));
    if (manager->last) {
        write_master(manager, out);
        report_managers(out, manager->last);
        report_outcome(out, manager->last);
    }
    if (manager->copy.master_guid)
        write_sync(manager, out, now);
    write_policy(manager, out);
    if (manager->installed) {
        write_plan(manager, out);
        write_links_left_out(manager, out, now);
    }
    write_totals(manager, out);
    out_object(out, "sa");
    sa_write_status(manager_sa(manager), out, now);
    out_end(out);
}
