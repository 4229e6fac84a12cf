#include "health/counter_checks.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "base/clock.h"
#include "fabric/names.h"

#define CONGESTED_SHARE 0.1

enum cause { CAUSE_CABLE, CAUSE_UPSTREAM, CAUSE_BLOCKED, CAUSE_PARTITION, CAUSE_MANAGEMENT };

static const char *const fixes[] = {
    [CAUSE_CABLE] = NULL,
    [CAUSE_UPSTREAM] = "these packets were damaged earlier: look for a bad link on their way here",
    [CAUSE_BLOCKED] = "look for a stalled host, a lost route or an MTU mismatch beyond this port",
    [CAUSE_PARTITION] = "somebody sends with a P_Key that this port does not allow",
    [CAUSE_MANAGEMENT] = "management datagrams come too fast: lower the senders' windows",
};

/* A total of `high` is a finding, and so is a rise of `rising` between two samples. Healthy fabrics
 * count relay errors for multicast that has nowhere to go, so their total says nothing. */
static const struct limit {
    uint64_t high;
    uint64_t rising;
    enum cause cause;
} limits[COUNTER_ERROR_COUNT] = {
    [COUNTER_SYMBOL_ERRORS] = {10, 1, CAUSE_CABLE},
    [COUNTER_LINK_ERROR_RECOVERIES] = {10, 1, CAUSE_CABLE},
    [COUNTER_LINK_DOWNED] = {10, 1, CAUSE_CABLE},
    [COUNTER_RCV_ERRORS] = {10, 1, CAUSE_CABLE},
    [COUNTER_RCV_REMOTE_PHYSICAL_ERRORS] = {100, 1, CAUSE_UPSTREAM},
    [COUNTER_RCV_SWITCH_RELAY_ERRORS] = {0, 100, CAUSE_BLOCKED},
    [COUNTER_XMIT_DISCARDS] = {100, 1, CAUSE_BLOCKED},
    [COUNTER_XMIT_CONSTRAINT_ERRORS] = {100, 1, CAUSE_PARTITION},
    [COUNTER_RCV_CONSTRAINT_ERRORS] = {100, 1, CAUSE_PARTITION},
    [COUNTER_LOCAL_LINK_INTEGRITY_ERRORS] = {1, 1, CAUSE_CABLE},
    [COUNTER_EXCESSIVE_BUFFER_OVERRUN_ERRORS] = {1, 1, CAUSE_CABLE},
    [COUNTER_VL15_DROPPED] = {1000, 100, CAUSE_MANAGEMENT},
    [COUNTER_QP1_DROPPED] = {1000, 100, CAUSE_MANAGEMENT},
};

/* Every reboot of a host takes its link down. */
enum { HOST_LINK_DOWNS_HIGH = 100 };

bool sample_needs_second_look(const struct sample *sample)
{
    for (enum counter counter = 0; sample->state == SAMPLE_READ && counter <= COUNTER_XMIT_WAIT;
         counter++)
        if (sample->value[counter] && !(sample->saturated & COUNTER_BIT(counter)))
            return true;
    return false;
}

/* NVIDIA's Quantum switches tick every 8 bytes; its earlier devices every 32 bytes on each lane. */
static unsigned bytes_per_tick(const struct fabric *fabric, const struct port *port)
{
    enum { QUANTUM_FAMILY = 0xd2f0 };
    unsigned device = node_info_device_id(&port_node(fabric, port)->info);
    return (device & ~0xfU) == QUANTUM_FAMILY ? 8 : 32 * link_lanes(port->width);
}

static double seconds_between(const struct sample *before, const struct sample *now)
{
    return now->at > before->at ? (double)(now->at - before->at) / (double)SECOND : 0;
}

double port_wait_share(const struct fabric *fabric, const struct port *port,
                       const struct sample *before, const struct sample *now)
{
    double capacity =
        link_megabits(port->width, port->speed) * 1e6 / 8 * seconds_between(before, now);
    double lost =
        (double)sample_rise(before, now, COUNTER_XMIT_WAIT) * bytes_per_tick(fabric, port);
    if (capacity <= 0)
        return 0;
    return lost < capacity ? lost / capacity : 1;
}

/* The counters behind one finding. */
struct evidence {
    struct buffer text;
    double weight;
    enum cause cause;
};

static void add_evidence(struct evidence *evidence, enum counter counter, const char *sign,
                         uint64_t value)
{
    if (!evidence->text.length || limits[counter].cause < evidence->cause)
        evidence->cause = limits[counter].cause;
    buffer_printf(&evidence->text, "%s%s %s%" PRIu64, evidence->text.length ? ", " : "",
                  counter_name(counter), sign, value);
    evidence->weight += (double)value;
}

static void report(struct findings *findings, enum finding_kind kind, const struct fabric *fabric,
                   const struct port *port, struct evidence *evidence, double seconds)
{
    if (!evidence->text.length)
        return;
    if (seconds > 0)
        buffer_printf(&evidence->text, " in %.3g s", seconds);
    struct finding *finding =
        findings_add(findings, kind, port_index(fabric, port), "%s: the first end counts %s",
                     link_name(fabric, port).text, evidence->text.bytes);
    finding->weight = evidence->weight;
    if (kind == FINDING_RISING_ERRORS && fixes[evidence->cause])
        finding->fix = alloc_printf("%s", fixes[evidence->cause]);
    buffer_free(&evidence->text);
}

static uint64_t high_mark(const struct fabric *fabric, const struct port *port,
                          enum counter counter)
{
    bool is_trunk = !port_is_end(fabric, port) && port_far_switch(fabric, port) != NONE;
    return counter == COUNTER_LINK_DOWNED && !is_trunk ? HOST_LINK_DOWNS_HIGH
                                                       : limits[counter].high;
}

void check_port_counters(struct findings *findings, const struct fabric *fabric,
                         const struct port *port, const struct sample *before,
                         const struct sample *now)
{
    if (now->state != SAMPLE_READ)
        return;
    if (!before || before->state != SAMPLE_READ)
        before = now;
    struct evidence flaps = {0}, rising = {0}, stuck = {0}, high = {0};
    for (enum counter counter = 0; counter < (enum counter)COUNTER_ERROR_COUNT; counter++) {
        uint64_t value = now->value[counter], rise = sample_rise(before, now, counter);
        if (!value)
            continue;
        if (rise >= limits[counter].rising)
            add_evidence(counter == COUNTER_LINK_DOWNED ? &flaps : &rising, counter, "+", rise);
        else if (limits[counter].high && now->saturated & COUNTER_BIT(counter))
            add_evidence(&stuck, counter, "", value);
        else if (limits[counter].high && value >= high_mark(fabric, port, counter))
            add_evidence(&high, counter, "", value);
    }
    double seconds = seconds_between(before, now);
    report(findings, FINDING_FLAPPING_LINK, fabric, port, &flaps, seconds);
    report(findings, FINDING_RISING_ERRORS, fabric, port, &rising, seconds);
    report(findings, FINDING_STUCK_COUNTER, fabric, port, &stuck, 0);
    report(findings, FINDING_HIGH_ERRORS, fabric, port, &high, 0);

    double share = before == now ? 0 : port_wait_share(fabric, port, before, now);
    if (share >= CONGESTED_SHARE)
        findings_add(findings, FINDING_CONGESTED_LINK, port_index(fabric, port),
                     "%s: the first end waited to send for about %.0f%% of %.3g s (xmit_wait "
                     "+%" PRIu64 ")",
                     link_name(fabric, port).text, 100 * share, seconds,
                     sample_rise(before, now, COUNTER_XMIT_WAIT))
            ->weight = share;
}
