/* Reads the counters of any set of ports over LID-routed datagrams, 64-bit where they are offered.
 *
 *   counters_init(&counters, fabric);
 *   counters_want_linked(&counters);
 *   counters_start(&counters, engine, &(struct counter_options){0});
 *   while (!counters_run(&counters)) ... drive the engine ...
 *   counters.samples[port]
 *
 * The port needs the agent {CLASS_PERF, PERF_CLASS_VERSION}. The fabric must not change meanwhile.
 * Ports may then be wanted and read again, which does not ask what their agents offer again. */
#pragma once

#include "fabric/fabric.h"
#include "scan/sample.h"
#include "transport/engine.h"

struct counter_options {
    bool without_traffic; /* errors and waiting only, which takes one datagram for a clean switch */
    bool confirm_lids;    /* ask who has each LID afterwards; needs the agent for CLASS_SMP_LID */
    uint32_t clear;       /* resets this set of counters; nothing else here changes a device */
    uint16_t pkey_index;  /* the local port's, for the default partition */
};

/* What a node's performance agent has said of itself. It belongs to an end port. */
struct perf_agent {
    uint32_t basic;    /* the set of counters in its PortCounters; empty until it has been asked */
    uint32_t extended; /* and in its PortCountersExtended */
    uint32_t redirect_qp; /* 0 unless it has sent us elsewhere */
    uint16_t redirect_lid;
    uint8_t redirect_sl;
    bool sums_ports;
};

struct counters {
    const struct fabric *fabric;
    struct sample *samples;    /* by port index */
    struct perf_agent *agents; /* the same */

    /* The reading under way. */
    struct engine *engine;
    struct counter_options options;
    struct counter_visit *visits;
    uint32_t next_port;
    uint32_t pending;
};

void counters_init(struct counters *counters, const struct fabric *fabric);
/* Cancels what is pending. */
void counters_free(struct counters *counters);

void counters_want(struct counters *counters, uint32_t port);
void counters_want_linked(struct counters *counters);

void counters_start(struct counters *counters, struct engine *engine,
                    const struct counter_options *options);

/* Asks more nodes. True once no port is wanted any more. */
bool counters_run(struct counters *counters);
