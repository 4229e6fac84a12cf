#include "sim/device.h"

#include "sim/kernel.h"
#include "sim/link.h"
#include "sim/partition.h"
#include "sim/services.h"
#include "sim/trap.h"
#include "wire/perf.h"

/* Where a fabric does not say. */
enum { DEFAULT_WIDTH = WIDTH_4X, DEFAULT_SPEED = SPEED_EDR };

enum {
    POWER_ON_SUBNET_TIMEOUT = 18,
    ADAPTER_GUIDS = 32,
    ERROR_THRESHOLD = 8,
};

struct port_memory *port_memory(struct device_port *port)
{
    if (!port->memory)
        port->memory = NEW(struct port_memory);
    return port->memory;
}

static void forget_port(struct sim *sim, struct device_port *port)
{
    struct port_memory *memory = port->memory;
    if (!memory)
        return;
    trap_forget(sim, port);
    pma_forget_sample(sim, port);
    ARRAY_FREE(memory->pkeys);
    ARRAY_FREE(memory->tallies);
    ARRAY_FREE(memory->baselines);
    free(memory->lanes);
    free(memory->guids);
    free(memory->congestion);
    free(memory);
    port->memory = NULL;
}

void device_forget(struct sim *sim, uint32_t node)
{
    struct device *device = &sim->devices[node];
    for (unsigned number = 0; number <= device->port_count; number++)
        forget_port(sim, &sim->ports[device->port0 + number]);
    if (device_is_switch(device))
        ARRAY_FREE(sim->switches[device->switch_index].multicast);
    free(device->description);
    device->description = NULL;
}

uint64_t port_guid_at(const struct sim *sim, const struct device_port *port, unsigned index)
{
    if (index == 0)
        return sim->fabric->ports.at[index_of(sim, port)].guid;
    const uint64_t *guids = port->memory ? port->memory->guids : NULL;
    return guids && index < port_info_guid_cap(&port->info) ? guids[index] : 0;
}

struct gid port_gid_at(const struct sim *sim, const struct device_port *port, unsigned index)
{
    struct gid gid;
    gid_set_prefix(&gid, port_info_gid_prefix(&port->info));
    gid_set_guid(&gid, port_guid_at(sim, port, index));
    return gid;
}

bool port_is_base_port0(const struct sim *sim, const struct device_port *port)
{
    return port->number == 0 &&
           !switch_info_enhanced_port0(&sim->switches[device_of(sim, port)->switch_index].info);
}

/* A link that the fabric shows at 1X is taken for a faulty 4X link, and one at 2X for a split port.
 */
static uint8_t supported_widths(unsigned built_width, enum link_speed top_speed)
{
    if (built_width == WIDTH_2X)
        return WIDTH_1X | WIDTH_2X;
    return (uint8_t)(WIDTH_1X | WIDTH_4X | built_width | (top_speed >= SPEED_HDR ? WIDTH_2X : 0));
}

static void set_capabilities(struct port_info *info, const struct device *device)
{
    uint32_t mask = CAP_TRAP | CAP_SL_MAPPING | CAP_LED_INFO | CAP_SYSTEM_IMAGE_GUID |
                    CAP_MASK_NOTICE | CAP_OTHER_CHANGES_NOTICE;
    mask |= device_is_switch(device) ? CAP_MULTICAST_FDB_TOP : CAP_CLIENT_REREGISTER;
    port_info_set_capability_mask(info, device->is_storage ? mask | CAP_DEVICE_MANAGEMENT : mask);
    port_info_set_capability_mask2(info, CAP2_PORT_INFO_EXTENDED);
    link_add_capabilities(info, WIDTH_2X, device->top_speed);
}

static struct port_info power_on_info(const struct device *device)
{
    struct port_info info = {0};
    port_info_set_port_state(&info, PORT_DOWN);
    port_info_set_port_physical_state(&info, PHYS_POLLING);
    port_info_set_link_down_default_state(&info, PHYS_POLLING);
    port_info_set_neighbor_mtu(&info, MTU_256);
    port_info_set_resp_time_value(&info, DEVICE_RESPONSE_TIME);
    port_info_set_local_phy_errors(&info, ERROR_THRESHOLD);
    port_info_set_overrun_errors(&info, ERROR_THRESHOLD);
    port_info_set_vl_arbitration_low_cap(&info, ARBITRATION_ENTRIES);
    port_info_set_vl_arbitration_high_cap(&info, ARBITRATION_ENTRIES);
    link_set_speeds_supported(&info, device->top_speed);
    return info;
}

static void reset_end_port(struct sim *sim, const struct device *device, struct device_port *port)
{
    struct port_info *info = &port->info;
    set_capabilities(info, device);
    if (kernel_has_sm(port))
        port_info_set_capability_mask(info, port_info_capability_mask(info) | CAP_IS_SM);
    port_info_set_gid_prefix(info, DEFAULT_SUBNET_PREFIX);
    port_info_set_subnet_timeout(info, POWER_ON_SUBNET_TIMEOUT);
    port_info_set_guid_cap(info, port->number ? ADAPTER_GUIDS : 1);
    if (port->number == 0) {
        port_info_set_port_state(info, port_is_base_port0(sim, port) ? PORT_ACTIVE : PORT_INIT);
        port_info_set_neighbor_mtu(info, port->mtu_cap);
        link_show(port, WIDTH_4X, device->top_speed);
    }
}

