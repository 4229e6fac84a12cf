#include "route/route.h"

#include <string.h>

#include "base/parallel.h"
#include "route/repair.h"

enum { ROWS_PER_JOB = 32 };

const char *route_engine_name(enum route_engine engine)
{
    static const char *const names[] = {"auto", "tree", "graph", "safe", "file"};
    return names[engine];
}

bool route_engine_parse(const char *name, enum route_engine *engine, struct error *error)
{
    for (*engine = ROUTE_AUTO; *engine <= ROUTE_GRAPH; ++*engine)
        if (strcmp(name, route_engine_name(*engine)) == 0)
            return true;
    return FAIL(error, ERROR_INPUT, "\"%s\" is none of auto, tree and graph", name);
}

static void mark_root(struct baseline *plan, uint32_t switch_index)
{
    if (switch_index == NONE)
        return;
    if (!plan->is_root)
        plan->is_root = NEW_ARRAY(bool, plan->mesh.switches.count);
    plan->is_root[plan->mesh.by_fabric_index[switch_index]] = true;
}

static void mark_roots(struct baseline *plan, const struct fabric *fabric,
                       const struct route_options *options)
{
    for (uint32_t i = 0; i < options->root_count; i++) {
        uint32_t index = guid_map_get(&fabric->node_by_guid, options->roots[i]);
        if (index == NONE)
            continue;
        const struct node *node = &fabric->nodes.at[index];
        mark_root(plan, node->switch_index);
        FOR_PORTS (port, fabric, node)
            mark_root(plan, node_is_switch(node) ? NONE : port_far_switch(fabric, port));
    }
}

static struct baseline *new_plan(const struct fabric *fabric, const struct route_options *options)
{
    struct baseline *plan = NEW(struct baseline);
    const struct mesh *mesh = &plan->mesh;
    plan->wanted = options->engine;
    mesh_from_fabric(&plan->mesh, fabric, NULL);
    plan->first_host = NEW_ARRAY(uint32_t, mesh->switches.count + 1);
    for (uint32_t s = 0; s < mesh->switches.count; s++) {
        const struct node *node = fabric_switch(fabric, mesh->switches.at[s].fabric_index);
        for (unsigned number = 1; number <= node->port_count; number++) {
            const struct port *host = port_peer(fabric, node_port(fabric, node, number));
            if (!host || !host->lid || !port_is_host(fabric, host))
                continue;
            ARRAY_PUSH(plan->host_ports, (uint8_t)number);
            plan->lmc = host->lmc > plan->lmc ? host->lmc : plan->lmc;
        }
        plan->first_host[s + 1] = plan->host_ports.count;
    }
    mark_roots(plan, fabric, options);
    plan_routes(plan, options->threads);
    return plan;
}

/* A host that was not planned for borrows the routes of a neighbour, and a SHARP node those of its
 * switch. What has no switch in the plan gets the empty column. */
static uint32_t choose_column(const struct baseline *plan, const struct destination *destination,
                              struct routing *routing)
{
    if (destination->switch_index == NONE)
        return plan->column_count;
    uint32_t home = routing->mesh->by_fabric_index[destination->switch_index];
    bool is_known = home < plan->mesh.switches.count;
    uint32_t hosts = is_known ? plan_hosts(plan, home) : 0;
    const uint8_t *ports = hosts ? plan->host_ports.at + plan->first_host[home] : NULL;
    const uint8_t *planned = hosts ? memchr(ports, destination->port, hosts) : NULL;
    routing->drift.hosts_added += destination->is_host && !planned && !destination->offset;
    if (!hosts || !destination->is_host)
        return is_known ? home : plan->column_count;
    uint32_t place = planned ? (uint32_t)(planned - ports) : destination->port;
    return plan->first_column[home] + (place + destination->offset) % plan_columns(plan, home);
}

/* LIDs in a row that take columns in a row. */
struct run {
    uint32_t lid;
    uint32_t column;
};

struct copying {
    const struct baseline *plan;
    const struct routing *routing;
    ARRAY(struct run) runs;
};

/* Each run is copied at full length, and the next one overwrites what was too much. */
static void copy_rows(void *context, uint32_t job, unsigned worker)
{
    (void)worker;
    const struct copying *work = context;
    const struct tables *tables = &work->routing->tables;
    const struct run *runs = work->runs.at;
    const struct run *end = runs + work->runs.count;
    uint8_t row[LID_MAX_UNICAST + 1 + PLAN_OVERREAD];
    for (uint32_t index = job * ROWS_PER_JOB;
         index < (job + 1) * ROWS_PER_JOB && index < tables->switch_count; index++) {
        uint32_t s = work->routing->mesh->by_fabric_index[index];
        if (s >= work->plan->mesh.switches.count) {
            memset(tables_row(tables, index), NO_ROUTE, tables_row_size(tables));
            continue;
        }
        const uint8_t *planned = plan_row(work->plan, s);
#pragma GCC unroll 4
        for (const struct run *run = runs; run < end; run++)
            memcpy(row + run->lid, planned + run->column, PLAN_OVERREAD);
        memcpy(tables_row(tables, index), row, tables_row_size(tables));
    }
}

static void copy_plan(const struct baseline *plan, const struct destination *destinations,
                      struct routing *routing, unsigned threads)
{
    const struct tables *tables = &routing->tables;
    struct copying work = {.plan = plan, .routing = routing};
    struct run last = {0};
    for (uint32_t lid = 0; lid < tables_row_size(tables); lid++) {
        uint32_t column = choose_column(plan, &destinations[lid], routing);
        if (!lid || lid - last.lid == PLAN_OVERREAD || column - last.column != lid - last.lid) {
            last = (struct run){lid, column};
            ARRAY_PUSH(work.runs, last);
        }
    }
    parallel_touch(threads, tables->ports, tables->switch_count * tables_row_size(tables));
    parallel_for(threads, (tables->switch_count + ROWS_PER_JOB - 1) / ROWS_PER_JOB, copy_rows,
                 &work);
    for (size_t lid = 0; lid < tables_row_size(tables); lid++)
        if (destinations[lid].switch_index != NONE)
            tables_row(tables, destinations[lid].switch_index)[lid] = destinations[lid].port;
    ARRAY_FREE(work.runs);
}

bool route_fabric(const struct fabric *fabric, const struct route_options *options,
                  struct routing *routing, struct error *error)
{
    *routing = (struct routing){0};
    tables_init(&routing->tables, fabric->switches.count, fabric_top_lid(fabric));
    struct destination *destinations = destinations_find(fabric, &routing->tables, error);
    if (!destinations) {
        routing_free(routing);
        return false;
    }
    routing->mesh = NEW(struct mesh);
    const struct baseline *plan = options->engine == ROUTE_SAFE ? NULL : options->baseline;
    if (plan) {
        mesh_from_fabric(routing->mesh, fabric, &plan->mesh);
    } else {
        plan = routing->baseline = new_plan(fabric, options);
        mesh_copy(routing->mesh, &plan->mesh);
    }
    routing->engine = plan->engine;
    routing->levels = plan->levels;
    for (uint32_t i = 0; i < plan->top_count; i++)
        ARRAY_PUSH(routing->mesh->hubs, plan->precedence[i]);
    copy_plan(plan, destinations, routing, options->threads);
    if (!routing->baseline)
        repair_tables(plan, destinations, routing, options->threads);
    free(destinations);
    return true;
}

void routing_free(struct routing *routing)
{
    tables_free(&routing->tables);
    baseline_free(routing->baseline);
    if (routing->mesh)
        mesh_free(routing->mesh);
    free(routing->mesh);
    *routing = (struct routing){0};
}
