#include "scan/pass.h"

#include "scan/key_choice.h"

enum { PENDING_PER_NODE = 4, ROUTED_ATTEMPTS = 3 };

/* A request's `purpose`: the detour that it last took, and what kind it is. */
enum { DETOUR_MASK = 0xff, IS_PROBE = 0x100, IS_ROUTED = 0x200 };

void pass_start(struct pass *pass, struct engine *engine, struct scan *scan,
                const struct pass_ops *ops, void *context)
{
    pass_stop(pass);
    *pass = (struct pass){.engine = engine, .scan = scan, .ops = ops, .context = context};
}

void pass_stop(struct pass *pass)
{
    if (pass->pending)
        engine_cancel(pass->engine, pass);
    ARRAY_FREE(pass->nodes);
    ARRAY_FREE(pass->queue);
    *pass = (struct pass){0};
}

static struct pass_node *state_of(struct pass *pass, uint32_t node)
{
    while (pass->nodes.count <= node)
        ARRAY_PUSH(pass->nodes, (struct pass_node){.ended = true});
    return &pass->nodes.at[node];
}

void pass_visit(struct pass *pass, uint32_t node)
{
    struct pass_node *state = state_of(pass, node);
    if (!state->queued)
        ARRAY_PUSH(pass->queue, node);
    state->queued = true;
}

void pass_visit_all(struct pass *pass)
{
    for (uint32_t node = 0; node < pass->scan->fabric.nodes.count; node++)
        pass_visit(pass, node);
}

void pass_visit_switches(struct pass *pass)
{
    FOR_EACH (node, pass->scan->fabric.switches)
        pass_visit(pass, *node);
}

static void advance(struct pass *pass, uint32_t node)
{
    while (!pass->nodes.at[node].ended && pass->nodes.at[node].pending < PENDING_PER_NODE) {
        enum step result = pass->ops->step(pass->context, node, pass->nodes.at[node].step);
        if (result == STEP_WAIT)
            return;
        pass->nodes.at[node].step++;
        pass->nodes.at[node].ended = result == STEP_END;
    }
}

bool pass_run(struct pass *pass)
{
    while (pass->started < pass->queue.count && pass->pending < 2 * engine_window(pass->engine)) {
        uint32_t node = pass->queue.at[pass->started++];
        struct pass_node *state = &pass->nodes.at[node];
        *state = (struct pass_node){.pending = state->pending, .probes = state->probes};
        advance(pass, node);
    }
    return !pass->pending;
}

bool pass_has_stragglers(const struct pass *pass)
{
    return pass->pending && pass->started == pass->queue.count &&
           pass->pending <= engine_window(pass->engine) / 2;
}

bool pass_drop_stragglers(struct pass *pass, bool active_too)
{
    struct scan *scan = pass->scan;
    bool dropped = false;
    for (uint32_t index = 0; index < pass->nodes.count; index++) {
        const struct node *node = &scan->fabric.nodes.at[index];
        if (pass->nodes.at[index].pending == pass->nodes.at[index].probes ||
            index == scan->fabric.ports.at[scan->fabric.origin].node ||
            (!active_too && scan_node_is_active(scan, index)))
            continue;
        for (unsigned number = 0; number <= node->port_count; number++)
            if (node_port(&scan->fabric, node, number)->guid)
                scan->ports.at[node->first_port + number].silent = true;
        dropped = true;
    }
    return dropped;
}

static uint32_t end_of(const struct pass *pass, uint32_t port)
{
    const struct fabric *fabric = &pass->scan->fabric;
    return port_index(fabric, port_end(fabric, &fabric->ports.at[port]));
}

static struct answer answer_to(const struct request *request, const struct reply *reply)
{
    bool answered = reply->outcome == OUTCOME_ANSWERED;
    return (struct answer){
        .outcome = reply->outcome,
        .cause = reply->cause,
        .port = request->subject,
        .attribute = mad_attribute(&request->header),
        .modifier = mad_modifier(&request->header),
        .attempts = request->attempts,
        .was_set = mad_method(&request->header) == METHOD_SET,
        .was_probe = request->purpose & IS_PROBE,
        .data = answered ? smp_data((const struct smp *)reply->mad) : NULL,
        .sent = smp_data(&request->smp),
    };
}

static struct request *submit(struct pass *pass, uint32_t port, unsigned method, unsigned attribute,
                              uint32_t modifier, bool is_probe);

/* True if the port hid its key, and is being asked again with another. */
static bool try_next_key(struct pass *pass, const struct request *request,
                         const struct reply *reply)
{
    if (reply->outcome != OUTCOME_ANSWERED || request->purpose & IS_ROUTED ||
        mad_method(&request->header) != METHOD_GET)
        return false;
    uint64_t key = key_to_try_next(pass->scan, request->subject, (const struct smp *)reply->mad,
                                   smp_m_key(&request->smp));
    struct request *again = key ? submit(pass, request->subject, METHOD_GET, ATTR_PORT_INFO,
                                         mad_modifier(&request->header), false)
                                : NULL;
    if (again)
        smp_set_m_key(&again->smp, key);
    return again != NULL;
}

