#include "cli/counters_report.h"

#include <inttypes.h>
#include <math.h>

#include "base/buffer.h"
#include "base/sort.h"
#include "fabric/names.h"
#include "scan/rates.h"

static const struct port *port_at(const struct counters_view *view, uint32_t port)
{
    return &view->counters->fabric->ports.at[port];
}

static struct rates rates_at(const struct counters_view *view, uint32_t port)
{
    if (!view->earlier)
        return rates_unknown();
    return rates_between(&view->earlier[port], &view->counters->samples[port], port_at(view, port));
}

static bool has_errors(const struct sample *sample)
{
    for (unsigned counter = 0; counter < COUNTER_ERROR_COUNT; counter++)
        if (sample->value[counter])
            return true;
    return false;
}

void out_amount(struct out *out, const char *key, const char *sign, double amount, const char *unit)
{
    static const char *const prefixes[] = {"", "k", "M", "G", "T", "P", "E"};
    size_t prefix = 0;
    for (; amount >= 999.5 && prefix + 1 < COUNT_OF(prefixes); prefix++)
        amount /= 1000;
    if (isnan(amount))
        out_string(out, key, "-");
    else if (!*unit && !prefix)
        out_printf(out, key, "%s%.3g", sign, amount);
    else
        out_printf(out, key, "%s%.3g %s%s", sign, amount, prefixes[prefix], unit);
}

static void out_total(struct out *out, const char *key, const struct sample *sample,
                      enum counter counter, const char *unit)
{
    uint32_t bit = COUNTER_BIT(counter);
    out_amount(out, key, sample->saturated & bit ? ">=" : "",
               sample->offered & bit ? (double)sample->value[counter] : NAN, unit);
}

void out_errors(struct out *out, const char *key, const struct sample *earlier,
                const struct sample *sample)
{
    struct buffer text = {0};
    for (unsigned counter = 0; counter < COUNTER_ERROR_COUNT; counter++) {
        uint64_t rise =
            earlier && earlier->state == SAMPLE_READ ? sample_rise(earlier, sample, counter) : 0;
        if (!sample->value[counter])
            continue;
        buffer_printf(&text, "%s%s%s%" PRIu64, text.length ? " " : "", counter_name(counter),
                      sample->saturated & COUNTER_BIT(counter) ? ">=" : "=",
                      sample->value[counter]);
        if (rise)
            buffer_printf(&text, "(+%" PRIu64 ")", rise);
    }
    out_string(out, key, buffer_string(&text));
    buffer_free(&text);
}

static void out_ends_in_words(struct out *out, const struct fabric *fabric, const struct port *port)
{
    const struct port *peer = port_peer(fabric, port);
    out_printf(out, "port", "%s:%u", node_title(port_node(fabric, port)), port->number);
    if (peer)
        out_printf(out, "peer", "%s:%u", node_title(port_node(fabric, peer)), peer->number);
}

static void out_end_fields(struct out *out, const struct fabric *fabric, const struct port *port)
{
    out_string(out, "name", node_title(port_node(fabric, port)));
    out_guid(out, "guid", node_guid(port_node(fabric, port)));
    out_uint(out, "port", port->number);
    out_uint(out, "lid", port_end(fabric, port)->lid);
}

static void out_load(struct out *out, const struct port *port, struct rates rates)
{
    double load = port_load(port, fmaxf(rates.of[RATE_XMIT_BYTES], rates.of[RATE_RCV_BYTES]));
    if (isnan(load))
        out_string(out, "load", "-");
    else
        out_printf(out, "load", "%.0f%%", 100 * load);
}

static void out_row_for_people(struct out *out, const struct counters_view *view, uint32_t index)
{
    const struct sample *sample = &view->counters->samples[index];
    out_ends_in_words(out, view->counters->fabric, port_at(view, index));
    if (view->earlier) {
        struct rates rates = rates_at(view, index);
        out_amount(out, "sending", "", rates.of[RATE_XMIT_BYTES], "B/s");
        out_amount(out, "receiving", "", rates.of[RATE_RCV_BYTES], "B/s");
        out_load(out, port_at(view, index), rates);
        out_amount(out, "waits/s", "", rates.of[RATE_XMIT_WAIT], "");
    } else {
        if (sample->offered & COUNTERS_TRAFFIC) {
            out_total(out, "sent", sample, COUNTER_XMIT_BYTES, "B");
            out_total(out, "received", sample, COUNTER_RCV_BYTES, "B");
        }
        out_total(out, "waits", sample, COUNTER_XMIT_WAIT, "");
    }
    out_errors(out, "errors", view->earlier ? &view->earlier[index] : NULL, sample);
}

