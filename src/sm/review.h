/* Works out, beside everything else, what a fresh plan would gain over the tables in place. */
#pragma once

#include "route/quality.h"
#include "sm/sweep.h"

/* All zeros is a review of nothing. */
struct review {
    struct job job;
    struct sweep *subject; /* while it runs */
    uint64_t serial;       /* of the sweep that the result is about */
    struct gain gain;
    struct error error;
};

void review_start(struct review *review, struct sweep *subject);

/* True once, when the result is in. */
bool review_has_ended(struct review *review);
void review_stop(struct review *review);

/* NULL unless the result is about this sweep. */
const struct gain *review_gain(const struct review *review, const struct sweep *sweep);

/* Whether a fabric that has grown should move to a fresh plan unasked. A young plan was probably
 * made while racks were still powering on, and gives way sooner. */
bool review_calls_for_rebalance(const struct gain *gain, const struct drift *drift,
                                bool plan_is_young);
