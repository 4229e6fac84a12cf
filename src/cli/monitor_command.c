#include <malloc.h>
#include <signal.h>

#include "base/number.h"
#include "cli/connection.h"
#include "cli/http_server.h"
#include "cli/log.h"
#include "cli/monitor_demo.h"
#include "cli/service.h"
#include "web/exposition.h"
#include "web/monitor.h"
#include "web/page.h"

#define DEFAULT_ADDRESS "127.0.0.1:9873"
#define DAY (86400 * SECOND)

enum { GENTLE_WINDOW = 32, LARGE_BLOCK = 1 << 19 };

struct session {
    struct connection connection;
    struct monitor_options options;
    struct loop *loop;
    struct http_server *server;
    struct monitor *monitor;
    struct service service;
    struct log log; /* the monitor's thread's */
    struct error outcome;
};

static void refuse_as_early(struct http_client *client)
{
    http_refuse(client, HTTP_SERVUNAVAIL, "the fabric has not been read yet");
}

static void serve_metrics(struct monitor *monitor, struct http_client *client)
{
    struct buffer last_words = {0};
    struct packed *metrics = monitor_metrics(monitor, &last_words, clock_now());
    if (metrics)
        http_reply(client, HTTP_OK, EXPOSITION_TYPE, metrics, last_words.bytes);
    else
        refuse_as_early(client);
    buffer_free(&last_words);
}

static void serve_fabric(struct monitor *monitor, struct http_client *client)
{
    struct packed *fabric = monitor_fabric(monitor);
    if (fabric)
        http_reply_json(client, fabric);
    else
        refuse_as_early(client);
}

static void serve_status(struct monitor *monitor, struct http_client *client)
{
    http_reply_json(client, monitor_status(monitor, clock_now()));
}

static void serve_node(struct monitor *monitor, struct http_client *client)
{
    const char *text = http_parameter(client, "guid");
    uint64_t guid;
    struct packed *node;
    if (!text || !number_parse(text, &guid))
        http_refuse(client, HTTP_BADREQUEST, "expected ?guid=0x...");
    else if ((node = monitor_node(monitor, guid)))
        http_reply_json(client, node);
    else
        http_refuse(client, HTTP_NOTFOUND, "no node has that GUID");
}

static void serve_path(struct monitor *monitor, struct http_client *client)
{
    const char *from = http_parameter(client, "from"), *to = http_parameter(client, "to");
    if (!from || !to)
        http_refuse(client, HTTP_BADREQUEST, "expected ?from=NODE&to=NODE");
    else if (!monitor_ask_path(monitor, http_ticket(client), from, to))
        http_refuse(client, HTTP_SERVUNAVAIL, "too many paths are being traced");
}

static void serve(void *context, struct http_client *client, const char *path)
{
    static const struct {
        const char *path;
        void (*serve)(struct monitor *monitor, struct http_client *client);
    } routes[] = {
        {"/metrics", serve_metrics}, {"/api/status", serve_status}, {"/api/fabric", serve_fabric},
        {"/api/node", serve_node},   {"/api/path", serve_path},
    };
    const struct session *session = context;
    for (size_t i = 0; i < COUNT_OF(routes); i++) {
        if (strcmp(path, routes[i].path) == 0) {
            routes[i].serve(session->monitor, client);
            return;
        }
    }
    const struct page_file *file = page_file_named(path[0] && path[1] ? path + 1 : "index.html");
    if (file)
        http_reply(client, HTTP_OK, page_file_type(file), packed_of(file->bytes, file->length), "");
    else
        http_refuse(client, HTTP_NOTFOUND, "there is no such page");
}

static uint64_t take_news(void *context, uint64_t now)
{
    struct session *session = context;
    for (struct path_answer answer; monitor_take_path(session->monitor, &answer);) {
        struct http_client *client = http_redeem(session->server, answer.ticket);
        if (!client)
            packed_release(answer.document);
        else if (answer.document)
            http_reply_json(client, answer.document);
        else
            http_refuse(client,
                        answer.error.kind == ERROR_INPUT ? HTTP_BADREQUEST : HTTP_SERVUNAVAIL,
                        answer.error.text);
    }
    if (monitor_has_ended(session->monitor, &session->outcome))
        loop_stop(session->loop);
    return monitor_is_alive(session->monitor, now) ? service_run(&session->service, now)
                                                   : now + SECOND;
}

