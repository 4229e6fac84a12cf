/* Verbs are not simulated, and a rehearsal must not reach the real adapter through them, so
 * programs find no verbs device.
 *
 * The exception is ibsrpdm. It does all its work with datagrams, but first reads sysfs for itself
 * and sets up a queue pair that it never uses. It is given a tree, and objects that do nothing. */
#include <infiniband/verbs.h>
#include <limits.h>

#include "shim/library.h"

#undef ibv_query_port
#undef ibv_reg_mr

static int notify_never(struct ibv_cq *queue, int solicited_only)
{
    (void)queue, (void)solicited_only;
    return 0;
}

static int receive_never(struct ibv_qp *pair, struct ibv_recv_wr *work, struct ibv_recv_wr **bad)
{
    (void)pair, (void)work, (void)bad;
    return 0;
}

static struct ibv_device idle_device = {.name = SHIM_ADAPTER_NAME};
static struct ibv_context idle = {
    .device = &idle_device,
    .ops = {.req_notify_cq = notify_never, .post_recv = receive_never},
};

__attribute__((constructor)) static void offer_sysfs(void)
{
    if (!shim_program_is("ibsrpdm"))
        return;
    char path[PATH_MAX] = {0};
    struct shim_answer answer = {.body = path, .room = sizeof path - 1};
    setenv("SYSFS_PATH", shim_call_host(SHIM_SYSFS, 0, &answer, NULL) < 0 ? "/dev/null" : path, 1);
}

struct ibv_device **ibv_get_device_list(int *num_devices)
{
    static struct ibv_device *list[] = {&idle_device, NULL};
    bool has_device = shim_program_is("ibsrpdm");
    if (num_devices)
        *num_devices = has_device;
    return has_device ? list : list + 1;
}

void ibv_free_device_list(struct ibv_device **list)
{
    (void)list;
}

/* A program that loads libibverbs by hand can come here with a real device. */
static void *unless_real(const struct ibv_device *device, void *object)
{
    if (device == &idle_device)
        return object;
    errno = ENODEV;
    return NULL;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    return unless_real(device, &idle);
}

struct ibv_comp_channel *ibv_create_comp_channel(struct ibv_context *context)
{
    static struct ibv_comp_channel channel = {.context = &idle, .fd = -1};
    return unless_real(context->device, &channel);
}

struct ibv_pd *ibv_alloc_pd(struct ibv_context *context)
{
    static struct ibv_pd domain = {.context = &idle};
    return unless_real(context->device, &domain);
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
                             struct ibv_comp_channel *channel, int comp_vector)
{
    (void)cqe, (void)cq_context, (void)channel, (void)comp_vector;
    static struct ibv_cq queue = {.context = &idle};
    return unless_real(context->device, &queue);
}

struct ibv_mr *ibv_reg_mr(struct ibv_pd *pd, void *addr, size_t length, int access)
{
    (void)addr, (void)length, (void)access;
    static struct ibv_mr region = {.context = &idle};
    return unless_real(pd->context->device, &region);
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *qp_init_attr)
{
    (void)qp_init_attr;
    static struct ibv_qp pair = {.context = &idle};
    return unless_real(pd->context->device, &pair);
}

int ibv_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask)
{
    (void)attr, (void)attr_mask;
    return qp->context == &idle ? 0 : ENODEV;
}

#define NOTHING_TO_FREE(function, type, name) \
    int function(struct type *name)           \
    {                                         \
        (void)(name);                         \
        return 0;                             \
    }

NOTHING_TO_FREE(ibv_destroy_qp, ibv_qp, qp)
NOTHING_TO_FREE(ibv_dereg_mr, ibv_mr, mr)
NOTHING_TO_FREE(ibv_destroy_cq, ibv_cq, cq)
NOTHING_TO_FREE(ibv_dealloc_pd, ibv_pd, pd)
NOTHING_TO_FREE(ibv_destroy_comp_channel, ibv_comp_channel, channel)
NOTHING_TO_FREE(ibv_close_device, ibv_context, context)

static bool get_port(const struct ibv_context *context, uint8_t number, umad_port_t *port)
{
    return unless_real(context->device, port) && umad_get_port(NULL, number, port) == 0;
}

int ibv_query_port(struct ibv_context *context, uint8_t port_num,
                   struct _compat_ibv_port_attr *port_attr)
{
    umad_port_t port;
    if (!get_port(context, port_num, &port))
        return ENODEV;
    struct ibv_port_attr *attributes = (struct ibv_port_attr *)port_attr;
    attributes->state = port.state;
    attributes->lid = (uint16_t)port.base_lid;
    attributes->sm_lid = (uint16_t)port.sm_lid;
    attributes->pkey_tbl_len = (uint16_t)port.pkeys_size;
    return umad_release_port(&port);
}

int ibv_query_pkey(struct ibv_context *context, uint8_t port_num, int index, __be16 *pkey)
{
    umad_port_t port;
    if (!get_port(context, port_num, &port))
        return -1;
    bool exists = (unsigned)index < port.pkeys_size;
    if (exists)
        *pkey = htobe16(port.pkeys[index]);
    umad_release_port(&port);
    return exists ? 0 : -1;
}

int ibv_get_pkey_index(struct ibv_context *context, uint8_t port_num, __be16 pkey)
{
    __be16 held;
    for (int index = 0; ibv_query_pkey(context, port_num, index, &held) == 0; index++)
        if (held == pkey)
            return index;
    return -1;
}
