#include "diagnose/inspection.h"

#include "diagnose/parts.h"
#include "diagnose/reads.h"
#include "diagnose/tables.h"
#include "fabric/names.h"
#include "health/checks.h"
#include "health/counter_checks.h"
#include "health/route_checks.h"
#include "query/counters.h"

void inspect_routes(struct inspection *inspection)
{
    struct port_indices loop = {0};
    read_switch_tables(&inspection->tables, inspection->unread, inspection->query,
                       &inspection->findings);
    inspection->routes = check_routes(&inspection->findings, &inspection->query->scan,
                                      &inspection->tables, inspection->unread, &loop);
    if (loop.count)
        inspect_lanes(inspection, &loop);
    ARRAY_FREE(loop);
}

static bool read_counters(struct inspection *inspection)
{
    struct error error;
    if (query_counters(inspection->query, &inspection->counters,
                       (struct counter_options){.without_traffic = true}, &error))
        return true;
    findings_add(&inspection->findings, FINDING_UNCHECKED, NONE, "the counters: %s", error.text);
    return false;
}

/* A counter that stood at 0 has not been rising, so a sound fabric is neither read again nor
 * waited for. */
static void read_counters_again(struct inspection *inspection, uint64_t not_before)
{
    struct counters *counters = &inspection->counters;
    bool any = false;
    for (uint32_t port = 0; port < counters->fabric->ports.count; port++) {
        if (!sample_needs_second_look(&counters->samples[port]))
            continue;
        inspection->earlier[port] = counters->samples[port];
        counters_want(counters, port);
        any = true;
    }
    if (!any)
        return;
    query_pause(inspection->query, not_before);
    read_counters(inspection);
    for (uint32_t port = 0; port < counters->fabric->ports.count; port++)
        if (inspection->earlier[port].state == SAMPLE_READ &&
            counters->samples[port].state != SAMPLE_READ)
            counters->samples[port] = inspection->earlier[port];
}

static void judge_counters(struct inspection *inspection)
{
    const struct fabric *fabric = &inspection->query->scan.fabric;
    uint32_t told = NONE;
    for (uint32_t index = 0; index < fabric->ports.count; index++) {
        const struct port *port = &fabric->ports.at[index];
        const struct sample *sample = &inspection->counters.samples[index];
        if (sample->state == SAMPLE_READ) {
            inspection->counted_ports++;
            check_port_counters(&inspection->findings, fabric, port, &inspection->earlier[index],
                                sample);
        } else if (sample->state != SAMPLE_UNASKED && told != port->node &&
                   link_is_active(fabric, port)) {
            told = port->node;
            findings_add(&inspection->findings, FINDING_UNCHECKED, index, "the counters of %s (%s)",
                         node_name(port_node(fabric, port)).text, sample_state_text(sample->state));
        }
    }
}

bool inspection_run(struct inspection *inspection, struct query *query,
                    struct inspection_options options, struct error *error)
{
    if (!read_topology(query, error))
        return false;
    const struct fabric *fabric = &query->scan.fabric;
    *inspection = (struct inspection){
        .query = query,
        .options = options,
        .earlier = NEW_ARRAY(struct sample, fabric->ports.count),
        .unread = NEW_ARRAY(bool, fabric->switches.count),
        .master = NONE,
    };
    inspect_managers(inspection);

    /* The tables are read between the two readings of the counters, which need time apart. */
    counters_init(&inspection->counters, fabric);
    counters_want_linked(&inspection->counters);
    bool has_counters = read_counters(inspection);
    uint64_t counted_at = clock_now();
    inspect_routes(inspection);
    inspect_multicast(inspection);
    inspect_partitions(inspection);
    if (has_counters && options.interval)
        read_counters_again(inspection, counted_at + options.interval);
    if (has_counters)
        judge_counters(inspection);

    check_topology(&inspection->findings, &query->scan);
    findings_sort(&inspection->findings);
    return true;
}

void inspection_free(struct inspection *inspection)
{
    findings_free(&inspection->findings);
    counters_free(&inspection->counters);
    tables_free(&inspection->tables);
    free(inspection->earlier);
    free(inspection->unread);
}
