#include <inttypes.h>

#include "api/objects.h"
#include "fabric/names.h"
#include "query/change.h"
#include "query/records.h"

/* Free the access either way. It only reads the words. */
static bool open_access(struct access *access, const char *attribute, const char *const *words,
                        struct error *error)
{
    if (!access_open(access, attribute, error))
        return false;
    for (; words && *words; words++)
        if (!access_take(access, (char *)*words, error))
            return false;
    return true;
}

static bool set_fields(struct access *access, uint8_t data[MAD_SIZE], struct error *error)
{
    struct change change;
    if (access->info->id == CLASS_SA)
        return FAIL(error, ERROR_INPUT, "the SA's records cannot be set");
    if (!access->assignments.count)
        return FAIL(error, ERROR_INPUT, "no field is assigned");
    if (!change_make(&change, access, false, error))
        return false;
    memcpy(data, change.after, MAD_SIZE);
    return true;
}

static ibw_attr *call(ibw_port *port, const char *attribute, const char *target,
                      const char *const *words,
                      bool (*exchange)(struct access *, uint8_t[MAD_SIZE], struct error *),
                      ibw_error *error)
{
    struct access access;
    struct error cause;
    uint8_t data[MAD_SIZE];
    ibw_attr *attr = NULL;
    if (open_access(&access, attribute, words, &cause) &&
        access_aim(&access, port_query(port), target, 0, &cause)) {
        if (exchange(&access, data, &cause))
            attr = public_attr(access.attribute->layout, data);
        else
            error_prefix(&cause, "%s of %s", access.attribute->layout->name, target);
    }
    if (!attr)
        port_fail(port, error, &cause);
    access_free(&access);
    return attr;
}

ibw_attr *ibw_get(ibw_port *port, const char *attribute, const char *target,
                  const char *const *words, ibw_error *error)
{
    return call(port, attribute, target, words, access_get, error);
}

ibw_attr *ibw_set(ibw_port *port, const char *attribute, const char *target,
                  const char *const *words, ibw_error *error)
{
    return call(port, attribute, target, words, set_fields, error);
}

struct submitted {
    ibw_port *port;
    ibw_listener *listener;
    void *context;
    uint64_t node_guid;
    unsigned number;
    unsigned data_offset;
    struct error *failure; /* or NULL */
    ibw_attr attr;
};

static void take_answer(struct request *request, const struct reply *reply)
{
    struct submitted *submitted = request->context;
    ibw_port *port = submitted->port;
    const struct wire_layout *layout = submitted->attr.layout;
    struct error cause;
    if (query_answered(&port->query, request, reply, &cause) &&
        (reply->length >= submitted->data_offset + layout->size ||
         FAIL(&cause, ERROR_FAULT, "its answer is too short"))) {
        memcpy(submitted->attr.bytes, (const uint8_t *)reply->mad + submitted->data_offset,
               layout->size);
    } else {
        error_prefix(&cause, "%s of 0x%016" PRIx64 ":%u", layout->name, submitted->node_guid,
                     submitted->number);
        submitted->failure = alloc_copy(&cause, sizeof cause);
    }
    port->unanswered--;
    ARRAY_PUSH(port->answered, submitted);
}

/* Port 0 of an adapter stands for its first that has a link. NONE on failure. */
static uint32_t find_scanned(struct query *query, uint64_t guid, unsigned number,
                             struct error *error)
{
    if (!query_scan(query, error))
        return NONE;
    const struct fabric *fabric = &query->scan.fabric;
    uint32_t index = guid_map_get(&fabric->node_by_guid, guid);
    if (index == NONE) {
        error_set(error, ERROR_INPUT, "the latest scan has no node 0x%016" PRIx64, guid);
        return NONE;
    }
    const struct node *node = &fabric->nodes.at[index];
    if (node_is_switch(node) && number <= node->port_count)
        return node->first_port + number;
    FOR_PORTS (port, fabric, node)
        if (port->peer != NONE && (!number || number == port->number))
            return port_index(fabric, port);
    error_set(error, ERROR_INPUT, "%s has no port %u that can be reached", node_name(node).text,
              number);
    return NONE;
}

