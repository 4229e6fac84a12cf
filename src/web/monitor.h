/* Runs the rounds on a thread of its own, so that no client can hold them up. The functions here
 * are for the one thread that serves clients, and none of them waits for the fabric. */
#pragma once

#include "fabric/cable_plan.h"
#include "query/query.h"
#include "web/atlas.h"
#include "web/packed.h"

struct monitor;

struct monitor_options {
    uint64_t interval;
    uint64_t tables_interval;      /* see struct judge */
    const struct cable_plan *plan; /* the same */
    struct atlas_options atlas;

    /* Both are called on the monitor's thread. */
    void (*log)(void *context, const char *text);
    void (*after_round)(void *context, uint64_t round);
    void *context;
};

/* The query is the monitor's alone until it is stopped. */
struct monitor *monitor_start(struct query *query, const struct monitor_options *options,
                              struct error *error);
void monitor_stop(struct monitor *monitor);

/* Readable when monitor_take_path or monitor_has_ended may have news. */
int monitor_descriptor(const struct monitor *monitor);
/* True once the local port is gone for good. */
bool monitor_has_ended(struct monitor *monitor, struct error *error);
/* False when a round has taken so long that it must be stuck. */
bool monitor_is_alive(struct monitor *monitor, uint64_t now);

/* These return documents to release. The first three give NULL before a round has finished. */

/* The monitor's own metrics, which age by the second, are added to `last_words`. */
struct packed *monitor_metrics(struct monitor *monitor, struct buffer *last_words, uint64_t now);
struct packed *monitor_fabric(struct monitor *monitor);
/* NULL too if there is no such node. */
struct packed *monitor_node(struct monitor *monitor, uint64_t guid);
struct packed *monitor_status(struct monitor *monitor, uint64_t now);

/* A path is traced between two rounds. False if too many are waiting. */
bool monitor_ask_path(struct monitor *monitor, uint64_t ticket, const char *from, const char *to);

struct path_answer {
    uint64_t ticket;
    struct packed *document; /* NULL if it failed */
    struct error error;
};

/* False when no more are ready. */
bool monitor_take_path(struct monitor *monitor, struct path_answer *answer);
