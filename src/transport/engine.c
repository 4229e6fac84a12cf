#include "transport/engine.h"

#include <assert.h>

#include "base/alloc.h"
#include "base/guid_map.h"
#include "transport/patience.h"

/* The port reports timeouts itself, but says nothing of a send that fails in the hardware. */
#define BACKSTOP SECOND

/* The low half of a TID is a serial number, a slot and an attempt. Each attempt has its own TID,
 * since the kernel refuses one that is still pending. */
enum { ATTEMPT_BITS = __builtin_popcount(ENGINE_ATTEMPT_MASK), SLOT_BITS = 10 };
enum { SERIAL_SHIFT = ATTEMPT_BITS + SLOT_BITS, SERIALS = (1 << (32 - SERIAL_SHIFT)) - 1 };
_Static_assert(ENGINE_MAX_WINDOW <= 1 << SLOT_BITS, "a TID names every slot");

enum { REPLIES_TO_RECOVER = 8 };

struct queue {
    struct request *first;
    struct request *last;
};

struct node_window {
    struct queue waiting;
    unsigned admitted; /* ready or in flight */
    unsigned caution;  /* after a timeout the window is 1, until so many replies have come */
    struct round_trip round_trip;
};

struct slot {
    struct request *request;
    uint32_t serial;
};

struct engine {
    struct mad_port *port;
    unsigned window;
    unsigned node_window;
    struct queue ready;
    ARRAY(struct node_window) nodes;
    struct slot *slots;
    ARRAY(uint32_t) free_slots;
    struct request *spare;
    uint64_t next_deadline; /* no request's is earlier */
    struct patience patience;
    struct engine_counts counts;
};

static void queue_push(struct queue *queue, struct request *request)
{
    request->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = request;
    queue->last = request;
}

static struct request *queue_pop(struct queue *queue)
{
    struct request *request = queue->first;
    if (request)
        queue->first = request->next;
    return request;
}

struct engine *engine_create(struct mad_port *port, const struct engine_options *options)
{
    struct engine *engine = NEW(struct engine);
    engine->port = port;
    engine->window = options->window ? options->window : ENGINE_DEFAULT_WINDOW;
    engine->node_window = options->node_window ? options->node_window : ENGINE_DEFAULT_NODE_WINDOW;
    engine->next_deadline = NEVER;
    assert(engine->window <= ENGINE_MAX_WINDOW);
    engine->slots = NEW_ARRAY(struct slot, engine->window);
    for (uint32_t slot = 0; slot < engine->window; slot++)
        ARRAY_PUSH(engine->free_slots, slot);
    return engine;
}

struct request *engine_new_request(struct engine *engine, unsigned mgmt_class,
                                   unsigned class_version, unsigned method)
{
    static const struct request blank = {.node = NONE};
    struct request *request = engine->spare ? engine->spare : NEW(struct request);
    engine->spare = request->next;
    *request = blank;
    mad_set_base_version(&request->header, MAD_BASE_VERSION);
    mad_set_mgmt_class(&request->header, mgmt_class);
    mad_set_class_version(&request->header, class_version);
    mad_set_method(&request->header, method);
    return request;
}

static struct node_window *node_of(const struct engine *engine, const struct request *request)
{
    return request->node == NONE ? NULL : &engine->nodes.at[request->node];
}

static bool has_room(const struct engine *engine, const struct node_window *node)
{
    return node->admitted < (node->caution ? 1 : engine->node_window);
}

void engine_submit(struct engine *engine, struct request *request)
{
    if (request->node != NONE) {
        while (engine->nodes.count <= request->node)
            ARRAY_PUSH(engine->nodes, (struct node_window){0});
        struct node_window *node = &engine->nodes.at[request->node];
        if (node->waiting.first || !has_room(engine, node)) {
            queue_push(&node->waiting, request);
            return;
        }
        node->admitted++;
    }
    queue_push(&engine->ready, request);
}

