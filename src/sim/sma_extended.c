/* What PortInfo has no room for: error correction, and FDR10. */
#include "sim/sma.h"

enum { VENDOR_MELLANOX = 0x0002c9 };

enum { HAS_FEC_MODES = 1, NO_FEC = 0, REED_SOLOMON = 2 };

/* The mode of each speed is fixed, so a Set has nothing to choose. */
unsigned sma_port_info_extended(struct device_request *request)
{
    const struct device_port *port = request_port(request, request->modifier);
    if (!port)
        return STATUS_BAD_VALUE;
    struct port_info_extended *info = memset(request->data, 0, SMP_DATA_SIZE);
    unsigned top = request->device->top_speed;
    if (top < SPEED_FDR)
        return 0;

    bool corrects = state_of(port) != PORT_DOWN && port->speed >= SPEED_EDR;
    port_info_extended_set_capability_mask(info, HAS_FEC_MODES);
    port_info_extended_set_fec_mode_active(info, corrects ? REED_SOLOMON : NO_FEC);
#define OFFER(name, speed, mode)                                                                 \
    port_info_extended_set_##name##_fec_mode_supported(info, top >= (speed) ? 1U << (mode) : 0); \
    port_info_extended_set_##name##_fec_mode_enabled(info, top >= (speed) ? 1U << (mode) : 0)
    OFFER(fdr, SPEED_FDR, NO_FEC);
    OFFER(edr, SPEED_EDR, REED_SOLOMON);
    OFFER(hdr, SPEED_HDR, REED_SOLOMON);
    OFFER(ndr, SPEED_NDR, REED_SOLOMON);
    return 0;
}

unsigned sma_mlnx_port_info(struct device_request *request)
{
    bool has_fdr10 = request->device->top_speed >= SPEED_FDR10;
    if (!has_fdr10 && node_info_vendor_id(&request_model(request)->info) != VENDOR_MELLANOX)
        return STATUS_BAD_ATTRIBUTE;
    struct device_port *port = request_port(request, request->modifier);
    if (!port)
        return STATUS_BAD_VALUE;

    struct mlnx_port_info *info = (struct mlnx_port_info *)request->data;
    if (request->is_set && mlnx_port_info_state_change_enable(info)) {
        bool wanted = mlnx_port_info_link_speed_enabled(info) & MLNX_SPEED_FDR10;
        if (wanted && !has_fdr10)
            return STATUS_BAD_VALUE;
        port->fdr10_enabled = wanted;
    }
    memset(info, 0, sizeof *info);
    mlnx_port_info_set_link_speed_supported(info, has_fdr10);
    mlnx_port_info_set_link_speed_enabled(info, port->fdr10_enabled);
    mlnx_port_info_set_link_speed_active(info,
                                         state_of(port) != PORT_DOWN && port->speed == SPEED_FDR10);
    return 0;
}
