/* What an operator can ask of a running manager. */
#pragma once

#include "base/out.h"
#include "sm/manager.h"

enum control_verb {
    CONTROL_STATUS,
    CONTROL_RELOAD,
    CONTROL_SWEEP,
    CONTROL_REBALANCE,
    CONTROL_DRAIN,
    CONTROL_UNDRAIN,
    CONTROL_VERBS
};

extern const char *const control_verbs[CONTROL_VERBS];

/* The asker fills the first three, and zeroes the rest. */
struct control {
    enum control_verb verb;
    const char *what; /* the link or switch to drain */
    bool dry_run;     /* of a rebalance */

    bool has_begun;
    uint64_t sweep; /* the serial of the first that can carry it out */
    uint64_t blocks_before;
    uint64_t safe_at;
};

/* Call it beside manager_run until it returns true. It has then written the members of a report to
 * the open object, unless `error` has a kind. */
bool control_run(struct manager *manager, struct control *control, struct out *out, uint64_t now,
                 struct error *error);

void control_write_status(const struct manager *manager, struct out *out, uint64_t now);
