#include "query/records.h"

#include <arpa/inet.h>

#include "base/number.h"
#include "query/target.h"
#include "wire/parse.h"

/* A table of a large fabric takes its time. */
enum { RECORD_TIMEOUT_MS = 500, TABLE_TIMEOUT_MS = 5000 };

/* In the modifier: match ports that have at least these capabilities. */
#define MATCH_CAPABILITIES UINT32_C(0x80000000)

unsigned records_reading_method(const struct attribute *attribute)
{
    switch (attribute->id) {
    case ATTR_CLASS_PORT_INFO:
    case ATTR_NOTICE:
    case ATTR_INFORM_INFO:
        return METHOD_GET;
    case ATTR_MULTIPATH_RECORD:
        return METHOD_GET_MULTI;
    case ATTR_TRACE_RECORD:
        return METHOD_GET_TRACE_TABLE;
    default:
        return METHOD_GET_TABLE;
    }
}

static bool add_lid_of(struct buffer *text, struct query *query, const char *name,
                       struct error *error)
{
    struct target target;
    if (!target_find(query, name, &target, error) || !target_needs_lid(query, &target, error))
        return false;
    buffer_printf(text, "%u", target.lid);
    return true;
}

static bool add_gid_of(struct buffer *text, struct query *query, const char *name,
                       struct error *error)
{
    struct target target;
    struct node_info node;
    struct gid gid = {0};
    char printed[INET6_ADDRSTRLEN];
    gid_set_prefix(&gid, query->local.gid_prefix);
    gid_set_guid(&gid, query->port->guid);
    if (strcmp(name, TARGET_LOCAL) != 0) {
        if (!target_find(query, name, &target, error) ||
            !target_get(query, &target, ATTR_NODE_INFO, 0, &node, sizeof node, error))
            return false;
        gid_set_guid(&gid, node_info_port_guid(&node));
    }
    buffer_add_string(text, inet_ntop(AF_INET6, &gid, printed, sizeof printed));
    return true;
}

static bool add_value(struct buffer *text, struct query *query, const struct wire_field *field,
                      const char *value, struct error *error)
{
    uint64_t number;
    if (field->format == WIRE_LID && *value && !number_parse(value, &number))
        return add_lid_of(text, query, value, error);
    bool means_gid = strstr(value, "::") || strcmp(field->name, "mgid") == 0 ||
                     inet_pton(AF_INET6, value, &(struct in6_addr){0}) == 1;
    if (field->format == WIRE_GID && *value && !means_gid)
        return add_gid_of(text, query, value, error);
    buffer_add_string(text, value);
    return true;
}

/* The assignment with numbers in place of names. What is amiss with it is left to wire_assign. */
static char *resolved(struct query *query, const struct wire_layout *layout, const char *assignment,
                      struct error *error)
{
    static const uint8_t zeros[MAD_SIZE];
    char *values = alloc_printf("%s", assignment), *name = strsep(&values, "=");
    struct buffer text = {0};
    struct wire_place place;
    bool valid = true;
    if (!values || !wire_find(layout, zeros, name, &place, error)) {
        buffer_add_string(&text, assignment);
    } else {
        buffer_printf(&text, "%s=", name);
        while (valid && values) {
            valid = add_value(&text, query, place.field,
                              strsep(&values, place.field->count ? "," : ""), error);
            buffer_add_string(&text, values ? "," : "");
        }
    }
    if (!valid) {
        error_prefix(error, "%s", name);
        buffer_free(&text);
    }
    free(name);
    return valid ? text.bytes : NULL;
}

/* A trace is asked for by a path. */
static const struct attribute *question_of(const struct record_request *request)
{
    bool is_trace = request->attribute->id == ATTR_TRACE_RECORD;
    return is_trace ? catalog_attribute(CLASS_SA, ATTR_PATH_RECORD) : request->attribute;
}

bool records_assign(struct record_request *request, struct query *query, char *const *assignments,
                    size_t count, struct error *error)
{
    const struct wire_layout *layout = question_of(request)->layout;
    char **plain = NEW_ARRAY(char *, count);
    struct wire_changes changes = {0};
    bool valid = query_needs_lids(query, error);
    for (size_t i = 0; valid && i < count; i++)
        valid = (plain[i] = resolved(query, layout, assignments[i], error));
    valid = valid && wire_assign(layout, request->record, plain, count, &changes, error);
    for (size_t i = 0; i < count; i++)
        free(plain[i]);
    free(plain);

    request->components = changes.components;
    if (layout == &path_record_layout &&
        !(changes.components & (COMPONENT(path_record, slid) | COMPONENT(path_record, sgid)))) {
        path_record_set_slid((struct path_record *)request->record, query->local.lid);
        request->components |= COMPONENT(path_record, slid);
    }
    return valid;
}

