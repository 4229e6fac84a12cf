/* How a manager is to run. */
#pragma once

#include "policy/policy.h"
#include "sm/store.h"
#include "transport/engine.h"

enum manager_mode {
    MANAGE_ALWAYS,
    MANAGE_ONCE,
    MANAGE_DRY_RUN, /* sends no Set, and claims nothing on the port */
};

/* All zeros is a manager that keeps running, with the default policy and no store. */
struct manager_options {
    enum manager_mode mode;
    struct policy *policy;              /* or NULL; the manager holds it for itself */
    const struct policy_source *source; /* of that policy, for a reload; or NULL */
    struct engine_options engine;
    bool single_threaded;      /* for simulated time: do all work inside manager_run */
    const struct store *store; /* or NULL */
    const char *guid2lid;      /* OpenSM's file, read if the store has no LIDs; or NULL */
    const char *guid2mkey;     /* and the keys that it gave out; or NULL */
    const char *key_file;      /* more keys that ports may demand; or NULL */

    /* One line an event. Optional. */
    void (*log)(void *context, const char *text);
    void *log_context;
};

#define MANAGER_DEFAULTS ((struct manager_options){.mode = MANAGE_ALWAYS})

__attribute__((format(printf, 2, 3))) void manager_log(const struct manager_options *options,
                                                       const char *format, ...);
