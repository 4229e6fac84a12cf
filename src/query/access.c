#include "query/access.h"

#include "wire/all.h"

enum { SERVICE_TIMEOUT_MS = 500 };

/* NULL if the layout, which may be NULL too, has no such row. */
static const struct wire_field *row_named(const struct wire_layout *layout, const char *name)
{
    for (unsigned row = 0; layout && row < layout->field_count; row++)
        if (strcmp(layout->fields[row].name, name) == 0)
            return &layout->fields[row];
    return NULL;
}

static void suggest(struct access *access, const char *name, uint64_t value)
{
    const struct wire_field *field = row_named(access->attribute->modifier, name);
    if (field && !wire_get(access->modifier_given, field->offset, field->bits))
        wire_put(access->modifier, field->offset, field->bits, value);
}

bool access_open(struct access *access, const char *attribute, struct error *error)
{
    *access = (struct access){0};
    access->attribute = catalog_named(attribute, CLASS_SMP_LID, &access->info, error);
    if (!access->attribute)
        return false;
    if (access->info->id == CLASS_CM && access->attribute->id != ATTR_CLASS_PORT_INFO)
        return FAIL(error, ERROR_INPUT,
                    "%s is a message between two hosts, which no port holds: `ibweave decode` "
                    "shows it in a capture",
                    access->attribute->layout->name);
    /* These two count from 1. */
    suggest(access, "slot", 1);
    if (access_is(access, &vl_arbitration_layout))
        suggest(access, "block", 1);
    return true;
}

void access_free(struct access *access)
{
    ARRAY_FREE(access->assignments);
}

static bool has_field(const struct wire_layout *layout, const char *assignment, struct error *error)
{
    static const uint8_t zeros[MAD_SIZE];
    struct wire_place place;
    char *name = alloc_printf("%.*s", (int)strcspn(assignment, "="), assignment);
    bool found = wire_find(layout, zeros, name, &place, error);
    free(name);
    return found;
}

bool access_take(struct access *access, char *assignment, struct error *error)
{
    const struct wire_layout *modifier = access->attribute->modifier;
    struct wire_changes changes;
    struct error other;
    if (modifier && has_field(modifier, assignment, error)) {
        if (!wire_assign(modifier, access->modifier, &assignment, 1, &changes, error))
            return false;
        for (size_t i = 0; i < sizeof access->modifier; i++)
            access->modifier_given[i] |= changes.bits[i];
        return true;
    }
    if (modifier && strstr(error->text, "did you mean") &&
        !has_field(access->attribute->layout, assignment, &other))
        return false;
    ARRAY_PUSH(access->assignments, assignment);
    return true;
}

/* Only PortInfo can be asked of an adapter's other ports, and only it names an adapter's port. */
static bool aim_at_port(struct access *access, struct error *error)
{
    struct target *target = &access->target;
    struct node_info node;
    if (!target_get(access->query, target, ATTR_NODE_INFO, 0, &node, sizeof node, error))
        return false;
    bool is_switch = node_info_node_type(&node) == NODE_SWITCH;
    if (target->port > node_info_num_ports(&node))
        return FAIL(error, ERROR_INPUT, "its last port is %u", node_info_num_ports(&node));
    if (is_switch || access_is(access, &port_info_layout))
        suggest(access, "port_num", target->port);
    else if (target->port != node_info_local_port_num(&node))
        return FAIL(error, ERROR_INPUT,
                    "that is port %u of an adapter, whose other ports have addresses of their own",
                    node_info_local_port_num(&node));
    return true;
}

bool access_aim(struct access *access, struct query *query, const char *name, uint64_t key,
                struct error *error)
{
    struct target *target = &access->target;
    access->query = query;
    if (!target_find(query, name, target, error))
        return false;
    if (key && class_is_smp(access->info->id))
        target->m_key = key;
    else
        access->key = key;
    if (target->port != NONE && target->port > MAX_PORTS)
        return FAIL(error, ERROR_INPUT, "%s: a node has at most %d ports", name, MAX_PORTS);
    if (target->port == NONE || !row_named(access->attribute->modifier, "port_num") ||
        aim_at_port(access, error))
        return true;
    error_prefix(error, "%s", name);
    return false;
}

static struct request *make_request(struct access *access, unsigned method, const uint8_t *data,
                                    uint64_t components, struct error *error)
{
    const struct class_info *info = access->info;
    struct mad_agent agent = {info->id, info->version, info->id == CLASS_SA, 0, 0};
    struct request *request = target_request(access->query, &access->target, &agent, method,
                                             access->attribute->id, error);
    if (!request)
        return NULL;
    mad_set_modifier(&request->header, access_modifier(access));
    memcpy(request->bytes + catalog_data_offset(info, access->attribute), data,
           access->attribute->layout->size);
    FOR_EACH_FIELD (field, info->header)
        if (field->format == WIRE_KEY && access->key)
            wire_put(request->bytes + field->offset / 8, 0, 64, access->key);
    if (info->id == CLASS_SA)
        sa_mad_set_component_mask((struct sa_mad *)request->bytes, components);
    /* A program answers these, and may be slower than a device. */
    if (info->id == CLASS_SA || access->attribute->id == ATTR_SM_INFO || method == METHOD_TRAP)
        request->timeout_ms = SERVICE_TIMEOUT_MS;
    return request;
}

