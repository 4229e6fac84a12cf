#include "scan/counters.h"

#include "scan/scan.h"

enum { PENDING_PER_AGENT = 2, FEWEST_PORTS_WORTH_A_SUM = 3, GSI_QP = 1 };

#define COUNTERS_MULTICAST \
    (COUNTER_BIT(COUNTER_MULTICAST_XMIT_PACKETS) | COUNTER_BIT(COUNTER_MULTICAST_RCV_PACKETS))

enum stage { STAGE_CAPABILITIES, STAGE_SUM, STAGE_PORTS, STAGE_CONFIRM, STAGE_VERDICT, STAGE_OVER };

/* The way through one agent's ports. A request's subject is a port, whose end port has the visit.
 */
struct counter_visit {
    uint32_t next_port;
    uint32_t zero; /* the counters that a sum has shown to be 0 on every port */
    uint16_t pending;
    uint8_t stage;
    uint8_t failure; /* the sample_state of all that is still wanted, or 0 */
    bool redirected;
    bool distrusted; /* it refused what it had offered */
};

struct port_range {
    uint32_t first;
    uint32_t end;
};

void counters_init(struct counters *counters, const struct fabric *fabric)
{
    *counters = (struct counters){
        .fabric = fabric,
        .samples = NEW_ARRAY(struct sample, fabric->ports.count),
        .agents = NEW_ARRAY(struct perf_agent, fabric->ports.count),
        .visits = NEW_ARRAY(struct counter_visit, fabric->ports.count),
    };
}

void counters_free(struct counters *counters)
{
    if (counters->pending)
        engine_cancel(counters->engine, counters);
    free(counters->samples);
    free(counters->agents);
    free(counters->visits);
    *counters = (struct counters){0};
}

void counters_want(struct counters *counters, uint32_t port)
{
    counters->samples[port] = (struct sample){.state = SAMPLE_WANTED};
}

void counters_want_linked(struct counters *counters)
{
    for (uint32_t port = 0; port < counters->fabric->ports.count; port++)
        if (counters->fabric->ports.at[port].peer != NONE)
            counters_want(counters, port);
}

static uint32_t end_of(const struct fabric *fabric, uint32_t port)
{
    return port_index(fabric, port_end(fabric, &fabric->ports.at[port]));
}

static struct port_range ports_of_agent(const struct fabric *fabric, uint32_t end)
{
    const struct node *node = port_node(fabric, &fabric->ports.at[end]);
    return (struct port_range){end, end + 1 + (node_is_switch(node) ? node->port_count : 0U)};
}

static unsigned count_wanted(const struct counters *counters, uint32_t end)
{
    struct port_range range = ports_of_agent(counters->fabric, end);
    unsigned wanted = 0;
    for (uint32_t port = range.first; port < range.end; port++)
        wanted += counters->samples[port].state == SAMPLE_WANTED;
    return wanted;
}

static uint32_t still_needed(const struct counters *counters, uint32_t end)
{
    uint32_t set = counters->options.without_traffic ? ~COUNTERS_TRAFFIC : COUNTERS_ALL;
    return set & ~counters->visits[end].zero;
}

static uint32_t from_extended(const struct counters *counters, uint32_t end)
{
    return counters->agents[end].extended & still_needed(counters, end);
}

static uint32_t from_basic(const struct counters *counters, uint32_t end)
{
    const struct perf_agent *agent = &counters->agents[end];
    return agent->basic & ~agent->extended & still_needed(counters, end);
}

static void on_done(struct request *request, const struct reply *reply);

static bool on_retry(struct request *request)
{
    const struct counters *counters = request->context;
    return !counters->visits[end_of(counters->fabric, request->subject)].failure;
}

static struct request *submit(struct counters *counters, uint32_t port, unsigned mgmt_class,
                              unsigned method, unsigned attribute)
{
    static const struct request_ops ops = {on_done, on_retry};
    _Static_assert((int)PERF_CLASS_VERSION == (int)SMP_CLASS_VERSION, "one version serves both");
    uint32_t end = end_of(counters->fabric, port);
    struct request *request =
        engine_new_request(counters->engine, mgmt_class, PERF_CLASS_VERSION, method);
    mad_set_attribute(&request->header, attribute);
    request->address.lid = counters->fabric->ports.at[end].lid;
    request->node = counters->fabric->ports.at[end].node;
    request->ops = &ops;
    request->context = counters;
    request->subject = port;
    engine_submit(counters->engine, request);
    counters->visits[end].pending++;
    counters->pending++;
    return request;
}