static void log_event(void *context, const char *text)
{
    log_line(&((struct session *)context)->log, text);
}

static void after_round(void *context, uint64_t round)
{
    struct session *session = context;
    log_run(&session->log, clock_now());
    if (session->connection.sim)
        monitor_demo_play(session->connection.sim, &session->connection.topology, round);
}

static void on_stop(void *context, int signal)
{
    (void)signal;
    loop_stop(context);
}

static void watch(struct session *session)
{
    struct connection *connection = &session->connection;
    struct atlas_options *atlas = &session->options.atlas;
    if (!connection_query(connection, true, &session->outcome))
        return;
    /* Left to itself, malloc moves each round's large arrays into its heap, which then fragments.
     */
    mallopt(M_MMAP_THRESHOLD, LARGE_BLOCK);
    connection->query.on_progress = NULL;
    atlas->source = connection->port->name;
    atlas->is_simulated = connection_is_simulated(connection);
    after_round(session, 0);
    loop_on_signal(session->loop, SIGINT, on_stop, session->loop);
    loop_on_signal(session->loop, SIGTERM, on_stop, session->loop);
    signal(SIGHUP, SIG_IGN);
    say("watching %s: the page is at %s and the metrics at %smetrics",
        atlas->is_simulated ? "a simulated fabric" : atlas->source,
        http_server_url(session->server), http_server_url(session->server));
    session->monitor = monitor_start(&connection->query, &session->options, &session->outcome);
    if (session->monitor) {
        loop_add_task(session->loop, take_news, session, monitor_descriptor(session->monitor));
        service_ready(&session->service);
        loop_run(session->loop);
        monitor_stop(session->monitor);
    }
    log_run(&session->log, NEVER);
    connection_close(connection);
}

static int run(int argc, char **argv)
{
    struct session session = {
        .connection.window = GENTLE_WINDOW,
        .options = {.atlas = {.quiet = 600 * SECOND, .forget = 7 * DAY},
                    .log = log_event,
                    .after_round = after_round,
                    .context = &session},
    };
    struct monitor_options *options = &session.options;
    const char *address = DEFAULT_ADDRESS, *expect = NULL;
    const struct flag flags[] = {
        FLAG_STRING("listen", 0, "HOST:PORT", "where to serve (" DEFAULT_ADDRESS ")", &address),
        FLAG_SECONDS("interval", 'i', "from one round to the next (10; 2 with --fabric)",
                     &options->interval, 10 * MILLISECOND, DAY),
        FLAG_SECONDS("quiet", 0, "a finding outlasts the last flap or error by this (600)",
                     &options->atlas.quiet, 0, 365 * DAY),
        FLAG_SECONDS("forget", 0, "a link that is down is remembered for this (a week)",
                     &options->atlas.forget, 0, 365 * DAY),
        FLAG_SECONDS("tables", 0, "check routes, multicast and partitions this often (never)",
                     &options->tables_interval, 0, 365 * DAY),
        FLAG_STRING("expect", 0, "FILE", "compare with a saved topology, or a cabling plan in CSV",
                    &expect),
        QUERY_FLAGS(&session.connection),
        FLAGS_END,
    };
    command_parse(&command_monitor, flags, argc, argv, 0, 0);
    if (!options->interval)
        options->interval = (session.connection.source ? 2 : 10) * SECOND;

    struct cable_plan plan = {0};
    if (expect && !cable_plan_read(&plan, expect, &notes_aloud, &session.outcome))
        return complain(&session.outcome);
    options->plan = expect ? &plan : NULL;
    session.loop = loop_create();
    session.server = http_server_create(session.loop, address, serve, &session, &session.outcome);
    if (session.server) {
        watch(&session);
        http_server_destroy(session.server);
    }
    loop_destroy(session.loop);
    cable_plan_free(&plan);
    return complain(&session.outcome);
}

const struct command command_monitor = {
    .name = "monitor",
    .arguments = "[--listen HOST:PORT] [FLAG]...",
    .summary = "Serve Prometheus metrics and a live map of the fabric",
    .details = "It keeps reading every link's state and counters, under any manager, and changes "
               "nothing.\n"
               "It keeps 32 requests in flight unless --window says otherwise.\n"
               "With --fabric, the simulated copy is given traffic and a few faults to look at.\n"
               "Exit status: 0 stopped by a signal, 2 bad input, 3 no adapter.",
    .example = "ibweave monitor --fabric fattree3:8",
    .run = run,
};