static uint32_t slot_of(uint32_t tid)
{
    return tid >> ATTEMPT_BITS & ((1 << SLOT_BITS) - 1);
}

/* Gives up the places that an admitted request holds. */
static void release(struct engine *engine, const struct request *request)
{
    if (request->first_tid) {
        engine->slots[slot_of(request->first_tid)].request = NULL;
        ARRAY_PUSH(engine->free_slots, slot_of(request->first_tid));
    }
    struct node_window *node = node_of(engine, request);
    if (!node)
        return;
    node->admitted--;
    for (; node->waiting.first && has_room(engine, node); node->admitted++)
        queue_push(&engine->ready, queue_pop(&node->waiting));
}

static void tell_owner(struct engine *engine, struct request *request, const struct reply *reply)
{
    request->ops->done(request, reply);
    request->next = engine->spare;
    engine->spare = request;
}

static void complete(struct engine *engine, struct request *request, struct reply reply)
{
    release(engine, request);
    tell_owner(engine, request, &reply);
}

static unsigned timeout_for(const struct engine *engine, const struct request *request)
{
    const struct node_window *node = node_of(engine, request);
    if (request->timeout_ms)
        return request->timeout_ms;
    return patience_timeout_ms(&engine->patience, node ? &node->round_trip : NULL,
                               request->attempts);
}

static void transmit(struct engine *engine, struct request *request, uint64_t now)
{
    unsigned timeout_ms = timeout_for(engine, request);
    mad_set_tid(&request->header, request->first_tid + request->attempts++);
    request->sent_at = now;
    request->deadline = now + timeout_ms * MILLISECOND + BACKSTOP;
    engine->next_deadline = earlier(engine->next_deadline, request->deadline);
    engine->counts.sent++;

    struct datagram datagram = {request->address, &request->header, MAD_SIZE, false};
    int failure = engine->port->ops->send(engine->port, &datagram, timeout_ms);
    if (failure)
        complete(engine, request, (struct reply){.outcome = OUTCOME_UNSENT, .cause = failure});
}

static void try_again(struct engine *engine, struct request *request, uint64_t now)
{
    if (request->node != NONE)
        node_of(engine, request)->caution = REPLIES_TO_RECOVER;
    if (request->attempts >= patience_attempts(&engine->patience) ||
        (request->ops->retry && !request->ops->retry(request))) {
        complete(engine, request, (struct reply){.outcome = OUTCOME_SILENT});
        return;
    }
    engine->counts.retries++;
    transmit(engine, request, now);
}

static struct request *request_for(const struct engine *engine, const struct datagram *datagram)
{
    uint32_t tid = (uint32_t)mad_tid(datagram->mad);
    struct request *request = NULL;
    if (slot_of(tid) < engine->window)
        request = engine->slots[slot_of(tid)].request;
    if (!request || tid - request->first_tid >= request->attempts ||
        mad_mgmt_class(datagram->mad) != mad_mgmt_class(&request->header))
        return NULL;
    if (datagram->timed_out || !class_is_smp(mad_mgmt_class(datagram->mad)))
        return request;
    bool fits = datagram->length >= MAD_SIZE &&
                mad_attribute(datagram->mad) == mad_attribute(&request->header);
    return fits ? request : NULL;
}

static void learn_from(struct engine *engine, const struct request *request, uint64_t now)
{
    struct node_window *node = node_of(engine, request);
    patience_learn(&engine->patience, now - request->sent_at, request->attempts);
    if (node) {
        round_trip_learn(&node->round_trip, now - request->sent_at);
        node->caution -= node->caution > 0;
    }
}

