#include "host/report.h"

#include <inttypes.h>
#include <string.h>

static void out_fact(struct out *out, const char *key, const struct fact *fact)
{
    if (fact->text[0])
        out_string(out, key, fact->text);
}

static void out_known(struct out *out, const char *key, int64_t number)
{
    if (number != UNKNOWN_NUMBER)
        out_uint(out, key, (uint64_t)number);
}

static void out_pcie_link(struct out *out, const char *key, struct pcie_link link)
{
    if (link.gigatransfers <= 0 && link.lanes == UNKNOWN_NUMBER)
        return;
    out_line(out, key);
    if (link.gigatransfers > 0)
        out_real(out, "gigatransfers", link.gigatransfers, 1);
    out_known(out, "lanes", link.lanes);
    out_end(out);
}

static void out_pci(struct out *out, const struct adapter *adapter)
{
    out_fact(out, "pci_address", &adapter->pci_address);
    out_fact(out, "vendor_id", &adapter->vendor_id);
    out_fact(out, "device_id", &adapter->device_id);
    out_fact(out, "revision", &adapter->revision);
    out_pcie_link(out, "pcie_link", adapter->link);
    out_pcie_link(out, "pcie_capability", adapter->best_link);
    if (adapter_link_is_degraded(adapter))
        out_string(
            out, "warning",
            "the PCIe link is below the adapter's capability: reseat it, or use a better slot");
    out_known(out, "numa_node", adapter->numa_node);
    out_known(out, "virtual_functions", adapter->virtual_functions);
    out_known(out, "most_virtual_functions", adapter->most_virtual_functions);
    out_fact(out, "physical_function", &adapter->physical_function);
    out_fact(out, "eswitch_mode", &adapter->eswitch_mode);
}

static void out_ports(struct out *out, const struct adapter *adapter)
{
    out_table(out, "ports");
    FOR_EACH (port, adapter->ports) {
        out_object(out, NULL);
        out_uint(out, "port", port->number);
        out_fact(out, "link_layer", &port->link_layer);
        out_fact(out, "state", &port->state);
        out_fact(out, "physical_state", &port->physical_state);
        out_fact(out, "rate", &port->rate);
        out_known(out, "lid", port->lid);
        out_known(out, "lmc", port->lmc);
        out_known(out, "sm_lid", port->sm_lid);
        out_fact(out, "gid", &port->gid);
        out_end(out);
    }
    out_end(out);
}

static void out_limits(struct out *out, const struct adapter *adapter)
{
    out_object(out, "limits");
    FOR_EACH (limit, adapter->limits) {
        const char *name = limit->name.text;
        if (strstr(name, "size") || strstr(name, "flags"))
            out_hex(out, name, limit->value, 16);
        else
            out_uint(out, name, limit->value);
    }
    out_end(out);
}

/* The kernel's own names for them, of which these are spelled out. */
static void out_resources(struct out *out, const struct adapter *adapter)
{
    static const char *const names[][2] = {
        {"qp", "queue_pairs"},
        {"cq", "completion_queues"},
        {"mr", "memory_regions"},
        {"pd", "protection_domains"},
        {"cm_id", "connection_ids"},
        {"ctx", "contexts"},
        {"srq", "shared_receive_queues"},
    };
    out_object(out, "in_use");
    for (size_t i = 0; i < COUNT_OF(names); i++)
        FOR_EACH (resource, adapter->resources)
            if (strcmp(resource->name.text, names[i][0]) == 0)
                out_uint(out, names[i][1], resource->value);
    out_end(out);
}

static void out_cause(struct out *out, const char *what, int cause)
{
    if (cause)
        out_printf(out, NULL, "%s: %s", what, strerror(cause));
}

void adapter_out(struct out *out, const struct adapter *adapter, bool with_limits)
{
    out_fact(out, "name", &adapter->name);
    out_fact(out, "description", &adapter->description);
    out_fact(out, "product", &adapter->product);
    out_fact(out, "type", &adapter->type);
    out_fact(out, "hardware_revision", &adapter->hardware_revision);
    out_fact(out, "firmware", &adapter->firmware);
    out_fact(out, "board", &adapter->board);
    out_fact(out, "part_number", &adapter->part_number);
    out_fact(out, "serial_number", &adapter->serial_number);
    out_fact(out, "node_guid", &adapter->node_guid);
    out_fact(out, "system_guid", &adapter->system_guid);
    out_pci(out, adapter);
    out_ports(out, adapter);
    if (adapter->resources.count)
        out_resources(out, adapter);
    if (with_limits && adapter->limits.count)
        out_limits(out, adapter);
    out_list(out, "unknown");
    out_cause(out, "eswitch mode (devlink)", adapter->eswitch_errno);
    out_cause(out, "resources in use (netlink)", adapter->resources_errno);
    out_cause(out, "limits (libibverbs)", adapter->limits_errno);
    out_end(out);
}
