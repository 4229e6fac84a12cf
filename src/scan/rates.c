#include "scan/rates.h"

#include <math.h>

#include "base/clock.h"

/* A sample's time is when its request left, so a full link can seem somewhat more than full. */
#define MOST_CREDIBLE_LOAD 2.0

const char *rate_key(enum rate rate)
{
    static const char *const keys[RATE_COUNT] = {"xmit_bytes_per_second", "rcv_bytes_per_second",
                                                 "xmit_wait_per_second", "errors_per_second"};
    return keys[rate];
}

double port_bytes_per_second(const struct port *port)
{
    /* The nominal rates from FDR10 on leave the line code out, but for FDR's own. */
    double efficiency = port->speed <= SPEED_QDR   ? 8.0 / 10
                        : port->speed == SPEED_FDR ? 14.0625 / 14 * 64 / 66
                                                   : 1;
    return link_megabits(port->width, port->speed) * efficiency * 1e6 / 8;
}

double port_load(const struct port *port, double bytes_per_second)
{
    double capacity = port_bytes_per_second(port);
    return capacity > 0 && !isnan(bytes_per_second) ? fmin(bytes_per_second / capacity, 1) : NAN;
}

struct rates rates_unknown(void)
{
    return (struct rates){{NAN, NAN, NAN, NAN}};
}

static float rate_of(const struct sample *before, const struct sample *after, enum counter counter,
                     double most)
{
    uint32_t usable = before->offered & after->offered & ~after->saturated;
    if (!(usable & COUNTER_BIT(counter)) || after->value[counter] < before->value[counter])
        return NAN;
    double rate =
        (double)sample_rise(before, after, counter) * SECOND / (double)(after->at - before->at);
    return most > 0 && rate > most ? NAN : (float)rate;
}

struct rates rates_between(const struct sample *before, const struct sample *after,
                           const struct port *port)
{
    if (before->state != SAMPLE_READ || after->state != SAMPLE_READ || after->at <= before->at)
        return rates_unknown();
    double errors = 0;
    for (unsigned counter = 0; counter < COUNTER_ERROR_COUNT; counter++)
        errors += (double)sample_rise(before, after, counter);
    double most = MOST_CREDIBLE_LOAD * port_bytes_per_second(port);
    return (struct rates){{
        [RATE_XMIT_BYTES] = rate_of(before, after, COUNTER_XMIT_BYTES, most),
        [RATE_RCV_BYTES] = rate_of(before, after, COUNTER_RCV_BYTES, most),
        [RATE_XMIT_WAIT] = rate_of(before, after, COUNTER_XMIT_WAIT, 0),
        [RATE_ERRORS] = (float)(errors * SECOND / (double)(after->at - before->at)),
    }};
}
