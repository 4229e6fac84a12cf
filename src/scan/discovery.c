#include "scan/discovery.h"

#include <errno.h>

#include "fabric/names.h"
#include "scan/meeting.h"

enum { STEP_SWITCH_INFO, STEP_CLEAR_CHANGE, STEP_DESCRIPTION, STEP_FIRST_PORT };

/* Links are followed out of switches, and out of the one adapter port that we sit on. */
static bool leads_on(const struct fabric *fabric, uint32_t port)
{
    return !port_is_end(fabric, &fabric->ports.at[port]) ||
           (port == fabric->origin && fabric->ports.at[port].number != 0);
}

static void probe_if_due(struct discovery *discovery, uint32_t index)
{
    struct scan_port *state = &discovery->scan->ports.at[index];
    const struct port *port = &discovery->scan->fabric.ports.at[index];
    if (state->beyond != BEYOND_UNASKED ||
        (discovery->wave == WAVE_ACTIVE_LINKS && !port_is_active(port)))
        return;
    state->beyond = pass_probe(&discovery->pass, index) ? BEYOND_ASKED : BEYOND_TOO_FAR;
}

/* What has no route just now stays stale, since another link may yet lead to it. */
static bool is_reached(struct scan *scan, uint32_t port)
{
    const struct fabric *fabric = &scan->fabric;
    return scan_hops(scan, port_index(fabric, port_end(fabric, &fabric->ports.at[port]))) !=
           UNREACHED;
}

static enum step step_on_port(struct discovery *discovery, const struct node *node, unsigned number)
{
    if (number > node->port_count)
        return STEP_END;
    uint32_t port = node->first_port + number;
    struct scan_port *state = &discovery->scan->ports.at[port];
    if (state->stale && !is_reached(discovery->scan, port))
        return STEP_NEXT;
    if (state->stale)
        pass_get(&discovery->pass, port, ATTR_PORT_INFO, number);
    else
        probe_if_due(discovery, port);
    state->stale = false;
    return STEP_NEXT;
}

static enum step step_on_switch(struct discovery *discovery, uint32_t index, uint32_t step)
{
    struct scan *scan = discovery->scan;
    const struct node *node = &scan->fabric.nodes.at[index];
    struct scan_node *state = &scan->nodes.at[index];
    /* The flag is cleared before the ports are read, and port 0 holds the masks for the others. */
    if (step > STEP_SWITCH_INFO && step <= STEP_FIRST_PORT + 1 && step != STEP_FIRST_PORT &&
        pass_awaits(&discovery->pass, index))
        return STEP_WAIT;
    if (step < STEP_FIRST_PORT && !is_reached(scan, node->first_port))
        return STEP_END;

    if (step == STEP_SWITCH_INFO && state->unchecked) {
        pass_get(&discovery->pass, node->first_port, ATTR_SWITCH_INFO, 0);
        state->unchecked = false;
    } else if (step == STEP_CLEAR_CHANGE && state->stale && discovery->clears_changes &&
               switch_info_port_state_change(&node->switch_info)) {
        pass_set(&discovery->pass, node->first_port, ATTR_SWITCH_INFO, 0, &node->switch_info,
                 sizeof node->switch_info);
    } else if (step == STEP_DESCRIPTION && state->stale && !state->unchecked) {
        pass_get(&discovery->pass, node->first_port, ATTR_NODE_DESCRIPTION, 0);
        for (unsigned number = 0; number <= node->port_count; number++)
            scan->ports.at[node->first_port + number].stale = true;
        state->stale = false;
    } else if (step >= STEP_FIRST_PORT) {
        return step_on_port(discovery, node, step - STEP_FIRST_PORT);
    }
    return STEP_NEXT;
}

static enum step step_on_adapter(struct discovery *discovery, uint32_t index, uint32_t number)
{
    struct scan *scan = discovery->scan;
    const struct node *node = &scan->fabric.nodes.at[index];
    uint32_t port = node->first_port + number;
    if (number <= node->port_count && scan->ports.at[port].stale && scan->nodes.at[index].stale &&
        scan_hops(scan, port) != UNREACHED) {
        pass_get(&discovery->pass, port, ATTR_NODE_DESCRIPTION, 0);
        scan->nodes.at[index].stale = false;
    }
    return step_on_port(discovery, node, number);
}

static enum step take_step(void *context, uint32_t node, uint32_t step)
{
    struct discovery *discovery = context;
    if (discovery->error.kind)
        return STEP_END;
    if (node_is_switch(&discovery->scan->fabric.nodes.at[node]))
        return step_on_switch(discovery, node, step);
    return step_on_adapter(discovery, node, step);
}