bool engine_receive(struct engine *engine, const struct datagram *datagram, uint64_t now)
{
    if (!datagram->timed_out && !mad_is_response(datagram->mad))
        return false;
    struct request *request = request_for(engine, datagram);
    if (!request) {
        engine->counts.strays += !datagram->timed_out;
        return true;
    }

    unsigned attempt = mad_tid(datagram->mad) & ENGINE_ATTEMPT_MASK;
    bool is_latest = attempt + 1 == request->attempts;
    uint16_t status = mad_result(datagram->mad);
    if (datagram->timed_out) {
        if (is_latest)
            try_again(engine, request, now);
    } else if (status == STATUS_BUSY) {
        request->deadline = now + timeout_for(engine, request) * MILLISECOND;
        engine->next_deadline = earlier(engine->next_deadline, request->deadline);
    } else {
        if (is_latest && !request->timeout_ms)
            learn_from(engine, request, now);
        enum outcome outcome = status ? OUTCOME_REFUSED : OUTCOME_ANSWERED;
        complete(engine, request, (struct reply){outcome, status, datagram->mad, datagram->length});
    }
    return true;
}

static void retry_overdue(struct engine *engine, uint64_t now)
{
    engine->next_deadline = NEVER;
    for (unsigned slot = 0; slot < engine->window; slot++) {
        struct request *request = engine->slots[slot].request;
        if (request && request->deadline <= now)
            try_again(engine, request, now);
        else if (request)
            engine->next_deadline = earlier(engine->next_deadline, request->deadline);
    }
}

bool engine_can_send(const struct engine *engine)
{
    return engine->ready.first && engine->free_slots.count;
}

uint64_t engine_run(struct engine *engine, uint64_t now)
{
    if (now >= engine->next_deadline)
        retry_overdue(engine, now);
    while (engine_can_send(engine)) {
        uint32_t index = engine->free_slots.at[--engine->free_slots.count];
        struct slot *slot = &engine->slots[index];
        slot->request = queue_pop(&engine->ready);
        /* Never 0: OpenSM takes a TID whose low half is 0 for no TID. */
        slot->serial = slot->serial < SERIALS ? slot->serial + 1 : 1;
        slot->request->first_tid = slot->serial << SERIAL_SHIFT | index << ATTEMPT_BITS;
        transmit(engine, slot->request, now);
    }
    return engine->free_slots.count == engine->window ? NEVER : engine->next_deadline;
}

static bool belongs_to(const struct request *request, const void *context)
{
    return !context || request->context == context;
}

static struct queue take_from(struct queue *queue, const void *context)
{
    struct queue all = *queue;
    struct queue taken = {0};
    *queue = (struct queue){0};
    for (struct request *request; (request = queue_pop(&all));)
        queue_push(belongs_to(request, context) ? &taken : queue, request);
    return taken;
}

void engine_cancel(struct engine *engine, const void *context)
{
    const struct reply cancelled = {.outcome = OUTCOME_CANCELLED};
    struct request *request;
    /* Waiting ones go first, or completing the others would admit them. */
    for (uint32_t node = 0; node < engine->nodes.count; node++) {
        struct queue waiting = take_from(&engine->nodes.at[node].waiting, context);
        while ((request = queue_pop(&waiting)))
            tell_owner(engine, request, &cancelled);
    }
    struct queue ready = take_from(&engine->ready, context);
    while ((request = queue_pop(&ready)))
        complete(engine, request, cancelled);
    for (unsigned slot = 0; slot < engine->window; slot++)
        if ((request = engine->slots[slot].request) && belongs_to(request, context))
            complete(engine, request, cancelled);
}

void engine_destroy(struct engine *engine)
{
    engine_cancel(engine, NULL);
    while (engine->spare) {
        struct request *request = engine->spare;
        engine->spare = request->next;
        free(request);
    }
    ARRAY_FREE(engine->nodes);
    ARRAY_FREE(engine->free_slots);
    free(engine->slots);
    free(engine);
}

bool engine_sees_loss(const struct engine *engine)
{
    return patience_sees_loss(&engine->patience);
}

unsigned engine_window(const struct engine *engine)
{
    return engine->window;
}

const struct engine_counts *engine_counts(const struct engine *engine)
{
    return &engine->counts;
}
