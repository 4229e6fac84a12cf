#include "cli/route_study.h"

#include "base/clock.h"
#include "route/reach.h"
#include "route/transition.h"

static void judge(struct verdict *verdict, const struct fabric *fabric)
{
    uint64_t start = clock_now();
    prove_tables(fabric, &verdict->routing.tables, &verdict->proof, &verdict->flaw);
    verdict->proof_time = clock_now() - start;
    quality_measure(fabric, &verdict->routing.tables, &verdict->quality);
    verdict->is_judged = true;
}

static bool route_and_judge(struct verdict *verdict, const struct fabric *fabric,
                            const struct route_options *options, struct error *error)
{
    uint64_t start = clock_now();
    if (!route_fabric(fabric, options, &verdict->routing, error))
        return false;
    verdict->routing_time = clock_now() - start;
    judge(verdict, fabric);
    return true;
}

static void mark_link(struct fabric *fabric, struct port *port)
{
    if (port->peer != NONE)
        port->unrouted = port_peer(fabric, port)->unrouted = true;
}

/* Its links stay until it is known what they cut off. */
static void mark_gone(struct fabric *fabric, const struct found *part)
{
    const struct node *node = &fabric->nodes.at[part->node];
    if (part->port != NONE) {
        mark_link(fabric, &fabric->ports.at[part->port]);
        return;
    }
    node_port(fabric, node, 0)->lid = 0;
    FOR_PORTS (port, fabric, node) {
        mark_link(fabric, port);
        port->lid = 0;
    }
}

static void take_away(struct study *study, struct fabric *fabric,
                      const struct study_question *question)
{
    struct port_indices apart = {0};
    FOR_EACH (part, question->without)
        mark_gone(fabric, part);
    reach_find_cut_off(fabric, NONE, &apart);
    FOR_EACH (index, apart) {
        const struct port *port = &fabric->ports.at[*index];
        if (!port->lid || node_is_aggregator(port_node(fabric, port)))
            continue;
        ARRAY_PUSH(study->cut_off, *index);
        study->stranded += port->unrouted;
    }
    ARRAY_FREE(apart);
    FOR_EACH (port, fabric->ports) {
        if (!port->unrouted)
            continue;
        if (port->peer != NONE)
            fabric_disconnect(fabric, port_index(fabric, port));
        port->unrouted = false;
        port->lid = 0;
    }
}

static bool count_writes(struct study *study, const struct fabric *fabric, struct error *error)
{
    const struct verdict *repaired = &study->verdicts[STUDY_REPAIRED];
    struct held_tables held = {.tables = &study->verdicts[STUDY_PLANNED].routing.tables};
    /* Nothing is written to a switch that is gone. */
    for (uint32_t s = 0; s < fabric->switches.count; s++)
        if (!node_port(fabric, fabric_switch(fabric, s), 0)->lid)
            memset(tables_row(held.tables, s), NO_ROUTE, tables_row_size(held.tables));
    study->changed_blocks = held_count_differences(held, &repaired->routing.tables);
    struct transition transition;
    bool is_ordered =
        transition_plan(&transition, fabric, held, &repaired->routing, &repaired->proof, error);
    study->waves = transition.waves.count;
    study->interrupted = transition.interrupted;
    transition_free(&transition);
    return is_ordered;
}

static bool study_repair(struct study *study, const struct fabric *fabric,
                         const struct route_options *fresh, struct error *error)
{
    struct verdict *verdicts = study->verdicts;
    struct route_options kept = *fresh;
    kept.baseline = verdicts[STUDY_PLANNED].routing.baseline;
    return route_and_judge(&verdicts[STUDY_REPAIRED], fabric, &kept, error) &&
           (verdicts[STUDY_REPAIRED].flaw.kind || count_writes(study, fabric, error)) &&
           route_and_judge(&verdicts[STUDY_REBALANCED], fabric, fresh, error);
}

/* Tables are scored on the hosts that still have a link. The others reach nobody. */
static void count_stranded(struct study *study)
{
    uint64_t stranded = study->stranded;
    for (enum study_case i = STUDY_REPAIRED; i < STUDY_CASES; i++) {
        struct quality *quality = &study->verdicts[i].quality;
        quality->lost_pairs += stranded * (2 * (uint64_t)quality->hosts + stranded - 1);
    }
}

bool study_run(struct study *study, struct fabric *fabric, const struct study_question *question,
               struct error *error)
{
    struct verdict *given = &study->verdicts[STUDY_GIVEN];
    if (!route_and_judge(&study->verdicts[STUDY_PLANNED], fabric, &question->options, error))
        return false;
    take_away(study, fabric, question);
    if (question->given) {
        if (!table_file_apply(question->given, fabric, &given->routing.tables, error))
            return false;
        judge(given, fabric);
    }
    if (question->without.count && !study_repair(study, fabric, &question->options, error))
        return false;
    count_stranded(study);
    return true;
}

void study_free(struct study *study)
{
    for (enum study_case i = 0; i < STUDY_CASES; i++) {
        routing_free(&study->verdicts[i].routing);
        proof_free(&study->verdicts[i].proof);
    }
    ARRAY_FREE(study->cut_off);
}

const struct verdict *study_ours(const struct study *study)
{
    const struct verdict *repaired = &study->verdicts[STUDY_REPAIRED];
    return repaired->is_judged ? repaired : &study->verdicts[STUDY_PLANNED];
}
