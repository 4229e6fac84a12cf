#include "query/query.h"

#include <errno.h>
#include <poll.h>

#include "scan/discovery.h"
#include "sm/manager.h"
#include "wire/sa.h"
#include "wire/words.h"

#define PROGRESS_INTERVAL (100 * MILLISECOND)

enum { DATAGRAMS_PER_BATCH = 1024, LONGEST_CALL_MS = 10000 };

void query_open(struct query *query, struct mad_port *port, const struct engine_options *options)
{
    *query = (struct query){.port = port, .scan = SCAN_EMPTY};
    query->engine = engine_create(port, options);
    query->next_progress = clock_now() + PROGRESS_INTERVAL;
    port->ops->view(port, &query->local);
}

void query_close(struct query *query)
{
    engine_destroy(query->engine);
    if (query->manager)
        manager_destroy(query->manager);
    scan_free(&query->scan);
    name_map_free(&query->names);
    keyring_free(&query->keys);
}

static bool manager_has_settled(void *context)
{
    return manager_last_sweep(context) && !manager_phase(context);
}

bool query_embed_manager(struct query *query, struct mad_port *port,
                         const struct manager_options *options, struct error *error)
{
    query->manager = manager_create(port, options, error);
    if (!query->manager)
        return false;
    query_wait(query, manager_has_settled, query->manager, NEVER);
    query->port->ops->view(query->port, &query->local);
    *error = manager_last_sweep(query->manager)->error;
    return !error->kind;
}

bool query_use(struct query *query, const struct mad_agent *agent, struct error *error)
{
    bool *has_agent = &query->has_agent[agent->mgmt_class];
    if (!*has_agent)
        *has_agent = query->port->ops->add_agent(query->port, agent, error);
    return *has_agent;
}

bool query_needs_lids(const struct query *query, struct error *error)
{
    if (query->local.state >= PORT_ACTIVE && query->local.lid)
        return true;
    return FAIL(error, ERROR_UNREACHABLE, "%s is not Active: %s", query->port->name,
                query->local.state <= PORT_DOWN ? "it has no link"
                                                : "no subnet manager has brought it up");
}

struct mad_address query_address(const struct query *query, uint16_t lid)
{
    return (struct mad_address){.lid = lid, .qp = 1, .pkey_index = query->local.default_pkey_index};
}

struct request *query_sa_request(const struct query *query, unsigned method, unsigned attribute)
{
    struct request *request = engine_new_request(query->engine, CLASS_SA, SA_CLASS_VERSION, method);
    mad_set_attribute(&request->header, attribute);
    request->address = query_address(query, query->local.sm_lid);
    request->address.sl = query->local.sm_sl;
    return request;
}

bool query_has_keys(const struct query *query)
{
    return query->keys.m_key || query->keys.secret.is_set || query->keys.given.entries.count;
}

void query_receive(struct query *query, uint64_t now)
{
    struct mad_port *port = query->port;
    struct datagram datagram;
    port->ops->poll(port, now);
    for (unsigned i = 0; i < DATAGRAMS_PER_BATCH && port->ops->receive(port, &datagram); i++)
        if (!engine_receive(query->engine, &datagram, now) && query->on_request)
            query->on_request(query->context, &datagram);
}

uint64_t query_send(struct query *query, uint64_t now)
{
    uint64_t deadline = engine_run(query->engine, now);
    if (query->manager)
        deadline = earlier(deadline, manager_run(query->manager, now));
    return earlier(deadline, query->port->ops->poll(query->port, now));
}

static void sleep_until(const struct query *query, uint64_t deadline)
{
    uint64_t now = clock_now();
    if (deadline <= now)
        return;
    uint64_t wait = earlier(deadline - now, PROGRESS_INTERVAL);
    struct pollfd arrivals = {.fd = query->port->fd, .events = POLLIN};
    ppoll(&arrivals, 1, &(struct timespec){.tv_nsec = (long)wait}, NULL);
}

