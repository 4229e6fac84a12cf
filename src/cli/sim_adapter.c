#include "cli/sim_adapter.h"

#include <stdio.h>

#include "base/file_replace.h"
#include "fabric/find.h"

bool seat_find(const struct fabric *fabric, const char *host, struct seat *seat,
               struct error *error)
{
    struct found found = {fabric->ports.at[fabric->origin].node, NONE, fabric->origin};
    if (*host && !fabric_find(fabric, host, &found, error)) {
        error_prefix(error, SHIM_HOST_VARIABLE);
        return false;
    }
    const struct node *node = &fabric->nodes.at[found.node];
    if (node_is_switch(node) || found.port != NONE) {
        *seat = (struct seat){found.end_port, found.end_port};
    } else {
        unsigned count =
            node->port_count < UMAD_CA_MAX_PORTS ? node->port_count : UMAD_CA_MAX_PORTS - 1;
        *seat = (struct seat){node->first_port + 1, node->first_port + count};
    }
    if (fabric->ports.at[seat->last].number >= UMAD_CA_MAX_PORTS)
        return FAIL(error, ERROR_INPUT, SHIM_HOST_VARIABLE ": libibumad knows no port above %d",
                    UMAD_CA_MAX_PORTS - 1);
    return true;
}

uint32_t seat_port(const struct fabric *fabric, const struct seat *seat, uint32_t number)
{
    for (uint32_t port = seat->first; port <= seat->last; port++)
        if (fabric->ports.at[port].number == number)
            return port;
    return NONE;
}

static void describe_port(const struct sim *sim, const struct fabric *fabric, uint32_t index,
                          struct shim_port *port)
{
    const struct port_info *info = sim_port_info(sim, index);
    port->present = true;
    port->attributes = (umad_port_t){
        .ca_name = SHIM_ADAPTER_NAME,
        .portnum = fabric->ports.at[index].number,
        .base_lid = port_info_lid(info),
        .lmc = port_info_lmc(info),
        .sm_lid = port_info_master_sm_lid(info),
        .sm_sl = port_info_master_sm_sl(info),
        .state = port_info_port_state(info),
        .phys_state = port_info_port_physical_state(info),
        .rate =
            link_megabits(port_info_link_width_active(info), link_speed_active(info, info)) / 1000,
        .capmask = htobe32(port_info_capability_mask(info)),
        .gid_prefix = htobe64(port_info_gid_prefix(info)),
        .port_guid = htobe64(fabric->ports.at[index].guid),
        .pkeys_size = sim_pkeys(sim, index, port->pkeys, SHIM_MAX_PKEYS),
        .link_layer = "InfiniBand",
    };
}

void adapter_describe(const struct sim *sim, const struct fabric *fabric, const struct seat *seat,
                      struct shim_adapter *adapter)
{
    const struct port *last = &fabric->ports.at[seat->last];
    const struct node *node = port_node(fabric, last);
    memset(adapter, 0, sizeof *adapter);
    umad_ca_t *ca = &adapter->attributes;
    *ca = (umad_ca_t){
        .ca_name = SHIM_ADAPTER_NAME,
        .node_type = node->type,
        .numports = last->number,
        .fw_ver = IBWEAVE_VERSION,
        .node_guid = htobe64(node_guid(node)),
        .system_guid = htobe64(node_info_system_image_guid(&node->info)),
    };
    snprintf(ca->ca_type, sizeof ca->ca_type, "MT%u", node_info_device_id(&node->info));
    snprintf(ca->hw_ver, sizeof ca->hw_ver, "%x", node_info_revision(&node->info));
    for (uint32_t port = seat->first; port <= seat->last; port++)
        describe_port(sim, fabric, port, &adapter->ports[fabric->ports.at[port].number]);
}

__attribute__((format(printf, 4, 5))) static bool
write_value(struct error *error, const char *folder, const char *name, const char *format, ...)
{
    struct buffer value = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&value, format, arguments);
    va_end(arguments);
    buffer_add_char(&value, '\n');
    bool written = folder_create(folder, error) && file_replace(folder, name, &value, error);
    buffer_free(&value);
    return written;
}

static bool write_port(const umad_port_t *port, unsigned umad, const char *root,
                       struct error *error)
{
    const __be64 halves[] = {port->gid_prefix, port->port_guid};
    struct buffer gid = {0};
    for (unsigned group = 0; group < 8; group++)
        buffer_printf(&gid, "%s%04x", group ? ":" : "",
                      (unsigned)wire_get((const uint8_t *)halves, 16 * group, 16));
    char *device = alloc_printf("%s/class/infiniband_mad/umad%u", root, umad);
    char *folder =
        alloc_printf("%s/class/infiniband/%s/ports/%d", root, port->ca_name, port->portnum);
    char *gids = alloc_printf("%s/gids", folder);
    bool written = write_value(error, device, "ibdev", "%s", port->ca_name) &&
                   write_value(error, device, "port", "%d", port->portnum) &&
                   write_value(error, folder, "link_layer", "%s", port->link_layer) &&
                   write_value(error, folder, "lid", "0x%x", port->base_lid) &&
                   write_value(error, folder, "sm_lid", "0x%x", port->sm_lid) &&
                   write_value(error, gids, "0", "%s", gid.bytes);
    free(gids);
    free(folder);
    free(device);
    buffer_free(&gid);
    return written;
}

bool adapter_write_sysfs(const struct shim_adapter *adapter, const char *root, struct error *error)
{
    unsigned umad = 0;
    for (size_t number = 0; number < UMAD_CA_MAX_PORTS; number++)
        if (adapter->ports[number].present &&
            !write_port(&adapter->ports[number].attributes, umad++, root, error))
            return false;
    return true;
}
