#include <errno.h>

#include "cli/connection.h"
#include "diagnose/inspection.h"
#include "fabric/names.h"
#include "health/cabling.h"
#include "web/saved_page.h"

enum { CASES_SHOWN = 5, MOST_PATHS = 100000000 };

struct options {
    struct inspection_options inspection;
    const char *expect;
    const char *html;
    bool all;
    bool json;
};

static void out_summary(struct out *out, const struct inspection *inspection, bool is_sound)
{
    const struct fabric *fabric = &inspection->query->scan.fabric;
    uint32_t linked_ports = 0;
    FOR_EACH (port, fabric->ports)
        linked_ports += port->peer != NONE;
    out_line(out, "fabric");
    out_uint(out, "switches", fabric->switches.count);
    out_uint(out, "adapters", fabric->nodes.count - fabric->switches.count);
    out_uint(out, "links", linked_ports / 2);
    out_end(out);
    if (inspection->master != NONE)
        out_string(out, "master", port_name(fabric, &fabric->ports.at[inspection->master]).text);
    out_line(out, "checked");
    out_uint(out, "routes", inspection->routes);
    out_uint(out, "multicast_groups", inspection->multicast_groups);
    out_uint(out, "port_counters", inspection->counted_ports);
    out_uint(out, "datagrams", engine_counts(inspection->query->engine)->sent);
    out_end(out);
    out_line(out, "found");
    out_uint(out, "errors", findings_count(&inspection->findings, SEVERITY_ERROR));
    out_uint(out, "warnings", findings_count(&inspection->findings, SEVERITY_WARNING));
    out_uint(out, "notes", findings_count(&inspection->findings, SEVERITY_NOTE));
    out_end(out);
    out_string(out, "result", is_sound ? "sound" : "faulty");
}

static int report(const struct inspection *inspection, const struct options *options)
{
    const struct findings *findings = &inspection->findings;
    bool is_sound = findings_are_harmless(findings);
    struct out *out = report_open(options->json);
    out_object(out, NULL);
    out_summary(out, inspection, is_sound);
    findings_out(out, findings, &inspection->query->scan.fabric,
                 options->all || options->json ? UINT32_MAX : CASES_SHOWN, options->json);
    out_end(out);
    return report_close(out, is_sound ? 0 : ERROR_FAULT);
}

static bool save_page(const struct connection *connection, const struct inspection *inspection,
                      const char *path, struct error *error)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return FAIL(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
    struct buffer html = {0};
    saved_page_write(&html, inspection,
                     (struct atlas_options){.source = connection->port->name,
                                            .is_simulated = connection_is_simulated(connection)});
    bool is_written = fwrite(html.bytes, 1, html.length, file) == html.length;
    is_written &= fclose(file) == 0;
    if (!is_written)
        error_set(error, ERROR_FAULT, "%s: %s", path, strerror(errno));
    buffer_free(&html);
    return is_written;
}

static int check(struct connection *connection, const struct cable_plan *plan,
                 const struct options *options)
{
    struct query *query = &connection->query;
    struct inspection inspection;
    struct error error;
    if (!inspection_run(&inspection, query, options->inspection, &error))
        return complain(&error);
    progress_end();
    bool judged = !plan || check_cabling(&inspection.findings, &query->scan, plan, &error);
    findings_sort(&inspection.findings);
    int status = judged ? report(&inspection, options) : complain(&error);
    if (judged && options->html && !save_page(connection, &inspection, options->html, &error))
        status = complain(&error);
    inspection_free(&inspection);
    return status;
}

static int run(int argc, char **argv)
{
    struct connection connection = {0};
    struct options options = {.inspection = {SECOND, INSPECTION_DEFAULT_PATHS}};
    const struct flag flags[] = {
        FLAG_STRING("expect", 0, "FILE", "compare with a saved topology, or a cabling plan in CSV",
                    &options.expect),
        FLAG_STRING("html", 0, "FILE", "write the map and the findings as one web page, too",
                    &options.html),
        FLAG_SWITCH("all", 0, "list every case, not five of a kind", &options.all),
        FLAG_SECONDS("interval", 'i', "watch counters that are not 0 for this long (1)",
                     &options.inspection.interval, 0, 3600 * SECOND),
        FLAG_NUMBER("paths", 0, "N", "ask the SA for the lanes of at most N paths (250000)",
                    &options.inspection.paths, 1, MOST_PATHS),
        QUERY_FLAGS(&connection),
        FLAG_JSON(&options.json),
        FLAGS_END,
    };
    command_parse(&command_check, flags, argc, argv, 0, 0);

    struct cable_plan plan = {0};
    struct error error;
    if (options.expect && !cable_plan_read(&plan, options.expect, &notes_aloud, &error))
        return complain(&error);
    bool connected = connection_query(&connection, true, &error);
    int status =
        connected ? check(&connection, options.expect ? &plan : NULL, &options) : complain(&error);
    if (connected)
        connection_close(&connection);
    cable_plan_free(&plan);
    return status;
}

const struct command command_check = {
    .name = "check",
    .arguments = "[--expect FILE] [FLAG]...",
    .summary = "Find everything that is wrong, worst first",
    .details =
        "It reads links, managers, counters, routes, multicast trees and partitions, under any\n"
        "manager or none, and changes nothing.\n"
        "Exit status: 0 sound, 1 errors or warnings, 2 bad input, 3 no fabric.",
    .example = "ibweave check --fabric fattree3:8,cut-links=1",
    .run = run,
};
