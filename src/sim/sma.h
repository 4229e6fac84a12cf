/* The subnet management agent of a switch, adapter or router. */
#pragma once

#include "sim/request.h"

/* As on mlx5: SMInfo, traps and replies go to programs, and the rest never does. */
static inline bool sma_takes(const struct mad *mad)
{
    unsigned method = mad_method(mad);
    if (method == METHOD_GET || method == METHOD_SET)
        return mad_attribute(mad) != ATTR_SM_INFO;
    return method == METHOD_TRAP_REPRESS;
}

enum verdict sma_handle(struct sim *sim, struct packet *packet);

unsigned sma_port_info(struct device_request *request);
unsigned sma_port_info_extended(struct device_request *request);
unsigned sma_mlnx_port_info(struct device_request *request);
unsigned sma_switch_info(struct device_request *request);
unsigned sma_linear_table(struct device_request *request);
unsigned sma_multicast_table(struct device_request *request);
unsigned sma_pkey_table(struct device_request *request);
unsigned sma_guid_info(struct device_request *request);
unsigned sma_sl_to_vl(struct device_request *request);
unsigned sma_vl_arbitration(struct device_request *request);
