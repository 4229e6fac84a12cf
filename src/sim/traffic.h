/* Steady flows between hosts. They are rates rather than packets: they follow the tables really
 * written, follow them anew when anything changes, and move the counters on their way. */
#pragma once

#include "sim/sim.h"

enum sim_pattern {
    SIM_UNIFORM,    /* each host sends to one other, drawn by the seed, and hears from one */
    SIM_ALL_TO_ALL, /* past SIM_MAX_FLOWS, each host sends to an even sample of the others */
    SIM_MANY_TO_ONE,
};

enum { SIM_MAX_FLOWS = 1 << 18 };

struct sim_traffic {
    enum sim_pattern pattern;
    uint32_t target; /* the adapter's port that SIM_MANY_TO_ONE sends to */
    double load;     /* what each host offers, in percent of its link's rate */
    uint8_t sl;
    uint64_t duration; /* 0 for no end */
};

struct sim_flow_totals {
    uint32_t flows;
    uint32_t arriving; /* the others have no path, or share no partition */
    uint32_t congested_ports;
    double bytes_per_second; /* arriving */
};

/* Replaces any earlier traffic, from the time that the simulator was last told. */
struct sim_flow_totals sim_start_traffic(struct sim *sim, const struct sim_traffic *traffic);
void sim_stop_traffic(struct sim *sim);
