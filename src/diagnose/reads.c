#include "diagnose/reads.h"

#include "query/records.h"

struct reading {
    struct pass pass;
    const struct reads *reads;
    uint32_t *next; /* by node */
    unsigned attribute;
    void (*take)(void *context, const struct answer *answer);
    void *context;
};

static enum step ask_next(void *context, uint32_t node, uint32_t step)
{
    (void)step;
    struct reading *reading = context;
    if (reading->next[node] == NONE)
        return STEP_END;
    const struct read *read = &reading->reads->list.at[reading->next[node]];
    reading->next[node] = read->next;
    pass_get(&reading->pass, read->port, reading->attribute, read->modifier);
    return STEP_NEXT;
}

static void hand_over(void *context, const struct answer *answer)
{
    const struct reading *reading = context;
    reading->take(reading->context, answer);
}

static bool pass_is_over(void *context)
{
    return pass_run(context);
}

void reads_run(struct reads *reads, struct query *query, unsigned attribute,
               void (*take)(void *context, const struct answer *answer), void *context)
{
    static const struct pass_ops ops = {.step = ask_next, .answer = hand_over};
    const struct fabric *fabric = &query->scan.fabric;
    if (!reads->list.count)
        return;
    struct reading reading = {
        .reads = reads,
        .next = NEW_ARRAY(uint32_t, fabric->nodes.count),
        .attribute = attribute,
        .take = take,
        .context = context,
    };
    memset(reading.next, 0xff, fabric->nodes.count * sizeof *reading.next);
    pass_start(&reading.pass, query->engine, &query->scan, &ops, &reading);
    for (uint32_t index = reads->list.count; index-- > 0;) {
        uint32_t node = fabric->ports.at[reads->list.at[index].port].node;
        reads->list.at[index].next = reading.next[node];
        reading.next[node] = index;
    }
    for (uint32_t node = 0; node < fabric->nodes.count; node++)
        if (reading.next[node] != NONE)
            pass_visit(&reading.pass, node);
    query_wait(query, pass_is_over, &reading.pass, NEVER);
    pass_stop(&reading.pass);
    free(reading.next);
    ARRAY_FREE(reads->list);
}

/* Others may not answer the vendor's attribute at all, and would be taken for dead. */
static bool knows_fdr10(const struct node *node)
{
    static const uint16_t devices[][2] = {
        {0x1003, 0x101b}, {0xc738, 0xc73b}, {0xc839, 0xc839},
        {0xcb20, 0xcb20}, {0xcf08, 0xcf09}, {0xd2f0, 0xd2f0},
    };
    unsigned device = node_info_device_id(&node->info);
    for (size_t i = 0; i < COUNT_OF(devices); i++)
        if (device >= devices[i][0] && device <= devices[i][1])
            return true;
    return false;
}

static void take_fdr10(void *context, const struct answer *answer)
{
    struct fabric *fabric = context;
    struct port *port = &fabric->ports.at[answer->port];
    if (answer->data && mlnx_port_info_link_speed_active(answer->data) & MLNX_SPEED_FDR10)
        port->speed = port_peer(fabric, port)->speed = SPEED_FDR10;
}

void read_fdr10(struct query *query)
{
    struct fabric *fabric = &query->scan.fabric;
    struct reads reads = {0};
    FOR_EACH (port, fabric->ports) {
        const struct port *peer = port_peer(fabric, port);
        if (peer && port->speed == SPEED_QDR && knows_fdr10(port_node(fabric, port)) &&
            (port < peer || !knows_fdr10(port_node(fabric, peer))))
            reads_add(&reads, port_index(fabric, port), port->number);
    }
    reads_run(&reads, query, ATTR_MLNX_PORT_INFO, take_fdr10, fabric);
}

bool read_topology(struct query *query, struct error *error)
{
    if (!query_scan(query, error))
        return false;
    read_fdr10(query);
    return true;
}

/* Few enough to leave the SA time for the hosts. */
enum { SA_WINDOW = 16, SA_TIMEOUT_MS = 1000 };

struct sa_reading {
    const struct sa_reads *reads;
    struct query *query;
    uint32_t asked;
    uint32_t pending;
    bool failed;
};

static void take_records(struct request *request, const struct reply *reply)
{
    struct sa_reading *reading = request->context;
    const struct sa_reads *reads = reading->reads;
    reading->pending--;
    reading->failed |= !reply->mad || (reply->cause & 0xff);
    if (!reply->mad || reply->outcome != OUTCOME_ANSWERED)
        return;
    struct record_span span = records_in(reply->mad, reply->length, reads->record_size);
    for (size_t i = 0; i < span.count; i++)
        reads->take(reads->context, request->subject, span.first + i * span.stride);
}

static bool may_retry(struct request *request)
{
    return request->attempts < 3 && !((const struct sa_reading *)request->context)->failed;
}

static bool ask_sa(void *context)
{
    static const struct request_ops ops = {take_records, may_retry};
    struct sa_reading *reading = context;
    const struct sa_reads *reads = reading->reads;
    struct engine *engine = reading->query->engine;
    for (; !reading->failed && reading->asked < reads->count && reading->pending < SA_WINDOW;
         reading->asked++, reading->pending++) {
        struct request *request = query_sa_request(reading->query, reads->method, reads->attribute);
        struct sa_mad *mad = (struct sa_mad *)request->bytes;
        sa_mad_set_component_mask(
            mad, reads->fill(reads->context, reading->asked, sa_mad_edit_data(mad)));
        request->timeout_ms = SA_TIMEOUT_MS;
        request->ops = &ops;
        request->context = reading;
        request->subject = reading->asked;
        engine_submit(engine, request);
    }
    return !reading->pending;
}

bool sa_reads_run(const struct sa_reads *reads, struct query *query)
{
    struct sa_reading reading = {.reads = reads, .query = query};
    struct error error;
    if (!records_use(query, false, &error))
        return false;
    query_wait(query, ask_sa, &reading, NEVER);
    return !reading.failed;
}
