#include "host/netlink.h"

#include <errno.h>
#include <libmnl/libmnl.h>
#include <linux/devlink.h>
#include <linux/genetlink.h>
#include <rdma/rdma_netlink.h>
#include <string.h>

/* The kernel fills at most this much at a time. */
enum { BUFFER_SIZE = 32768, REQUEST_SIZE = 512 };

struct request {
    _Alignas(struct nlmsghdr) char bytes[REQUEST_SIZE];
};

/* Returns 0 or an errno value. */
static int exchange(int bus, const struct nlmsghdr *request, mnl_cb_t take, void *context)
{
    struct mnl_socket *socket = mnl_socket_open(bus);
    if (!socket)
        return errno;
    char *buffer = NEW_ARRAY(char, BUFFER_SIZE);
    bool was_sent = mnl_socket_bind(socket, 0, MNL_SOCKET_AUTOPID) == 0 &&
                    mnl_socket_sendto(socket, request, request->nlmsg_len) >= 0;
    int result = was_sent ? MNL_CB_OK : MNL_CB_ERROR;
    while (result == MNL_CB_OK) {
        ssize_t length = mnl_socket_recvfrom(socket, buffer, BUFFER_SIZE);
        result =
            length < 0 ? MNL_CB_ERROR : mnl_cb_run(buffer, (size_t)length, 0, 0, take, context);
    }
    int cause = result == MNL_CB_ERROR ? errno : 0;
    free(buffer);
    mnl_socket_close(socket);
    return cause;
}

static struct nlmsghdr *start_request(struct request *request, unsigned type, unsigned flags)
{
    struct nlmsghdr *header = mnl_nlmsg_put_header(request->bytes);
    header->nlmsg_type = (uint16_t)type;
    header->nlmsg_flags = (uint16_t)(NLM_F_REQUEST | flags);
    return header;
}

struct search {
    unsigned type;
    enum mnl_attr_data_type kind;
    const struct nlattr *found;
};

static int consider(const struct nlattr *attribute, void *context)
{
    struct search *search = context;
    if (mnl_attr_get_type(attribute) == search->type &&
        mnl_attr_validate(attribute, search->kind) == 0)
        search->found = attribute;
    return MNL_CB_OK;
}

/* NULL unless the message has it, well formed. */
static const struct nlattr *find(const struct nlmsghdr *message, unsigned offset, unsigned type,
                                 enum mnl_attr_data_type kind)
{
    struct search search = {type, kind, NULL};
    mnl_attr_parse(message, offset, consider, &search);
    return search.found;
}

static const struct nlattr *find_nested(const struct nlattr *nest, unsigned type,
                                        enum mnl_attr_data_type kind)
{
    struct search search = {type, kind, NULL};
    mnl_attr_parse_nested(nest, consider, &search);
    return search.found;
}

static int take_resource(const struct nlattr *entry, void *context)
{
    struct adapter *adapter = context;
    const struct nlattr *name =
        find_nested(entry, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_NAME, MNL_TYPE_NUL_STRING);
    const struct nlattr *count =
        find_nested(entry, RDMA_NLDEV_ATTR_RES_SUMMARY_ENTRY_CURR, MNL_TYPE_U64);
    if (name && count)
        ARRAY_PUSH(
            adapter->resources,
            (struct adapter_count){fact_of(mnl_attr_get_str(name), mnl_attr_get_payload_len(name)),
                                   mnl_attr_get_u64(count)});
    return MNL_CB_OK;
}

static int take_summary(const struct nlmsghdr *message, void *context)
{
    const struct nlattr *name = find(message, 0, RDMA_NLDEV_ATTR_DEV_NAME, MNL_TYPE_NUL_STRING);
    const struct nlattr *summary = find(message, 0, RDMA_NLDEV_ATTR_RES_SUMMARY, MNL_TYPE_NESTED);
    struct adapter *adapter = name ? adapters_find(context, mnl_attr_get_str(name)) : NULL;
    if (adapter && summary)
        mnl_attr_parse_nested(summary, take_resource, adapter);
    return MNL_CB_OK;
}

void adapters_ask_resources(struct adapters *adapters)
{
    struct request request = {0};
    unsigned type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_RES_GET);
    int cause =
        exchange(NETLINK_RDMA, start_request(&request, type, NLM_F_DUMP), take_summary, adapters);
    FOR_EACH (adapter, adapters->list)
        adapter->resources_errno = adapter->resources.count ? 0 : cause ? cause : ENODEV;
}

static struct nlmsghdr *start_generic(struct request *request, unsigned family, unsigned command)
{
    struct nlmsghdr *header = start_request(request, family, NLM_F_ACK);
    struct genlmsghdr *generic = mnl_nlmsg_put_extra_header(header, sizeof *generic);
    *generic = (struct genlmsghdr){.cmd = (uint8_t)command, .version = 1};
    return header;
}

struct wanted {
    unsigned type;
    int value; /* -1 until it comes */
};

static int take_number(const struct nlmsghdr *message, void *context)
{
    struct wanted *wanted = context;
    const struct nlattr *number =
        find(message, sizeof(struct genlmsghdr), wanted->type, MNL_TYPE_U16);
    if (number)
        wanted->value = mnl_attr_get_u16(number);
    return MNL_CB_OK;
}

/* Returns 0 or an errno value. */
static int ask_number(const struct nlmsghdr *request, struct wanted *wanted)
{
    int cause = exchange(NETLINK_GENERIC, request, take_number, wanted);
    return !cause && wanted->value < 0 ? EOPNOTSUPP : cause;
}

static int ask_mode(struct adapter *adapter, unsigned family)
{
    struct request request = {0};
    struct wanted mode = {DEVLINK_ATTR_ESWITCH_MODE, -1};
    struct nlmsghdr *header = start_generic(&request, family, DEVLINK_CMD_ESWITCH_GET);
    mnl_attr_put_strz(header, DEVLINK_ATTR_BUS_NAME, "pci");
    mnl_attr_put_strz(header, DEVLINK_ATTR_DEV_NAME, adapter->pci_address.text);
    int cause = ask_number(header, &mode);
    const char *word = mode.value == DEVLINK_ESWITCH_MODE_LEGACY      ? "legacy"
                       : mode.value == DEVLINK_ESWITCH_MODE_SWITCHDEV ? "switchdev"
                                                                      : "other";
    if (!cause)
        adapter->eswitch_mode = fact_of(word, strlen(word));
    return cause;
}

void adapters_ask_eswitch(struct adapters *adapters)
{
    struct request request = {0};
    struct wanted family = {CTRL_ATTR_FAMILY_ID, -1};
    struct nlmsghdr *header = start_generic(&request, GENL_ID_CTRL, CTRL_CMD_GETFAMILY);
    mnl_attr_put_strz(header, CTRL_ATTR_FAMILY_NAME, DEVLINK_GENL_NAME);
    int cause = ask_number(header, &family);
    FOR_EACH (adapter, adapters->list)
        if (adapter->pci_address.text[0])
            adapter->eswitch_errno = cause ? cause : ask_mode(adapter, (unsigned)family.value);
}