/* Returns the request's data. */
static void *ask_agent(struct counters *counters, uint32_t port, unsigned method,
                       unsigned attribute)
{
    const struct perf_agent *agent = &counters->agents[end_of(counters->fabric, port)];
    struct request *request = submit(counters, port, CLASS_PERF, method, attribute);
    request->address.qp = agent->redirect_qp ? agent->redirect_qp : GSI_QP;
    request->address.pkey_index = counters->options.pkey_index;
    request->address.sl = agent->redirect_sl;
    if (agent->redirect_lid)
        request->address.lid = agent->redirect_lid;
    return perf_mad_edit_data((struct perf_mad *)request->bytes);
}

/* Both attributes start alike. */
static void *ask_counters(struct counters *counters, uint32_t port, unsigned method,
                          unsigned attribute, unsigned number)
{
    struct port_counters *data = ask_agent(counters, port, method, attribute);
    port_counters_set_port_select(data, number);
    return data;
}

/* One datagram shows whether a switch has any error at all. It is of no use where the errors come
 * with each port's traffic anyway. */
static void ask_sum(struct counters *counters, uint32_t end)
{
    const struct perf_agent *agent = &counters->agents[end];
    bool extended_errors = agent->extended & COUNTERS_ERRORS;
    bool spares_nothing =
        (extended_errors ? from_extended(counters, end) : from_basic(counters, end)) &
        COUNTERS_TRAFFIC;
    if (!agent->sums_ports || spares_nothing || counters->options.clear ||
        count_wanted(counters, end) < FEWEST_PORTS_WORTH_A_SUM)
        return;
    unsigned attribute = extended_errors ? ATTR_PORT_COUNTERS_EXT : ATTR_PORT_COUNTERS;
    ask_counters(counters, end, METHOD_GET, attribute, PERF_ALL_PORTS);
}

static void ask_port(struct counters *counters, uint32_t end, uint32_t port)
{
    const struct perf_agent *agent = &counters->agents[end];
    unsigned number = counters->fabric->ports.at[port].number;
    uint32_t clear = counters->options.clear;
    /* A device may keep the two attributes apart, so a counter is cleared in both. */
    if (clear & agent->basic)
        counters_select_basic(ask_counters(counters, port, METHOD_SET, ATTR_PORT_COUNTERS, number),
                              clear & agent->basic);
    else if (from_basic(counters, end))
        ask_counters(counters, port, METHOD_GET, ATTR_PORT_COUNTERS, number);
    if (clear & agent->extended)
        counters_select_extended(
            ask_counters(counters, port, METHOD_SET, ATTR_PORT_COUNTERS_EXT, number),
            clear & agent->extended);
    else if (from_extended(counters, end))
        ask_counters(counters, port, METHOD_GET, ATTR_PORT_COUNTERS_EXT, number);
}

/* Counters carry no GUID, so only this tells that they were not another port's. */
static void ask_identity(struct counters *counters, uint32_t end)
{
    struct request *request = submit(counters, end, CLASS_SMP_LID, METHOD_GET, ATTR_NODE_INFO);
    smp_set_m_key(&request->smp, port_info_m_key(&counters->fabric->ports.at[end].info));
}

static void give_verdict(struct counters *counters, uint32_t end)
{
    const struct counter_visit *visit = &counters->visits[end];
    struct port_range range = ports_of_agent(counters->fabric, end);
    for (uint32_t port = range.first; port < range.end; port++) {
        struct sample *sample = &counters->samples[port];
        if (sample->state != SAMPLE_WANTED)
            continue;
        sample->state = visit->failure ? visit->failure : SAMPLE_READ;
        sample->offered |= visit->zero;
    }
    /* What answers next may be a different device, or new firmware. */
    if (visit->failure || visit->distrusted)
        counters->agents[end] = (struct perf_agent){0};
}

