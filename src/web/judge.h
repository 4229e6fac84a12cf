/* Those of `check`'s findings that a monitor can keep current. */
#pragma once

#include "fabric/cable_plan.h"
#include "health/findings.h"
#include "query/query.h"

#define FINDING_BIT(kind) (UINT64_C(1) << (kind))

/* Set the first two, and leave the rest zero. */
struct judge {
    const struct cable_plan *plan; /* or NULL */
    uint64_t tables_interval; /* between checks of the routes, trees and partitions; 0 for none */
    uint64_t tables_due;
    struct findings of_tables; /* of the last such check */
    ARRAY(struct finding_place) places;
};

/* Adds what the query's scan shows, asking the managers and, when that is due, the tables. */
void judge_run(struct judge *judge, struct query *query, struct findings *findings, uint64_t now);
/* The kinds that are looked for, here or in the counters. */
uint64_t judge_kinds(const struct judge *judge);
void judge_free(struct judge *judge);