/* The far end is read too: its trap may be lost, or the whole switch gone. */
static void lose_link(struct discovery *discovery, uint32_t index)
{
    struct scan *scan = discovery->scan;
    const struct port *port = &scan->fabric.ports.at[index];
    uint32_t peer = port->peer;
    if (peer == NONE)
        return;
    scan_unlink(scan, index);
    discovery->changed = true;
    if (leads_on(&scan->fabric, peer)) {
        discovery->lost_trunk |= port_is_active(&scan->fabric.ports.at[peer]);
        scan->ports.at[peer].stale = true;
        pass_visit(&discovery->pass, scan->fabric.ports.at[peer].node);
    }
}

static void take_port_info(struct discovery *discovery, uint32_t index,
                           const struct port_info *info)
{
    struct scan *scan = discovery->scan;
    struct port *port = &scan->fabric.ports.at[index];
    struct scan_port *state = &scan->ports.at[index];
    discovery->changed |= !port->has_info || memcmp(&port->info, info, sizeof *info) != 0;
    discovery->has_new_master |=
        port->guid && port->has_info && port_info_master_sm_lid(info) &&
        port_info_master_sm_lid(info) != port_info_master_sm_lid(&port->info) &&
        port_info_master_sm_lid(info) != scan->fabric.ports.at[scan->fabric.origin].lid;
    scan_take_port_info(scan, index, info);
    if (!leads_on(&scan->fabric, index))
        return;

    /* A cable cannot have been moved under a port that is still Active. */
    bool is_down = port_info_port_state(info) <= PORT_DOWN;
    if (!is_down && port->peer != NONE && (port_is_active(port) || state->newly_linked))
        return;
    lose_link(discovery, index);
    state->beyond = is_down ? BEYOND_KNOWN : BEYOND_UNASKED;
    state->claim = NONE;
    probe_if_due(discovery, index);
}

static void take_switch_info(struct discovery *discovery, const struct answer *answer)
{
    const struct switch_info *info = answer->data;
    uint32_t index = discovery->scan->fabric.ports.at[answer->port].node;
    struct node *node = &discovery->scan->fabric.nodes.at[index];
    bool top_moved =
        switch_info_linear_fdb_top(info) != switch_info_linear_fdb_top(&node->switch_info);
    discovery->changed |= top_moved;
    if (!answer->was_set && (top_moved || switch_info_port_state_change(info)))
        discovery->scan->nodes.at[index].stale = true;
    node->switch_info = *info;
    discovery->scan->nodes.at[index].unwritable = false;
}

static void take_answer(void *context, const struct answer *answer)
{
    struct discovery *discovery = context;
    struct fabric *fabric = &discovery->scan->fabric;
    struct port *port = &fabric->ports.at[answer->port];
    if (discovery->error.kind)
        return;
    if (answer->was_probe) {
        meet_beyond(discovery, answer->port, answer->data);
    } else if (answer->attribute == ATTR_NODE_DESCRIPTION) {
        char *description = port_node(fabric, port)->description;
        discovery->changed |=
            answer->data && memcmp(description, answer->data, DESCRIPTION_SIZE) != 0;
        if (answer->data)
            memcpy(description, answer->data, DESCRIPTION_SIZE);
    } else if (!answer->data) {
        scan_end_state(discovery->scan, port)->silent |= !answer->was_set;
    } else if (answer->attribute == ATTR_SWITCH_INFO) {
        take_switch_info(discovery, answer);
    } else {
        take_port_info(discovery, answer->port, answer->data);
    }
}

/* When a switch is gone, its neighbours can say so much sooner than its silence can. */
static void ask_neighbours(struct discovery *discovery, const struct node *node)
{
    struct scan *scan = discovery->scan;
    for (unsigned number = 1; number <= node->port_count; number++) {
        uint32_t port = node->first_port + number;
        uint32_t peer = scan->fabric.ports.at[port].peer;
        if (peer != NONE && !scan->ports.at[port].newly_linked && leads_on(&scan->fabric, peer)) {
            scan->ports.at[peer].stale = true;
            pass_visit(&discovery->pass, scan->fabric.ports.at[peer].node);
        }
    }
}