static void advance(struct counters *counters, uint32_t end)
{
    struct counter_visit *visit = &counters->visits[end];
    uint32_t past_last = ports_of_agent(counters->fabric, end).end;
    while (visit->stage != STAGE_OVER) {
        if (visit->stage == STAGE_PORTS && !visit->failure && visit->next_port < past_last) {
            bool has_begun = visit->next_port > end;
            if (visit->pending >= (has_begun ? PENDING_PER_AGENT : 1))
                return;
            if (counters->samples[visit->next_port].state == SAMPLE_WANTED)
                ask_port(counters, end, visit->next_port);
            visit->next_port++;
            continue;
        }
        if (visit->pending)
            return;
        enum stage stage = visit->failure ? STAGE_VERDICT : visit->stage;
        visit->stage = (uint8_t)(stage + 1);
        if (stage == STAGE_CAPABILITIES && !counters->agents[end].basic)
            ask_agent(counters, end, METHOD_GET, ATTR_CLASS_PORT_INFO);
        else if (stage == STAGE_SUM)
            ask_sum(counters, end);
        else if (stage == STAGE_CONFIRM && counters->options.confirm_lids)
            ask_identity(counters, end);
        else if (stage == STAGE_VERDICT)
            give_verdict(counters, end);
    }
}

static void take_capabilities(struct perf_agent *agent, const struct class_port_info *info)
{
    unsigned mask = class_port_info_capability_mask(info);
    uint32_t absent = (mask & PERF_CAP_XMIT_WAIT ? 0 : COUNTER_BIT(COUNTER_XMIT_WAIT)) |
                      (mask & PERF_CAP_QP1_DROPPED ? 0 : COUNTER_BIT(COUNTER_QP1_DROPPED));
    agent->basic = COUNTERS_ALL & ~COUNTERS_MULTICAST & ~absent;
    agent->extended = 0;
    if (mask & (PERF_CAP_EXTENDED | PERF_CAP_EXTENDED_NO_CASTS))
        agent->extended = COUNTERS_TRAFFIC & ~(mask & PERF_CAP_EXTENDED ? 0 : COUNTERS_MULTICAST);
    if (agent->extended && class_port_info_capability_mask2(info) & PERF_CAP2_EXTENDED_ERRORS)
        agent->extended |= agent->basic;
    agent->sums_ports = mask & PERF_CAP_ALL_PORTS;
}

static void take_values(const struct counters *counters, uint32_t end,
                        const struct request *request, const void *data, struct sample *sample)
{
    bool is_extended = mad_attribute(&request->header) == ATTR_PORT_COUNTERS_EXT;
    uint32_t set = is_extended ? from_extended(counters, end) : from_basic(counters, end);
    if (!sample->at || set & COUNTER_BIT(COUNTER_XMIT_BYTES))
        sample->at = request->sent_at;
    if (is_extended)
        sample_take_extended(sample, data, set);
    else
        sample_take_basic(sample, data, set);
}

static void take_sum(struct counters *counters, uint32_t end, const struct request *request,
                     const void *data)
{
    struct sample sum = {0};
    take_values(counters, end, request, data, &sum);
    for (enum counter counter = 0; counter < COUNTER_COUNT; counter++)
        if (sum.value[counter])
            return;
    counters->visits[end].zero = sum.offered;
    struct port_range range = ports_of_agent(counters->fabric, end);
    for (uint32_t port = range.first; port < range.end; port++)
        if (counters->samples[port].state == SAMPLE_WANTED)
            counters->samples[port].at = sum.at;
}

/* Starts the agent's visit over at the address that it names, once. */
static void follow_redirect(struct counters *counters, uint32_t end,
                            const struct class_port_info *info)
{
    struct counter_visit *visit = &counters->visits[end];
    if (visit->redirected) {
        /* Requests that left before the first redirect come back the same way. */
        if (visit->stage != STAGE_CAPABILITIES)
            visit->failure = SAMPLE_REFUSED;
        return;
    }
    counters->agents[end] = (struct perf_agent){
        .redirect_qp = class_port_info_redirect_qp(info),
        .redirect_lid = class_port_info_redirect_lid(info),
        .redirect_sl = class_port_info_redirect_sl(info),
    };
    *visit =
        (struct counter_visit){.next_port = end, .pending = visit->pending, .redirected = true};
}