static void redirect(struct request *request, const struct class_port_info *to)
{
    if (class_port_info_redirect_lid(to))
        request->address.lid = class_port_info_redirect_lid(to);
    if (class_port_info_redirect_qp(to))
        request->address.qp = class_port_info_redirect_qp(to);
    request->address.sl = class_port_info_redirect_sl(to);
}

enum outcome access_call(struct access *access, unsigned method, uint8_t data[MAD_SIZE],
                         uint64_t components, struct error *error)
{
    size_t offset = catalog_data_offset(access->info, access->attribute);
    size_t size = access->attribute->layout->size;
    struct buffer reply = {0};
    struct request *request = make_request(access, method, data, components, error);
    enum outcome outcome =
        request ? query_call(access->query, request, &reply, error) : OUTCOME_UNSENT;
    if (outcome == OUTCOME_REFUSED && !class_is_smp(access->info->id) && reply.length >= MAD_SIZE &&
        mad_status((const struct mad *)reply.bytes) == STATUS_REDIRECT &&
        (request = make_request(access, method, data, components, error))) {
        redirect(request, (const void *)(reply.bytes + catalog_data_offset(access->info, NULL)));
        outcome = query_call(access->query, request, &reply, error);
    }
    if (outcome == OUTCOME_ANSWERED && reply.length < offset + size) {
        error_set(error, ERROR_FAULT, "its answer is too short");
        outcome = OUTCOME_REFUSED;
    } else if (outcome == OUTCOME_ANSWERED) {
        memcpy(data, reply.bytes + offset, size);
    }
    buffer_free(&reply);
    return outcome;
}

/* The counter attributes name their port in their own bytes, and an adapter wants its own there. */
static bool select_port(struct access *access, const struct wire_field *field, uint8_t *data,
                        struct error *error)
{
    struct target *target = &access->target;
    struct node_info node;
    if (target->port == NONE) {
        if (!target_get(access->query, target, ATTR_NODE_INFO, 0, &node, sizeof node, error))
            return false;
        if (node_info_node_type(&node) == NODE_SWITCH)
            return FAIL(error, ERROR_INPUT, "it is a switch: name one of its ports, with :PORT");
        target->port = node_info_local_port_num(&node);
    }
    wire_put(data, field->offset, field->bits, target->port);
    return true;
}

/* Leaves only the rows that choose what is read. Returns whether the user assigned any other. */
static bool keep_selectors(const struct wire_layout *layout, uint8_t *data,
                           const struct wire_changes *changes)
{
    const struct wire_field *selectors[] = {row_named(layout, "port_select"),
                                            row_named(layout, "op_code")};
    uint8_t kept[MAD_SIZE] = {0};
    for (size_t i = 0; i < COUNT_OF(selectors); i++)
        if (selectors[i])
            wire_put(kept, selectors[i]->offset, selectors[i]->bits, UINT64_MAX);
    bool has_others = false;
    for (size_t at = 0; at < layout->size; at++) {
        has_others |= changes->bits[at] & ~kept[at];
        data[at] &= kept[at];
    }
    return has_others;
}

static bool make_question(struct access *access, uint8_t *data, bool is_strict,
                          uint64_t *components, struct error *error)
{
    const struct wire_layout *layout = access->attribute->layout;
    struct wire_changes changes;
    memset(data, 0, MAD_SIZE);
    if (!wire_assign(layout, data, access->assignments.at, access->assignments.count, &changes,
                     error))
        return false;
    if (access->info->id != CLASS_SA && keep_selectors(layout, data, &changes) && is_strict)
        return FAIL(error, ERROR_INPUT, "reading changes no field: `ibweave set` does that");
    const struct wire_field *port = row_named(layout, "port_select");
    *components = changes.components;
    return !port || wire_get(changes.bits, port->offset, port->bits) ||
           select_port(access, port, data, error);
}

static bool read_selected(struct access *access, uint8_t *data, bool is_strict, struct error *error)
{
    uint64_t components;
    return make_question(access, data, is_strict, &components, error) &&
           access_call(access, METHOD_GET, data, components, error) == OUTCOME_ANSWERED;
}

bool access_get(struct access *access, uint8_t data[MAD_SIZE], struct error *error)
{
    return read_selected(access, data, true, error);
}

bool access_read(struct access *access, uint8_t data[MAD_SIZE], struct error *error)
{
    return read_selected(access, data, false, error);
}

struct request *access_request(struct access *access, struct query *query, uint32_t port,
                               struct error *error)
{
    const struct fabric *fabric = &query->scan.fabric;
    const struct port *scanned = &fabric->ports.at[port];
    access->query = query;
    access->target = target_of_port(query, port);
    if (node_is_switch(port_node(fabric, scanned)) || access_is(access, &port_info_layout))
        suggest(access, "port_num", scanned->number);

    uint8_t data[MAD_SIZE];
    uint64_t components;
    if (!make_question(access, data, true, &components, error))
        return NULL;
    struct request *request = make_request(access, METHOD_GET, data, components, error);
    if (request)
        request->node = scanned->node;
    return request;
}
