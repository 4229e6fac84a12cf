#include "web/judge.h"

#include "diagnose/parts.h"
#include "health/cabling.h"
#include "health/checks.h"

_Static_assert(FINDING_KIND_COUNT < 64, "a set of kinds is one word");

#define KINDS_OF_TABLES                                                           \
    (FINDING_BIT(FINDING_CREDIT_LOOP) | FINDING_BIT(FINDING_LOST_ROUTE) |         \
     FINDING_BIT(FINDING_BROKEN_MULTICAST) | FINDING_BIT(FINDING_PKEY_MISMATCH) | \
     FINDING_BIT(FINDING_SWITCH_ROUTE) | FINDING_BIT(FINDING_SWITCH_LOOP) |       \
     FINDING_BIT(FINDING_SAMPLED_PATHS))
#define KINDS_OF_PLAN                                                           \
    (FINDING_BIT(FINDING_MISSING_DEVICE) | FINDING_BIT(FINDING_MISSING_CABLE) | \
     FINDING_BIT(FINDING_SWAPPED_CABLES) | FINDING_BIT(FINDING_MOVED_CABLE) |   \
     FINDING_BIT(FINDING_EXTRA_CABLE) | FINDING_BIT(FINDING_REPLACED_DEVICE))

/* Indices do not outlast a round. */
struct finding_place {
    uint64_t guid;
    uint8_t number;
};

uint64_t judge_kinds(const struct judge *judge)
{
    return (FINDING_BIT(FINDING_KIND_COUNT) - 1) & ~FINDING_BIT(FINDING_NO_LINK) &
           ~(judge->plan ? 0 : KINDS_OF_PLAN) & ~(judge->tables_interval ? 0 : KINDS_OF_TABLES);
}

static void check_tables(struct judge *judge, struct query *query, uint32_t master)
{
    const struct fabric *fabric = &query->scan.fabric;
    struct inspection inspection = {
        .query = query,
        .options.paths = INSPECTION_DEFAULT_PATHS,
        .unread = NEW_ARRAY(bool, fabric->switches.count),
        .master = master,
    };
    inspect_routes(&inspection);
    inspect_multicast(&inspection);
    inspect_partitions(&inspection);
    findings_free(&judge->of_tables);
    judge->of_tables = inspection.findings;
    inspection.findings = (struct findings){0};
    inspection_free(&inspection);

    judge->places.count = 0;
    FOR_EACH (finding, judge->of_tables.list) {
        struct finding_place place = {0};
        if (finding->port != NONE) {
            const struct port *port = &fabric->ports.at[finding->port];
            place = (struct finding_place){node_guid(port_node(fabric, port)), port->number};
        }
        ARRAY_PUSH(judge->places, place);
    }
}

static uint32_t port_at(const struct fabric *fabric, struct finding_place place)
{
    uint32_t node = place.guid ? guid_map_get(&fabric->node_by_guid, place.guid) : NONE;
    return node == NONE || place.number > fabric->nodes.at[node].port_count
               ? NONE
               : fabric->nodes.at[node].first_port + place.number;
}

void judge_run(struct judge *judge, struct query *query, struct findings *findings, uint64_t now)
{
    struct inspection inspection = {.query = query, .findings = *findings, .master = NONE};
    inspect_managers(&inspection);
    *findings = inspection.findings;
    check_topology(findings, &query->scan);
    struct error error;
    if (judge->plan && !check_cabling(findings, &query->scan, judge->plan, &error))
        findings_add(findings, FINDING_UNCHECKED, NONE, "the cabling: %s", error.text);

    if (judge->tables_interval && now >= judge->tables_due) {
        bool was_sound = findings_are_harmless(&judge->of_tables);
        check_tables(judge, query, inspection.master);
        /* A new fault may be a repair that is under way, so the next round looks again. */
        bool is_news = was_sound && !findings_are_harmless(&judge->of_tables);
        judge->tables_due = is_news ? now : now + judge->tables_interval;
    }
    for (uint32_t i = 0; i < judge->places.count; i++)
        findings_repeat(findings, &judge->of_tables.list.at[i],
                        port_at(&query->scan.fabric, judge->places.at[i]));
}

void judge_free(struct judge *judge)
{
    findings_free(&judge->of_tables);
    ARRAY_FREE(judge->places);
}