static void take_perf_reply(struct counters *counters, uint32_t end, const struct request *request,
                            const struct reply *reply)
{
    const void *data = perf_mad_data((const struct perf_mad *)reply->mad);
    const void *sent = perf_mad_data((const struct perf_mad *)request->bytes);
    bool answered = reply->outcome == OUTCOME_ANSWERED;
    if (!answered && reply->cause & STATUS_REDIRECT) {
        follow_redirect(counters, end, data);
    } else if (mad_attribute(&request->header) == ATTR_CLASS_PORT_INFO) {
        /* An agent that lacks this attribute still has what every agent must. */
        if (!answered && reply->cause != STATUS_BAD_ATTRIBUTE)
            counters->visits[end].failure = SAMPLE_REFUSED;
        take_capabilities(&counters->agents[end], answered ? data : &(struct class_port_info){0});
    } else if (port_counters_port_select(sent) == PERF_ALL_PORTS) {
        if (answered)
            take_sum(counters, end, request, data);
    } else if (answered) {
        take_values(counters, end, request, data, &counters->samples[request->subject]);
    } else {
        counters->samples[request->subject].state = SAMPLE_REFUSED;
        counters->visits[end].distrusted = true;
    }
}

static void on_done(struct request *request, const struct reply *reply)
{
    struct counters *counters = request->context;
    uint32_t end = end_of(counters->fabric, request->subject);
    struct counter_visit *visit = &counters->visits[end];
    counters->pending--;
    visit->pending--;
    if (reply->outcome == OUTCOME_CANCELLED)
        return;

    if (!reply->mad || reply->length < MAD_SIZE) {
        visit->failure = SAMPLE_SILENT;
    } else if (mad_mgmt_class(&request->header) == CLASS_PERF) {
        take_perf_reply(counters, end, request, reply);
    } else {
        const void *info = smp_data((const struct smp *)reply->mad);
        if (reply->cause || node_info_port_guid(info) != counters->fabric->ports.at[end].guid)
            visit->failure = SAMPLE_MISADDRESSED;
    }
    advance(counters, end);
}

/* A port of which no PortInfo is known is given the benefit of the doubt. */
static bool may_be_active(const struct port *port)
{
    return !port->has_info || port_is_active(port);
}

static bool is_addressable(const struct fabric *fabric, uint32_t end)
{
    const struct port *port = &fabric->ports.at[end];
    if (!port->lid || end == fabric->origin)
        return port->lid;
    if (fabric->origin != NONE && !(fabric->ports.at[fabric->origin].number == 0 ||
                                    may_be_active(&fabric->ports.at[fabric->origin])))
        return false;
    struct port_range range = ports_of_agent(fabric, end);
    for (uint32_t index = range.first; index < range.end; index++)
        if (fabric->ports.at[index].number && may_be_active(&fabric->ports.at[index]))
            return true;
    return false;
}

/* Of two ports with one LID, either may answer. */
static void distrust_shared_lids(struct counters *counters)
{
    uint32_t *holders = NEW_ARRAY(uint32_t, UINT16_MAX + 1);
    FOR_EACH (port, counters->fabric->ports)
        for (unsigned lid = port->lid; port->lid && lid < port->lid + (1U << port->lmc); lid++)
            holders[lid & UINT16_MAX]++;
    FOR_EACH (port, counters->fabric->ports)
        if (holders[port->lid] > 1)
            counters->visits[port_index(counters->fabric, port)].failure = SAMPLE_MISADDRESSED;
    free(holders);
}

void counters_start(struct counters *counters, struct engine *engine,
                    const struct counter_options *options)
{
    counters->engine = engine;
    counters->options = *options;
    counters->next_port = 0;
    for (uint32_t port = 0; port < counters->fabric->ports.count; port++)
        counters->visits[port] = (struct counter_visit){.next_port = port};
    if (!options->confirm_lids)
        distrust_shared_lids(counters);
}

bool counters_run(struct counters *counters)
{
    const struct fabric *fabric = counters->fabric;
    while (counters->next_port < fabric->ports.count &&
           counters->pending < PENDING_PER_AGENT * engine_window(counters->engine)) {
        uint32_t end = counters->next_port++;
        if (!port_is_end(fabric, &fabric->ports.at[end]) || !count_wanted(counters, end))
            continue;
        if (!is_addressable(fabric, end))
            counters->visits[end].failure = SAMPLE_UNROUTED;
        advance(counters, end);
    }
    return !counters->pending;
}