struct record_span records_in(const struct mad *reply, size_t length, size_t record_size)
{
    struct record_span span = {(const uint8_t *)reply + SA_HEADER_SIZE, record_size, 0};
    if (length < SA_HEADER_SIZE + record_size)
        return span;
    span.count = 1;
    if (mad_method(reply) == METHOD_GET_TABLE_RESP || mad_method(reply) == METHOD_GET_MULTI_RESP) {
        span.stride = 8U * sa_mad_attribute_offset((const struct sa_mad *)reply);
        span.count = span.stride < record_size
                         ? 0
                         : (length - SA_HEADER_SIZE - record_size) / span.stride + 1;
    }
    return span;
}

bool records_use(struct query *query, bool hears_reports, struct error *error)
{
    struct mad_agent agent = {CLASS_SA, SA_CLASS_VERSION, true, 0,
                              hears_reports ? METHOD_BIT(METHOD_REPORT) : 0};
    return query_needs_lids(query, error) && query_use(query, &agent, error);
}

static struct request *make_request(const struct record_request *asked, struct query *query)
{
    const struct attribute *question = question_of(asked);
    struct request *request = query_sa_request(query, asked->method, question->id);
    struct sa_mad *mad = (struct sa_mad *)request->bytes;
    sa_mad_set_sm_key(mad, asked->key);
    sa_mad_set_component_mask(mad, asked->components);
    memcpy(sa_mad_edit_data(mad), asked->record, question->layout->size);
    if (question->id == ATTR_PORT_INFO_RECORD &&
        asked->components & COMPONENT_IN(port_info_record, info, port_info, capability_mask))
        mad_set_modifier(&request->header, MATCH_CAPABILITIES);
    /* GetMulti travels as RMPP, even in one segment. */
    if (asked->method == METHOD_GET_MULTI) {
        rmpp_set_version(sa_mad_edit_rmpp(mad), RMPP_VERSION);
        rmpp_set_type(sa_mad_edit_rmpp(mad), RMPP_DATA);
        rmpp_set_flags(sa_mad_edit_rmpp(mad), RMPP_ACTIVE);
    }
    request->timeout_ms = asked->method == METHOD_GET_TABLE ? TABLE_TIMEOUT_MS : RECORD_TIMEOUT_MS;
    return request;
}

bool records_ask(const struct record_request *request, struct query *query, struct buffer *reply,
                 struct record_span *span, struct error *error)
{
    *span = (struct record_span){0};
    if (!records_use(query, false, error))
        return false;
    enum outcome outcome = query_call(query, make_request(request, query), reply, error);
    const struct mad *mad = (const struct mad *)reply->bytes;
    bool reads = request->method != METHOD_SET && request->method != METHOD_DELETE;
    if (outcome == OUTCOME_REFUSED && reads && mad_status(mad) == SA_STATUS_NO_RECORDS)
        return true;
    if (outcome != OUTCOME_ANSWERED) {
        error_prefix(error, "the SA at LID %u", query->local.sm_lid);
        return false;
    }
    bool gives_paths = request->method == METHOD_GET_MULTI;
    *span = records_in(mad, reply->length,
                       gives_paths ? sizeof(struct path_record) : request->attribute->layout->size);
    return true;
}

const struct sa_notice *records_take_report(struct query *query, const struct datagram *request)
{
    const struct mad *mad = request->mad;
    if (request->length < SA_HEADER_SIZE + sizeof(struct sa_notice) ||
        mad_mgmt_class(mad) != CLASS_SA || mad_method(mad) != METHOD_REPORT ||
        mad_attribute(mad) != ATTR_NOTICE)
        return NULL;
    struct sa_mad reply = {0};
    memcpy(&reply, mad, earlier(request->length, sizeof reply));
    mad_set_method(sa_mad_edit_header(&reply), METHOD_REPORT_RESP);
    query->port->ops->send(
        query->port, &(struct datagram){request->address, sa_mad_header(&reply), MAD_SIZE, false},
        0);
    return (const void *)sa_mad_data((const struct sa_mad *)mad);
}