bool query_wait(struct query *query, bool (*is_over)(void *context), void *context,
                uint64_t deadline)
{
    for (uint64_t now = clock_now(); now < deadline; now = clock_now()) {
        query_receive(query, now);
        if (is_over(context))
            return true;
        uint64_t next = query_send(query, now);
        /* A request that the port refuses is completed while sending. */
        if (next > now && is_over(context))
            return true;
        if (query->on_progress && now >= query->next_progress) {
            query->on_progress(query->context, engine_counts(query->engine)->sent);
            query->next_progress = now + PROGRESS_INTERVAL;
        }
        if (!engine_can_send(query->engine))
            sleep_until(query, earlier(next, deadline));
    }
    return false;
}

static bool never(void *context)
{
    (void)context;
    return false;
}

void query_pause(struct query *query, uint64_t until)
{
    query_wait(query, never, NULL, until);
}

bool query_answered(const struct query *query, const struct request *request,
                    const struct reply *reply, struct error *error)
{
    /* A port meets a wrong key with silence, and the local driver with EINVAL. */
    bool is_smp = class_is_smp(mad_mgmt_class(&request->header));
    const char *hint = is_smp ? "; if the port has an M_Key, the right one must be given" : "";
    if (reply->outcome == OUTCOME_REFUSED)
        error_set(error, ERROR_FAULT, "refused: %s (status 0x%04x)",
                  status_words(mad_mgmt_class(&request->header), (unsigned)reply->cause),
                  (unsigned)reply->cause);
    else if (reply->outcome == OUTCOME_UNSENT)
        error_set(error, ERROR_UNREACHABLE, "%s: sending: %s%s", query->port->name,
                  strerror(reply->cause), reply->cause == EINVAL ? hint : "");
    else if (reply->outcome != OUTCOME_ANSWERED && !query->port->ops->failed(query->port, error))
        error_set(error, ERROR_FAULT, "no answer%s", hint);
    return reply->outcome == OUTCOME_ANSWERED;
}

struct call {
    const struct query *query;
    struct buffer *reply;
    struct error *error;
    enum outcome outcome;
    bool is_over;
};

static void end_call(struct request *request, const struct reply *reply)
{
    struct call *call = request->context;
    call->outcome = reply->outcome;
    call->is_over = true;
    query_answered(call->query, request, reply, call->error);
    if (reply->mad)
        buffer_add(call->reply, reply->mad, reply->length);
}

/* A second trap would be a second event. */
static bool may_repeat(struct request *request)
{
    return mad_method(&request->header) != METHOD_TRAP &&
           request->attempts * request->timeout_ms < LONGEST_CALL_MS;
}

static bool call_is_over(void *context)
{
    return ((const struct call *)context)->is_over;
}

enum outcome query_call(struct query *query, struct request *request, struct buffer *reply,
                        struct error *error)
{
    static const struct request_ops ops = {end_call, may_repeat};
    struct call call = {.query = query, .reply = reply, .error = error};
    reply->length = 0;
    request->ops = &ops;
    request->context = &call;
    engine_submit(query->engine, request);
    query_wait(query, call_is_over, &call, NEVER);
    return call.outcome;
}

static bool discovery_is_over(void *context)
{
    return discovery_run(context);
}

bool query_scan(struct query *query, struct error *error)
{
    static const struct mad_agent directed = {CLASS_SMP_DIRECTED, SMP_CLASS_VERSION, false, 0, 0};
    if (query->has_scan)
        return true;
    if (!query_use(query, &directed, error))
        return false;
    struct discovery discovery;
    query->scan.keys = &query->keys;
    discovery_start(&discovery, query->engine, &query->scan, false);
    query_wait(query, discovery_is_over, &discovery, NEVER);
    discovery_stop(&discovery);
    name_map_apply(&query->names, &query->scan.fabric);
    *error = discovery.error;
    query->has_scan = !error->kind;
    return query->has_scan;
}
