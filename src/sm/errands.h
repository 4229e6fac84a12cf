/* Sends the SMPs that the subnet administrator asks for: a few at a time, in order, so that they
 * never fill the window that a sweep needs. */
#pragma once

#include "sa/sa.h"
#include "scan/pass.h"

/* It must not move while it has any. */
struct errands {
    struct engine *engine;
    struct sa *sa;
    struct scan *scan; /* the published one */
    ARRAY(struct errand) queue;
    uint32_t started;
    uint32_t in_flight;
};

void errands_add(struct errands *errands, const struct errand *errand);
void errands_run(struct errands *errands);
/* Drops them all, without a word to the administrator. */
void errands_cancel(struct errands *errands);
