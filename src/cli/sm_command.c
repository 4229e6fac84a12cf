#include <errno.h>
#include <inttypes.h>
#include <malloc.h>
#include <signal.h>
#include <unistd.h>

#include "cli/control_socket.h"
#include "cli/http_server.h"
#include "cli/log.h"
#include "cli/service.h"
#include "cli/sm_flags.h"
#include "policy/config_print.h"
#include "sm/report.h"
#include "web/exposition.h"
#include "web/manager_metrics.h"

#define PROGRESS_INTERVAL (100 * MILLISECOND)

struct session {
    struct sm_flags flags;
    struct service service;
    struct log log;
    struct store store;
    char *guid2lid;
    char *guid2mkey;
    char *own_log;
    struct manager *manager;
    struct loop *loop;
    struct task *task;
    struct control_server *control;
    struct http_server *http;
    uint64_t next_progress;
    uint64_t reported; /* the news of the sweep last reported */
    struct error outcome;
};

static bool stays(const struct session *session)
{
    return session->flags.options.mode == MANAGE_ALWAYS;
}

/* A path to free, or NULL if OpenSM has left no such file. */
static char *find_opensm_file(const char *name)
{
    const char *folder = getenv("OSM_CACHE_DIR");
    return store_find(
        &(struct store){.folder = (char *)(folder && *folder ? folder : "/var/cache/opensm")},
        name);
}

/* An embedded simulation touches none of this machine's files unless it is told to. */
static bool find_state(struct session *session, struct error *error)
{
    struct sm_flags *flags = &session->flags;
    struct manager_options *options = &flags->options;
    bool is_embedded = flags->connection.sim != NULL;
    if (!options->guid2lid && !is_embedded)
        options->guid2lid = session->guid2lid = find_opensm_file("guid2lid");
    if (!is_embedded)
        options->guid2mkey = session->guid2mkey = find_opensm_file("guid2mkey");
    if (!flags->state && is_embedded)
        return true;

    char *own = alloc_printf("%s/0x%016" PRIx64, state_root(), flags->connection.port->guid);
    bool opened = store_open(&session->store, flags->state ? flags->state : own,
                             options->mode != MANAGE_DRY_RUN, error);
    free(own);
    options->store = &session->store;
    if (opened && !flags->log_file && session->service.is_daemon)
        flags->log_file = session->own_log = alloc_printf("%s/log", session->store.folder);
    return opened;
}

static int report(const struct session *session, const struct sweep *sweep, int status)
{
    const struct connection *connection = &session->flags.connection;
    struct out *out = report_open(session->flags.json);
    out_object(out, NULL);
    out_string(out, "port", connection->port->name);
    out_bool(out, "simulated", connection_is_simulated(connection));
    report_sweep(out, sweep);
    out_end(out);
    return report_close(out, status);
}

static void show_news(struct session *session, uint64_t now)
{
    const struct sweep *last = manager_last_sweep(session->manager);
    const char *phase = manager_phase(session->manager);
    if (stays(session) && session->flags.json && last && last->news > session->reported) {
        session->reported = last->news;
        report(session, last, 0);
    }
    if (phase && (!last || !stays(session)) && now >= session->next_progress) {
        progress("%s: %" PRIu64 " datagrams so far", phase, manager_counts(session->manager)->sent);
        session->next_progress = now + PROGRESS_INTERVAL;
    }
}

static uint64_t step(void *context, uint64_t now)
{
    struct session *session = context;
    uint64_t deadline =
        session->control ? control_server_run(session->control, session->manager, now) : NEVER;
    deadline = earlier(deadline, manager_run(session->manager, now));
    if (manager_finished(session->manager, &session->outcome)) {
        loop_stop(session->loop);
        return NEVER;
    }
    show_news(session, now);
    deadline = earlier(deadline, log_run(&session->log, now));
    return earlier(deadline, service_run(&session->service, now));
}

static void on_stop(void *context, int signal)
{
    (void)signal;
    struct session *session = context;
    if (!stays(session))
        error_set(&session->outcome, ERROR_FAULT, "interrupted before the job was done");
    loop_stop(session->loop);
}

/* A failure is in the log. */
static void on_reload(void *context, int signal)
{
    (void)signal;
    struct session *session = context;
    struct error error;
    manager_reload(session->manager, &error);
    task_wake(session->task);
}

static void on_log_rotated(void *context, int signal)
{
    (void)signal;
    struct session *session = context;
    struct error error;
    if (session->flags.log_file && !log_open(&session->log, session->flags.log_file, &error))
        log_line(&session->log, error.text);
}

