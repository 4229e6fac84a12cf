/* The phases that hand a sweep over to the subnet administrator, and send hosts to it. A single run
 * has none, and leaves multicast as it finds it. */
#include "sm/administration.h"
#include "sm/phases.h"

static struct port_upkeep *upkeep_of(const struct sweep *sweep, const struct port *port)
{
    return &sweep->upkeep.ports[port_index(&sweep->scan.fabric, port)];
}

bool review_hosts(struct sweep *sweep)
{
    const struct administration *administration = sweep->context->administration;
    if (!administration)
        return false;
    FOR_EACH (port, sweep->scan.fabric.ports) {
        struct port_upkeep *known = upkeep_of(sweep, port);
        if (port->lid && !known->in_service)
            sa_port_restarted(administration->sa, port->guid);
        else if (port->lid)
            known->must_rejoin = !sa_serves(administration->sa, port->guid);
    }
    return false;
}

static bool is_to_be_called(const struct sweep *sweep, const struct port *port)
{
    return upkeep_of(sweep, port)->must_rejoin && port_info_lid(&port->info) == port->lid;
}

static enum step call_port(void *context, uint32_t index, uint32_t number)
{
    struct sweep *sweep = context;
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct node *node = &fabric->nodes.at[index];
    if (number > node->port_count)
        return STEP_END;
    const struct port *port = node_port(fabric, node, number);
    if (!is_to_be_called(sweep, port))
        return STEP_NEXT;
    struct port_info info = port->info;
    port_info_prepare_set(&info);
    port_info_set_master_sm_lid(&info, sweep_own_port(sweep)->lid);
    if (port_info_capability_mask(&info) & CAP_CLIENT_REREGISTER)
        port_info_set_client_reregister(&info, !sweep->policy->config.no_clients_rereg.number);
    send_port_info(sweep, port, &info, PORT_KEEP);
    return STEP_NEXT;
}

static void take_reply(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    if (!answer->data)
        return;
    scan_take_port_info(&sweep->scan, answer->port, answer->data);
    sweep->upkeep.ports[answer->port].must_rejoin = false;
}

bool call_hosts(struct sweep *sweep)
{
    static const struct pass_ops ops = {.step = call_port, .answer = take_reply};
    sweep_start_pass(sweep, &ops);
    return sweep_visit_where(sweep, is_to_be_called) > 0;
}

/* After a takeover hosts are served at once, as reading every table takes far longer. */
bool take_charge_of_hosts(struct sweep *sweep)
{
    struct administration *administration = sweep->context->administration;
    if (!administration || administration->published || sweep->lids.moves.count ||
        !is_to_be_called(sweep, sweep_own_port(sweep)))
        return false;
    administration_publish(administration, sweep);
    return call_hosts(sweep);
}

bool prune_multicast(struct sweep *sweep)
{
    struct administration *administration = sweep->context->administration;
    return administration && administration_prune(administration, sweep);
}

/* Before new ports are Active, since their hosts ask at once. */
bool publish(struct sweep *sweep)
{
    struct administration *administration = sweep->context->administration;
    if (!administration)
        return false;
    administration_publish(administration, sweep);
    if (!sweep->write_failed)
        multicast_writer_resume(administration->multicast);
    return false;
}