void device_offer_enforcement(struct sim *sim, const struct device *device)
{
    struct switch_info *info = &sim->switches[device->switch_index].info;
    switch_info_set_partition_enforcement_cap(info, device->pkey_capacity);
    switch_info_set_inbound_enforcement_cap(info, device->pkey_capacity != 0);
    switch_info_set_outbound_enforcement_cap(info, device->pkey_capacity != 0);
}

static void reset_switch(struct sim *sim, uint32_t node)
{
    uint32_t switch_index = sim->devices[node].switch_index;
    struct device_switch *unit = &sim->switches[switch_index];
    for (uint32_t block = 0; block < unit->linear_blocks; block++)
        memset(linear_block(sim, switch_index, block), 0, LIDS_PER_BLOCK);
    unit->linear_blocks = 0;

    struct switch_info *info = &unit->info;
    *info = (struct switch_info){0};
    switch_info_set_linear_fdb_cap(info, unit->linear_capacity);
    switch_info_set_multicast_fdb_cap(info, unit->multicast_capacity);
    switch_info_set_optimized_sl_to_vl(info, 1);
    device_offer_enforcement(sim, &sim->devices[node]);
    switch_info_set_enhanced_port0(
        info, switch_info_enhanced_port0(&sim->fabric->nodes.at[node].switch_info));
}

void device_reset(struct sim *sim, uint32_t node)
{
    struct device *device = &sim->devices[node];
    bool is_switch = device_is_switch(device);
    device_forget(sim, node);
    if (is_switch)
        reset_switch(sim, node);
    device->muted = device->led = false;
    device->busy_until = 0;

    struct port_info fresh = power_on_info(device);
    for (unsigned number = !is_switch; number <= device->port_count; number++) {
        struct device_port *port = &sim->ports[device->port0 + number];
        uint8_t widths = port_info_link_width_supported(&port->info);
        port->info = fresh;
        port->fdr10_enabled = device->top_speed >= SPEED_FDR10;
        port_info_set_link_width_supported(&port->info, widths);
        port_info_set_link_width_enabled(&port->info, widths);
        port_info_set_mtu_cap(&port->info, port->mtu_cap);
        port_info_set_vl_cap(&port->info, port->vl_cap);
        port_info_set_operational_vls(&port->info, port->vl_cap);
        if (!is_switch || number == 0)
            reset_end_port(sim, device, port);
    }
}

/* A node is as fast as its fastest link. */
static uint8_t top_speed(const struct fabric *fabric, const struct node *node)
{
    uint8_t top = SPEED_UNKNOWN;
    for (unsigned number = 1; number <= node->port_count; number++) {
        const struct port *port = node_port(fabric, node, number);
        uint8_t speed = port->speed ? port->speed : DEFAULT_SPEED;
        if (port->peer != NONE && speed > top)
            top = speed;
    }
    return top ? top : DEFAULT_SPEED;
}

/* As on mlx5, only switches sum all their ports. 64-bit error counters came with EDR. */
static void offer_counters(struct device *device)
{
    device->perf_mask = PERF_CAP_EXTENDED | PERF_CAP_XMIT_WAIT | PERF_CAP_QP1_DROPPED;
    if (device_is_switch(device))
        device->perf_mask |= PERF_CAP_ALL_PORTS;
    if (device->top_speed >= SPEED_EDR) {
        device->perf_mask |= PERF_CAP_RS_FEC;
        device->perf_mask2 = PERF_CAP2_EXTENDED_ERRORS;
    }
}

void device_build(struct sim *sim, uint32_t node)
{
    const struct node *model = &sim->fabric->nodes.at[node];
    struct device *device = &sim->devices[node];
    *device = (struct device){
        .port0 = model->first_port,
        .switch_index = model->switch_index,
        .port_count = model->port_count,
        .top_speed = top_speed(sim->fabric, model),
        .pkey_capacity = node_is_switch(model) ? SWITCH_PORT_PKEYS : ADAPTER_PKEYS,
    };
    offer_counters(device);
    if (device_is_switch(device))
        sim->switches[device->switch_index] = (struct device_switch){
            .linear_capacity = LINEAR_CAPACITY,
            .multicast_capacity = MULTICAST_CAPACITY,
        };

    const struct port *built = node_port(sim->fabric, model, 0);
    struct device_port *ports = &sim->ports[device->port0];
    for (unsigned number = 0; number <= device->port_count; number++) {
        ports[number] = (struct device_port){
            .node = node,
            .number = (uint8_t)number,
            .cable = built[number].peer,
            .cable_width = built[number].width ? built[number].width : DEFAULT_WIDTH,
            .cable_speed = built[number].speed ? built[number].speed : DEFAULT_SPEED,
            .mtu_cap = MTU_4096,
            .vl_cap = VLS_8,
        };
        port_info_set_link_width_supported(
            &ports[number].info, supported_widths(ports[number].cable_width, device->top_speed));
    }
    device_reset(sim, node);

    unsigned last_end = device_is_switch(device) ? 0 : device->port_count;
    for (unsigned number = !device_is_switch(device); number <= last_end; number++) {
        port_info_set_lid(&ports[number].info, built[number].lid);
        if (!port_is_base_port0(sim, &ports[number]))
            port_info_set_lmc(&ports[number].info, built[number].lmc);
    }
}