static bool write_pid(const char *path, struct error *error)
{
    FILE *file = fopen(path, "we");
    if (file)
        fprintf(file, "%d\n", getpid());
    return (file && fclose(file) == 0) || FAIL(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
}

static void serve_metrics(void *context, struct http_client *client, const char *path)
{
    const struct session *session = context;
    if (strcmp(path, "/metrics") == 0)
        http_reply(client, HTTP_OK, EXPOSITION_TYPE, manager_metrics(session->manager), "");
    else
        http_refuse(client, HTTP_NOTFOUND, "the manager serves only /metrics");
}

static bool begin_service(struct session *session, struct error *error)
{
    const struct sm_flags *flags = &session->flags;
    if (flags->options.store && !(session->control = control_server_create(
                                      session->store.folder, session->loop, session->task, error)))
        return false;
    if (flags->listen && !(session->http = http_server_create(session->loop, flags->listen,
                                                              serve_metrics, session, error)))
        return false;
    if (flags->pid_file && !write_pid(flags->pid_file, error))
        return false;
    /* A log that nobody reads must not take the fabric's manager away. */
    signal(SIGPIPE, SIG_IGN);
    loop_on_signal(session->loop, SIGHUP, on_reload, session);
    loop_on_signal(session->loop, SIGUSR1, on_log_rotated, session);
    manager_log(&flags->options, "managing from %s", flags->connection.port->name);
    if (session->http)
        manager_log(&flags->options, "serving %smetrics", http_server_url(session->http));
    service_ready(&session->service);
    return true;
}

static int manage(struct session *session)
{
    session->loop = loop_create();
    session->task = loop_add_task(session->loop, step, session, session->flags.connection.port->fd);
    loop_on_signal(session->loop, SIGINT, on_stop, session);
    loop_on_signal(session->loop, SIGTERM, on_stop, session);
    if (!stays(session) || begin_service(session, &session->outcome))
        loop_run(session->loop);
    if (session->control)
        control_server_destroy(session->control);
    if (session->http)
        http_server_destroy(session->http);
    loop_destroy(session->loop);

    if (session->log.file && session->outcome.text[0])
        log_line(&session->log, session->outcome.text);
    int status = complain(&session->outcome);
    const struct sweep *last = manager_last_sweep(session->manager);
    bool is_final = last && (!session->outcome.text[0] ||
                             (last->result == SWEEP_FAILED && session->flags.json));
    return !stays(session) && is_final ? report(session, last, status) : status;
}

static int print_config(const struct policy *policy, bool json)
{
    struct buffer text = {0};
    struct out *out = report_open(json);
    FOR_EACH (line, policy->notes.lines)
        say("%s", *line);
    if (json) {
        out_object(out, NULL);
        config_out(out, &policy->config);
        out_end(out);
    } else {
        config_format(&policy->config, &text);
        fputs(text.bytes, stdout);
    }
    buffer_free(&text);
    return report_close(out, 0);
}

static int open_and_manage(struct session *session)
{
    struct connection *connection = &session->flags.connection;
    struct manager_options *options = &session->flags.options;
    const struct config *config = &options->policy->config;
    struct error error;
    connection->guid = config->guid.number;
    if ((config->daemon.number && stays(session) && !service_detach(&session->service, &error)) ||
        !connection_open(connection, &error))
        return complain(&error);

    options->log = log_line;
    options->log_context = &session->log;
    if (find_state(session, &error) &&
        (!session->flags.log_file || log_open(&session->log, session->flags.log_file, &error)))
        session->manager = manager_create(connection->port, options, &error);
    int status = session->manager ? manage(session) : complain(&error);
    if (session->manager)
        manager_destroy(session->manager);
    log_close(&session->log);
    store_close(&session->store);
    free(session->guid2lid);
    free(session->guid2mkey);
    free(session->own_log);
    connection_close(connection);
    return status;
}

static int run(int argc, char **argv)
{
    struct session session = {0};
    struct sm_flags *flags = &session.flags;
    struct error error;
    sm_flags_parse(flags, argc, argv);
    /* Each sweep needs the memory that the last but one has freed, and fresh pages are slow. */
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 128 << 20);
    struct policy *policy = flags->options.policy = policy_load(&flags->source, NULL, &error);
    int status = !policy               ? complain(&error)
                 : flags->print_config ? print_config(policy, flags->json)
                                       : open_and_manage(&session);
    policy_release(policy);
    sm_flags_free(flags);
    return status;
}

const struct command command_sm = {
    .name = "sm",
    .arguments = "[--once | --dry-run] [FLAG]...",
    .summary = "Manage the subnet: bring it up with proved routes, heal it, and serve its hosts",
    .details =
        "It keeps running, follows changes, and stands by while another manager is master.\n"
        "It reads OpenSM's files and takes its flags. SIGHUP reloads; see `ibweave ctl` too.\n"
        "Exit status: 0 all is up, 1 something stays down, 2 bad input, 3 no fabric.",
    .example = "ibweave sm --once --fabric fattree3:16",
    .run = run,
};
