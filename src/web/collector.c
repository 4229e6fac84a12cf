#include "web/collector.h"

#include "diagnose/reads.h"
#include "query/counters.h"
#include "scan/discovery.h"

struct counted_node {
    uint64_t guid;
    uint32_t first_port;
    uint8_t port_count;
};

struct survey {
    struct collector *collector;
    struct scan *scan;
    struct discovery discovery;
};

static bool is_node(const struct counted_node *counted, const struct node *node)
{
    return counted->guid == node_guid(node) && counted->port_count == node->port_count;
}

/* A discovery may have added nodes or moved them. */
static void realign_counters(struct collector *collector)
{
    const struct fabric *fabric = &collector->query->scan.fabric;
    bool is_aligned = collector->layout.count == fabric->nodes.count;
    for (uint32_t node = 0; is_aligned && node < fabric->nodes.count; node++)
        is_aligned = is_node(&collector->layout.at[node], &fabric->nodes.at[node]);
    if (is_aligned)
        return;

    struct counters old = collector->counters, *counters = &collector->counters;
    counters_init(counters, fabric);
    FOR_EACH (counted, collector->layout) {
        uint32_t index = guid_map_get(&fabric->node_by_guid, counted->guid);
        if (index == NONE || !is_node(counted, &fabric->nodes.at[index]))
            continue;
        uint32_t first = fabric->nodes.at[index].first_port;
        for (uint32_t number = 0; number <= counted->port_count; number++) {
            counters->samples[first + number] = old.samples[counted->first_port + number];
            counters->agents[first + number] = old.agents[counted->first_port + number];
        }
    }
    counters_free(&old);
    collector->layout.count = 0;
    FOR_EACH (node, fabric->nodes)
        ARRAY_PUSH(collector->layout,
                   (struct counted_node){node_guid(node), node->first_port, node->port_count});
}

static void begin_survey(struct survey *survey, struct collector *collector)
{
    survey->collector = collector;
    survey->scan = &collector->query->scan;
    survey->scan->keys = &collector->query->keys;
    discovery_start(&survey->discovery, collector->query->engine, survey->scan, false);
}

static bool survey_is_over(void *context)
{
    struct survey *survey = context;
    return survey->collector->is_stopping || discovery_run(&survey->discovery);
}

static bool has_new_qdr_link(const struct scan *scan)
{
    for (uint32_t index = 0; index < scan->ports.count; index++)
        if (scan->ports.at[index].newly_linked && scan->fabric.ports.at[index].speed == SPEED_QDR)
            return true;
    return false;
}

static bool finish_survey(struct survey *survey, struct error *error)
{
    struct query *query = survey->collector->query;
    struct fabric *fabric = &query->scan.fabric;
    query_wait(query, survey_is_over, survey, NEVER);
    discovery_stop(&survey->discovery);
    *error = survey->discovery.error;
    if (survey->collector->is_stopping)
        return FAIL(error, ERROR_FAULT, "stopped");
    if (error->kind)
        return false;
    const struct port *origin = &fabric->ports.at[fabric->origin];
    if (origin->number && origin->peer == NONE)
        return FAIL(error, ERROR_UNREACHABLE, "%s has no link to a node that answers",
                    query->port->name);
    name_map_apply(&query->names, fabric);
    if (has_new_qdr_link(&query->scan))
        read_fdr10(query);
    realign_counters(survey->collector);
    return true;
}

static void reread_port(struct survey *survey, uint32_t index)
{
    survey->scan->ports.at[index].stale = true;
    pass_visit(&survey->discovery.pass, survey->scan->fabric.ports.at[index].node);
}

/* A cable that was moved between two rounds may be Active again by now, which a discovery takes as
 * proof that it is where it was. */
static void doubt_link(struct survey *survey, uint32_t index)
{
    uint32_t peer = survey->scan->fabric.ports.at[index].peer;
    if (peer == NONE)
        return;
    scan_unlink(survey->scan, index);
    reread_port(survey, index);
    reread_port(survey, peer);
}

static bool needs_whole_reading(const struct collector *collector, const struct node *node)
{
    const struct fabric *fabric = &collector->query->scan.fabric;
    FOR_PORTS (port, fabric, node)
        if (port->peer != NONE && !link_is_active(fabric, port))
            return true;
    return (uint32_t)(node - fabric->nodes.at) % AUDIT_ROUNDS == collector->rounds % AUDIT_ROUNDS;
}

/* The master clears a switch's PortStateChange before we can see it, so the ports whose counters
 * could not show a change are asked. */
static void look_for_changes(struct survey *survey)
{
    const struct fabric *fabric = &survey->scan->fabric;
    const struct sample *samples = survey->collector->counters.samples;
    discovery_retry_silent(&survey->discovery, true);
    discovery_check_all(&survey->discovery);
    FOR_EACH (node, fabric->nodes) {
        if (needs_whole_reading(survey->collector, node)) {
            discovery_reread(&survey->discovery, (uint32_t)(node - fabric->nodes.at));
            continue;
        }
        for (uint32_t number = 1; node_is_switch(node) && number <= node->port_count; number++) {
            uint32_t index = node->first_port + number;
            if (fabric->ports.at[index].peer == NONE || samples[index].state != SAMPLE_READ ||
                samples[index].saturated & COUNTER_BIT(COUNTER_LINK_DOWNED))
                reread_port(survey, index);
        }
    }
}

static const struct port_record *record_of(const struct atlas *atlas, const struct node *twin,
                                           const struct port *port)
{
    return twin ? atlas->records[twin->first_port + port->number] : NULL;
}

