/* What a port's counters held at one moment, whichever attribute they came from. */
#pragma once

#include <stdbool.h>

#include "wire/perf.h"

/* The errors come first, in the order of their select bits. */
enum counter {
    COUNTER_SYMBOL_ERRORS,
    COUNTER_LINK_ERROR_RECOVERIES,
    COUNTER_LINK_DOWNED,
    COUNTER_RCV_ERRORS,
    COUNTER_RCV_REMOTE_PHYSICAL_ERRORS,
    COUNTER_RCV_SWITCH_RELAY_ERRORS,
    COUNTER_XMIT_DISCARDS,
    COUNTER_XMIT_CONSTRAINT_ERRORS,
    COUNTER_RCV_CONSTRAINT_ERRORS,
    COUNTER_LOCAL_LINK_INTEGRITY_ERRORS,
    COUNTER_EXCESSIVE_BUFFER_OVERRUN_ERRORS,
    COUNTER_VL15_DROPPED,
    COUNTER_QP1_DROPPED,
    COUNTER_XMIT_WAIT, /* ticks in which the port had data to send and sent none */
    COUNTER_XMIT_BYTES,
    COUNTER_RCV_BYTES,
    COUNTER_XMIT_PACKETS,
    COUNTER_RCV_PACKETS,
    COUNTER_MULTICAST_XMIT_PACKETS,
    COUNTER_MULTICAST_RCV_PACKETS,
    COUNTER_COUNT,
};

enum { COUNTER_ERROR_COUNT = COUNTER_XMIT_WAIT };

/* Sets of counters. */
#define COUNTER_BIT(counter) (UINT32_C(1) << (counter))
#define COUNTERS_ERRORS (COUNTER_BIT(COUNTER_ERROR_COUNT) - 1)
#define COUNTERS_ALL (COUNTER_BIT(COUNTER_COUNT) - 1)
#define COUNTERS_TRAFFIC (COUNTERS_ALL & ~COUNTERS_ERRORS & ~COUNTER_BIT(COUNTER_XMIT_WAIT))

enum sample_state {
    SAMPLE_UNASKED,
    SAMPLE_WANTED,
    SAMPLE_READ,
    SAMPLE_UNROUTED, /* the port has no LID, or no active link to reach it by */
    SAMPLE_SILENT,
    SAMPLE_REFUSED,
    SAMPLE_MISADDRESSED, /* its LID is, or may be, another port's */
};

/* Only `state` means anything unless that is SAMPLE_READ. */
struct sample {
    uint64_t value[COUNTER_COUNT]; /* 0 unless offered */
    uint64_t at;
    uint32_t offered;
    uint32_t saturated; /* stuck at their limit: the true count is that or more */
    uint8_t state;
};

/* As in "symbol_errors". */
const char *counter_name(enum counter counter);

/* What became of a port that was not read, as in "does not answer". */
const char *sample_state_text(enum sample_state state);

/* These take the counters in `set` from a reply. */
void sample_take_basic(struct sample *sample, const struct port_counters *reply, uint32_t set);
void sample_take_extended(struct sample *sample, const struct port_counters_ext *reply,
                          uint32_t set);

/* These make a Set clear the counters in `set`. */
void counters_select_basic(struct port_counters *request, uint32_t set);
void counters_select_extended(struct port_counters_ext *request, uint32_t set);

/* How far a counter has risen between two samples. One that fell was reset meanwhile, and has risen
 * by at least what it now holds. */
static inline uint64_t sample_rise(const struct sample *before, const struct sample *after,
                                   enum counter counter)
{
    uint64_t was = before->value[counter];
    uint64_t is = after->value[counter];
    return is >= was ? is - was : is;
}
