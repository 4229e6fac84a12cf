#include "capture/sniffer.h"

#include <errno.h>
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "wire/packet.h"

enum { BUFFER_SIZE = RECORDER_LONGEST_PACKET, POOL_SIZE = SNIFFER_BUFFERS * BUFFER_SIZE };

struct flow {
    struct sniffer sniffer;
    struct sniffer_options options;
    uint8_t port;
    struct ibv_port_attr state;
    uint64_t state_expires;

    struct ibv_context *context;
    struct ibv_pd *domain;
    struct ibv_comp_channel *channel;
    struct ibv_cq *queue;
    struct ibv_mr *region;
    struct ibv_qp *pair;
    struct ibv_flow *rule;
    uint8_t *pool;
    struct ibv_wc completions[SNIFFER_BUFFERS];
};

static bool refused(const struct flow *flow, const char *call, int cause, struct error *error)
{
    return FAIL(error, ERROR_UNREACHABLE, "%s: %s: %s%s", flow->sniffer.name, call, strerror(cause),
                cause == EPERM ? "; sniffing takes CAP_NET_RAW" : "");
}

/* Verbs that make something tell their cause in errno, and the others return it. */
#define MAKE(made, call, ...) (((made) = call(__VA_ARGS__)) || refused(flow, #call, errno, error))
#define CALL(call, ...) succeeded(flow, #call, call(__VA_ARGS__), error)

static bool succeeded(const struct flow *flow, const char *call, int cause, struct error *error)
{
    return cause == 0 || refused(flow, call, cause > 0 ? cause : errno, error);
}

/* Keeps the device open if it has a better port than any before it. */
static bool consider(struct flow *flow, struct ibv_device *device, struct error *error)
{
    struct ibv_context *context;
    struct ibv_device_attr limits = {0};
    snprintf(flow->sniffer.name, sizeof flow->sniffer.name, "%s", ibv_get_device_name(device));
    if (!MAKE(context, ibv_open_device, device))
        return false;
    bool answers = CALL(ibv_query_device, context, &limits);
    for (unsigned port = 1; answers && port <= limits.phys_port_cnt; port++) {
        struct ibv_port_attr state;
        answers = CALL(ibv_query_port, context, (uint8_t)port, &state);
        if (!answers || state.link_layer == IBV_LINK_LAYER_ETHERNET ||
            (flow->options.port && flow->options.port != port) ||
            (flow->context &&
             (flow->state.state == IBV_PORT_ACTIVE || state.state != IBV_PORT_ACTIVE)))
            continue;
        if (flow->context && flow->context != context)
            ibv_close_device(flow->context);
        flow->context = context;
        flow->port = (uint8_t)port;
        flow->state = state;
    }
    if (flow->context != context)
        ibv_close_device(context);
    return answers;
}

static bool choose_port(struct flow *flow, struct error *error)
{
    const char *wanted = flow->options.adapter;
    struct ibv_device **devices = ibv_get_device_list(NULL);
    if (!devices)
        return FAIL(error, ERROR_UNREACHABLE, "no InfiniBand adapter: ibv_get_device_list: %s",
                    strerror(errno));
    error_set(error, ERROR_UNREACHABLE, "libibverbs lists no adapter%s%s", wanted ? " " : "",
              wanted ? wanted : "");
    bool all_answer = true;
    for (struct ibv_device **device = devices; *device; device++) {
        if (wanted && strcmp(wanted, ibv_get_device_name(*device)) != 0)
            continue;
        all_answer = consider(flow, *device, error) && all_answer;
        if (all_answer)
            error_set(error, ERROR_UNREACHABLE,
                      "no such InfiniBand port; on an Ethernet port, record RoCE with tcpdump");
    }
    if (flow->context)
        snprintf(flow->sniffer.name, sizeof flow->sniffer.name, "%s port %u",
                 ibv_get_device_name(flow->context->device), flow->port);
    ibv_free_device_list(devices);
    return flow->context != NULL;
}

static bool offer_buffer(struct flow *flow, uint64_t index, struct error *error)
{
    struct ibv_sge buffer = {(uintptr_t)(flow->pool + index * BUFFER_SIZE), BUFFER_SIZE,
                             flow->region->lkey};
    struct ibv_recv_wr work = {.wr_id = index, .sg_list = &buffer, .num_sge = 1};
    struct ibv_recv_wr *bad;
    return CALL(ibv_post_recv, flow->pair, &work, &bad);
}

