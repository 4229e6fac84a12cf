#include "diagnose/trace.h"

#include "diagnose/explorer.h"
#include "diagnose/multicast.h"
#include "diagnose/reads.h"
#include "health/checks.h"
#include "health/counter_checks.h"
#include "query/counters.h"
#include "query/target.h"

/* An end of the trace: a LID, and its port once that is known. */
struct terminal {
    uint16_t lid;
    uint32_t port;
};

/* Of a port's several LIDs, the one that was named. */
static bool find_in_scan(struct query *query, const char *name, struct terminal *terminal,
                         struct error *error)
{
    const struct fabric *fabric = &query->scan.fabric;
    struct locator locator;
    bool is_lid = locator_parse(&locator, name) && locator.kind == LOCATOR_LID;
    if (is_lid || strcmp(name, TARGET_MANAGER) == 0) {
        terminal->lid = is_lid ? (uint16_t)locator.value : query->local.sm_lid;
        terminal->port = fabric_port_of_lid(fabric, terminal->lid);
        return true;
    }
    if ((terminal->port = fabric_find_end_port(fabric, name, error)) == NONE)
        return false;
    terminal->lid = fabric->ports.at[terminal->port].lid;
    return terminal->lid || FAIL(error, ERROR_FAULT, "%s has no LID: no manager has brought it up",
                                 port_name(fabric, &fabric->ports.at[terminal->port]).text);
}

static bool find_by_scanning(struct query *query, const struct trace_request *request,
                             struct terminal *from, struct terminal *to, struct error *error)
{
    if (!explore_everything(query, error) || !find_in_scan(query, request->from, from, error))
        return false;
    if (from->port == NONE)
        return FAIL(error, ERROR_INPUT, "no port that answers has LID %u", from->lid);
    return !to || find_in_scan(query, request->to, to, error);
}

/* False if that takes a scan. */
static bool lid_at_once(struct query *query, const char *name, uint16_t *lid)
{
    struct target target;
    struct error error;
    bool is_known = target_find(query, name, &target, &error) && !query->has_scan &&
                    target_needs_lid(query, &target, &error);
    *lid = is_known ? target.lid : 0;
    return is_known;
}

/* The source is found by following the tables from here. Only a scan finds each port's key. */
static bool find_terminals(struct query *query, const struct trace_request *request,
                           struct terminal *from, struct terminal *to, struct error *error)
{
    if (!query_has_keys(query) && lid_at_once(query, request->from, &from->lid) &&
        lid_at_once(query, request->to, &to->lid)) {
        struct leg approach = {0};
        if (!explore_origin(query, error))
            return false;
        from->port = leg_follow(&approach, query, query->scan.fabric.origin, from->lid);
        ARRAY_FREE(approach.exits);
        if (from->port != NONE)
            return true;
    }
    return find_by_scanning(query, request, from, to, error);
}

static bool trace_unicast(struct trace *trace, const struct trace_request *request,
                          struct error *error)
{
    struct query *query = trace->query;
    struct terminal from = {0, NONE}, to = {0, NONE};
    if (!find_terminals(query, request, &from, &to, error))
        return false;
    uint32_t reached = leg_follow(&trace->forward, query, from.port, to.lid);
    trace->source = from.port;
    trace->destination = to.port == NONE ? reached : to.port;
    if (trace->destination == NONE && !query->has_scan) {
        struct leg approach = {0};
        trace->destination = leg_follow(&approach, query, query->scan.fabric.origin, to.lid);
        ARRAY_FREE(approach.exits);
    }
    trace->has_way_back = trace->destination != NONE;
    if (trace->has_way_back)
        leg_follow(&trace->back, query, trace->destination, from.lid);
    if (!query->has_scan)
        read_fdr10(query);
    return true;
}

static bool trace_multicast(struct trace *trace, const struct trace_request *request,
                            struct error *error)
{
    struct query *query = trace->query;
    struct terminal from, to = {0, NONE};
    if (!find_by_scanning(query, request, &from, request->group ? &to : NULL, error))
        return false;
    if (request->group && to.port == NONE)
        return FAIL(error, ERROR_INPUT, "no port that answers has LID %u", to.lid);
    struct multicast_block block;
    multicast_block_read(&block, query, trace->mlid);
    trace->source = from.port;
    trace->destination = to.port;
    trace->has_way_back = to.port != NONE;
    leg_follow_group(&trace->forward, &query->scan.fabric, &block, trace->mlid, from.port, to.port);
    if (trace->has_way_back)
        leg_follow_group(&trace->back, &query->scan.fabric, &block, trace->mlid, to.port,
                         from.port);
    check_multicast_tree(&trace->findings, &query->scan, &block, trace->mlid, NULL, 0);
    multicast_block_free(&block);
    return true;
}

static void read_counters(struct trace *trace, const bool *is_crossed, uint64_t interval)
{
    const struct fabric *fabric = &trace->query->scan.fabric;
    for (unsigned reading = 0; reading < (interval ? 2 : 1); reading++) {
        if (reading) {
            trace->earlier =
                alloc_copy(trace->counters.samples, fabric->ports.count * sizeof(struct sample));
            query_pause(trace->query, clock_now() + interval);
        }
        for (uint32_t port = 0; port < fabric->ports.count; port++)
            if (is_crossed[port])
                counters_want(&trace->counters, port);
        query_counters(trace->query, &trace->counters, (struct counter_options){0},
                       &(struct error){0});
    }
}

static void judge_links(struct trace *trace, uint64_t interval)
{
    const struct fabric *fabric = &trace->query->scan.fabric;
    const struct leg *legs[] = {&trace->forward, &trace->back};
    bool *is_crossed = NEW_ARRAY(bool, fabric->ports.count);
    for (size_t i = 0; i < COUNT_OF(legs); i++) {
        FOR_EACH (exit, legs[i]->exits) {
            const struct port *port = &fabric->ports.at[*exit];
            if (!is_crossed[*exit] && port->has_info && fabric->ports.at[port->peer].has_info)
                check_link(&trace->findings, fabric, port);
            is_crossed[*exit] = is_crossed[port->peer] = true;
        }
    }
    counters_init(&trace->counters, fabric);
    read_counters(trace, is_crossed, interval);
    for (uint32_t port = 0; port < fabric->ports.count; port++)
        check_port_counters(&trace->findings, fabric, &fabric->ports.at[port],
                            trace->earlier ? &trace->earlier[port] : NULL,
                            &trace->counters.samples[port]);
    findings_sort(&trace->findings);
    free(is_crossed);
}

bool trace_run(struct trace *trace, struct query *query, const struct trace_request *request,
               struct error *error)
{
    *trace = (struct trace){.query = query};
    trace->mlid = multicast_find(query, request->group ? request->group : request->to, error);
    if (!trace->mlid && error->kind)
        return false;
    if (!trace->mlid && request->group)
        return FAIL(error, ERROR_INPUT, "\"%s\" is neither an MLID, such as 0xc000, nor an MGID",
                    request->group);
    if (!(trace->mlid ? trace_multicast : trace_unicast)(trace, request, error))
        return false;
    judge_links(trace, request->interval);
    return true;
}

void trace_free(struct trace *trace)
{
    ARRAY_FREE(trace->forward.exits);
    ARRAY_FREE(trace->back.exits);
    counters_free(&trace->counters);
    free(trace->earlier);
    findings_free(&trace->findings);
}
