/* The phases that configure ports and take them from Init through Armed to Active. */
#include "sm/phases.h"
#include "sm/port_plan.h"

enum { MOST_REFUSALS = 3 };

struct port_progress {
    enum port_state goal;
    bool trunks_only;
    uint8_t refusals[]; /* for each port */
};

static unsigned state_of(const struct port *port)
{
    return port_info_port_state(&port->info);
}

void send_port_info(struct sweep *sweep, const struct port *port, struct port_info *info,
                    enum port_state state)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    uint32_t modifier = port->number;
    if (port_info_capability_mask(&port_end(fabric, port)->info) & CAP_EXTENDED_SPEEDS)
        modifier |= PORT_INFO_EXTENDED_SPEEDS;
    port_info_set_port_state(info, state);
    pass_set(&sweep->pass, port_index(fabric, port), ATTR_PORT_INFO, modifier, info, sizeof *info);
}

/* Settings and the step to Armed share one Set, unless the port has refused that. */
static bool arm(struct sweep *sweep, const struct port *port, bool was_refused)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    struct port_plan plan;
    plan_port(sweep, port, &plan);
    enum port_state state = PORT_KEEP;
    if (state_of(port) == PORT_INIT && port_has_state(fabric, port) &&
        !(was_refused && plan.differs))
        state = PORT_ARMED;
    /* An adapter takes a new MTU or number of lanes only through a restart of its link. */
    if (plan.link_changes && port_is_active(port) && port_is_end(fabric, port)) {
        state = PORT_DOWN;
        sweep->repeat = true;
    }
    if (plan.differs || state != PORT_KEEP)
        send_port_info(sweep, port, &plan.set, state);
    return plan.differs || state != PORT_KEEP;
}

static bool has_tables(const struct sweep *sweep, const struct port *port)
{
    const struct node *node = port_node(&sweep->scan.fabric, port);
    return !node_is_switch(node) || sweep->holds_plan[node->switch_index];
}

static bool may_activate(const struct sweep *sweep, const struct port *port)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct port *peer = port->number == 0 ? port : &fabric->ports.at[port->peer];
    if (state_of(port) != PORT_ARMED || state_of(peer) < PORT_ARMED)
        return false;
    if (sweep->ports->trunks_only)
        return !port_is_end(fabric, port) && !port_is_end(fabric, peer);
    if (!pkeys_are_in_place(&sweep->upkeep, port_index(fabric, port)) ||
        !pkeys_are_in_place(&sweep->upkeep, port_index(fabric, peer)))
        return false;
    return has_tables(sweep, port) && has_tables(sweep, peer);
}

static bool activate(struct sweep *sweep, const struct port *port)
{
    if (!may_activate(sweep, port))
        return false;
    struct port_info info = port->info;
    port_info_prepare_set(&info);
    send_port_info(sweep, port, &info, PORT_ACTIVE);
    return true;
}

static enum step step_on_port(void *context, uint32_t index, uint32_t number)
{
    struct sweep *sweep = context;
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct node *node = &fabric->nodes.at[index];
    if (number > node->port_count)
        return STEP_END;
    const struct port *port = node_port(fabric, node, number);
    if (!port_is_managed(fabric, port))
        return STEP_NEXT;
    if (sweep->ports->goal == PORT_ARMED)
        sweep->changes.ports_configured += arm(sweep, port, false);
    else
        sweep->changes.ports_activated += activate(sweep, port);
    return STEP_NEXT;
}

/* A refused Set may have been applied in part, or be the repeat of one whose reply was lost.
 * So the port is read again, and whatever is still missing is sent. */
static void take_port_info(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    const struct port *port = &sweep->scan.fabric.ports.at[answer->port];
    uint8_t *refusals = &sweep->ports->refusals[answer->port];
    if (answer->outcome == OUTCOME_REFUSED && answer->was_set) {
        ++*refusals;
        pass_get(&sweep->pass, answer->port, ATTR_PORT_INFO, port->number);
    }
    if (!answer->data)
        return;
    scan_take_port_info(&sweep->scan, answer->port, answer->data);
    if (!*refusals || *refusals >= MOST_REFUSALS)
        return;
    *refusals += answer->was_set; /* bounds a port that accepts a Set and ignores it */
    if (sweep->ports->goal == PORT_ARMED)
        arm(sweep, port, true);
    else
        activate(sweep, port);
}

static bool start(struct sweep *sweep, enum port_state goal, bool trunks_only)
{
    static const struct pass_ops ops = {.step = step_on_port, .answer = take_port_info};
    free(sweep->ports);
    sweep->ports = alloc_zeroed(1, sizeof *sweep->ports + sweep->scan.fabric.ports.count);
    sweep->ports->goal = goal;
    sweep->ports->trunks_only = trunks_only;
    sweep_start_pass(sweep, &ops);
    pass_visit_all(&sweep->pass);
    return !pass_run(&sweep->pass);
}

bool arm_ports(struct sweep *sweep)
{
    return start(sweep, PORT_ARMED, false);
}

/* Where traffic is flowing, a link must be Active before a table sends any of it there. */
bool activate_trunks(struct sweep *sweep)
{
    return sweep->carries_traffic && start(sweep, PORT_ACTIVE, true);
}

bool activate_ports(struct sweep *sweep)
{
    return start(sweep, PORT_ACTIVE, false);
}

bool count_port_changes(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    FOR_EACH (port, fabric->ports) {
        if (!port_is_managed(fabric, port))
            continue;
        struct port_plan plan;
        plan_port(sweep, port, &plan);
        bool moves = port_has_state(fabric, port);
        sweep->changes.ports_configured += plan.differs || (moves && state_of(port) == PORT_INIT);
        sweep->changes.ports_activated += moves && !port_is_active(port);
    }
    return false;
}
