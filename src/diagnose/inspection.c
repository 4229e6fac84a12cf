#include "diagnose/inspection.h"

#include "diagnose/parts.h"
#include "diagnose/reads.h"
#include "fabric/names.h"
#include "health/checks.h"
#include "health/counter_checks.h"
#include "health/route_checks.h"
#include "query/counters.h"

static void take_block(void *context, const struct answer *answer)
{
    struct inspection *inspection = context;
    const struct fabric *fabric = &inspection->query->scan.fabric;
    const struct node *node = port_node(fabric, &fabric->ports.at[answer->port]);
    if (answer->data)
        memcpy(tables_block(&inspection->tables, node->switch_index, answer->modifier),
               answer->data, LIDS_PER_BLOCK);
    else if (answer->outcome == OUTCOME_REFUSED && !inspection->unread[node->switch_index])
        findings_add(&inspection->findings, FINDING_UNCHECKED, answer->port,
                     "the routes of %s: it refuses to show block %u of its table",
                     node_name(node).text, answer->modifier);
    inspection->unread[node->switch_index] |= !answer->data;
}

static unsigned top_of(const struct node *node, const struct tables *tables)
{
    return (unsigned)earlier(switch_info_linear_fdb_top(&node->switch_info), tables->top_lid);
}

/* Only the blocks that hold a LID in use, and none above a switch's top, past which it drops all.
 */
static void read_tables(struct inspection *inspection)
{
    struct scan *scan = &inspection->query->scan;
    const struct fabric *fabric = &scan->fabric;
    struct tables *tables = &inspection->tables;
    tables_init(tables, fabric->switches.count, fabric_top_lid(fabric));
    bool *in_use = NEW_ARRAY(bool, tables->block_count);
    FOR_EACH (port, fabric->ports)
        for (unsigned lid = port->lid; port_has_lid(port, lid) && lid <= tables->top_lid; lid++)
            in_use[lid / LIDS_PER_BLOCK] = true;

    struct reads reads = {0};
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        unsigned top = top_of(node, tables);
        memset(tables_row(tables, index), NO_ROUTE, tables_row_size(tables));
        for (uint32_t block = 0; top && block <= top / LIDS_PER_BLOCK; block++)
            if (in_use[block])
                reads_add(&reads, node->first_port, block);
    }
    reads_run(&reads, inspection->query, ATTR_LINEAR_TABLE, take_block, inspection);
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        inspection->unread[index] |= scan->ports.at[node->first_port].silent;
        size_t kept = inspection->unread[index] ? 0 : top_of(node, tables) + 1;
        memset(tables_row(tables, index) + kept, NO_ROUTE, tables_row_size(tables) - kept);
    }
    free(in_use);
}

static void inspect_routes(struct inspection *inspection)
{
    struct port_indices loop = {0};
    read_tables(inspection);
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

static bool is_never_over(void *context)
{
    (void)context;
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
    query_wait(inspection->query, is_never_over, NULL, not_before);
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
