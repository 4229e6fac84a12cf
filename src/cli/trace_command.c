#include "cli/connection.h"
#include "cli/counters_report.h"
#include "diagnose/trace.h"
#include "health/checks.h"
#include "health/counter_checks.h"
#include "scan/rates.h"

static void out_end_errors(struct out *out, const char *key, const struct trace *trace,
                           uint32_t port)
{
    const struct sample *sample = &trace->counters.samples[port];
    if (sample->state == SAMPLE_READ)
        out_errors(out, key, trace->earlier ? &trace->earlier[port] : NULL, sample);
    else
        out_string(out, key, "?");
}

/* 0 unless it was read twice. */
static double waiting_percent(const struct trace *trace, uint32_t port)
{
    const struct fabric *fabric = trace->counters.fabric;
    const struct sample *before = &trace->earlier[port], *now = &trace->counters.samples[port];
    if (before->state != SAMPLE_READ || now->state != SAMPLE_READ)
        return 0;
    return 100 * port_wait_share(fabric, &fabric->ports.at[port], before, now);
}

static void out_hop_for_people(struct out *out, const struct trace *trace, uint32_t exit)
{
    const struct fabric *fabric = trace->counters.fabric;
    const struct port *port = &fabric->ports.at[exit], *peer = &fabric->ports.at[port->peer];
    out_printf(out, "from", "%s:%u", node_title(port_node(fabric, port)), port->number);
    out_printf(out, "to", "%s:%u", node_title(port_node(fabric, peer)), peer->number);
    out_string(out, "rate", rate_name(port->width, port->speed).text);
    out_string(out, "state", link_state_word(fabric, port));
    if (trace->earlier) {
        struct rates rates =
            rates_between(&trace->earlier[exit], &trace->counters.samples[exit], port);
        out_amount(out, "sending", "", rates.of[RATE_XMIT_BYTES], "B/s");
        out_printf(out, "waiting", "%.0f%%", waiting_percent(trace, exit));
    }
    out_end_errors(out, "sender's errors", trace, exit);
    out_end_errors(out, "receiver's errors", trace, port->peer);
}

static void out_hop_for_programs(struct out *out, const struct trace *trace, uint32_t exit)
{
    const struct fabric *fabric = trace->counters.fabric;
    const struct port *port = &fabric->ports.at[exit];
    struct counters_view view = {&trace->counters, trace->earlier, .for_programs = true};
    out_object(out, "from");
    counters_out_port(out, &view, exit);
    out_end(out);
    out_object(out, "to");
    counters_out_port(out, &view, port->peer);
    out_end(out);
    out_string(out, "rate", rate_name(port->width, port->speed).text);
    out_string(out, "state", link_state_word(fabric, port));
    if (trace->earlier)
        out_real(out, "waiting_percent", waiting_percent(trace, exit), 1);
}

static void out_leg(struct out *out, const char *key, const struct trace *trace,
                    const struct leg *leg, bool json)
{
    out_object(out, key);
    (json ? out_list : out_table)(out, json ? "hops" : NULL);
    FOR_EACH (exit, leg->exits) {
        out_object(out, NULL);
        (json ? out_hop_for_programs : out_hop_for_people)(out, trace, *exit);
        out_end(out);
    }
    out_end(out);
    if (json)
        out_bool(out, "arrives", leg->arrives);
    out_string(out, json || leg->arrives ? "outcome" : "broken", leg->outcome.text);
    out_end(out);
}

static int report(const struct trace *trace, bool json)
{
    struct out *out = report_open(json);
    out_object(out, NULL);
    out_leg(out, "forward", trace, &trace->forward, json);
    if (trace->has_way_back)
        out_leg(out, "back", trace, &trace->back, json);
    findings_out(out, &trace->findings, trace->counters.fabric, UINT32_MAX, json);
    out_end(out);
    bool is_sound = trace->forward.arrives && (trace->back.arrives || !trace->has_way_back) &&
                    findings_are_harmless(&trace->findings);
    return report_close(out, is_sound ? 0 : ERROR_FAULT);
}

static int run(int argc, char **argv)
{
    struct connection connection = {0};
    struct trace_request request = {0};
    bool rates = false, json = false;
    const struct flag flags[] = {
        FLAG_STRING("group", 'g', "GROUP", "along this multicast group's tree", &request.group),
        FLAG_SWITCH("rates", 'r', "read the counters twice, for traffic and waiting", &rates),
        FLAG_SECONDS("interval", 'i', "between readings (1); implies --rates", &request.interval,
                     10 * MILLISECOND, 3600 * SECOND),
        QUERY_FLAGS(&connection),
        FLAG_JSON(&json),
        FLAGS_END,
    };
    struct operands operands = command_parse(&command_trace, flags, argc, argv, 2, 2);
    request.from = operands.at[0];
    request.to = operands.at[1];
    if (rates && !request.interval)
        request.interval = SECOND;

    struct error error;
    struct trace trace;
    if (!connection_query(&connection, true, &error))
        return complain(&error);
    int status = trace_run(&trace, &connection.query, &request, &error) ? report(&trace, json)
                                                                        : complain(&error);
    trace_free(&trace);
    connection_close(&connection);
    return status;
}

const struct command command_trace = {
    .name = "trace",
    .arguments = "FROM TO [FLAG]...",
    .summary = "Follow the path both ways, with each link's rate and errors",
    .details = "FROM and TO are names, GUIDs, LIDs or directed routes; 0 is the local port.\n"
               "If TO is a multicast group, by MLID or MGID, its whole tree is shown.\n"
               "Exit status: 0 sound, 1 it breaks or a link on it is at fault, 2 bad input.",
    .example = "ibweave trace node00000 node00100 --fabric fattree3:8",
    .run = run,
};
