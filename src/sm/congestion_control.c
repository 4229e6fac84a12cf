/* The phases that send the congestion control settings. These are routed by LID, so they come once
 * the ports are Active. */
#include "fabric/names.h"
#include "sm/phases.h"

/* Devices ignore a wrong CC_Key, and waiting for each of them would hold up every repair. */
enum { MOST_SILENCES = 128 };

static bool lacks_settings(const struct sweep *sweep, const struct port *port)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    return port->lid && port_node(fabric, port)->type != NODE_ROUTER &&
           sweep->upkeep.ports[port_index(fabric, port)].congestion == CONGESTION_UNSET;
}

uint32_t count_congestion_changes(const struct sweep *sweep)
{
    uint32_t count = 0;
    if (sweep->policy->config.congestion_control.number)
        FOR_EACH (port, sweep->scan.fabric.ports)
            count += lacks_settings(sweep, port);
    return count;
}

static bool is_to_be_sent(const struct sweep *sweep, const struct port *port)
{
    return lacks_settings(sweep, port) && port_in_service(&sweep->scan.fabric, port) &&
           (port->number == 0 || port_is_active(port));
}

static void send_setting(struct sweep *sweep, uint32_t port, unsigned attribute, uint32_t modifier,
                         const void *data, size_t size)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    struct request *request = engine_new_request(sweep->context->engine, CLASS_CONGESTION,
                                                 CONGESTION_CLASS_VERSION, METHOD_SET);
    struct congestion_mad *mad = (struct congestion_mad *)request->bytes;
    mad_set_attribute(&request->header, attribute);
    mad_set_modifier(&request->header, modifier);
    congestion_mad_set_cc_key(mad, sweep->policy->config.cc_key.number);
    memcpy(congestion_mad_edit_data(mad), data, size);
    request->address = (struct mad_address){
        .lid = fabric->ports.at[port].lid,
        .qp = 1,
        .sl = (uint8_t)sweep->policy->config.sm_sl.number,
        .pkey_index = own_default_pkey_index(sweep),
    };
    pass_submit_routed(&sweep->pass, port, request);
}

static enum step set_port(void *context, uint32_t index, uint32_t number)
{
    struct sweep *sweep = context;
    const struct congestion_plan *plan = &sweep->policy->congestion;
    const struct node *node = &sweep->scan.fabric.nodes.at[index];
    uint32_t port = node->first_port + number;
    if (number > node->port_count)
        return STEP_END;
    if (!is_to_be_sent(sweep, &sweep->scan.fabric.ports.at[port]))
        return STEP_NEXT;
    sweep->upkeep.ports[port].congestion = CONGESTION_FAILED;
    if (sweep->upkeep.congestion_silences >= MOST_SILENCES)
        return STEP_NEXT;
    if (node_is_switch(node))
        send_setting(sweep, port, ATTR_SWITCH_CONGESTION, 0, &plan->switches,
                     sizeof plan->switches);
    else
        send_setting(sweep, port, ATTR_CA_CONGESTION, 0, &plan->adapters, sizeof plan->adapters);
    return STEP_NEXT;
}

/* An adapter's table of delays follows its settings, a block at a time. */
static void take_reply(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    const struct congestion_plan *plan = &sweep->policy->congestion;
    uint32_t block = answer->attribute == ATTR_CONGESTION_TABLE ? answer->modifier + 1 : 0;
    bool is_silent = answer->outcome != OUTCOME_ANSWERED && answer->outcome != OUTCOME_REFUSED;
    sweep->upkeep.congestion_silences = is_silent ? sweep->upkeep.congestion_silences + 1 : 0;
    if (answer->outcome != OUTCOME_ANSWERED)
        return;
    if (answer->attribute != ATTR_SWITCH_CONGESTION && block < plan->delay_blocks) {
        send_setting(sweep, answer->port, ATTR_CONGESTION_TABLE, block, &plan->delays[block],
                     sizeof plan->delays[block]);
        return;
    }
    sweep->upkeep.ports[answer->port].congestion = CONGESTION_SET;
    sweep->changes.congestion_settings++;
}

bool set_congestion(struct sweep *sweep)
{
    static const struct pass_ops ops = {.step = set_port, .answer = take_reply};
    if (!sweep->policy->config.congestion_control.number)
        return false;
    sweep_start_pass(sweep, &ops);
    return sweep_visit_where(sweep, is_to_be_sent) > 0;
}

bool confirm_congestion(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    uint32_t first = NONE;
    uint32_t count = 0;
    if (!sweep->policy->config.congestion_control.number)
        return false;
    for (uint32_t port = fabric->ports.count; port-- > 0;) {
        if (sweep->upkeep.ports[port].congestion == CONGESTION_FAILED) {
            first = port;
            count++;
        }
    }
    if (count)
        faults_add(&sweep->faults, "congestion_not_set", false,
                   "%u ports, first %s, did not take the congestion settings: they lack the "
                   "feature, a table this long, or this cc_key",
                   count, port_name(fabric, &fabric->ports.at[first]).text);
    return false;
}
