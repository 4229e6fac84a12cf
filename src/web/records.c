/* Each round's samples go into the ports' records, and the findings that need a memory come out. */
#include <inttypes.h>

#include "fabric/names.h"
#include "health/counter_checks.h"
#include "web/atlas.h"

/* History keeps the upper half of each float. All ones is not a number. */
union halved {
    float whole;
    uint32_t bits;
};

float record_past_rate(const struct port_record *record, uint64_t round, enum rate rate)
{
    return (union halved){.bits = (uint32_t)record->history[round % HISTORY_ROUNDS][rate] << 16}
        .whole;
}

static void keep_rates(struct port_record *record, uint64_t round, struct rates rates)
{
    record->rates = rates;
    for (unsigned rate = 0; rate < RATE_COUNT; rate++)
        record->history[round % HISTORY_ROUNDS][rate] =
            (uint16_t)(((union halved){rates.of[rate]}.bits + 0x8000) >> 16);
}

static void forget_errors(struct port_record *record)
{
    free(record->errors.text);
    free(record->errors.fix);
    record->errors = (struct finding){0};
}

/* Flaps and rising errors are kept in the record, to outlast the round. */
static void judge_sample(struct atlas *atlas, const struct port *port, const struct sample *sample,
                         struct findings *findings)
{
    struct port_record *record = atlas_record(atlas, port);
    uint32_t kept = findings->list.count;
    check_port_counters(findings, &atlas->fabric, port, &record->last, sample);
    for (uint32_t index = kept; index < findings->list.count; index++) {
        struct finding *finding = &findings->list.at[index];
        if (finding->kind == FINDING_FLAPPING_LINK) {
            free(finding->text);
            record->flaps += (uint32_t)earlier((uint64_t)finding->weight, UINT16_MAX);
            record->flapped_at = atlas->now;
        } else if (finding->kind == FINDING_RISING_ERRORS) {
            if (!record->errors.text)
                atlas_add_event(atlas, "warning", port, "%s", finding->text);
            forget_errors(record);
            record->errors = *finding;
            record->erred_at = atlas->now;
        } else if (finding->kind == FINDING_HIGH_ERRORS && record->errors.text) {
            free(finding->text);
        } else {
            findings->list.at[kept++] = *finding;
        }
    }
    findings->list.count = kept;
}

static void take_sample(struct atlas *atlas, const struct port *port, const struct sample *sample,
                        struct findings *findings)
{
    struct port_record *record = atlas_record(atlas, port);
    if (atlas->now - record->flapped_at > atlas->options.quiet)
        record->flaps = 0;
    if (record->errors.text && atlas->now - record->erred_at > atlas->options.quiet)
        forget_errors(record);
    keep_rates(record, atlas->round, rates_between(&record->last, sample, port));
    record->reading = sample->state == SAMPLE_UNASKED ? SAMPLE_UNROUTED : sample->state;
    if (sample->state != SAMPLE_READ)
        return;
    if (findings)
        judge_sample(atlas, port, sample, findings);
    record->last = *sample;
}

/* Both ends count a flap, unless one was rebooted, but one may be read a round later. */
static void judge_flaps(struct atlas *atlas, const struct port *port, struct findings *findings)
{
    const struct fabric *fabric = &atlas->fabric;
    const struct port_record *near = atlas_record(atlas, port);
    const struct port_record *far = atlas->records[port->peer];
    uint32_t flaps = near->flaps > far->flaps ? near->flaps : far->flaps;
    uint64_t last = near->flapped_at > far->flapped_at ? near->flapped_at : far->flapped_at;
    if (!flaps || near->condition >= LINK_DOWN)
        return;
    if ((near->flaps < flaps || near->flapped_at == atlas->now) &&
        (far->flaps < flaps || far->flapped_at == atlas->now))
        atlas_add_event(atlas, "warning", port, "%s went down and came back",
                        link_name(fabric, port).text);
    findings_add(findings, FINDING_FLAPPING_LINK, port_index(fabric, port),
                 "%s went down %" PRIu32 " time%s %" PRIu64 " s ago", link_name(fabric, port).text,
                 flaps, flaps == 1 ? "," : "s, the last", (atlas->now - last) / SECOND)
        ->weight = flaps;
}

static void judge_link(struct atlas *atlas, const struct port *port, struct findings *findings)
{
    const struct fabric *fabric = &atlas->fabric;
    const struct port *peer = port_peer(fabric, port);
    bool is_trunk = node_is_switch(port_node(fabric, peer));
    judge_flaps(atlas, port, findings);
    if (atlas_record(atlas, port)->condition == LINK_DOWN &&
        atlas->conditions[port->node] != NODE_GONE &&
        !(is_trunk && atlas->conditions[peer->node] == NODE_GONE))
        findings_add(findings, is_trunk ? FINDING_LINK_DOWN : FINDING_HOST_DOWN,
                     port_index(fabric, port), "%s is down", link_name(fabric, port).text);
}

static void judge_node(struct atlas *atlas, uint32_t index, struct findings *findings)
{
    const struct fabric *fabric = &atlas->fabric;
    const struct node *node = &fabric->nodes.at[index];
    bool is_excused = atlas->conditions[index] != NODE_ANSWERS;
    if (node_is_switch(node) && atlas->conditions[index] == NODE_GONE)
        findings_add(findings, FINDING_SWITCH_GONE, node->first_port, "%s cannot be reached",
                     node_name(node).text);
    FOR_PORTS (port, fabric, node) {
        const struct port_record *record = atlas_record(atlas, port);
        if (!record)
            continue;
        if (port_leads_link(fabric, port))
            judge_link(atlas, port, findings);
        if (record->errors.text)
            findings_repeat(findings, &record->errors, port_index(fabric, port));
        if (!is_excused && record->condition == LINK_UP && record->reading != SAMPLE_READ) {
            is_excused = true;
            findings_add(findings, FINDING_UNCHECKED, port_index(fabric, port),
                         "the counters of %s (%s)", node_name(node).text,
                         sample_state_text(record->reading));
        }
    }
}

void atlas_take_samples(struct atlas *atlas, const struct sample *samples,
                        struct findings *findings)
{
    static const struct sample unasked = {.state = SAMPLE_UNASKED};
    const struct fabric *fabric = &atlas->fabric;
    for (uint32_t index = 0; index < fabric->ports.count; index++)
        if (atlas->records[index])
            take_sample(atlas, &fabric->ports.at[index],
                        index < atlas->scanned_ports ? &samples[index] : &unasked, findings);
    for (uint32_t node = 0; findings && node < fabric->nodes.count; node++)
        judge_node(atlas, node, findings);
}
