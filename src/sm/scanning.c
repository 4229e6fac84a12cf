/* The phases that bring the scan up to date, reading no more than the sweep's order calls for. */
#include "fabric/names.h"
#include "sm/phases.h"

enum { FEWEST_AUDITED = 2, CHECKS_PER_AUDIT = 30 };

void reread_trap_senders(struct sweep *sweep)
{
    struct trap_senders *senders = &sweep->context->trap_senders;
    if (!sweep->earlier || !senders->lids.count)
        return;
    bool *named = NEW_ARRAY(bool, UINT16_MAX + 1);
    uint32_t unknown = 0;
    FOR_EACH (lid, senders->lids) {
        unknown += !named[*lid];
        named[*lid] = true;
    }
    senders->lids.count = 0;
    FOR_EACH (port, sweep->scan.fabric.ports) {
        if (port->guid && named[port_info_lid(&port->info)]) {
            discovery_reread(&sweep->discovery, port->node);
            named[port_info_lid(&port->info)] = false;
            unknown--;
        }
    }
    free(named);
    if (unknown)
        discovery_check_all(&sweep->discovery);
}

/* A change flag that someone else has cleared would hide its change for good. So each check reads a
 * few switches in full, with their hosts, in turn. */
static void audit_some_switches(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    uint32_t count = (uint32_t)earlier(fabric->switches.count,
                                       FEWEST_AUDITED + fabric->switches.count / CHECKS_PER_AUDIT);
    while (count--) {
        uint32_t node =
            fabric->switches.at[sweep->context->switches_audited++ % fabric->switches.count];
        discovery_reread(&sweep->discovery, node);
        FOR_PORTS (port, fabric, &fabric->nodes.at[node])
            if (port->peer != NONE && port_is_end(fabric, port_peer(fabric, port)))
                discovery_reread(&sweep->discovery, port_peer(fabric, port)->node);
    }
}

/* What was believed of the far end may be why the link did not come up. */
static void reread_links_left_down(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    FOR_EACH (port, fabric->ports)
        if (port->peer != NONE && port_is_active(port) != port_is_active(port_peer(fabric, port)))
            discovery_reread(&sweep->discovery, port->node);
}

bool discover(struct sweep *sweep)
{
    const struct sweep_context *context = sweep->context;
    const struct sweep_order *order = sweep->order;
    struct discovery *discovery = &sweep->discovery;
    struct sweep *earlier = sweep->earlier;
    if (earlier)
        scan_copy(&sweep->scan, &earlier->scan);
    /* Clearing a switch's change flag would hide the change from another master. */
    bool is_master =
        earlier && earlier->verdict == VERDICT_LEAD && context->election.state == SM_MASTER;
    discovery_start(discovery, context->engine, &sweep->scan, is_master);
    if (!earlier)
        return true;

    discovery_retry_silent(discovery, !earlier->dropped_stragglers);
    reread_trap_senders(sweep);
    if (order->check_all && !earlier->dropped_stragglers)
        discovery_check_all(discovery);
    if (order->is_periodic)
        audit_some_switches(sweep);
    if (earlier->active_ports != earlier->linked_ports)
        reread_links_left_down(sweep);
    for (uint32_t node = 0; order->read_all && node < sweep->scan.fabric.nodes.count; node++)
        discovery_reread(discovery, node);
    if (earlier->rival)
        discovery_reread(discovery, earlier->scan.fabric.ports.at[earlier->rival->port].node);
    return true;
}

/* A switch that refused its table is dropped as if silent, so the true cause is carried along. */
static void recall_refusals(struct sweep *sweep)
{
    FOR_EACH (fault, sweep->earlier->faults.list)
        if (strcmp(fault->kind, "table_refused") == 0)
            faults_add(&sweep->faults, fault->kind, true, "%s", fault->text);
}

static void report_hidden_keys(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct port *first = NULL;
    FOR_EACH (port, fabric->ports) {
        if (port->guid && port_info_m_key_protect_bits(&port->info) &&
            !port_info_m_key(&port->info)) {
            first = first ? first : port;
            sweep->hidden_keys++;
        }
    }
    if (first)
        faults_add(&sweep->faults, "unknown_key", false,
                   "%u ports, first %s, hide an M_Key that is not known here: give m_key or --keys",
                   sweep->hidden_keys, port_name(fabric, first).text);
}

bool take_scan(struct sweep *sweep)
{
    struct sweep_context *context = sweep->context;
    const struct fabric *fabric = &sweep->scan.fabric;
    sweep->error = sweep->discovery.error;
    sweep->has_scan = !sweep->error.kind;
    sweep->repeat |= sweep->discovery.cut_short;
    if (!sweep->has_scan)
        return false;
    name_map_apply(&sweep->policy->names, &sweep->scan.fabric);
    if (sweep->earlier && sweep->earlier->write_failed)
        recall_refusals(sweep);
    faults_add_from_scan(&sweep->faults, &sweep->scan);
    report_hidden_keys(sweep);
    if (sweep->earlier)
        holds_note_returns(&context->holds, &sweep->scan, sweep->now);

    /* Being master of nothing would throw away what it knows, and another may lead by the time
     * that the link is back. */
    const struct port *origin = &fabric->ports.at[fabric->origin];
    if (context->options.mode == MANAGE_ALWAYS && origin->number &&
        port_info_port_state(&origin->info) <= PORT_DOWN) {
        election_start_over(&context->election);
        sweep->has_scan = false;
        sweep->verdict = VERDICT_ALONE;
        sweep->result = SWEEP_YIELDED;
    } else if (sweep->installed && sweep->discovery.has_new_master) {
        sweep->has_scan = false;
        sweep->repeat = true;
        sweep->verdict = VERDICT_OVERRULED;
        sweep->result = SWEEP_YIELDED;
    }
    return false;
}

bool stop_if_unchanged(struct sweep *sweep)
{
    const struct sweep *installed = sweep->installed;
    const struct sweep_order *order = sweep->order;
    if (!installed || sweep->earlier != installed || sweep->discovery.changed ||
        installed->repeat || installed->dropped_stragglers ||
        installed->active_ports != installed->linked_ports || order->replan || order->rebalance ||
        order->read_all)
        return false;
    sweep->result = SWEEP_UNCHANGED;
    return false;
}
