/* Routes that would loop on one lane may be kept apart by service levels. Only the SA knows each
 * path's level, and each switch maps it to a lane by the ports that it comes and goes by.
 *
 * The few paths that make up one loop are asked about first, which convicts most loops. */
#include <assert.h>
#include <inttypes.h>

#include "base/random.h"
#include "diagnose/parts.h"
#include "diagnose/reads.h"
#include "fabric/walk.h"
#include "health/checks.h"
#include "health/lane_graph.h"
#include "health/route_checks.h"
#include "wire/sa.h"

/* Two links between switches, and the hosts' own two. */
enum { FEWEST_LINKS_WITH_A_TURN = 4, NO_LEVEL = UINT8_MAX, DROPPING_LANE = 15 };

struct flow {
    uint32_t source;
    uint16_t lid;
    uint8_t sl;
};

struct study {
    struct inspection *inspection;
    const struct fabric *fabric;
    ARRAY(uint32_t) hosts;
    ARRAY(uint16_t) lids; /* theirs */
    ARRAY(struct flow) flows;
    struct walked_path path;
    ARRAY(struct sl_to_vl) maps;
    struct guid_map map_by_turn; /* the index, or UNANSWERED */
    bool lacks_answers;
};

#define UNANSWERED (NONE - 1)

static void list_hosts(struct study *study)
{
    FOR_EACH (port, study->fabric->ports) {
        if (!port_is_live_host(study->fabric, port) ||
            node_is_aggregator(port_node(study->fabric, port)))
            continue;
        ARRAY_PUSH(study->hosts, port_index(study->fabric, port));
        for (unsigned lid = port->lid;
             port_has_lid(port, lid) && lid <= study->inspection->tables.top_lid; lid++)
            ARRAY_PUSH(study->lids, (uint16_t)lid);
    }
}

/* Leaves the path in study->path. */
static bool arrives_with_a_turn(struct study *study, uint32_t source, uint16_t lid)
{
    return walk_path(&study->path, study->fabric, &study->inspection->tables, source, lid) &&
           study->path.exits.count >= FEWEST_LINKS_WITH_A_TURN;
}

static bool routes_by(const struct study *study, uint32_t index, uint16_t lid)
{
    const struct port *port = &study->fabric->ports.at[index];
    uint32_t switch_index = port_node(study->fabric, port)->switch_index;
    return tables_row(&study->inspection->tables, switch_index)[lid] == port->number;
}

/* Adds a flow that leaves by one port and then by the other. False if none that does arrives. */
static bool add_witness(struct study *study, uint32_t port, uint32_t next_port)
{
    FOR_EACH (lid, study->lids) {
        if (!routes_by(study, port, *lid) || !routes_by(study, next_port, *lid))
            continue;
        FOR_EACH (host, study->hosts) {
            if (!arrives_with_a_turn(study, *host, *lid))
                continue;
            FOR_EACH (exit, study->path.exits) {
                if (*exit == port) {
                    ARRAY_PUSH(study->flows, (struct flow){*host, *lid, NO_LEVEL});
                    return true;
                }
            }
        }
    }
    return false;
}

/* Returns whether it is only a sample. */
static bool add_all_flows(struct study *study)
{
    uint64_t pairs = (uint64_t)study->hosts.count * study->lids.count;
    uint64_t limit = study->inspection->options.paths;
    struct random random = {1};
    study->flows.count = 0;
    for (uint64_t pair = 0; pair < pairs && pair < limit; pair++) {
        uint64_t chosen = pairs <= limit ? pair : random_next(&random) % pairs;
        struct flow flow = {study->hosts.at[chosen / study->lids.count],
                            study->lids.at[chosen % study->lids.count], NO_LEVEL};
        if (arrives_with_a_turn(study, flow.source, flow.lid))
            ARRAY_PUSH(study->flows, flow);
    }
    return pairs > limit;
}

static uint64_t ask_for_path(void *context, uint32_t index, void *record)
{
    const struct study *study = context;
    path_record_set_slid(record, study->fabric->ports.at[study->flows.at[index].source].lid);
    path_record_set_dlid(record, study->flows.at[index].lid);
    return COMPONENT(path_record, slid) | COMPONENT(path_record, dlid);
}

static void take_path(void *context, uint32_t index, const void *record)
{
    ((struct study *)context)->flows.at[index].sl = path_record_sl(record);
}

static uint64_t turn_key(uint32_t exit, uint32_t modifier)
{
    return (exit + UINT64_C(1)) << 32 | modifier;
}

/* Of the switch that the path's link number `hop` leaves. */
static uint32_t map_modifier(const struct study *study, uint32_t hop)
{
    const struct port *ports = study->fabric->ports.at;
    const uint32_t *exits = study->path.exits.at;
    return (uint32_t)ports[ports[exits[hop - 1]].peer].number << 8 | ports[exits[hop]].number;
}

static void take_map(void *context, const struct answer *answer)
{
    struct study *study = context;
    if (!answer->data)
        return;
    guid_map_put(&study->map_by_turn, turn_key(answer->port, answer->modifier), study->maps.count);
    ARRAY_PUSH(study->maps, *(const struct sl_to_vl *)answer->data);
}