static bool make_queues(struct flow *flow, struct error *error)
{
    flow->pool = alloc_pages(POOL_SIZE);
    if (!MAKE(flow->domain, ibv_alloc_pd, flow->context) ||
        !MAKE(flow->region, ibv_reg_mr, flow->domain, flow->pool, POOL_SIZE,
              IBV_ACCESS_LOCAL_WRITE) ||
        !MAKE(flow->channel, ibv_create_comp_channel, flow->context) ||
        !MAKE(flow->queue, ibv_create_cq, flow->context, SNIFFER_BUFFERS, NULL, flow->channel, 0))
        return false;
    flow->sniffer.fd = flow->channel->fd;
    /* As in NVIDIA's ibdump: raw packet queue pairs are for Ethernet ports. */
    struct ibv_qp_init_attr shape = {
        .send_cq = flow->queue,
        .recv_cq = flow->queue,
        .cap = {.max_send_wr = 1,
                .max_send_sge = 1,
                .max_recv_wr = SNIFFER_BUFFERS,
                .max_recv_sge = 1},
        .qp_type = IBV_QPT_UD,
    };
    return CALL(fcntl, flow->sniffer.fd, F_SETFL, O_NONBLOCK) &&
           MAKE(flow->pair, ibv_create_qp, flow->domain, &shape);
}

static bool start(struct flow *flow, struct error *error)
{
    struct ibv_qp_attr initial = {.qp_state = IBV_QPS_INIT, .port_num = flow->port};
    struct ibv_qp_attr ready = {.qp_state = IBV_QPS_RTR};
    struct ibv_flow_attr rule = {
        .type = IBV_FLOW_ATTR_SNIFFER, .size = sizeof rule, .port = flow->port};
    bool is_sound = CALL(ibv_modify_qp, flow->pair, &initial,
                         IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
    for (unsigned index = 0; is_sound && index < SNIFFER_BUFFERS; index++)
        is_sound = offer_buffer(flow, index, error);
    return is_sound && CALL(ibv_modify_qp, flow->pair, &ready, IBV_QP_STATE) &&
           CALL(ibv_req_notify_cq, flow->queue, 0) &&
           MAKE(flow->rule, ibv_create_flow, flow->pair, &rule);
}

struct sniffer *sniffer_open(const struct sniffer_options *options, struct error *error)
{
    struct flow *flow = NEW(struct flow);
    flow->options = *options;
    if (choose_port(flow, error) && make_queues(flow, error) && start(flow, error))
        return &flow->sniffer;
    sniffer_close(&flow->sniffer);
    return NULL;
}

/* The adapter does not say which way a packet went. Its source tells, unless that is permissive. */
static bool is_wanted(const struct flow *flow, const uint8_t *packet, size_t length)
{
    unsigned source =
        length < sizeof(struct lrh) ? LID_PERMISSIVE : lrh_slid((const struct lrh *)packet);
    bool is_ours = source >> flow->state.lmc == (unsigned)flow->state.lid >> flow->state.lmc;
    return source == LID_PERMISSIVE || (is_ours ? flow->options.leaving : flow->options.arriving);
}

bool sniffer_take(struct sniffer *sniffer, struct recorder *recorder, uint64_t *wanted,
                  struct error *error)
{
    struct flow *flow = (struct flow *)sniffer;
    struct ibv_cq *queue;
    void *unused;
    while (ibv_get_cq_event(flow->channel, &queue, &unused) == 0)
        ibv_ack_cq_events(queue, 1);
    if (clock_now() >= flow->state_expires) {
        flow->state_expires = clock_now() + SECOND;
        if (!CALL(ibv_query_port, flow->context, flow->port, &flow->state))
            return false;
    }

    /* Armed first, so that whatever this poll misses makes the descriptor readable. */
    if (!CALL(ibv_req_notify_cq, flow->queue, 0))
        return false;
    int count = ibv_poll_cq(flow->queue, SNIFFER_BUFFERS, flow->completions);
    if (count < 0)
        return refused(flow, "ibv_poll_cq", EIO, error);
    sniffer->overruns += count == SNIFFER_BUFFERS;
    uint64_t now = clock_since_1970();
    for (const struct ibv_wc *done = flow->completions; done < flow->completions + count; done++) {
        if (done->status != IBV_WC_SUCCESS)
            return FAIL(error, ERROR_FAULT, "%s: ibv_poll_cq: %s", sniffer->name,
                        ibv_wc_status_str(done->status));
        const uint8_t *packet = flow->pool + done->wr_id * BUFFER_SIZE;
        if (*wanted && is_wanted(flow, packet, done->byte_len)) {
            recorder_add_packet(recorder, now, packet, done->byte_len);
            --*wanted;
        }
        if (!offer_buffer(flow, done->wr_id, error))
            return false;
    }
    return true;
}

void sniffer_close(struct sniffer *sniffer)
{
    struct flow *flow = (struct flow *)sniffer;
    if (flow->rule)
        ibv_destroy_flow(flow->rule);
    if (flow->pair)
        ibv_destroy_qp(flow->pair);
    if (flow->queue)
        ibv_destroy_cq(flow->queue);
    if (flow->channel)
        ibv_destroy_comp_channel(flow->channel);
    if (flow->region)
        ibv_dereg_mr(flow->region);
    if (flow->domain)
        ibv_dealloc_pd(flow->domain);
    if (flow->context)
        ibv_close_device(flow->context);
    free_pages(flow->pool, POOL_SIZE);
    free(flow);
}
