/* What a port did between two samples. */
#pragma once

#include "fabric/fabric.h"
#include "scan/sample.h"

enum rate { RATE_XMIT_BYTES, RATE_RCV_BYTES, RATE_XMIT_WAIT, RATE_ERRORS, RATE_COUNT };

/* For each second. NAN where it cannot be known: a sample is missing, or the counter is not
 * offered, is stuck at its limit, was reset, or rose faster than the link can carry. */
struct rates {
    float of[RATE_COUNT];
};

struct rates rates_between(const struct sample *before, const struct sample *after,
                           const struct port *port);
struct rates rates_unknown(void);

/* As in "xmit_bytes_per_second". */
const char *rate_key(enum rate rate);

/* What the port's link carries each way, after its line code; 0 if its rate is unknown. */
double port_bytes_per_second(const struct port *port);

/* The share of the link, from 0 to 1, that so many bytes a second take. NAN if either is unknown.
 */
double port_load(const struct port *port, double bytes_per_second);
