#include "sim/device.h"

#include "sim/kernel.h"
#include "sim/link.h"
#include "sim/trap.h"

/* Where a fabric does not say. */
enum { DEFAULT_WIDTH = WIDTH_4X, DEFAULT_SPEED = SPEED_EDR };

enum {
    POWER_ON_SUBNET_TIMEOUT = 18,
    RESPONSE_TIME = 16,
    ERROR_THRESHOLD = 8,
};

struct port_memory *port_memory(struct device_port *port)
{
    if (!port->memory)
        port->memory = NEW(struct port_memory);
    return port->memory;
}

void port_forget(struct sim *sim, struct device_port *port)
{
    if (!port->memory)
        return;
    trap_forget(sim, port);
    free(port->memory);
    port->memory = NULL;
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
    uint32_t mask = CAP_TRAP | CAP_SL_MAPPING;
    mask |= device_is_switch(device) ? CAP_MULTICAST_FDB_TOP : CAP_CLIENT_REREGISTER;
    if (device->top_speed >= SPEED_FDR)
        mask |= CAP_EXTENDED_SPEEDS;

    uint32_t mask2 = CAP2_PORT_INFO_EXTENDED | CAP2_WIDTH_2X;
    if (device->top_speed >= SPEED_HDR)
        mask2 |= CAP2_HDR;
    if (device->top_speed >= SPEED_NDR)
        mask2 |= CAP2_NDR;
    if (device->top_speed >= SPEED_XDR)
        mask2 |= CAP2_EXTENDED_SPEEDS2 | CAP2_XDR;

    port_info_set_capability_mask(info, mask | CAP_MASK2);
    port_info_set_capability_mask2(info, mask2);
}

static struct port_info power_on_info(const struct device *device)
{
    struct port_info info = {0};
    port_info_set_port_state(&info, PORT_DOWN);
    port_info_set_port_physical_state(&info, PHYS_POLLING);
    port_info_set_link_down_default_state(&info, PHYS_POLLING);
    port_info_set_neighbor_mtu(&info, MTU_256);
    port_info_set_operational_vls(&info, VLS_1);
    port_info_set_resp_time_value(&info, RESPONSE_TIME);
    port_info_set_local_phy_errors(&info, ERROR_THRESHOLD);
    port_info_set_overrun_errors(&info, ERROR_THRESHOLD);
    link_offer_speeds(&info, device->top_speed);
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
    if (port->number == 0) {
        port_info_set_port_state(info, port_is_base_port0(sim, port) ? PORT_ACTIVE : PORT_INIT);
        port_info_set_neighbor_mtu(info, port->mtu_cap);
        link_show(port, WIDTH_4X, device->top_speed);
    }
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
    switch_info_set_enhanced_port0(
        info, switch_info_enhanced_port0(&sim->fabric->nodes.at[node].switch_info));
}

void device_reset(struct sim *sim, uint32_t node)
{
    struct device *device = &sim->devices[node];
    bool is_switch = device_is_switch(device);
    if (is_switch)
        reset_switch(sim, node);
    device->muted = false;
    device->busy_until = 0;

    struct port_info fresh = power_on_info(device);
    for (unsigned number = !is_switch; number <= device->port_count; number++) {
        struct device_port *port = &sim->ports[device->port0 + number];
        uint8_t widths = port_info_link_width_supported(&port->info);
        port_forget(sim, port);
        port->info = fresh;
        port->fdr10_enabled = device->top_speed >= SPEED_FDR10;
        port_info_set_link_width_supported(&port->info, widths);
        port_info_set_link_width_enabled(&port->info, widths);
        port_info_set_mtu_cap(&port->info, port->mtu_cap);
        port_info_set_vl_cap(&port->info, port->vl_cap);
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

void device_build(struct sim *sim, uint32_t node)
{
    const struct node *model = &sim->fabric->nodes.at[node];
    struct device *device = &sim->devices[node];
    *device = (struct device){
        .port0 = model->first_port,
        .switch_index = model->switch_index,
        .port_count = model->port_count,
        .top_speed = top_speed(sim->fabric, model),
    };
    if (device_is_switch(device))
        sim->switches[device->switch_index].linear_capacity = LINEAR_CAPACITY;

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
