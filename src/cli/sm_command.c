#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

#include "cli/connection.h"
#include "cli/loop.h"
#include "sm/manager.h"
#include "sm/report.h"

#define PROGRESS_INTERVAL (100 * MILLISECOND)

enum { UNSET = LMC_MAX + 1, MOST_PRIORITY = 15, LONGEST_SWEEP_INTERVAL = 86400 };

struct session {
    struct connection connection;
    struct manager_options options;
    const char *state;
    bool json;

    struct store store;
    char *guid2lid;
    struct manager *manager;
    struct loop *loop;
    struct task *task;
    uint64_t next_progress;
    uint64_t reported; /* the serial number of the sweep last reported */
    struct error outcome;
};

static bool take_engine(const struct flag *flag, const char *text, struct error *error)
{
    for (enum route_engine engine = ROUTE_AUTO; engine <= ROUTE_GRAPH; engine++) {
        if (strcmp(text, route_engine_name(engine)) == 0) {
            *(enum route_engine *)flag->target = engine;
            return true;
        }
    }
    return FAIL(error, ERROR_INPUT, "\"%s\" is none of auto, tree and graph", text);
}

static void parse(struct session *session, int argc, char **argv)
{
    struct manager_options *options = &session->options;
    bool once = false;
    bool dry_run = false;
    uint64_t priority = 0;
    uint64_t lmc = UNSET;
    uint64_t interval = options->sweep_interval / SECOND;
    const struct flag flags[] = {
        FLAG_SWITCH("once", 'o', "bring the fabric up, report and exit", &once),
        FLAG_SWITCH("dry-run", 0, "report what would change, and change nothing", &dry_run),
        FLAG_JSON(&session->json),
        CONNECTION_FLAGS(&session->connection, 0),
        FLAG_NUMBER("guid", 'g', "GUID", "the local port, by its GUID", &session->connection.guid,
                    0, UINT64_MAX),
        FLAG_STRING("state", 0, "DIR", "where LIDs are stored (/var/lib/ibweave/PORT_GUID)",
                    &session->state),
        FLAG_STRING("guid2lid", 0, "FILE", "OpenSM's LIDs, read while none are stored",
                    &options->guid2lid),
        FLAG_NUMBER("priority", 'p', "N", "in the election, 0 (default) to 15", &priority, 0,
                    MOST_PRIORITY),
        FLAG_NUMBER("lmc", 'l', "N", "give each adapter port 2^N LIDs (default: as found)", &lmc, 0,
                    LMC_MAX),
        FLAG_NUMBER("subnet-prefix", 0, "PREFIX", "the upper half of every GID (default: as found)",
                    &options->subnet_prefix, 1, UINT64_MAX),
        {"engine", 0, "NAME", "auto (default), tree or graph", take_engine, &options->route.engine,
         0, 0},
        FLAG_NUMBER("sweep", 's', "SECONDS", "between checks of every switch (10; 0 for never)",
                    &interval, 0, LONGEST_SWEEP_INTERVAL),
        FLAGS_END,
    };
    command_parse(&command_sm, flags, argc, argv, 0, 0);
    options->mode = dry_run ? MANAGE_DRY_RUN : once ? MANAGE_ONCE : MANAGE_ALWAYS;
    options->priority = (uint8_t)priority;
    options->lmc = lmc == UNSET ? LMC_AS_FOUND : (int)lmc;
    options->sweep_interval = interval * SECOND;
    options->engine.window = (unsigned)session->connection.window;
}

static const char *setting_or(const char *variable, const char *fallback)
{
    const char *value = getenv(variable);
    return value && *value ? value : fallback;
}

/* An embedded simulation touches none of this machine's files unless it is told to. */
static bool find_state(struct session *session, struct error *error)
{
    struct manager_options *options = &session->options;
    bool is_embedded = session->connection.sim != NULL;
    if (!options->guid2lid && !is_embedded) {
        session->guid2lid =
            alloc_printf("%s/guid2lid", setting_or("OSM_CACHE_DIR", "/var/cache/opensm"));
        options->guid2lid = access(session->guid2lid, F_OK) == 0 ? session->guid2lid : NULL;
    }
    if (!session->state && is_embedded)
        return true;

    char *own =
        alloc_printf("%s/0x%016" PRIx64, setting_or("IBWEAVE_STATE_ROOT", "/var/lib/ibweave"),
                     session->connection.port->guid);
    bool opened = store_open(&session->store, session->state ? session->state : own,
                             options->mode != MANAGE_DRY_RUN, error);
    free(own);
    options->store = &session->store;
    return opened;
}

