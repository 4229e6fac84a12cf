/* Answers "what if" for a fabric that is only on paper. */
#pragma once

#include "fabric/find.h"
#include "fabric/table_file.h"
#include "route/prove.h"
#include "route/quality.h"

enum study_case {
    STUDY_PLANNED,    /* our tables for the whole fabric */
    STUDY_REPAIRED,   /* what a running manager makes of them once the parts are gone */
    STUDY_REBALANCED, /* a fresh plan for what is left */
    STUDY_GIVEN,      /* somebody else's tables, on what is left */
    STUDY_CASES
};

struct verdict {
    bool is_judged;
    struct routing routing; /* of given tables, only those */
    struct proof proof;
    struct error flaw; /* why the proof failed; of kind ERROR_NONE if it did not */
    struct quality quality;
    uint64_t routing_time;
    uint64_t proof_time;
};

/* Start from all zeros. */
struct study {
    struct verdict verdicts[STUDY_CASES];
    struct port_indices cut_off; /* hosts and switches outside the largest part */
    uint32_t stranded;           /* hosts among them that have lost their own link */
    /* From the planned tables to the repaired ones. */
    uint32_t changed_blocks;
    uint32_t waves;
    uint64_t interrupted;
};

struct study_question {
    struct route_options options;
    ARRAY(struct found) without;    /* whole nodes, or ports that have a link */
    const struct table_file *given; /* or NULL */
};

/* The fabric has its LIDs, and is left without the parts named. Free the study either way. */
bool study_run(struct study *study, struct fabric *fabric, const struct study_question *question,
               struct error *error);
void study_free(struct study *study);

/* Our tables for the fabric as it is left. */
const struct verdict *study_ours(const struct study *study);