void counters_out_port(struct out *out, const struct counters_view *view, uint32_t index)
{
    const struct fabric *fabric = view->counters->fabric;
    const struct port *port = port_at(view, index);
    const struct sample *sample = &view->counters->samples[index];
    out_end_fields(out, fabric, port);
    if (port->peer != NONE) {
        out_line(out, "peer");
        out_end_fields(out, fabric, port_peer(fabric, port));
        out_end(out);
    }
    for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
        if (sample->offered & COUNTER_BIT(counter))
            out_uint(out, counter_name(counter), sample->value[counter]);
    out_list(out, "saturated");
    for (unsigned counter = 0; counter < COUNTER_COUNT; counter++)
        if (sample->saturated & COUNTER_BIT(counter))
            out_string(out, NULL, counter_name(counter));
    out_end(out);
    struct rates rates = rates_at(view, index);
    for (enum rate rate = 0; rate < RATE_COUNT; rate++)
        if (!isnan(rates.of[rate]))
            out_real(out, rate_key(rate), rates.of[rate], rate == RATE_ERRORS ? 2 : 0);
}

static void begin_ports(struct out *out, const struct counters_view *view, const char *key)
{
    (view->for_programs ? out_list : out_table)(out, key);
}

static void out_item(struct out *out, const struct counters_view *view, uint32_t port)
{
    out_object(out, NULL);
    (view->for_programs ? counters_out_port : out_row_for_people)(out, view, port);
    out_end(out);
}

void counters_out_ports(struct out *out, const struct counters_view *view)
{
    begin_ports(out, view, "ports");
    for (uint32_t port = 0; port < view->counters->fabric->ports.count; port++) {
        const struct sample *sample = &view->counters->samples[port];
        bool is_used = view->shows_unused || port_at(view, port)->peer != NONE;
        if (sample->state == SAMPLE_READ && (has_errors(sample) || (is_used && !view->errors_only)))
            out_item(out, view, port);
    }
    out_end(out);
}

/* Both ends of a link count the same traffic, so only the end that sends more stands for it. */
static float busyness(const struct counters_view *view, uint32_t port)
{
    uint32_t peer = port_at(view, port)->peer;
    struct rates rates = rates_at(view, port);
    float far = peer == NONE ? NAN : rates_at(view, peer).of[RATE_XMIT_BYTES];
    if (far > rates.of[RATE_XMIT_BYTES] || (far == rates.of[RATE_XMIT_BYTES] && peer < port))
        return 0;
    return fmaxf(rates.of[RATE_XMIT_BYTES], rates.of[RATE_RCV_BYTES]);
}

/* Errors that are rising come before any that lie in the past. */
static float sickness(const struct counters_view *view, uint32_t port)
{
    float rising = rates_at(view, port).of[RATE_ERRORS];
    float total = 0;
    for (unsigned counter = 0; counter < COUNTER_ERROR_COUNT; counter++)
        total += (float)view->counters->samples[port].value[counter];
    return rising > 0 ? 1 + rising : total / (total + 1e6F);
}

/* Returns how many it has written. */
static uint32_t out_ranking(struct out *out, const struct counters_view *view, const char *key,
                            float (*score)(const struct counters_view *, uint32_t), uint32_t most)
{
    ARRAY(uint64_t) ranks = {0};
    for (uint32_t port = 0; port < view->counters->fabric->ports.count; port++) {
        union {
            float value;
            uint32_t bits; /* positive floats have the order of their bits */
        } scored = {view->counters->samples[port].state == SAMPLE_READ ? score(view, port) : 0};
        if (scored.value > 0)
            ARRAY_PUSH(ranks, (uint64_t)~scored.bits << 32 | port);
    }
    sort_numbers(ranks.at, ranks.count);
    uint32_t shown = ranks.count < most ? ranks.count : most;
    begin_ports(out, view, key);
    for (uint32_t i = 0; i < shown; i++)
        out_item(out, view, (uint32_t)ranks.at[i]);
    out_end(out);
    ARRAY_FREE(ranks);
    return shown;
}

void counters_out_top(struct out *out, const struct counters_view *view, uint32_t most)
{
    most -= out_ranking(out, view, "sickest", sickness, view->errors_only ? most : (most + 1) / 2);
    out_ranking(out, view, "busiest", busyness, view->errors_only ? 0 : most);
}

uint32_t counters_out_unread(struct out *out, const struct counters_view *view, uint32_t most)
{
    const struct fabric *fabric = view->counters->fabric;
    uint32_t total = 0;
    out_table(out, "unread");
    FOR_EACH (node, fabric->nodes) {
        uint32_t ports = 0;
        enum sample_state cause = SAMPLE_READ;
        for (uint32_t port = node->first_port; port <= node->first_port + node->port_count;
             port++) {
            if (view->counters->samples[port].state > SAMPLE_READ) {
                cause = view->counters->samples[port].state;
                ports++;
            }
        }
        total += ports;
        if (!ports || !most)
            continue;
        most--;
        out_object(out, NULL);
        out_string(out, "name", node_title(node));
        out_guid(out, "guid", node_guid(node));
        out_uint(out, "ports", ports);
        out_string(out, "cause", sample_state_text(cause));
        out_end(out);
    }
    out_end(out);
    return total;
}
