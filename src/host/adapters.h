/* The adapters of this machine, as sysfs shows them. Any file may be missing: what is unknown is an
 * empty text, or UNKNOWN_NUMBER. */
#pragma once

#include "base/alloc.h"
#include "base/error.h"

#define ADAPTERS_SYSFS "/sys/class/infiniband"
#define UNKNOWN_NUMBER INT64_C(-1)

/* Anyone's text. */
struct fact {
    char text[128];
};

struct adapter_port {
    unsigned number;
    struct fact link_layer;
    struct fact state;
    struct fact physical_state;
    struct fact rate;
    struct fact gid;
    int64_t lid; /* these three on InfiniBand only */
    int64_t lmc;
    int64_t sm_lid;
};

struct pcie_link {
    double gigatransfers; /* 0 if unknown */
    int64_t lanes;
};

struct adapter_count {
    struct fact name;
    uint64_t value;
};

struct adapter {
    struct fact name;
    struct fact description;
    struct fact node_guid;
    struct fact system_guid;
    struct fact firmware;
    struct fact board;
    struct fact type;
    struct fact hardware_revision;
    struct fact
        product; /* these three come from its vital product data, which only root can read */
    struct fact part_number;
    struct fact serial_number;

    struct fact pci_address;
    struct fact vendor_id;
    struct fact device_id;
    struct fact revision;
    struct pcie_link link;
    struct pcie_link best_link;
    int64_t numa_node;
    int64_t virtual_functions;
    int64_t most_virtual_functions;
    struct fact physical_function; /* of a virtual function: its parent's PCI address */
    ARRAY(struct adapter_port) ports;

    /* From host/netlink.h and host/limits.h. Each error number is 0 or why it is unknown. */
    struct fact eswitch_mode;
    ARRAY(struct adapter_count) resources;
    ARRAY(struct adapter_count) limits;
    int eswitch_errno;
    int resources_errno;
    int limits_errno;
};

/* All zeros is an empty list. */
struct adapters {
    ARRAY(struct adapter) list;
};

/* `folder` is laid out as ADAPTERS_SYSFS. Fails only if it cannot be listed. */
bool adapters_read(struct adapters *adapters, const char *folder, struct error *error);
void adapters_free(struct adapters *adapters);

/* NULL if there is none of that name. */
struct adapter *adapters_find(const struct adapters *adapters, const char *name);

struct fact fact_of(const char *text, size_t length);

/* Whether its PCIe link is known to be slower or narrower than the adapter allows. */
bool adapter_link_is_degraded(const struct adapter *adapter);