static void on_done(struct request *request, const struct reply *reply)
{
    struct pass *pass = request->context;
    uint32_t node = pass->scan->fabric.ports.at[request->subject].node;
    pass->pending--;
    pass->nodes.at[node].pending--;
    if (request->purpose & IS_PROBE)
        pass->nodes.at[node].probes--;
    if (reply->outcome == OUTCOME_CANCELLED || try_next_key(pass, request, reply))
        return;

    struct answer answer = answer_to(request, reply);
    /* SMInfo is answered by a program, whose silence says nothing of the node. */
    bool asked_agent =
        !(request->purpose & (IS_PROBE | IS_ROUTED)) && answer.attribute != ATTR_SM_INFO;
    if (!reply->mad && asked_agent)
        pass->scan->ports.at[end_of(pass, answer.port)].silent = true;
    if (reply->mad && request->attempts > 1)
        pass->scan->nodes.at[node].detour = request->purpose & DETOUR_MASK;
    pass->ops->answer(pass->context, &answer);
    advance(pass, node);
}

/* The route may be what is broken, so attempts take turns between it and others. */
static bool on_retry(struct request *request)
{
    struct pass *pass = request->context;
    if (request->purpose & IS_ROUTED)
        return request->attempts < ROUTED_ATTEMPTS;
    struct answer answer = answer_to(request, &(struct reply){.outcome = OUTCOME_SILENT});
    if (pass->scan->ports.at[end_of(pass, answer.port)].silent ||
        (pass->ops->timeout && !pass->ops->timeout(pass->context, &answer)))
        return false;
    unsigned detour = request->attempts % 2 ? request->attempts & DETOUR_MASK : 0;
    request->purpose = (request->purpose & IS_PROBE) | detour;
    smp_set_m_key(&request->smp,
                  key_for_attempt(pass->scan, answer.port, answer.was_probe, request->attempts));
    return scan_route(pass->scan, answer.port, answer.was_probe, detour, &request->smp);
}

static const struct request_ops request_ops = {on_done, on_retry};

static struct request *new_request(struct engine *engine, struct scan *scan, uint32_t port,
                                   unsigned method, unsigned attribute, unsigned detour,
                                   bool is_probe)
{
    const struct port *end = port_end(&scan->fabric, &scan->fabric.ports.at[port]);
    if (scan_hops(scan, port_index(&scan->fabric, end)) + is_probe > MAX_HOPS)
        return NULL;
    struct request *request =
        engine_new_request(engine, CLASS_SMP_DIRECTED, SMP_CLASS_VERSION, method);
    mad_set_attribute(&request->header, attribute);
    scan_route(scan, port, is_probe, detour, &request->smp);
    smp_set_m_key(&request->smp, key_for_attempt(scan, port, is_probe, 0));
    request->address.lid = LID_PERMISSIVE;
    return request;
}

struct request *scan_new_request(struct engine *engine, struct scan *scan, uint32_t port,
                                 unsigned method, unsigned attribute, unsigned detour)
{
    return new_request(engine, scan, port, method, attribute, detour, false);
}

static void track(struct pass *pass, uint32_t port, struct request *request, uint32_t purpose)
{
    uint32_t node = pass->scan->fabric.ports.at[port].node;
    request->node = purpose ? NONE : node;
    request->ops = &request_ops;
    request->context = pass;
    request->subject = port;
    request->purpose = purpose;
    engine_submit(pass->engine, request);
    state_of(pass, node)->pending++;
    if (purpose == IS_PROBE)
        state_of(pass, node)->probes++;
    pass->pending++;
}

/* The request may still be edited. NULL if it cannot be sent. */
static struct request *submit(struct pass *pass, uint32_t port, unsigned method, unsigned attribute,
                              uint32_t modifier, bool is_probe)
{
    struct scan *scan = pass->scan;
    uint32_t node = scan->fabric.ports.at[port].node;
    if (scan->ports.at[end_of(pass, port)].silent)
        return NULL;
    struct request *request = new_request(pass->engine, scan, port, method, attribute,
                                          scan->nodes.at[node].detour, is_probe);
    if (!request)
        return NULL;
    mad_set_modifier(&request->header, modifier);
    track(pass, port, request, is_probe ? IS_PROBE : 0);
    return request;
}

void pass_submit_routed(struct pass *pass, uint32_t port, struct request *request)
{
    track(pass, port, request, IS_ROUTED);
}

void pass_get(struct pass *pass, uint32_t port, unsigned attribute, uint32_t modifier)
{
    submit(pass, port, METHOD_GET, attribute, modifier, false);
}

void pass_set(struct pass *pass, uint32_t port, unsigned attribute, uint32_t modifier,
              const void *data, size_t size)
{
    struct request *request = submit(pass, port, METHOD_SET, attribute, modifier, false);
    if (request)
        memcpy(smp_edit_data(&request->smp), data, size);
}

bool pass_probe(struct pass *pass, uint32_t port)
{
    return submit(pass, port, METHOD_GET, ATTR_NODE_INFO, 0, true) != NULL;
}
