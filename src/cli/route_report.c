#include "cli/route_report.h"

#include "base/clock.h"
#include "fabric/names.h"

static const char *const case_names[STUDY_CASES] = {"planned", "repaired", "rebalanced", "given"};

static void report_plan(struct out *out, const struct verdict *planned)
{
    out_line(out, "fabric");
    out_uint(out, "hosts", planned->quality.hosts);
    out_uint(out, "switches", planned->routing.tables.switch_count);
    out_uint(out, "switch_links", planned->proof.channels / 2);
    out_uint(out, "lids", planned->proof.lids);
    out_end(out);

    out_line(out, "routed");
    out_string(out, "engine", route_engine_name(planned->routing.engine));
    if (planned->routing.engine == ROUTE_TREE)
        out_uint(out, "levels", planned->routing.levels);
    out_real(out, "seconds", (double)planned->routing_time / (double)SECOND, 4);
    out_real(out, "proof_seconds", (double)planned->proof_time / (double)SECOND, 4);
    out_end(out);
}

static void report_scores(struct out *out, const struct study *study)
{
    out_table(out, "scores");
    for (enum study_case i = 0; i < STUDY_CASES; i++) {
        const struct verdict *verdict = &study->verdicts[i];
        if (!verdict->is_judged)
            continue;
        out_object(out, NULL);
        out_string(out, "tables", case_names[i]);
        out_real(out, "bisection", verdict->quality.bisection, 4);
        out_uint(out, "shift_congestion", verdict->quality.shift_congestion);
        out_real(out, "mean_hops", verdict->quality.mean_hops, 2);
        out_uint(out, "max_hops", verdict->quality.max_hops);
        out_uint(out, "lost_host_pairs", verdict->quality.lost_pairs);
        out_uint(out, "lost_routes", verdict->proof.lost_routes);
        out_bool(out, "credit_loop", verdict->proof.loop.count > 0);
        out_end(out);
    }
    out_end(out);
}

static void report_repair(struct out *out, const struct study *study)
{
    const struct tables *tables = &study->verdicts[STUDY_PLANNED].routing.tables;
    out_line(out, "repair");
    out_uint(out, "changed_blocks", study->changed_blocks);
    out_uint(out, "all_blocks", (uint64_t)tables->switch_count * tables->block_count);
    out_uint(out, "waves", study->waves);
    out_uint(out, "routes_interrupted", study->interrupted);
    out_end(out);
}

static void report_link(struct out *out, const struct fabric *fabric, uint32_t index)
{
    const struct port *port = &fabric->ports.at[index];
    out_string(out, "from", port_name(fabric, port).text);
    out_string(out, "to", port_name(fabric, port_peer(fabric, port)).text);
}

static void report_busiest(struct out *out, const struct fabric *fabric,
                           const struct quality *quality)
{
    out_table(out, "busiest_links");
    for (size_t i = 0; i < QUALITY_BUSIEST && quality->busiest[i].pairs; i++) {
        const struct port *port = &fabric->ports.at[quality->busiest[i].port];
        out_object(out, NULL);
        report_link(out, fabric, quality->busiest[i].port);
        out_string(out, "rate", rate_name(port->width, port->speed).text);
        out_uint(out, "host_pairs", quality->busiest[i].pairs);
        out_end(out);
    }
    out_end(out);
}

static void report_flaws(struct out *out, const struct fabric *fabric,
                         const struct verdict *verdict)
{
    if (verdict->proof.lost_routes)
        out_string(out, "first_lost_route", verdict->flaw.text);
    if (!verdict->proof.loop.count)
        return;
    out_object(out, "credit_loop");
    out_string(out, "holds", "if all traffic shares one lane");
    out_table(out, "links");
    FOR_EACH (index, verdict->proof.loop) {
        out_object(out, NULL);
        report_link(out, fabric, *index);
        out_end(out);
    }
    out_end(out);
    out_end(out);
}

void route_report(struct out *out, const struct fabric *fabric, const struct study *study)
{
    const struct verdict *given = &study->verdicts[STUDY_GIVEN];
    const struct verdict *subject = given->is_judged ? given : study_ours(study);
    report_plan(out, &study->verdicts[STUDY_PLANNED]);
    report_scores(out, study);
    if (study->verdicts[STUDY_REPAIRED].is_judged)
        report_repair(out, study);
    report_busiest(out, fabric, &subject->quality);
    report_flaws(out, fabric, subject);
    out_list(out, "cut_off");
    FOR_EACH (index, study->cut_off) {
        const struct port *port = &fabric->ports.at[*index];
        struct name name =
            port->number ? port_name(fabric, port) : node_name(port_node(fabric, port));
        out_string(out, NULL, name.text);
    }
    out_end(out);
}