bool ibw_submit(ibw_port *port, const char *attribute, uint64_t node_guid, unsigned number,
                const char *const *words, ibw_listener *listener, void *context, ibw_error *error)
{
    static const struct request_ops ops = {.done = take_answer};
    struct query *query = port_query(port);
    struct access access;
    struct error cause;
    struct request *request = NULL;
    uint32_t scanned;
    if (open_access(&access, attribute, words, &cause) &&
        (scanned = find_scanned(query, node_guid, number, &cause)) != NONE)
        request = access_request(&access, query, scanned, &cause);
    access_free(&access);
    if (!request)
        return port_fail(port, error, &cause);

    struct submitted submitted = {
        .port = port,
        .listener = listener,
        .context = context,
        .node_guid = node_guid,
        .number = number,
        .data_offset = catalog_data_offset(access.info, access.attribute),
        .attr.layout = access.attribute->layout,
    };
    request->ops = &ops;
    request->context = alloc_copy(&submitted, sizeof submitted);
    engine_submit(query->engine, request);
    port->unanswered++;
    return true;
}

static bool has_news(void *context)
{
    const ibw_port *port = context;
    return port->answered.count || !port->unanswered;
}

static void forget(struct submitted *submitted)
{
    free(submitted->failure);
    free(submitted);
}

/* The batch is taken from the port first, since a listener may use the port. */
static void tell_listeners(ibw_port *port)
{
    __typeof__(port->answered) batch = port->answered;
    memset(&port->answered, 0, sizeof port->answered);
    FOR_EACH (each, batch) {
        struct submitted *submitted = *each;
        ibw_error error;
        if (submitted->failure) {
            port_fail(port, &error, submitted->failure);
            submitted->listener(submitted->context, NULL, &error);
        } else {
            submitted->listener(submitted->context, &submitted->attr, NULL);
        }
        forget(submitted);
    }
    ARRAY_FREE(batch);
}

void ibw_wait(ibw_port *port)
{
    struct query *query = port_query(port);
    while (port->unanswered || port->answered.count) {
        query_wait(query, has_news, port, NEVER);
        tell_listeners(port);
    }
}

void port_drop_answers(ibw_port *port)
{
    FOR_EACH (each, port->answered)
        forget(*each);
    ARRAY_FREE(port->answered);
}

static bool ask_records(struct record_request *request, struct query *query, const char *record,
                        const char *const *words, struct buffer *reply, struct record_span *span,
                        struct error *error)
{
    const struct class_info *info;
    size_t count = 0;
    while (words && words[count])
        count++;
    if (!(request->attribute = catalog_named(record, CLASS_SA, &info, error)))
        return false;
    if (info->id != CLASS_SA)
        return FAIL(error, ERROR_INPUT, "%s is not one of the SA's records", record);
    request->method = records_reading_method(request->attribute);
    return records_assign(request, query, (char *const *)words, count, error) &&
           records_ask(request, query, reply, span, error);
}

bool ibw_records(ibw_port *port, const char *record, const char *const *words,
                 ibw_listener *listener, void *context, ibw_error *error)
{
    struct record_request request = {0};
    struct buffer reply = {0};
    struct record_span span;
    struct error cause;
    bool answered = ask_records(&request, port_query(port), record, words, &reply, &span, &cause);
    for (size_t i = 0; answered && i < span.count; i++) {
        ibw_attr attr = {.layout = request.attribute->layout};
        memcpy(attr.bytes, span.first + i * span.stride, attr.layout->size);
        listener(context, &attr, NULL);
    }
    buffer_free(&reply);
    return answered || port_fail(port, error, &cause);
}
