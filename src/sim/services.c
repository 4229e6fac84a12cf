#include "sim/services.h"

#include "sim/congestion.h"
#include "wire/device.h"
#include "wire/perf.h"

struct class_port_info *service_class_port_info(const struct device_request *request,
                                                unsigned class_version, unsigned mask,
                                                uint32_t mask2)
{
    struct class_port_info *info = memset(request->data, 0, SERVICE_DATA_SIZE);
    class_port_info_set_base_version(info, MAD_BASE_VERSION);
    class_port_info_set_class_version(info, class_version);
    class_port_info_set_capability_mask(info, mask2 ? mask | CLASS_CAP_MASK2 : mask);
    class_port_info_set_capability_mask2(info, mask2);
    class_port_info_set_resp_time_value(info, DEVICE_RESPONSE_TIME);
    return info;
}

enum verdict services_handle(struct sim *sim, struct packet *packet)
{
    struct mad *mad = packet_mad(packet);
    if (mad_method(mad) != METHOD_GET && mad_method(mad) != METHOD_SET)
        return VERDICT_PASS;

    struct device_request request = request_of(sim, packet, packet->bytes + SERVICE_DATA_OFFSET);
    unsigned status = STATUS_BAD_VERSION;
    switch (mad_mgmt_class(mad)) {
    case CLASS_PERF:
        if (request_has_version(mad, PERF_CLASS_VERSION))
            status = pma_answer(&request, mad_attribute(mad));
        break;
    case CLASS_CONGESTION:
        if (!cca_admits(&request, packet))
            return VERDICT_DENIED;
        if (request_has_version(mad, CONGESTION_CLASS_VERSION))
            status = cca_answer(&request, mad_attribute(mad));
        break;
    case CLASS_DEVICE:
        if (!request.device->is_storage)
            return VERDICT_PASS;
        if (request_has_version(mad, DEVICE_CLASS_VERSION))
            status = storage_answer(&request, mad_attribute(mad));
        break;
    default:
        return VERDICT_PASS;
    }
    sim->totals.service_gets += !request.is_set;
    sim->totals.service_sets += request.is_set;
    sim->totals.refused += status != 0;
    mad_make_reply(mad, status);
    return VERDICT_REPLY;
}