static bool on_timeout(void *context, const struct answer *answer)
{
    struct discovery *discovery = context;
    const struct fabric *fabric = &discovery->scan->fabric;
    const struct port *port = &fabric->ports.at[answer->port];
    bool was_silent = answer->was_probe ? discovery->scan->ports.at[answer->port].was_silent
                                        : scan_end_state(discovery->scan, port)->was_silent;
    if (discovery->lost_trunk && (was_silent || (answer->was_probe && !port_is_active(port)))) {
        discovery->cut_short = true;
        return false;
    }
    if (!answer->was_probe && answer->attempts == 1)
        ask_neighbours(discovery, port_node(fabric, port));
    return !discovery->error.kind;
}

static const struct pass_ops discovery_ops = {take_step, take_answer, on_timeout};

static void on_origin(struct request *request, const struct reply *reply)
{
    struct discovery *discovery = request->context;
    discovery->awaits_origin = false;
    if (reply->outcome == OUTCOME_ANSWERED)
        meet_origin(discovery, (const struct node_info *)smp_data((const struct smp *)reply->mad));
    else if (reply->outcome == OUTCOME_UNSENT && reply->cause == EINVAL)
        error_set(
            &discovery->error, ERROR_UNREACHABLE,
            "the local port refuses to give its NodeInfo, as it does without the right M_Key");
    else
        error_set(&discovery->error, ERROR_UNREACHABLE, "the local port: reading NodeInfo: %s",
                  reply->outcome == OUTCOME_UNSENT ? strerror(reply->cause) : "no answer");
}

static bool guess_origin_key(struct request *request)
{
    const struct discovery *discovery = request->context;
    struct key_guesses guesses = keyring_guess(discovery->scan->keys, 0, 0);
    smp_set_m_key(&request->smp, guesses.at[guesses.count ? request->attempts % guesses.count : 0]);
    return true;
}

static void ask_origin(struct discovery *discovery)
{
    static const struct request_ops ops = {on_origin, guess_origin_key};
    struct request *request =
        engine_new_request(discovery->engine, CLASS_SMP_DIRECTED, SMP_CLASS_VERSION, METHOD_GET);
    mad_set_attribute(&request->header, ATTR_NODE_INFO);
    smp_set_dr_slid(&request->smp, LID_PERMISSIVE);
    smp_set_dr_dlid(&request->smp, LID_PERMISSIVE);
    request->address.lid = LID_PERMISSIVE;
    request->ops = &ops;
    request->context = discovery;
    guess_origin_key(request);
    engine_submit(discovery->engine, request);
    discovery->awaits_origin = true;
}

void discovery_start(struct discovery *discovery, struct engine *engine, struct scan *scan,
                     bool clears_changes)
{
    *discovery =
        (struct discovery){.engine = engine, .scan = scan, .clears_changes = clears_changes};
    pass_start(&discovery->pass, engine, scan, &discovery_ops, discovery);
    if (scan->fabric.origin == NONE) {
        discovery->is_first = true;
        ask_origin(discovery);
        return;
    }
    FOR_EACH (state, scan->ports)
        state->newly_linked = false;
    scan->ports.at[scan->fabric.origin].stale = true;
    scan->ports.at[scan->fabric.origin].silent = false;
    pass_visit(&discovery->pass, scan->fabric.ports.at[scan->fabric.origin].node);
}

void discovery_retry_silent(struct discovery *discovery, bool patiently)
{
    struct scan *scan = discovery->scan;
    for (uint32_t index = 0; index < scan->ports.count; index++) {
        struct scan_port *state = &scan->ports.at[index];
        uint32_t node = scan->fabric.ports.at[index].node;
        bool is_given_up = state->silent_in_scan && scan->nodes.at[node].unwritable;
        state->was_silent = state->silent || state->beyond == BEYOND_SILENT;
        if (state->silent && !is_given_up && (patiently || scan_node_is_active(scan, node))) {
            state->silent = false;
            discovery_reread(discovery, node);
        }
    }
}

void discovery_reread(struct discovery *discovery, uint32_t index)
{
    struct scan *scan = discovery->scan;
    const struct node *node = &scan->fabric.nodes.at[index];
    scan->nodes.at[index].stale = true;
    scan->nodes.at[index].unchecked = node_is_switch(node);
    for (unsigned number = 1; !node_is_switch(node) && number <= node->port_count; number++)
        scan->ports.at[node->first_port + number].stale = true;
    pass_visit(&discovery->pass, index);
}

