/* Netlink and libibverbs are stood in for here, by replies constructed from the kernel's headers.
 * None was recorded on hardware. */
#include <errno.h>
#include <infiniband/verbs.h>
#include <libmnl/libmnl.h>
#include <linux/devlink.h>
#include <linux/genetlink.h>
#include <rdma/rdma_netlink.h>

#include "host/limits.h"
#include "host/netlink.h"
#include "host/report.h"
#include "support/test.h"

enum { DEVLINK_FAMILY = 27 };

static struct {
    bool is_absent;
    int bus;
    _Alignas(struct nlmsghdr) char replies[4096];
    size_t length;
} kernel;

static struct nlmsghdr *start_reply(unsigned type)
{
    struct nlmsghdr *reply = mnl_nlmsg_put_header(kernel.replies + kernel.length);
    reply->nlmsg_type = (uint16_t)type;
    return reply;
}

static void add_ending(unsigned type, int cause)
{
    struct nlmsghdr *reply = start_reply(type);
    ((struct nlmsgerr *)mnl_nlmsg_put_extra_header(reply, sizeof(struct nlmsgerr)))->error = -cause;
    kernel.length += reply->nlmsg_len;
}

static void add_summary(unsigned type, const char *device, uint64_t queue_pairs)
{
    static const char *const names[] = {"qp", "cq", "mr", "of a later kernel"};
    struct nlmsghdr *reply = start_reply(type);
    mnl_attr_put_u32(reply, RDMA_NLDEV_ATTR_DEV_INDEX, 1);
    mnl_attr_put_strz(reply, RDMA_NLDEV_ATTR_DEV_NAME, device);
    struct nlattr *summary = mnl_attr_nest_start(reply, RDMA_NLDEV_ATTR_RES_SUMMARY);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct nlattr *entry = mnl_attr_nest_start(reply, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY);
        mnl_attr_put_strz(reply, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME, names[i]);
        mnl_attr_put(reply, RDMA_NLDEV_ATTR_PAD, 0, "");
        mnl_attr_put_u64(reply, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR, queue_pairs + i);
        mnl_attr_nest_end(reply, entry);
    }
    mnl_attr_nest_end(reply, summary);
    kernel.length += reply->nlmsg_len;
}

static void add_number(unsigned family, unsigned type, uint16_t value)
{
    struct nlmsghdr *reply = start_reply(family);
    mnl_nlmsg_put_extra_header(reply, sizeof(struct genlmsghdr));
    mnl_attr_put_u16(reply, (uint16_t)type, value);
    kernel.length += reply->nlmsg_len;
    add_ending(NLMSG_ERROR, 0);
}

static bool mentions(const struct nlmsghdr *request, const char *text)
{
    return memmem(request, request->nlmsg_len, text, strlen(text) + 1);
}

ssize_t mnl_socket_sendto(const struct mnl_socket *socket, const void *bytes, size_t length)
{
    (void)socket;
    const struct nlmsghdr *request = bytes;
    const struct genlmsghdr *generic = mnl_nlmsg_get_payload(request);
    if (kernel.bus == NETLINK_RDMA) {
        assert_int_equal(request->nlmsg_type, (5 << 10) + 9);
        assert_int_equal(request->nlmsg_flags, NLM_F_REQUEST | NLM_F_DUMP);
        add_summary(request->nlmsg_type, "mlx5_1", 40);
        add_summary(request->nlmsg_type, "of_another_list", 1);
        add_summary(request->nlmsg_type, "mlx5_0", 7);
        add_ending(NLMSG_DONE, 0);
    } else if (request->nlmsg_type == GENL_ID_CTRL) {
        assert_true(generic->cmd == CTRL_CMD_GETFAMILY && mentions(request, "devlink"));
        add_number(GENL_ID_CTRL, CTRL_ATTR_FAMILY_ID, DEVLINK_FAMILY);
    } else {
        assert_int_equal(request->nlmsg_type, DEVLINK_FAMILY);
        assert_true(generic->cmd == DEVLINK_CMD_ESWITCH_GET && mentions(request, "pci"));
        if (mentions(request, "0000:17:00.0"))
            add_number(DEVLINK_FAMILY, DEVLINK_ATTR_ESWITCH_MODE, DEVLINK_ESWITCH_MODE_SWITCHDEV);
        else
            add_ending(NLMSG_ERROR, EPERM);
    }
    return (ssize_t)length;
}

