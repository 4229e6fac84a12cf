#include "web/monitor.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "base/thread.h"
#include "web/api.h"
#include "web/collector.h"
#include "web/exposition.h"
#include "web/fabric_metrics.h"
#include "web/judge.h"

/* Rates take two rounds, and nobody should wait long for the first. */
#define FIRST_INTERVAL (2 * SECOND)
#define LONGEST_ROUND (300 * SECOND)

enum { MOST_ERRANDS = 16, OVERDUE_INTERVALS = 3 };

struct errand {
    char *from;
    char *to;
    struct path_answer answer;
};

/* How the rounds have fared. */
struct tally {
    uint64_t rounds; /* that succeeded */
    uint64_t failures;
    double time; /* this and the next five are of the last that succeeded */
    uint64_t finished_at;
    uint64_t duration;
    uint64_t datagrams;
    uint64_t retries;
    uint32_t unread_ports;
    uint64_t tried_at;
    struct error failure; /* of the very last, if it failed */
    bool has_ended;
};

struct monitor {
    struct monitor_options options;
    struct collector collector;
    struct judge judge;
    pthread_t thread;
    int news;

    /* The monitor's thread changes these only under the lock, and others read them only so. */
    pthread_mutex_t lock;
    struct atlas atlas;
    struct tally tally;
    struct packed *metrics;
    struct packed *fabric;

    /* A ring. Each count is raised by one thread. */
    struct errand errands[MOST_ERRANDS];
    _Atomic uint64_t asked;
    _Atomic uint64_t answered;
    uint64_t taken;
};

static uint32_t count_unread_ports(const struct atlas *atlas)
{
    uint32_t count = 0;
    for (uint32_t port = 0; port < atlas->fabric.ports.count; port++) {
        const struct port_record *record = atlas->records[port];
        count += record && record->condition != LINK_DOWN && record->reading != SAMPLE_READ;
    }
    return count;
}

static void update_atlas(struct monitor *monitor)
{
    struct query *query = monitor->collector.query;
    struct atlas *atlas = &monitor->atlas;
    struct findings findings = {0};
    uint64_t told = atlas->event_count;
    judge_run(&monitor->judge, query, &findings, clock_now());
    pthread_mutex_lock(&monitor->lock);
    atlas_follow(atlas, &query->scan, clock_now(), wall_time());
    atlas_take_samples(atlas, monitor->collector.counters.samples, &findings);
    atlas_take_findings(atlas, &findings);
    pthread_mutex_unlock(&monitor->lock);
    for (uint64_t index = atlas_oldest_event(atlas); index < atlas->event_count; index++)
        if (index >= told)
            monitor->options.log(monitor->options.context, atlas->events[index % EVENTS_KEPT].text);
}

static void publish(struct monitor *monitor, uint64_t began, struct engine_counts before)
{
    const struct atlas *atlas = &monitor->atlas;
    const struct engine_counts *counts = engine_counts(monitor->collector.query->engine);
    struct packed *metrics = fabric_metrics(atlas, judge_kinds(&monitor->judge));
    struct packed *fabric = packed_create();
    struct out *out = packed_open_json(fabric);
    api_fabric(out, atlas);
    packed_close_json(fabric, out);
    uint64_t now = clock_now();
    struct tally tally = {
        .rounds = atlas->round,
        .failures = monitor->tally.failures,
        .time = atlas_time(atlas),
        .finished_at = now,
        .duration = now - began,
        .datagrams = counts->sent - before.sent,
        .retries = counts->retries - before.retries,
        .unread_ports = count_unread_ports(atlas),
        .tried_at = now,
    };
    pthread_mutex_lock(&monitor->lock);
    packed_release(monitor->metrics);
    packed_release(monitor->fabric);
    monitor->metrics = metrics;
    monitor->fabric = fabric;
    monitor->tally = tally;
    pthread_mutex_unlock(&monitor->lock);
}

static void note_failure(struct monitor *monitor, struct error *error)
{
    struct mad_port *port = monitor->collector.query->port;
    bool has_ended = port->ops->failed(port, error);
    if (!has_ended && strcmp(error->text, monitor->tally.failure.text) != 0)
        monitor->options.log(monitor->options.context, error->text);
    pthread_mutex_lock(&monitor->lock);
    monitor->tally.failures++;
    monitor->tally.failure = *error;
    monitor->tally.tried_at = clock_now();
    monitor->tally.has_ended = has_ended;
    pthread_mutex_unlock(&monitor->lock);
    eventfd_write(monitor->news, 1);
}

