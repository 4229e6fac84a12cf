#include "api/objects.h"
#include "diagnose/tables.h"
#include "fabric/lids.h"
#include "fabric/names.h"
#include "fabric/table_file.h"
#include "route/prove.h"
#include "route/route.h"

struct ibw_routes {
    ibw_fabric *fabric;
    struct tables tables;
};

static ibw_routes *new_routes(ibw_fabric *fabric)
{
    ibw_routes *routes = NEW(ibw_routes);
    routes->fabric = fabric;
    fabric->holders++;
    return routes;
}

void ibw_routes_free(ibw_routes *routes)
{
    if (!routes)
        return;
    tables_free(&routes->tables);
    ibw_fabric_free(routes->fabric);
    free(routes);
}

static ibw_routes *give_up(ibw_routes *routes, ibw_error *error, const struct error *cause)
{
    ibw_routes_free(routes);
    public_fail(error, cause);
    return NULL;
}

static bool prove(const ibw_routes *routes, struct error *error)
{
    const struct fabric *fabric = &routes->fabric->fabric;
    if (fabric_top_lid(fabric) > routes->tables.top_lid)
        return FAIL(error, ERROR_FAULT, "the fabric has been given LIDs that these tables lack");
    if (!routes->tables.top_lid)
        return FAIL(error, ERROR_FAULT, "no port has a LID, so nothing is routed");
    struct proof proof = {0};
    bool holds = prove_tables(fabric, &routes->tables, &proof, error);
    proof_free(&proof);
    return holds;
}

bool ibw_routes_prove(const ibw_routes *routes, ibw_error *error)
{
    struct error cause;
    return prove(routes, &cause) || public_fail(error, &cause);
}

static bool plan(ibw_routes *routes, const char *engine, struct error *error)
{
    struct fabric *fabric = &routes->fabric->fabric;
    struct route_options options = {0};
    struct routing routing = {0};
    if ((engine && !route_engine_parse(engine, &options.engine, error)) ||
        !lids_fill(fabric, LMC_AS_FOUND, error) || !route_fabric(fabric, &options, &routing, error))
        return false;
    routes->tables = routing.tables;
    routing.tables = (struct tables){0};
    routing_free(&routing);
    return prove(routes, error);
}

ibw_routes *ibw_routes_plan(ibw_fabric *fabric, const char *engine, ibw_error *error)
{
    struct error cause;
    ibw_routes *routes = new_routes(fabric);
    return plan(routes, engine, &cause) ? routes : give_up(routes, error, &cause);
}

ibw_routes *ibw_routes_load(ibw_fabric *fabric, const char *path, ibw_error *error)
{
    struct error cause;
    struct table_file file = {0};
    ibw_routes *routes = new_routes(fabric);
    bool loaded = table_file_read(&file, path, &cause);
    if (loaded && !fabric_top_lid(&fabric->fabric))
        table_file_lend_lids(&file, &fabric->fabric);
    loaded = loaded && lids_fill(&fabric->fabric, LMC_AS_FOUND, &cause) &&
             table_file_apply(&file, &fabric->fabric, &routes->tables, &cause);
    table_file_free(&file);
    return loaded ? routes : give_up(routes, error, &cause);
}

static bool read_tables(ibw_routes *routes, struct query *query, struct error *error)
{
    const struct fabric *fabric = &query->scan.fabric;
    if (fabric->switches.count != routes->fabric->fabric.switches.count)
        return FAIL(error, ERROR_FAULT, "the fabric changed while it was being read");
    struct findings gaps = {0};
    bool *unread = NEW_ARRAY(bool, fabric->switches.count);
    bool is_whole = true;
    read_switch_tables(&routes->tables, unread, query, &gaps);
    for (uint32_t index = 0; is_whole && index < fabric->switches.count; index++)
        if (unread[index])
            is_whole = FAIL(error, ERROR_FAULT, "%s did not give its table",
                            node_name(fabric_switch(fabric, index)).text);
    free(unread);
    findings_free(&gaps);
    return is_whole;
}

ibw_routes *ibw_routes_scan(ibw_port *port, ibw_error *error)
{
    struct error cause;
    ibw_fabric *fabric = ibw_scan(port, error);
    if (!fabric)
        return NULL;
    ibw_routes *routes = NEW(ibw_routes);
    routes->fabric = fabric;
    return read_tables(routes, port_query(port), &cause) ? routes : give_up(routes, error, &cause);
}

const ibw_fabric *ibw_routes_fabric(const ibw_routes *routes)
{
    return routes->fabric;
}

static uint8_t *find_entry(const ibw_routes *routes, size_t node, uint16_t lid)
{
    const struct node *found = node_of_public(routes->fabric, node);
    if (!found || !node_is_switch(found) || !lid || lid > routes->tables.top_lid)
        return NULL;
    return tables_row(&routes->tables, found->switch_index) + lid;
}

unsigned ibw_routes_get(const ibw_routes *routes, size_t node, uint16_t lid)
{
    const uint8_t *entry = find_entry(routes, node, lid);
    return entry ? *entry : IBW_NO_ROUTE;
}

bool ibw_routes_set(ibw_routes *routes, size_t node, uint16_t lid, unsigned number,
                    ibw_error *error)
{
    struct error cause;
    uint8_t *entry = find_entry(routes, node, lid);
    if (!entry) {
        error_set(&cause, ERROR_INPUT, "node %zu is no switch, or LID %u is not from 1 to %u", node,
                  lid, routes->tables.top_lid);
    } else if (number > ibw_node_ports(routes->fabric, node) && number != IBW_NO_ROUTE) {
        error_set(&cause, ERROR_INPUT, "%s has no port %u",
                  node_name(node_of_public(routes->fabric, node)).text, number);
    } else {
        *entry = (uint8_t)number;
        return true;
    }
    return public_fail(error, &cause);
}