static bool has_one_lane(const struct fabric *fabric, uint32_t port)
{
    return port_info_operational_vls(&fabric->ports.at[port].info) <= VLS_1;
}

static void read_maps(struct study *study)
{
    struct reads reads = {0};
    FOR_EACH (flow, study->flows) {
        arrives_with_a_turn(study, flow->source, flow->lid);
        for (uint32_t hop = 1; flow->sl != NO_LEVEL && hop + 1 < study->path.exits.count; hop++) {
            uint32_t exit = study->path.exits.at[hop], modifier = map_modifier(study, hop);
            if (has_one_lane(study->fabric, exit) ||
                guid_map_get(&study->map_by_turn, turn_key(exit, modifier)) != NONE)
                continue;
            guid_map_put(&study->map_by_turn, turn_key(exit, modifier), UNANSWERED);
            reads_add(&reads, exit, modifier);
        }
    }
    reads_run(&reads, study->inspection->query, ATTR_SL_TO_VL, take_map, study);
}

static void add_dependencies(struct study *study, const struct flow *flow, struct lane_graph *graph)
{
    uint32_t previous = NONE;
    arrives_with_a_turn(study, flow->source, flow->lid);
    for (uint32_t hop = 1; hop + 1 < study->path.exits.count; hop++) {
        uint32_t exit = study->path.exits.at[hop];
        uint32_t map = guid_map_get(&study->map_by_turn, turn_key(exit, map_modifier(study, hop)));
        study->lacks_answers |= map == UNANSWERED;
        unsigned vl = map < UNANSWERED ? sl_to_vl_vl(&study->maps.at[map], flow->sl) : 0;
        if (map == UNANSWERED || vl == DROPPING_LANE)
            return;
        if (previous != NONE)
            lane_graph_add(graph, previous, lane_of(exit, vl));
        previous = lane_of(exit, vl);
    }
}

/* True if the flows have a loop, which is then reported. */
static bool convict(struct study *study)
{
    struct sa_reads reads = {METHOD_GET,
                             ATTR_PATH_RECORD,
                             sizeof(struct path_record),
                             study->flows.count,
                             ask_for_path,
                             take_path,
                             study};
    if (study->inspection->master == NONE || !sa_reads_run(&reads, study->inspection->query)) {
        study->lacks_answers = true;
        return false;
    }
    read_maps(study);
    struct lane_graph graph = {0};
    FOR_EACH (flow, study->flows)
        if (flow->sl != NO_LEVEL)
            add_dependencies(study, flow, &graph);

    struct port_indices loop = {0};
    unsigned vls;
    bool loops = lane_graph_find_loop(&graph, study->fabric->ports.count, &loop, &vls);
    if (loops) {
        char *remark = vls & (vls - 1) ? alloc_printf(", across virtual lanes")
                                       : alloc_printf(", on virtual lane %d", __builtin_ctz(vls));
        report_loop(&study->inspection->findings, FINDING_CREDIT_LOOP, study->fabric, &loop,
                    remark);
        free(remark);
    }
    ARRAY_FREE(loop);
    lane_graph_free(&graph);
    return loops;
}

static void judge(struct study *study, const struct port_indices *loop)
{
    struct findings *findings = &study->inspection->findings;
    bool one_lane = true, is_witnessed = true;
    for (uint32_t i = 0; i < loop->count; i++) {
        one_lane &= has_one_lane(study->fabric, loop->at[i]);
        is_witnessed =
            is_witnessed && add_witness(study, loop->at[i], loop->at[(i + 1) % loop->count]);
    }
    /* With no witness, packets that never arrive are part of the loop. */
    if (one_lane || !is_witnessed) {
        report_loop(findings, FINDING_CREDIT_LOOP, study->fabric, loop, "");
        return;
    }
    if (convict(study))
        return;
    bool is_sample = !study->lacks_answers && add_all_flows(study);
    if (!study->lacks_answers && convict(study))
        return;
    uint32_t known = 0;
    FOR_EACH (flow, study->flows)
        known += flow->sl != NO_LEVEL;
    if (study->lacks_answers || !known)
        report_loop(findings, FINDING_CREDIT_LOOP, study->fabric, loop,
                    ", unless lanes keep them apart, which the SA or a switch would not tell");
    else if (is_sample || known < study->flows.count)
        findings_add(findings, FINDING_SAMPLED_PATHS, NONE,
                     "the routes need several lanes to be free of credit loops; %u of the %" PRIu64
                     " paths were checked, and have none",
                     known, (uint64_t)study->hosts.count * study->lids.count);
}

void inspect_lanes(struct inspection *inspection, const struct port_indices *loop)
{
    struct study study = {.inspection = inspection, .fabric = &inspection->query->scan.fabric};
    assert(study.fabric->ports.at);
    list_hosts(&study);
    judge(&study, loop);
    ARRAY_FREE(study.hosts);
    ARRAY_FREE(study.lids);
    ARRAY_FREE(study.flows);
    ARRAY_FREE(study.path.exits);
    ARRAY_FREE(study.maps);
    guid_map_free(&study.map_by_turn);
}