/* Returns when the next is due. A round that overruns is followed by a rest. */
static uint64_t run_round(struct monitor *monitor)
{
    const struct monitor_options *options = &monitor->options;
    struct engine_counts before = *engine_counts(monitor->collector.query->engine);
    uint64_t began = clock_now(), interval = options->interval;
    struct error error;
    if (collector_run(&monitor->collector, &monitor->atlas, &error)) {
        update_atlas(monitor);
        publish(monitor, began, before);
        options->after_round(options->context, monitor->atlas.round);
        interval = monitor->atlas.round == 1 ? earlier(interval, FIRST_INTERVAL) : interval;
    } else if (!monitor->collector.is_stopping) {
        note_failure(monitor, &error);
    }
    uint64_t now = clock_now(), rested = now + earlier(now - began, interval) / 2;
    return began + interval > rested ? began + interval : rested;
}

static void run_errand(struct monitor *monitor)
{
    struct errand *errand = &monitor->errands[monitor->answered % MOST_ERRANDS];
    struct packed *document = packed_create();
    struct out *out = packed_open_json(document);
    bool is_traced =
        api_path(out, monitor->collector.query, errand->from, errand->to, &errand->answer.error);
    packed_close_json(document, out);
    if (is_traced)
        errand->answer.document = document;
    else
        packed_release(document);
    monitor->answered++;
    eventfd_write(monitor->news, 1);
}

static bool is_called_for(void *context)
{
    struct monitor *monitor = context;
    return monitor->collector.is_stopping || monitor->answered < monitor->asked;
}

static void *watch(void *context)
{
    struct monitor *monitor = context;
    for (uint64_t due = 0; !monitor->collector.is_stopping && !monitor->tally.has_ended;) {
        if (!query_wait(monitor->collector.query, is_called_for, monitor, due))
            due = run_round(monitor);
        else if (!monitor->collector.is_stopping)
            run_errand(monitor);
    }
    return NULL;
}

struct monitor *monitor_start(struct query *query, const struct monitor_options *options,
                              struct error *error)
{
    struct monitor *monitor = NEW(struct monitor);
    monitor->options = *options;
    monitor->collector.query = query;
    monitor->judge =
        (struct judge){.plan = options->plan, .tables_interval = options->tables_interval};
    monitor->tally.tried_at = clock_now();
    atlas_init(&monitor->atlas, options->atlas);
    pthread_mutex_init(&monitor->lock, NULL);
    monitor->news = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    int cause = monitor->news < 0 ? errno : thread_start(&monitor->thread, watch, monitor);
    if (!cause)
        return monitor;
    error_set(error, ERROR_FAULT, "starting the monitor: %s", strerror(cause));
    if (monitor->news >= 0)
        close(monitor->news);
    free(monitor);
    return NULL;
}

void monitor_stop(struct monitor *monitor)
{
    monitor->collector.is_stopping = true;
    pthread_join(monitor->thread, NULL);
    monitor->answered = monitor->asked;
    for (struct path_answer answer; monitor_take_path(monitor, &answer);)
        packed_release(answer.document);
    packed_release(monitor->metrics);
    packed_release(monitor->fabric);
    atlas_free(&monitor->atlas);
    judge_free(&monitor->judge);
    collector_free(&monitor->collector);
    pthread_mutex_destroy(&monitor->lock);
    close(monitor->news);
    free(monitor);
}

int monitor_descriptor(const struct monitor *monitor)
{
    return monitor->news;
}

static struct tally read_tally(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    struct tally tally = monitor->tally;
    pthread_mutex_unlock(&monitor->lock);
    return tally;
}

static double seconds_since(uint64_t then, uint64_t now)
{
    return (double)(now - earlier(then, now)) / SECOND;
}

bool monitor_has_ended(struct monitor *monitor, struct error *error)
{
    struct tally tally = read_tally(monitor);
    if (tally.has_ended)
        *error = tally.failure;
    return tally.has_ended;
}

bool monitor_is_alive(struct monitor *monitor, uint64_t now)
{
    return now < read_tally(monitor).tried_at + monitor->options.interval + LONGEST_ROUND;
}