/* Puts the ports whose state is in the set up for another probe. */
static void ask_again(struct discovery *discovery, unsigned states)
{
    struct scan *scan = discovery->scan;
    for (uint32_t index = 0; index < scan->ports.count; index++) {
        if (states >> scan->ports.at[index].beyond & 1) {
            scan->ports.at[index].beyond = BEYOND_UNASKED;
            pass_visit(&discovery->pass, scan->fabric.ports.at[index].node);
        }
    }
}

void discovery_check_all(struct discovery *discovery)
{
    FOR_EACH (node, discovery->scan->fabric.switches)
        discovery->scan->nodes.at[*node].unchecked = true;
    pass_visit_switches(&discovery->pass);
    ask_again(discovery, ~(1U << BEYOND_KNOWN));
}

static bool goes_on_forwarding(const struct scan *scan, const struct port *port)
{
    return port_is_active(port_peer(&scan->fabric, port)) &&
           !scan->nodes.at[port->node].unwritable && !scan->ports.at[port->peer].newly_linked;
}

static void drop_silent(struct discovery *discovery)
{
    struct scan *scan = discovery->scan;
    FOR_EACH (port, scan->fabric.ports) {
        const struct scan_port *end = scan_end_state(scan, port);
        if (port->peer == NONE)
            continue;
        discovery->changed |= end->silent != end->was_silent;
        if (end->silent && !goes_on_forwarding(scan, port)) {
            scan->ports.at[port->peer].beyond = BEYOND_SILENT;
            scan_unlink(scan, port->peer);
            discovery->changed = true;
        }
    }
    if (!scan_reaches_all(scan)) {
        struct scan whole = *scan;
        scan_copy(scan, &whole);
        scan_free(&whole);
    }
}

static void finish(struct discovery *discovery)
{
    struct scan *scan = discovery->scan;
    if (scan->ports.at[scan->fabric.origin].silent) {
        error_set(&discovery->error, ERROR_UNREACHABLE, "the local port does not answer");
        return;
    }
    drop_silent(discovery);
    for (uint32_t index = 0; index < scan->ports.count; index++) {
        struct port *port = &scan->fabric.ports.at[index];
        bool in_use = port_is_end(&scan->fabric, port) && scan_hops(scan, index) != UNREACHED;
        uint16_t lid = in_use ? port_info_lid(&port->info) : 0;
        port->lid = lid <= LID_MAX_UNICAST ? lid : 0;
        port->lmc = port->lid ? port_info_lmc(&port->info) : 0;
        port->unrouted = false;
        scan->ports.at[index].silent_in_scan = scan->ports.at[index].silent;
        if (scan->ports.at[index].beyond == BEYOND_TOO_FAR)
            error_set(
                &discovery->error, ERROR_INPUT,
                "the fabric goes on beyond %s, past the %d hops that a directed route can have",
                port_name(&scan->fabric, port).text, MAX_HOPS);
    }
}

/* A claim can fail on a cable that moved, or on a route that was not yet the shortest. The first
 * probes gave up before anything was known of loss. */
static unsigned doubtful_states(const struct discovery *discovery)
{
    if (discovery->wave != WAVE_SECOND_LOOK)
        return 0;
    bool is_lossy = engine_sees_loss(discovery->engine) && discovery->is_first;
    return 1U << BEYOND_CLAIMED | 1U << BEYOND_TOO_FAR | (unsigned)is_lossy << BEYOND_SILENT;
}

static bool visit_leftovers(struct discovery *discovery)
{
    struct scan *scan = discovery->scan;
    bool any = false;
    FOR_EACH (port, scan->fabric.ports) {
        uint32_t index = port_index(&scan->fabric, port);
        const struct scan_node *node = &scan->nodes.at[port->node];
        bool is_stale = port->number ? scan->ports.at[index].stale
                                     : port->guid && (scan->ports.at[index].stale || node->stale ||
                                                      node->unchecked);
        if (is_stale && is_reached(scan, index)) {
            pass_visit(&discovery->pass, port->node);
            any = true;
        }
    }
    return any;
}

bool discovery_run(struct discovery *discovery)
{
    while (!discovery->awaits_origin && pass_run(&discovery->pass)) {
        if (discovery->error.kind)
            return true;
        if (discovery->wave == WAVE_SECOND_LOOK) {
            if (visit_leftovers(discovery))
                continue;
            finish(discovery);
            return true;
        }
        discovery->wave++;
        ask_again(discovery, 1U << BEYOND_UNASKED | doubtful_states(discovery));
    }
    return false;
}

void discovery_stop(struct discovery *discovery)
{
    if (discovery->awaits_origin)
        engine_cancel(discovery->engine, discovery);
    pass_stop(&discovery->pass);
}
