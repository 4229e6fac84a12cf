#include "sim/sma.h"

#include "sim/device.h"
#include "sim/trap.h"

enum { PROTECT_HIDE_KEY = 1, PROTECT_GETS = 2 };

struct device_port *sma_named_port(const struct sma_request *request, uint32_t number)
{
    if (number > request->device->port_count)
        return NULL;
    return number ? &request->sim->ports[request->device->port0 + number] : request->end_port;
}

static const struct node *model_of(const struct sma_request *request)
{
    return &request->sim->fabric->nodes.at[request->end_port->node];
}

static unsigned node_description(struct sma_request *request)
{
    if (request->modifier)
        return STATUS_BAD_VALUE;
    const char *text = model_of(request)->description;
    memset(request->data, 0, SMP_DATA_SIZE);
    memcpy(request->data, text, strnlen(text, DESCRIPTION_SIZE));
    return 0;
}

static unsigned node_info(struct sma_request *request)
{
    if (request->modifier)
        return STATUS_BAD_VALUE;
    const struct sim *sim = request->sim;
    struct node_info *info = memset(request->data, 0, SMP_DATA_SIZE);
    *info = model_of(request)->info;
    node_info_set_base_version(info, MAD_BASE_VERSION);
    node_info_set_class_version(info, SMP_CLASS_VERSION);
    node_info_set_port_guid(info, sim->fabric->ports.at[index_of(sim, request->end_port)].guid);
    node_info_set_local_port_num(info, request->arrival);
    return 0;
}

static unsigned dispatch(struct sma_request *request, unsigned attribute)
{
    bool is_switch = device_is_switch(request->device);
    switch (attribute) {
    case ATTR_NODE_DESCRIPTION:
        return request->is_set ? STATUS_BAD_ATTRIBUTE : node_description(request);
    case ATTR_NODE_INFO:
        return request->is_set ? STATUS_BAD_ATTRIBUTE : node_info(request);
    case ATTR_PORT_INFO:
        return sma_port_info(request);
    case ATTR_SWITCH_INFO:
        return is_switch ? sma_switch_info(request) : STATUS_BAD_ATTRIBUTE;
    case ATTR_LINEAR_TABLE:
        return is_switch ? sma_linear_table(request) : STATUS_BAD_ATTRIBUTE;
    default:
        return STATUS_BAD_ATTRIBUTE;
    }
}

/* The first violation starts the lease, and the right key stops it. When it runs out the protection
 * drops to level 0, so that a new manager can read a key that was lost with the old one. */
static bool check_m_key(struct sma_request *request, struct packet *packet)
{
    struct device_port *port = request->end_port;
    struct port_info *info = &port->info;
    uint64_t now = request->sim->now;
    struct port_memory *memory = port->memory;
    if (memory && memory->lease_end && now >= memory->lease_end) {
        port_info_set_m_key_protect_bits(info, 0);
        memory->lease_end = 0;
    }
    if (smp_m_key(packet_smp(packet)) == port_info_m_key(info)) {
        if (memory)
            memory->lease_end = 0;
        return true;
    }

    unsigned level = port_info_m_key_protect_bits(info);
    if (mad_method(packet_mad(packet)) == METHOD_GET && level < PROTECT_GETS) {
        request->hide_key = level == PROTECT_HIDE_KEY;
        return true;
    }
    if (port_info_m_key_violations(info) < UINT16_MAX)
        port_info_set_m_key_violations(info, port_info_m_key_violations(info) + 1U);
    if (port_info_m_key_lease_period(info) && !port_memory(port)->lease_end)
        port->memory->lease_end = now + port_info_m_key_lease_period(info) * SECOND;
    trap_bad_m_key(request->sim, port, packet);
    return false;
}

enum verdict sma_handle(struct sim *sim, struct packet *packet)
{
    struct mad *mad = packet_mad(packet);
    if (!sma_takes(mad))
        return VERDICT_PASS;

    struct device_port *port = &sim->ports[packet->port];
    struct sma_request request = {
        .sim = sim,
        .device = device_of(sim, port),
        .end_port = port,
        .data = smp_edit_data(packet_smp(packet)),
        .modifier = mad_modifier(mad),
        .arrival = packet->arrival,
        .is_set = mad_method(mad) == METHOD_SET,
    };
    if (port_info_m_key(&port->info) && !check_m_key(&request, packet))
        return VERDICT_DENIED;
    if (mad_method(mad) == METHOD_TRAP_REPRESS) {
        trap_repress(port, mad_tid(mad));
        return VERDICT_SILENT;
    }

    unsigned status = STATUS_BAD_VERSION;
    if (mad_base_version(mad) == MAD_BASE_VERSION && mad_class_version(mad) == SMP_CLASS_VERSION)
        status = dispatch(&request, mad_attribute(mad));
    sim->totals.sets += request.is_set;
    sim->totals.gets += !request.is_set;
    sim->totals.refused += status != 0;
    mad_make_reply(mad, status);
    return VERDICT_REPLY;
}
