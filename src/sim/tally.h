/* Keeps what ports have counted. Most counters of most ports never move, and take no memory. */
#pragma once

#include "sim/counters.h"
#include "sim/state.h"

/* The SL and VL of management datagrams, which the counters by lane leave out. */
enum { NO_LANE = 0xff };

struct tally_key {
    uint8_t counter; /* enum sim_counter */
    uint8_t sl;
    uint8_t vl;
    bool of_flows;
};

struct tally {
    struct tally_key key;
    uint64_t total; /* at `since` */
    uint64_t since;
    double rate; /* each second */
};

/* What a field read when it was last reset. */
struct baseline {
    uint32_t field;
    uint64_t value;
};

enum tally_filter { TALLY_ALL, TALLY_FLOWS, TALLY_OF_SL, TALLY_OF_VL };

struct reading {
    uint64_t of[SIM_COUNTERS];
};

void tally_read(const struct sim *sim, const struct device_port *port, enum tally_filter filter,
                unsigned lane, struct reading *reading);

/* Counts something that befell one management datagram, or the link. */
void tally_event(struct sim *sim, struct device_port *port, enum sim_counter counter);

void tally_add_rate(struct sim *sim, struct device_port *port, struct tally_key key, double rate);
void tally_stop_flows(struct sim *sim, struct device_port *port);

/* Takes over the count of datagrams that a link has carried from this end, before it goes down. */
void tally_close_link(struct sim *sim, struct device_port *port);

static inline uint64_t add_saturating(uint64_t a, uint64_t b)
{
    return a + b < a ? UINT64_MAX : a + b;
}
