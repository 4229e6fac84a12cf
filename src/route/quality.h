/* Scores anyone's tables by the traffic between hosts. */
#pragma once

#include "route/route.h"

enum { QUALITY_BUSIEST = 5 };

struct link_load {
    uint32_t port;  /* the index of the one that the traffic leaves by */
    uint64_t pairs; /* of hosts whose route takes it */
};

struct quality {
    uint32_t hosts;
    uint64_t lost_pairs; /* of hosts, each direction counted */
    double mean_hops;    /* links between switches */
    uint32_t max_hops;
    double bisection;
    /* The most flows on one link when each host sends to the one k places on in cabling order, for
     * any k; past 1,024 hosts, for a sample. */
    uint32_t shift_congestion;
    struct link_load busiest[QUALITY_BUSIEST]; /* for their rate; `pairs` is 0 in unused ones */
};

void quality_measure(const struct fabric *fabric, const struct tables *tables,
                     struct quality *quality);

/* Effective bisection bandwidth: the mean share of its rate that a flow gets when the hosts pair up
 * at random and send both ways. The pairings depend on the hosts alone, so tables compare fairly.
 */
double quality_bisection(const struct fabric *fabric, const struct tables *tables);

/* What a fresh plan would bring. */
struct gain {
    double bisection_now;
    double bisection_fresh;
    uint32_t blocks; /* that differ */
};

/* Costs a fresh plan and two scorings. */
bool quality_gain(const struct fabric *fabric, const struct tables *tables,
                  const struct route_options *options, struct gain *gain, struct error *error);