static void log_line(void *context, const char *text)
{
    (void)context;
    char stamp[32];
    time_t now = time(NULL);
    struct tm parts;
    strftime(stamp, sizeof stamp, "%FT%T%z", localtime_r(&now, &parts));
    say("%s %s", stamp, text);
}

static int report(const struct session *session, const struct sweep *sweep, int status)
{
    struct out *out = report_open(session->json);
    out_object(out, NULL);
    out_string(out, "port", session->connection.port->name);
    out_bool(out, "simulated", connection_is_simulated(&session->connection));
    report_sweep(out, sweep);
    out_end(out);
    return report_close(out, status);
}

static uint64_t step(void *context, uint64_t now)
{
    struct session *session = context;
    uint64_t deadline = manager_run(session->manager, now);
    if (manager_finished(session->manager, &session->outcome)) {
        loop_stop(session->loop);
        return NEVER;
    }

    const struct sweep *last = manager_last_sweep(session->manager);
    const char *phase = manager_phase(session->manager);
    if (session->options.mode == MANAGE_ALWAYS && session->json && last &&
        last->news > session->reported) {
        session->reported = last->news;
        report(session, last, 0);
    }
    if (phase && (!last || session->options.mode != MANAGE_ALWAYS) &&
        now >= session->next_progress) {
        progress("%s: %" PRIu64 " datagrams so far", phase, manager_counts(session->manager)->sent);
        session->next_progress = now + PROGRESS_INTERVAL;
    }
    return deadline;
}

static void on_signal(void *context, int signal)
{
    struct session *session = context;
    if (signal == SIGHUP) {
        manager_sweep_afresh(session->manager);
        task_wake(session->task);
        return;
    }
    if (session->options.mode != MANAGE_ALWAYS)
        error_set(&session->outcome, ERROR_FAULT, "interrupted before the job was done");
    loop_stop(session->loop);
}

static int manage(struct session *session)
{
    bool stays = session->options.mode == MANAGE_ALWAYS;
    if (stays) {
        manager_log(&session->options, "managing from %s", session->connection.port->name);
        signal(SIGPIPE,
               SIG_IGN); /* a log that nobody reads must not take the fabric's manager away */
    }
    session->loop = loop_create();
    session->task = loop_add_task(session->loop, step, session, session->connection.port->fd);
    loop_on_signal(session->loop, SIGINT, on_signal, session);
    loop_on_signal(session->loop, SIGTERM, on_signal, session);
    if (stays)
        loop_on_signal(session->loop, SIGHUP, on_signal, session);
    loop_run(session->loop);
    loop_destroy(session->loop);

    int status = complain(&session->outcome);
    const struct sweep *last = manager_last_sweep(session->manager);
    bool is_final =
        last && (!session->outcome.text[0] || (last->result == SWEEP_FAILED && session->json));
    return !stays && is_final ? report(session, last, status) : status;
}

static int run(int argc, char **argv)
{
    struct session session = {.options = MANAGER_DEFAULTS};
    struct error error;
    session.options.log = log_line;
    parse(&session, argc, argv);
    if (!connection_open(&session.connection, &error))
        return complain(&error);

    if (find_state(&session, &error))
        session.manager = manager_create(session.connection.port, &session.options, &error);
    int status = session.manager ? manage(&session) : complain(&error);
    if (session.manager)
        manager_destroy(session.manager);
    store_close(&session.store);
    free(session.guid2lid);
    connection_close(&session.connection);
    return status;
}

const struct command command_sm = {
    .name = "sm",
    .arguments = "[--once | --dry-run] [FLAG]...",
    .summary = "Manage the subnet: give out LIDs, route, prove the routes and bring the links up",
    .details = "It keeps running, follows changes, and stands by while another manager is master.\n"
               "Exit status: 0 all is up, 1 something stays down, 2 bad input, 3 no fabric.",
    .example = "ibweave sm --once --fabric fattree3:16",
    .run = run,
};
