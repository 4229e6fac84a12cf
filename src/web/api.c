#include "web/api.h"

#include <math.h>

#include "diagnose/leg.h"
#include "fabric/find.h"

enum { MOST_CASES = 500, NO_SEVERITY = SEVERITY_NOTE + 1 };

static const char *const link_words[] = {"up", "inactive", "down", "unknown"};
static const char *const node_words[] = {"ok", "silent", "unreachable"};

/* Findings are sorted, so a port's first is its worst. */
static unsigned severity_at(const struct atlas *atlas, uint32_t port)
{
    uint32_t first = atlas->first_finding[port];
    return first == NONE ? NO_SEVERITY
                         : finding_type(atlas->findings.list.at[first].kind)->severity;
}

static void out_severity(struct out *out, unsigned one, unsigned other)
{
    if (one != NO_SEVERITY || other != NO_SEVERITY)
        out_string(out, "severity", severity_word(one < other ? one : other));
}

static void out_place(struct out *out, const struct fabric *fabric, const struct port *port)
{
    out_guid(out, "guid", node_guid(port_node(fabric, port)));
    out_uint(out, "port", port->number);
}

static void out_node(struct out *out, const struct atlas *atlas, const struct node *node)
{
    const struct fabric *fabric = &atlas->fabric;
    enum node_condition condition = atlas->conditions[node - fabric->nodes.at];
    unsigned severity = NO_SEVERITY;
    out_object(out, NULL);
    out_guid(out, "guid", node_guid(node));
    out_string(out, "name", node_title(node));
    out_string(out, "type", node_type_word(node));
    out_uint(out, "level", node_is_switch(node) ? atlas->levels[node->switch_index] : 0);
    out_uint(out, "ports", node->port_count);
    out_string(out, "state", node_words[condition]);
    out_list(out, "addresses");
    for (uint32_t index = node->first_port; index <= node->first_port + node->port_count; index++) {
        const struct port *port = &fabric->ports.at[index];
        if (port->peer == NONE && severity_at(atlas, index) < severity)
            severity = severity_at(atlas, index);
        if (!port->guid)
            continue;
        out_object(out, NULL);
        out_uint(out, "port", port->number);
        out_guid(out, "guid", port->guid);
        out_uint(out, "lid", port->lid);
        out_uint(out, "lmc", port->lmc);
        out_end(out);
    }
    out_end(out);
    out_severity(out, severity, condition == NODE_SILENT ? SEVERITY_ERROR : NO_SEVERITY);
    out_end(out);
}

/* What one end has sent, the other has received. */
static double load_from(const struct atlas *atlas, const struct port *port)
{
    float sent = atlas_record(atlas, port)->rates.of[RATE_XMIT_BYTES];
    return port_load(port,
                     isnan(sent) ? atlas->records[port->peer]->rates.of[RATE_RCV_BYTES] : sent);
}

static void out_link(struct out *out, const struct atlas *atlas, const struct port *port)
{
    const struct port *peer = port_peer(&atlas->fabric, port);
    enum link_condition condition = atlas_record(atlas, port)->condition;
    out_object(out, NULL);
    out_uint(out, "a", port->node);
    out_uint(out, "a_port", port->number);
    out_uint(out, "b", peer->node);
    out_uint(out, "b_port", peer->number);
    out_string(out, "state", link_words[condition]);
    out_string(out, "rate", rate_name(port->width, port->speed).text);
    out_real(out, "load_ab", condition == LINK_UP ? load_from(atlas, port) : NAN, 3);
    out_real(out, "load_ba", condition == LINK_UP ? load_from(atlas, peer) : NAN, 3);
    out_severity(out, severity_at(atlas, peer->peer), severity_at(atlas, port->peer));
    out_end(out);
}

