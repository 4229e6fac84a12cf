/* Stands in for libibverbs under LD_PRELOAD, with an Ethernet adapter and an InfiniBand one whose
 * second port is Active, at LID 2.
 *
 * VERBS_REFUSE names a call that fails with EPERM. VERBS_PACKETS names a file of packets, each
 * after its length in two bytes, which a sniffer flow on that port then sees. */
#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>

#undef ibv_query_port
#undef ibv_reg_mr

#pragma GCC visibility push(default)

enum { DEPTH = 1 << 16, ACTIVE_PORT = 2 };

static struct ibv_device devices[] = {{.name = "roce0"}, {.name = "ib0"}};
static struct verbs_context contexts[2];
static struct ibv_comp_channel the_channel;
static struct ibv_cq the_queue;
static struct ibv_qp the_pair;
static struct ibv_mr the_region;

static struct {
    uint64_t id;
    struct ibv_sge buffer;
} posted[DEPTH];
static unsigned post_count, filled_count;
static FILE *wire;

static int refusal(const char *call)
{
    const char *refused = getenv("VERBS_REFUSE");
    return errno = refused && strcmp(refused, call) == 0 ? EPERM : 0;
}

static int post_recv(struct ibv_qp *pair, struct ibv_recv_wr *work, struct ibv_recv_wr **bad)
{
    const struct ibv_sge *buffer = work->sg_list;
    uintptr_t start = (uintptr_t)the_region.addr;
    *bad = work;
    if (pair->state == IBV_QPS_RESET || buffer->lkey != the_region.lkey || buffer->addr < start ||
        buffer->addr + buffer->length > start + the_region.length ||
        post_count - filled_count >= (unsigned)the_queue.cqe)
        return EINVAL;
    posted[post_count % DEPTH].id = work->wr_id;
    posted[post_count++ % DEPTH].buffer = *buffer;
    return refusal("ibv_post_recv");
}

static int poll_cq(struct ibv_cq *queue, int most, struct ibv_wc *done)
{
    (void)queue;
    int count = 0;
    uint16_t length;
    while (wire && count < most && filled_count < post_count && fread(&length, 2, 1, wire)) {
        unsigned slot = filled_count++ % DEPTH;
        char *to =
            (char *)the_region.addr + (posted[slot].buffer.addr - (uintptr_t)the_region.addr);
        bool fits = length <= posted[slot].buffer.length && fread(to, length, 1, wire);
        done[count++] = (struct ibv_wc){.wr_id = posted[slot].id,
                                        .status = fits ? IBV_WC_SUCCESS : IBV_WC_LOC_LEN_ERR,
                                        .byte_len = length};
    }
    if (count)
        eventfd_write(the_channel.fd, 1);
    return count;
}

static int req_notify_cq(struct ibv_cq *queue, int solicited_only)
{
    (void)queue;
    return solicited_only ? EINVAL : refusal("ibv_req_notify_cq");
}

static struct ibv_flow *create_flow(struct ibv_qp *pair, struct ibv_flow_attr *rule)
{
    static struct ibv_flow flow;
    if (refusal("ibv_create_flow"))
        return NULL;
    errno = EINVAL;
    if (rule->type != IBV_FLOW_ATTR_SNIFFER || rule->size != sizeof *rule ||
        pair->state != IBV_QPS_RTR)
        return NULL;
    const char *path = getenv("VERBS_PACKETS");
    wire = path && rule->port == ACTIVE_PORT ? fopen(path, "rb") : NULL;
    flow.context = pair->context;
    return &flow;
}

static int destroy_flow(struct ibv_flow *flow)
{
    (void)flow;
    return wire ? fclose(wire) : 0;
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
    static struct ibv_device *list[] = {&devices[0], &devices[1], NULL};
    if (num_devices)
        *num_devices = 2;
    return refusal(__func__) ? NULL : list;
}

void ibv_free_device_list(struct ibv_device **list)
{
    (void)list;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    struct verbs_context *context = &contexts[device - devices];
    *context = (struct verbs_context){
        .sz = sizeof *context,
        .ibv_create_flow = create_flow,
        .ibv_destroy_flow = destroy_flow,
        .context = {.device = device,
                    .ops = {.post_recv = post_recv,
                            .poll_cq = poll_cq,
                            .req_notify_cq = req_notify_cq},
                    .abi_compat = __VERBS_ABI_IS_EXTENDED}, /* NOLINT(performance-no-int-to-ptr) */
    };
    return refusal(__func__) ? NULL : &context->context;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *device_attr)
{
    (void)context;
    device_attr->phys_port_cnt = 2;
    return refusal(__func__);
}

int ibv_query_port(struct ibv_context *context, uint8_t port_num,
                   struct _compat_ibv_port_attr *port_attr)
{
    bool is_ethernet = context->device == devices;
    *(struct ibv_port_attr *)port_attr = (struct ibv_port_attr){
        .state = is_ethernet || port_num == ACTIVE_PORT ? IBV_PORT_ACTIVE : IBV_PORT_DOWN,
        .lid = port_num,
        .link_layer = is_ethernet ? IBV_LINK_LAYER_ETHERNET : IBV_LINK_LAYER_INFINIBAND,
    };
    return refusal(__func__);
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
    static struct ibv_pd domain;
    domain.context = context;
    return refusal(__func__) ? NULL : &domain;
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
    the_region =
        (struct ibv_mr){.context = pd->context, .addr = addr, .length = length, .lkey = 77};
    return refusal(__func__) || !(access & IBV_ACCESS_LOCAL_WRITE) ? NULL : &the_region;
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
    the_channel = (struct ibv_comp_channel){.context = context, .fd = eventfd(0, 0)};
    return refusal(__func__) ? NULL : &the_channel;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
                             struct ibv_comp_channel *channel, int comp_vector)
{
    (void)comp_vector;
    the_queue = (struct ibv_cq){
        .context = context, .channel = channel, .cq_context = cq_context, .cqe = cqe};
    return refusal(__func__) ? NULL : &the_queue;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
    the_pair = (struct ibv_qp){.context = pd->context, .qp_type = qp_init_attr->qp_type};
    return refusal(__func__) ? NULL : &the_pair;
}

/* The kernel's rules for a datagram queue pair. */
int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
    int needed = IBV_QP_STATE |
                 (qp->state == IBV_QPS_RESET ? IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY : 0);
    if (qp->qp_type != IBV_QPT_UD || attr->qp_state != qp->state + 1 || attr_mask != needed)
        return EINVAL;
    qp->state = attr->qp_state;
    return refusal(__func__);
}

int ibv_get_cq_event(struct ibv_comp_channel *channel, struct ibv_cq **cq, void **cq_context)
{
    *cq = &the_queue;
    *cq_context = the_queue.cq_context;
    return eventfd_read(channel->fd, &(eventfd_t){0});
}

void ibv_ack_cq_events(struct ibv_cq *cq, unsigned int nevents)
{
    cq->comp_events_completed += nevents;
}

#define NOTHING_TO_FREE(function, type, name) \
    int function(struct type *name)           \
    {                                         \
        return (name) ? 0 : EINVAL;           \
    }

NOTHING_TO_FREE(ibv_destroy_qp, ibv_qp, qp)
NOTHING_TO_FREE(ibv_dereg_mr, ibv_mr, mr)
NOTHING_TO_FREE(ibv_destroy_cq, ibv_cq, cq)
NOTHING_TO_FREE(ibv_dealloc_pd, ibv_pd, pd)
NOTHING_TO_FREE(ibv_destroy_comp_channel, ibv_comp_channel, channel)
NOTHING_TO_FREE(ibv_close_device, ibv_context, context)
