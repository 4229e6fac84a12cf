/* A whole check: reads all that a fabric can tell, and judges it. It changes nothing. */
#pragma once

#include "fabric/tables.h"
#include "health/findings.h"
#include "query/query.h"
#include "scan/counters.h"

enum { INSPECTION_DEFAULT_PATHS = 250000 };

struct inspection_options {
    uint64_t interval; /* at least, between two readings of a counter; 0 to read them once */
    uint64_t paths;    /* at most, to ask the SA about where lanes must break a credit loop */
};

struct inspection {
    struct query *query; /* whose scan all indices refer to */
    struct inspection_options options;
    struct findings findings;

    struct counters counters; /* the later samples */
    struct sample *earlier;   /* by port index; SAMPLE_UNASKED where there was no second reading */
    struct tables tables;     /* as the switches hold them */
    bool *unread;             /* by switch index: its table is unknown */

    uint32_t master; /* its port, or NONE */
    uint32_t counted_ports;
    uint32_t multicast_groups;
    uint64_t routes;
};

/* Fails only if there is no fabric to scan. The findings are sorted. Free it if it succeeds. */
bool inspection_run(struct inspection *inspection, struct query *query,
                    struct inspection_options options, struct error *error);
void inspection_free(struct inspection *inspection);
