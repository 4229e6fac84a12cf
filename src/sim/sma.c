#include "sim/sma.h"

#include "sim/device.h"
#include "sim/flows.h"
#include "sim/partition.h"
#include "sim/trap.h"

enum { PROTECT_HIDE_KEY = 1, PROTECT_GETS = 2 };

static unsigned node_description(struct device_request *request)
{
    if (request->modifier)
        return STATUS_BAD_VALUE;
    const char *text = request_model(request)->description;
    if (request->device->description)
        text = (const char *)node_description_text(request->device->description);
    request_answer(request, SMP_DATA_SIZE, text, strnlen(text, DESCRIPTION_SIZE));
    return 0;
}

static unsigned node_info(struct device_request *request)
{
    if (request->modifier)
        return STATUS_BAD_VALUE;
    const struct sim *sim = request->sim;
    struct node_info *info = memset(request->data, 0, SMP_DATA_SIZE);
    *info = request_model(request)->info;
    node_info_set_base_version(info, MAD_BASE_VERSION);
    node_info_set_class_version(info, SMP_CLASS_VERSION);
    node_info_set_port_guid(info, port_guid_at(sim, request->end_port, 0));
    node_info_set_partition_cap(info, partition_capacity(sim, request->end_port));
    node_info_set_local_port_num(info, request->arrival);
    return 0;
}

static unsigned led_info(struct device_request *request)
{
    struct led_info *info = (struct led_info *)request->data;
    if (request->is_set)
        request->device->led = led_info_led_mask(info);
    request_answer(request, SMP_DATA_SIZE, NULL, 0);
    led_info_set_led_mask(info, request->device->led);
    return 0;
}

/* No port shows a DiagCode, so the chain of details is one empty block. */
static unsigned vendor_diag(struct device_request *request)
{
    request_answer(request, SMP_DATA_SIZE, NULL, 0);
    return request->modifier ? STATUS_BAD_VALUE : 0;
}

static unsigned dispatch(struct device_request *request, unsigned attribute)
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
    case ATTR_MULTICAST_TABLE:
        return is_switch ? sma_multicast_table(request) : STATUS_BAD_ATTRIBUTE;
    case ATTR_GUID_INFO:
        return sma_guid_info(request);
    case ATTR_PKEY_TABLE:
        return sma_pkey_table(request);
    case ATTR_SL_TO_VL:
        return sma_sl_to_vl(request);
    case ATTR_VL_ARBITRATION:
        return sma_vl_arbitration(request);
    case ATTR_PORT_INFO_EXTENDED:
        return sma_port_info_extended(request);
    case ATTR_MLNX_PORT_INFO:
        return sma_mlnx_port_info(request);
    case ATTR_LED_INFO:
        return led_info(request);
    case ATTR_VENDOR_DIAG:
        return request->is_set ? STATUS_BAD_ATTRIBUTE : vendor_diag(request);
    default:
        return STATUS_BAD_ATTRIBUTE;
    }
}

static bool check_m_key(struct device_request *request, struct packet *packet)
{
    struct device_port *port = request->end_port;
    struct port_info *info = &port->info;
    uint64_t now = request->sim->now;
    struct lease *lease = &port_memory(port)->m_key_lease;
    if (lease_take_expiry(lease, now))
        port_info_set_m_key_protect_bits(info, 0);
    if (smp_m_key(packet_smp(packet)) == port_info_m_key(info)) {
        lease_stop(lease);
        return true;
    }

    unsigned level = port_info_m_key_protect_bits(info);
    if (mad_method(packet_mad(packet)) == METHOD_GET && level < PROTECT_GETS) {
        request->hide_key = level == PROTECT_HIDE_KEY;
        return true;
    }
    port_info_set_m_key_violations(info, count_violation(port_info_m_key_violations(info)));
    lease_start(lease, now, port_info_m_key_lease_period(info));
    trap_bad_m_key(request->sim, port, packet);
    return false;
}

enum verdict sma_handle(struct sim *sim, struct packet *packet)
{
    struct mad *mad = packet_mad(packet);
    if (!sma_takes(mad))
        return VERDICT_PASS;

    struct device_request request = request_of(sim, packet, smp_edit_data(packet_smp(packet)));
    struct device_port *port = request.end_port;
    if (port_info_m_key(&port->info) && !check_m_key(&request, packet))
        return VERDICT_DENIED;
    if (mad_method(mad) == METHOD_TRAP_REPRESS) {
        trap_repress(port, mad_tid(mad));
        return VERDICT_SILENT;
    }

    unsigned status = STATUS_BAD_VERSION;
    if (request_has_version(mad, SMP_CLASS_VERSION))
        status = dispatch(&request, mad_attribute(mad));
    if (request.is_set && sim->traffic.flows.count)
        traffic_disturb(sim);
    sim->totals.sets += request.is_set;
    sim->totals.gets += !request.is_set;
    sim->totals.refused += status != 0;
    mad_make_reply(mad, status);
    return VERDICT_REPLY;
}