static void out_kind(struct out *out, const struct fabric *fabric, const struct finding *first,
                     uint32_t count)
{
    const struct finding_type *type = finding_type(first->kind);
    out_object(out, NULL);
    out_string(out, "kind", type->word);
    out_string(out, "severity", severity_word(type->severity));
    out_string(out, "title", type->title);
    out_string(out, "advice", type->advice);
    out_uint(out, "count", count);
    out_list(out, "cases");
    for (const struct finding *each = first; each < first + earlier(count, MOST_CASES); each++) {
        out_object(out, NULL);
        if (each->port != NONE)
            out_place(out, fabric, &fabric->ports.at[each->port]);
        out_string(out, "text", each->text);
        if (each->fix)
            out_string(out, "fix", each->fix);
        out_end(out);
    }
    out_end(out);
    out_end(out);
}

static void out_events(struct out *out, const struct atlas *atlas)
{
    out_list(out, "events");
    for (uint64_t index = atlas->event_count; index-- > atlas_oldest_event(atlas);) {
        const struct fabric_event *event = &atlas->events[index % EVENTS_KEPT];
        out_object(out, NULL);
        out_uint(out, "serial", event->serial);
        out_real(out, "time", event->time, 3);
        out_string(out, "severity", event->severity);
        out_guid(out, "guid", event->guid);
        out_uint(out, "port", event->port);
        out_string(out, "text", event->text);
        out_end(out);
    }
    out_end(out);
}

void api_fabric(struct out *out, const struct atlas *atlas)
{
    const struct fabric *fabric = &atlas->fabric;
    out_object(out, NULL);
    out_uint(out, "round", atlas->round);
    out_real(out, "time", atlas_time(atlas), 3);
    out_string(out, "source", atlas->options.source);
    out_bool(out, "simulated", atlas->options.is_simulated);
    out_hex(out, "topology", atlas->topology, 16);
    out_list(out, "nodes");
    FOR_EACH (node, fabric->nodes)
        out_node(out, atlas, node);
    out_end(out);
    out_list(out, "links");
    FOR_EACH (port, fabric->ports)
        if (port_leads_link(fabric, port))
            out_link(out, atlas, port);
    out_end(out);
    out_list(out, "findings");
    const struct finding *list = atlas->findings.list.at;
    for (uint32_t start = 0, end = 0; start < atlas->findings.list.count; start = end) {
        while (end < atlas->findings.list.count && list[end].kind == list[start].kind)
            end++;
        out_kind(out, fabric, &list[start], end - start);
    }
    out_end(out);
    out_events(out, atlas);
    out_end(out);
}

static void out_counters(struct out *out, const char *key, const struct sample *sample,
                         uint32_t set)
{
    out_object(out, key);
    for (set &= sample->offered; set; set &= set - 1)
        out_uint(out, counter_name((enum counter)__builtin_ctz(set)),
                 sample->value[__builtin_ctz(set)]);
    out_end(out);
}

/* The first round has no rates. */
static uint64_t oldest_round(const struct atlas *atlas)
{
    return atlas->round > HISTORY_ROUNDS ? atlas->round - HISTORY_ROUNDS + 1 : 2;
}

static void out_record(struct out *out, const struct atlas *atlas, const struct port_record *record)
{
    const struct sample *last = &record->last;
    out_string(out, "reading",
               record->reading == SAMPLE_READ ? "fresh" : sample_state_text(record->reading));
    for (enum rate rate = 0; rate < RATE_COUNT; rate++)
        out_real(out, rate_key(rate), record->rates.of[rate], 2);
    if (last->state != SAMPLE_READ)
        return;
    out_real(out, "age", (double)(atlas->now - earlier(last->at, atlas->now)) / SECOND, 1);
    out_counters(out, "errors", last, COUNTERS_ERRORS);
    out_counters(out, "traffic", last, ~COUNTERS_ERRORS);
    out_list(out, "saturated");
    for (uint32_t set = last->saturated; set; set &= set - 1)
        out_string(out, NULL, counter_name((enum counter)__builtin_ctz(set)));
    out_end(out);
    out_object(out, "history");
    for (enum rate rate = 0; rate < RATE_COUNT; rate++) {
        out_list(out, rate_key(rate));
        for (uint64_t round = oldest_round(atlas); round <= atlas->round; round++)
            out_real(out, NULL, record_past_rate(record, round, rate), 2);
        out_end(out);
    }
    out_end(out);
}