/* One message at a time. */
ssize_t mnl_socket_recvfrom(const struct mnl_socket *socket, void *bytes, size_t room)
{
    (void)socket;
    size_t length = ((const struct nlmsghdr *)kernel.replies)->nlmsg_len;
    assert_true(kernel.length && length <= room);
    memcpy(bytes, kernel.replies, length);
    memmove(kernel.replies, kernel.replies + length, kernel.length -= length);
    return (ssize_t)length;
}

struct mnl_socket *mnl_socket_open(int bus)
{
    kernel.bus = bus;
    errno = EPROTONOSUPPORT;
    return kernel.is_absent ? NULL : (struct mnl_socket *)&kernel;
}

int mnl_socket_bind(struct mnl_socket *socket, unsigned groups, pid_t pid)
{
    (void)socket, (void)groups, (void)pid;
    return 0;
}

int mnl_socket_close(struct mnl_socket *socket)
{
    (void)socket;
    assert_int_equal(kernel.length, 0);
    return 0;
}

struct ibv_device **ibv_get_device_list(int *count)
{
    (void)count;
    static struct ibv_device devices[] = {{.name = "mlx5_0"}, {.name = "mlx5_1"}};
    static struct ibv_device *list[] = {&devices[0], &devices[1], NULL};
    errno = ENOSYS;
    return kernel.is_absent ? NULL : list;
}

void ibv_free_device_list(struct ibv_device **list)
{
    (void)list;
}

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
    errno = EACCES;
    return strcmp(device->name, "mlx5_0") == 0 ? NEW(struct ibv_context) : NULL;
}

int ibv_query_device(struct ibv_context *context, struct ibv_device_attr *attributes)
{
    (void)context;
    *attributes = (struct ibv_device_attr){.max_qp = 131072, .max_mr_size = UINT64_MAX};
    return 0;
}

int ibv_close_device(struct ibv_context *context)
{
    free(context);
    return 0;
}

/* The JSON of two adapters, a line each. */
static char *ask_and_report(void)
{
    struct adapters adapters = {0};
    ARRAY_PUSH(adapters.list,
               (struct adapter){.name = {"mlx5_0"}, .pci_address = {"0000:17:00.0"}});
    ARRAY_PUSH(adapters.list,
               (struct adapter){.name = {"mlx5_1"}, .pci_address = {"0000:17:00.1"}});
    adapters_ask_resources(&adapters);
    adapters_ask_eswitch(&adapters);
    adapters_ask_limits(&adapters);

    char *text;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    struct out *out = out_open(stream, OUT_JSON);
    FOR_EACH (adapter, adapters.list) {
        out_object(out, NULL);
        adapter_out(out, adapter, true);
        out_end(out);
    }
    out_close(out);
    fclose(stream);
    adapters_free(&adapters);
    return text;
}

static void each_adapter_gets_its_own_answers_or_the_cause(void **state)
{
    (void)state;
    char *text = ask_and_report(), *second = text, *first = strsep(&second, "\n");
    assert_contains(first,
                    "\"in_use\":{\"queue_pairs\":7,\"completion_queues\":8,\"memory_regions\":9}");
    assert_contains(first, "\"eswitch_mode\":\"switchdev\"");
    assert_contains(first, "\"max_qp\":131072");
    assert_contains(first, "\"max_mr_size\":\"0xffffffffffffffff\"");
    assert_contains(first, "\"unknown\":[]");
    assert_contains(second, "\"queue_pairs\":40");
    assert_contains(second, "(devlink): Operation not permitted");
    assert_contains(second, "(libibverbs): Permission denied");
    free(text);
}

static void a_kernel_without_them_is_told_as_such(void **state)
{
    (void)state;
    kernel.is_absent = true;
    char *text = ask_and_report();
    assert_contains(text, "(netlink): Protocol not supported");
    assert_contains(text, "(libibverbs): Function not implemented");
    assert_null(strstr(text, "in_use"));
    free(text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_adapter_gets_its_own_answers_or_the_cause),
        cmocka_unit_test(a_kernel_without_them_is_told_as_such),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
