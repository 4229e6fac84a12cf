/* What a manager must not forget: it is kept in the state folder, and given to standbys. */
#pragma once

#include "base/thread.h"
#include "fabric/lids.h"
#include "route/baseline.h"
#include "sm/drains.h"
#include "sm/store.h"
#include "sm/tenants.h"

enum memory_part { MEMORY_LIDS, MEMORY_BASELINE, MEMORY_DRAINS, MEMORY_TENANTS, MEMORY_PARTS };

/* All zeros is empty. */
struct memory {
    struct lid_book book;
    struct baseline *baseline; /* or NULL */
    bool baseline_unsaved;
    struct drains drains;
    struct tenant_book tenants;

    /* Each part as its file holds it, as of the last memory_settle. */
    struct buffer texts[MEMORY_PARTS];
    uint64_t stamps[MEMORY_PARTS]; /* their hashes; 0 for none */
    struct buffer guid2lid;
    uint64_t changes;

    const struct store *store; /* to write to, or NULL */
    struct error trouble;      /* of the last write */
    uint64_t next_try;
    struct job writing; /* has the next two to itself */
    bool unwritten[MEMORY_PARTS];
    struct error outcome;
};

/* Missing files leave their parts empty. A damaged or newer one is an error, and stays as it is. */
bool memory_read(struct memory *memory, const struct store *store, struct error *error);

/* Replaces one part with a text that another memory's `texts` held. On failure nothing changes. */
bool memory_take(struct memory *memory, enum memory_part part, const struct buffer *text,
                 struct error *error);

/* Brings `texts` up to date with the parts, unless they are being written. */
void memory_settle(struct memory *memory);

/* Writes what has changed, with guid2lid for a return to OpenSM, and tries again after a failure.
 * Returns when to call again, unless a part changes first. */
uint64_t memory_keep(struct memory *memory, bool in_background, uint64_t now);
/* The same. False once every change is on the disk, or `trouble` says why not. */
bool memory_is_busy(struct memory *memory, bool in_background, uint64_t now);

void memory_free(struct memory *memory);
