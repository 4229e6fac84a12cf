/* What one node does with a packet that is routed by LID. Datagrams and flows both go by this. */
#pragma once

#include "sim/counters.h"
#include "sim/state.h"

enum { MANAGEMENT_VL = 15 };

struct relay_header {
    uint16_t dlid;
    uint16_t pkey;
    uint8_t sl;
    bool is_smp;
};

struct relay {
    struct device_port *port; /* that it leaves by, or that drops it; port 0 takes it in */
    uint8_t vl;
    bool is_dropped;
    uint8_t counter; /* enum sim_counter: where that port counts the drop, if it does */
};

/* `entry` is the switch's port that the packet came in by, or the end port that it starts from. */
struct relay relay_choose(const struct sim *sim, struct device_port *entry,
                          const struct relay_header *header);

/* Until a port's SL-to-VL table is written, every SL leaves it on lane 0. */
uint8_t relay_lane(const struct device_port *exit, unsigned input, unsigned sl);
