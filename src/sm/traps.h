/* The nodes whose traps call for another look. One that keeps sending them is looked at only now
 * and then, so that it cannot keep the manager from anything else. */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/guid_map.h"

struct trap_sender {
    uint16_t lid;
    unsigned count; /* in this period */
    bool is_owed;   /* a look, at the end of the period */
};

/* All zeros is none. */
struct trap_senders {
    ARRAY(uint16_t) lids; /* to be looked at now; whoever does so empties it */
    ARRAY(struct trap_sender) recent;
    struct guid_map by_lid;
    uint64_t period_end;
};

/* True when this trap makes the sender a noisy one. */
bool trap_senders_add(struct trap_senders *senders, uint16_t lid, uint64_t now);

/* Returns when to call again. */
uint64_t trap_senders_run(struct trap_senders *senders, uint64_t now);

void trap_senders_free(struct trap_senders *senders);
