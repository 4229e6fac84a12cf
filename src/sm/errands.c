#include "sm/errands.h"

enum { ERRAND_WINDOW = 8, MOST_ATTEMPTS = 3 };

void errands_add(struct errands *errands, const struct errand *errand)
{
    ARRAY_PUSH(errands->queue, *errand);
}

/* What is asked of a node that is silent would only time out in its turn. */
static void fail_the_rest_of(struct errands *errands, uint32_t port)
{
    const struct port *ports = errands->scan->fabric.ports.at;
    while (errands->started < errands->queue.count) {
        struct errand errand = errands->queue.at[errands->started];
        if (ports[errand.port].node != ports[port].node)
            return;
        errands->started++;
        sa_errand_done(errands->sa, &errand, NULL);
    }
}

static void on_done(struct request *request, const struct reply *reply)
{
    struct errands *errands = request->context;
    errands->in_flight--;
    if (reply->outcome == OUTCOME_CANCELLED)
        return;
    struct errand errand = {request->subject,
                            mad_modifier(&request->header),
                            mad_attribute(&request->header),
                            mad_method(&request->header) == METHOD_SET,
                            {0}};
    bool answered = reply->outcome == OUTCOME_ANSWERED;
    sa_errand_done(errands->sa, &errand,
                   answered ? smp_data((const struct smp *)reply->mad) : NULL);
    if (!reply->mad)
        fail_the_rest_of(errands, errand.port);
}

static bool on_retry(struct request *request)
{
    return request->attempts < MOST_ATTEMPTS;
}

static void start(struct errands *errands, struct errand errand)
{
    static const struct request_ops ops = {on_done, on_retry};
    struct request *request =
        scan_new_request(errands->engine, errands->scan, errand.port,
                         errand.is_set ? METHOD_SET : METHOD_GET, errand.attribute, 0);
    if (!request) {
        sa_errand_done(errands->sa, &errand, NULL);
        return;
    }
    mad_set_modifier(&request->header, errand.modifier);
    memcpy(smp_edit_data(&request->smp), errand.data, sizeof errand.data);
    request->ops = &ops;
    request->context = errands;
    request->subject = errand.port;
    engine_submit(errands->engine, request);
    errands->in_flight++;
}

void errands_run(struct errands *errands)
{
    while (errands->started < errands->queue.count && errands->in_flight < ERRAND_WINDOW)
        start(errands, errands->queue.at[errands->started++]);
    if (errands->started <= errands->queue.count / 2)
        return;
    errands->queue.count -= errands->started;
    memmove(errands->queue.at, errands->queue.at + errands->started,
            errands->queue.count * sizeof(struct errand));
    errands->started = 0;
}

void errands_cancel(struct errands *errands)
{
    if (errands->in_flight)
        engine_cancel(errands->engine, errands);
    ARRAY_FREE(errands->queue);
    errands->started = 0;
}
