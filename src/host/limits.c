#include "host/limits.h"

#include <errno.h>
#include <infiniband/verbs.h>
#include <string.h>

static void take_limits(struct adapter *adapter, const struct ibv_device_attr *device)
{
#define LIMIT(name)                     \
    {                                   \
        {#name}, (uint64_t)device->name \
    }
    const struct adapter_count limits[] = {
        LIMIT(max_qp),
        LIMIT(max_qp_wr),
        LIMIT(max_sge),
        LIMIT(max_sge_rd),
        LIMIT(max_cq),
        LIMIT(max_cqe),
        LIMIT(max_mr),
        LIMIT(max_mr_size),
        LIMIT(page_size_cap),
        LIMIT(max_mw),
        LIMIT(max_fmr),
        LIMIT(max_map_per_fmr),
        LIMIT(max_pd),
        LIMIT(max_ah),
        LIMIT(max_srq),
        LIMIT(max_srq_wr),
        LIMIT(max_srq_sge),
        LIMIT(max_qp_rd_atom),
        LIMIT(max_qp_init_rd_atom),
        LIMIT(max_res_rd_atom),
        LIMIT(atomic_cap),
        LIMIT(max_ee),
        LIMIT(max_ee_rd_atom),
        LIMIT(max_ee_init_rd_atom),
        LIMIT(max_rdd),
        LIMIT(max_raw_ipv6_qp),
        LIMIT(max_raw_ethy_qp),
        LIMIT(max_mcast_grp),
        LIMIT(max_mcast_qp_attach),
        LIMIT(max_total_mcast_qp_attach),
        LIMIT(max_pkeys),
        LIMIT(local_ca_ack_delay),
        LIMIT(device_cap_flags),
    };
#undef LIMIT
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        ARRAY_PUSH(adapter->limits, limits[i]);
}

/* Returns 0 or an errno value. */
static int ask_device(struct adapter *adapter, struct ibv_device *device)
{
    struct ibv_context *context = ibv_open_device(device);
    if (!context)
        return errno ? errno : ENODEV;
    struct ibv_device_attr attributes;
    int cause = ibv_query_device(context, &attributes);
    if (!cause)
        take_limits(adapter, &attributes);
    ibv_close_device(context);
    return cause;
}

void adapters_ask_limits(struct adapters *adapters)
{
    struct ibv_device **devices = ibv_get_device_list(NULL);
    /* An adapter whose provider library is not installed is not listed. */
    FOR_EACH (adapter, adapters->list)
        adapter->limits_errno = devices ? ENODEV : errno;
    if (!devices)
        return;
    for (struct ibv_device **device = devices; *device; device++) {
        struct adapter *adapter = adapters_find(adapters, ibv_get_device_name(*device));
        if (adapter)
            adapter->limits_errno = ask_device(adapter, *device);
    }
    ibv_free_device_list(devices);
}
