/* How a manager is to run. */
#pragma once

#include "route/route.h"
#include "sm/store.h"
#include "transport/engine.h"

enum manager_mode {
    MANAGE_ALWAYS,
    MANAGE_ONCE,
    MANAGE_DRY_RUN, /* sends no Set, and claims nothing on the port */
};

struct manager_options {
    enum manager_mode mode;
    uint8_t priority;
    int lmc;                 /* or LMC_AS_FOUND */
    uint64_t subnet_prefix;  /* 0 for the one found */
    uint64_t sweep_interval; /* 0 for no periodic sweep */
    struct engine_options engine;
    struct route_options route;
    bool single_threaded;      /* for simulated time: route inside manager_run */
    const struct store *store; /* or NULL */
    const char *guid2lid;      /* OpenSM's file, read if the store has no LIDs; or NULL */

    /* One line an event. Optional. */
    void (*log)(void *context, const char *text);
    void *log_context;
};

#define MANAGER_DEFAULTS \
    ((struct manager_options){.lmc = LMC_AS_FOUND, .sweep_interval = 10 * SECOND})

__attribute__((format(printf, 2, 3))) void manager_log(const struct manager_options *options,
                                                       const char *format, ...);
