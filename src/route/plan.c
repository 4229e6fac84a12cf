#include "route/plan.h"

#include <string.h>

#include "base/parallel.h"

static void lay_out_grid(struct baseline *plan)
{
    uint32_t switches = plan->mesh.switches.count;
    plan->first_column = NEW_ARRAY(uint32_t, switches + 1);
    plan->column_count = switches;
    for (uint32_t s = 0; s < switches; s++) {
        uint32_t hosts = plan_hosts(plan, s);
        plan->first_column[s] = plan->column_count;
        plan->column_count += hosts && hosts < 1U << plan->lmc ? 1U << plan->lmc : hosts;
    }
    plan->first_column[switches] = plan->column_count;
    /* An odd number of cache lines, so that a column spreads over the whole cache. */
    plan->stride = (((plan->column_count + PLAN_OVERREAD) / 64 + 1) | 1) * (size_t)64;
    plan->grid = alloc_pages(switches * plan->stride);
}

/* A hint that gives no tree is dropped. */
static bool plan_as_tree(struct baseline *plan, unsigned threads)
{
    if (plan->is_root && tree_plan(plan, threads))
        return true;
    free(plan->is_root);
    plan->is_root = NULL;
    return tree_plan(plan, threads);
}

void plan_routes(struct baseline *plan, unsigned threads)
{
    lay_out_grid(plan);
    parallel_touch(threads, plan->grid, plan->mesh.switches.count * plan->stride);
    if (plan->wanted == ROUTE_SAFE) {
        plan->engine = ROUTE_SAFE;
        safe_plan(plan);
    } else if (plan->wanted != ROUTE_GRAPH && plan_as_tree(plan, threads)) {
        plan->engine = ROUTE_TREE;
    } else {
        plan->engine = ROUTE_GRAPH;
        graph_plan(plan);
    }
    for (uint32_t s = 0; s < plan->mesh.switches.count; s++)
        memset(plan_row(plan, s) + plan->column_count, NO_ROUTE, plan->stride - plan->column_count);
}

void baseline_free(struct baseline *baseline)
{
    if (!baseline)
        return;
    free_pages(baseline->grid, baseline->mesh.switches.count * baseline->stride);
    mesh_free(&baseline->mesh);
    ARRAY_FREE(baseline->host_ports);
    ARRAY_FREE(baseline->turns);
    free(baseline->first_host);
    free(baseline->is_root);
    free(baseline->first_column);
    free(baseline->precedence);
    free(baseline);
}

uint8_t **plan_rows(const struct baseline *plan)
{
    uint8_t **rows = NEW_ARRAY(uint8_t *, plan->mesh.switches.count);
    for (uint32_t s = 0; s < plan->mesh.switches.count; s++)
        rows[s] = plan_row(plan, s);
    return rows;
}