static void expose_tally(struct buffer *text, const struct tally *tally,
                         const struct monitor_options *options, uint64_t now)
{
#define OWN "infiniband_monitor_"
    expose_one(text, OWN "simulated", "Whether the fabric is a simulation.",
               options->atlas.is_simulated);
    expose_one(text, OWN "interval_seconds", "The time from one round to the next.",
               (double)options->interval / SECOND);
    expose_one(text, OWN "rounds_total", "Rounds that succeeded.", (double)tally->rounds);
    expose_one(text, OWN "round_failures_total", "Rounds that could not reach the fabric.",
               (double)tally->failures);
    expose_one(text, OWN "round_success", "Whether the last round succeeded.",
               !tally->failure.kind);
    if (!tally->rounds)
        return;
    expose_one(text, OWN "round_age_seconds", "Since the last round that succeeded.",
               seconds_since(tally->finished_at, now));
    expose_one(text, OWN "round_duration_seconds", "How long it took.",
               (double)tally->duration / SECOND);
    expose_one(text, OWN "round_datagrams", "The requests that it sent.", (double)tally->datagrams);
    expose_one(text, OWN "round_retries", "Those of them that were repeats.",
               (double)tally->retries);
    expose_one(text, OWN "round_unread_ports",
               "Ports, not known to be down, that it could not read.", tally->unread_ports);
}

struct packed *monitor_metrics(struct monitor *monitor, struct buffer *last_words, uint64_t now)
{
    pthread_mutex_lock(&monitor->lock);
    const struct tally *tally = &monitor->tally;
    /* A failed round takes the fabric's series away, so that old values never pass for new. */
    struct packed *metrics = tally->failure.kind ? packed_of("", 0) : packed_hold(monitor->metrics);
    if (metrics)
        expose_tally(last_words, tally, &monitor->options, now);
    pthread_mutex_unlock(&monitor->lock);
    return metrics;
}

struct packed *monitor_fabric(struct monitor *monitor)
{
    pthread_mutex_lock(&monitor->lock);
    struct packed *fabric = packed_hold(monitor->fabric);
    pthread_mutex_unlock(&monitor->lock);
    return fabric;
}

struct packed *monitor_node(struct monitor *monitor, uint64_t guid)
{
    struct packed *document = NULL;
    pthread_mutex_lock(&monitor->lock);
    const struct fabric *fabric = &monitor->atlas.fabric;
    uint32_t node = guid ? guid_map_get(&fabric->node_by_guid, guid) : NONE;
    if (node != NONE) {
        struct out *out = packed_open_json(document = packed_create());
        api_node(out, &monitor->atlas, &fabric->nodes.at[node]);
        packed_close_json(document, out);
    }
    pthread_mutex_unlock(&monitor->lock);
    return document;
}

struct packed *monitor_status(struct monitor *monitor, uint64_t now)
{
    struct tally tally = read_tally(monitor);
    uint64_t interval = monitor->options.interval;
    struct packed *document = packed_create();
    struct out *out = packed_open_json(document);
    out_object(out, NULL);
    out_uint(out, "round", tally.rounds);
    out_real(out, "interval", (double)interval / SECOND, 3);
    out_uint(out, "failures", tally.failures);
    if (tally.failure.kind)
        out_string(out, "failure", tally.failure.text);
    if (tally.rounds) {
        out_real(out, "time", tally.time, 3);
        out_real(out, "age", seconds_since(tally.finished_at, now), 3);
        out_real(out, "duration", (double)tally.duration / SECOND, 3);
        out_uint(out, "datagrams", tally.datagrams);
        out_bool(out, "is_overdue",
                 now >
                     tally.finished_at + OVERDUE_INTERVALS * (interval + tally.duration) + SECOND);
    }
    out_end(out);
    return packed_close_json(document, out);
}

bool monitor_ask_path(struct monitor *monitor, uint64_t ticket, const char *from, const char *to)
{
    if (monitor->asked - monitor->taken == MOST_ERRANDS)
        return false;
    monitor->errands[monitor->asked % MOST_ERRANDS] =
        (struct errand){alloc_printf("%s", from), alloc_printf("%s", to), {.ticket = ticket}};
    monitor->asked++;
    return true;
}

bool monitor_take_path(struct monitor *monitor, struct path_answer *answer)
{
    eventfd_read(monitor->news, &(eventfd_t){0});
    if (monitor->taken == monitor->answered)
        return false;
    struct errand *errand = &monitor->errands[monitor->taken++ % MOST_ERRANDS];
    *answer = errand->answer;
    free(errand->from);
    free(errand->to);
    return true;
}
