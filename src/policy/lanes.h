/* SL-to-VL and arbitration tables, from the qos_ options. */
#pragma once

#include "fabric/fabric.h"
#include "policy/config.h"

/* In the order of VLArbitrationTable's modifier, which counts from 1. */
enum { ARBITRATION_LOW = 0, ARBITRATION_HIGH = 2, ARBITRATION_BLOCKS = 4 };

/* For one kind of port. */
struct lanes {
    struct sl_to_vl map;
    struct vl_arbitration arbitration[ARBITRATION_BLOCKS];
    uint8_t high_limit;
    uint8_t most_vls; /* enum vls */
};

bool lanes_read(struct lanes lanes[LANE_TARGET_COUNT], const struct config *config,
                struct error *error);

enum lane_target lane_target_of(const struct fabric *fabric, const struct port *port);

/* These fold a lane that the port does not run onto one that it does, as OpenSM does. */
struct sl_to_vl lanes_map_for(const struct lanes *lanes, const struct port_info *port);
/* Returns how many entries of that block the port has. */
unsigned lanes_arbitration_for(const struct lanes *lanes, const struct port_info *port,
                               unsigned block, struct vl_arbitration *table);