/* A counter that was reset may have been counted up again to where it was. */
static bool may_have_been_down(const struct sample *before, const struct sample *now)
{
    return before->state == SAMPLE_READ && now->state == SAMPLE_READ &&
           (now->value[COUNTER_LINK_DOWNED] != before->value[COUNTER_LINK_DOWNED] ||
            (now->value[COUNTER_LINK_DOWNED] &&
             now->value[COUNTER_RCV_PACKETS] < before->value[COUNTER_RCV_PACKETS]));
}

static void follow_counters(struct survey *survey, const struct atlas *atlas)
{
    const struct fabric *fabric = &survey->scan->fabric;
    const struct sample *samples = survey->collector->counters.samples;
    FOR_EACH (node, fabric->nodes) {
        const struct node *twin = atlas_find_twin(atlas, node);
        FOR_PORTS (port, fabric, node) {
            uint32_t index = port_index(fabric, port);
            const struct port_record *record = record_of(atlas, twin, port);
            enum sample_state state = samples[index].state;
            if (port_is_silent(survey->scan, port))
                continue;
            if (state == SAMPLE_SILENT || state == SAMPLE_MISADDRESSED)
                discovery_reread(&survey->discovery, port->node);
            if ((state == SAMPLE_MISADDRESSED && !node_is_switch(node)) ||
                (record && may_have_been_down(&record->last, &samples[index])))
                doubt_link(survey, index);
        }
    }
}

/* Managers come and go without a trace in the counters, but the local port names the master. */
static void follow_managers(struct survey *survey)
{
    const struct fabric *fabric = &survey->scan->fabric;
    unsigned master = port_info_master_sm_lid(&fabric->ports.at[fabric->origin].info);
    FOR_EACH (port, fabric->ports)
        if (port->lid &&
            (port_info_capability_mask(&port->info) & CAP_IS_SM || port_has_lid(port, master) ||
             port_info_master_sm_lid(&port->info) != master))
            discovery_reread(&survey->discovery, port->node);
}

static bool reading_is_over(void *context)
{
    struct collector *collector = context;
    return collector->is_stopping || counters_run(&collector->counters);
}

static bool is_settled(const struct fabric *fabric, const struct port *port,
                       const struct sample *sample, const struct guid_map *lids_tried)
{
    const struct port *end = port_end(fabric, port);
    return sample->state == SAMPLE_READ ||
           (sample->state != SAMPLE_UNASKED && guid_map_get(lids_tried, end->guid) == end->lid);
}

/* A switch's port is read while its link is down, too. The second reading of a round is only for
 * the ports that are new, or whose LID has changed. */
static bool read_counters(struct collector *collector, const struct atlas *atlas,
                          const struct guid_map *lids_tried, struct error *error)
{
    const struct scan *scan = &collector->query->scan;
    struct counters *counters = &collector->counters;
    struct counter_options options = {.confirm_lids = true};
    if (!query_use_counters(collector->query, &options, error))
        return false;
    FOR_EACH (node, scan->fabric.nodes) {
        const struct node *twin = node_is_switch(node) ? atlas_find_twin(atlas, node) : NULL;
        FOR_PORTS (port, &scan->fabric, node) {
            uint32_t index = port_index(&scan->fabric, port);
            struct sample *sample = &counters->samples[index];
            if (lids_tried && is_settled(&scan->fabric, port, sample, lids_tried))
                continue;
            if (port->peer == NONE && !record_of(atlas, twin, port))
                sample->state = SAMPLE_UNASKED;
            else if (port_is_silent(scan, port))
                sample->state = SAMPLE_SILENT;
            else
                counters_want(counters, index);
        }
    }
    counters_start(counters, collector->query->engine, &options);
    query_wait(collector->query, reading_is_over, collector, NEVER);
    return !collector->is_stopping || FAIL(error, ERROR_FAULT, "stopped");
}

static void note_failed_lids(const struct collector *collector, struct guid_map *lids)
{
    const struct fabric *fabric = &collector->query->scan.fabric;
    FOR_EACH (port, fabric->ports) {
        const struct port *end = port_end(fabric, port);
        if (collector->counters.samples[port_index(fabric, port)].state > SAMPLE_READ && end->guid)
            guid_map_put(lids, end->guid, end->lid);
    }
}

static bool collect(struct collector *collector, const struct atlas *atlas, struct error *error)
{
    static const struct mad_agent directed = {CLASS_SMP_DIRECTED, SMP_CLASS_VERSION, false, 0, 0};
    struct query *query = collector->query;
    struct survey survey;
    if (!query_use(query, &directed, error))
        return false;
    query->port->ops->view(query->port, &query->local);
    begin_survey(&survey, collector);
    if (query->has_scan)
        look_for_changes(&survey);
    if (!finish_survey(&survey, error) || !read_counters(collector, atlas, NULL, error))
        return false;

    struct guid_map lids_tried = {0};
    note_failed_lids(collector, &lids_tried);
    begin_survey(&survey, collector);
    follow_counters(&survey, atlas);
    follow_managers(&survey);
    bool is_done =
        finish_survey(&survey, error) && read_counters(collector, atlas, &lids_tried, error);
    guid_map_free(&lids_tried);
    return is_done;
}

bool collector_run(struct collector *collector, const struct atlas *atlas, struct error *error)
{
    struct query *query = collector->query;
    collector->rounds++;
    query->has_scan = collect(collector, atlas, error);
    if (!query->has_scan) {
        collector_free(collector);
        scan_free(&query->scan);
        query->scan = SCAN_EMPTY;
    }
    return query->has_scan;
}

void collector_free(struct collector *collector)
{
    counters_free(&collector->counters);
    ARRAY_FREE(collector->layout);
}