static void out_findings_at(struct out *out, const struct atlas *atlas, uint32_t port)
{
    for (uint32_t index = atlas->first_finding[port]; index != NONE;
         index = atlas->next_finding[index]) {
        const struct finding *finding = &atlas->findings.list.at[index];
        out_object(out, NULL);
        out_string(out, "kind", finding_type(finding->kind)->word);
        out_string(out, "severity", severity_word(finding_type(finding->kind)->severity));
        out_string(out, "text", finding->text);
        out_end(out);
    }
}

static void out_port(struct out *out, const struct atlas *atlas, const struct port *port)
{
    const struct port_record *record = atlas_record(atlas, port);
    uint32_t index = port_index(&atlas->fabric, port);
    out_object(out, NULL);
    out_uint(out, "port", port->number);
    out_string(out, "state", record ? link_words[record->condition] : "unused");
    out_severity(out, severity_at(atlas, index), NO_SEVERITY);
    out_list(out, "findings");
    out_findings_at(out, atlas, index);
    if (port->peer != NONE)
        out_findings_at(out, atlas, port->peer);
    out_end(out);
    if (port->peer != NONE) {
        out_object(out, "peer");
        out_place(out, &atlas->fabric, port_peer(&atlas->fabric, port));
        out_end(out);
        out_string(out, "rate", rate_name(port->width, port->speed).text);
        out_real(out, "capacity_bytes_per_second", port_bytes_per_second(port), 0);
    }
    if (record)
        out_record(out, atlas, record);
    out_end(out);
}

void api_node(struct out *out, const struct atlas *atlas, const struct node *node)
{
    out_object(out, NULL);
    out_guid(out, "guid", node_guid(node));
    out_string(out, "name", node_title(node));
    out_list(out, "times");
    for (uint64_t round = oldest_round(atlas); round <= atlas->round; round++)
        out_real(out, NULL, atlas->times[round % HISTORY_ROUNDS], 3);
    out_end(out);
    out_list(out, "ports");
    FOR_PORTS (port, &atlas->fabric, node)
        out_port(out, atlas, port);
    out_end(out);
    out_end(out);
}

static void out_leg(struct out *out, const char *key, struct query *query, uint32_t from,
                    uint32_t to)
{
    const struct fabric *fabric = &query->scan.fabric;
    struct leg leg = {0};
    leg_follow(&leg, query, from, fabric->ports.at[to].lid);
    out_object(out, key);
    out_list(out, "hops");
    FOR_EACH (exit, leg.exits) {
        out_object(out, NULL);
        out_place(out, fabric, &fabric->ports.at[*exit]);
        out_end(out);
    }
    out_end(out);
    out_bool(out, "arrives", leg.arrives);
    out_string(out, "outcome", leg.outcome.text);
    out_end(out);
    ARRAY_FREE(leg.exits);
}

bool api_path(struct out *out, struct query *query, const char *from, const char *to,
              struct error *error)
{
    const struct fabric *fabric = &query->scan.fabric;
    const char *names[] = {from, to};
    uint32_t ends[COUNT_OF(names)];
    if (!query->has_scan)
        return FAIL(error, ERROR_UNREACHABLE, "the fabric cannot be reached");
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if ((ends[i] = fabric_find_end_port(fabric, names[i], error)) == NONE)
            return false;
        if (!fabric->ports.at[ends[i]].lid)
            return FAIL(error, ERROR_INPUT, "%s has no LID",
                        port_name(fabric, &fabric->ports.at[ends[i]]).text);
    }
    out_object(out, NULL);
    out_real(out, "time", wall_time(), 3);
    out_leg(out, "there", query, ends[0], ends[1]);
    out_leg(out, "back", query, ends[1], ends[0]);
    out_end(out);
    return true;
}
