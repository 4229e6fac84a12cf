#include <strings.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "cli/connection.h"
#include "cli/counters_report.h"
#include "query/counters.h"
#include "scan/faults.h"

#define CLEAR_SCREEN "\033[H\033[J"
#define STOP_WRAPPING "\033[?7l"
#define RESUME_WRAPPING "\033[?7h"

enum { LINES_AROUND_TOP = 14, DEFAULT_TOP = 20, MOST_UNREAD_IN_TOP = 3 };

struct reading {
    struct connection connection;
    const char *target;
    bool json;
    bool errors_only;
    bool live;
    uint64_t interval; /* 0 for no rates */
    uint64_t frames;
    uint64_t top;
    uint32_t reset;

    struct fabric lone_node; /* a target that needed no scan */
    struct counters counters;
    struct sample *earlier;
    ARRAY(uint32_t) ports;
};

static bool take_reset(const struct flag *flag, const char *text, struct error *error)
{
    uint32_t *set = flag->target;
    if (strcasecmp(text, "errors") == 0)
        *set = COUNTERS_ALL & ~COUNTERS_TRAFFIC;
    else if (strcasecmp(text, "all") == 0)
        *set = COUNTERS_ALL;
    else
        return FAIL(error, ERROR_INPUT, "\"%s\" is neither errors nor all", text);
    return true;
}

static bool parse(struct reading *reading, int argc, char **argv, struct error *error)
{
    bool rates = false;
    const struct flag flags[] = {
        FLAG_SWITCH("errors", 'e', "only the ports that have counted errors",
                    &reading->errors_only),
        FLAG_SWITCH("rates", 'r', "read twice, and show what happened between", &rates),
        FLAG_SWITCH("live", 'l', "keep showing the sickest and the busiest links", &reading->live),
        FLAG_SECONDS("interval", 'i', "between readings (1); implies --rates", &reading->interval,
                     10 * MILLISECOND, 3600 * SECOND),
        FLAG_NUMBER("frames", 'n', "N", "end --live after so many", &reading->frames, 1,
                    UINT32_MAX),
        FLAG_NUMBER("top", 0, "N", "ports in each frame (as many as fit)", &reading->top, 1,
                    UINT32_MAX),
        {"reset", 0, "WHICH", "after showing them, reset errors, or all", take_reset,
         &reading->reset, 0, 0},
        FLAG_JSON(&reading->json),
        QUERY_FLAGS(&reading->connection),
        FLAGS_END,
    };
    struct operands operands = command_parse(&command_counters, flags, argc, argv, 0, 1);
    reading->target = operands.count ? operands.at[0] : NULL;
    if ((rates || reading->live) && !reading->interval)
        reading->interval = SECOND;
    if (reading->live && reading->reset)
        return FAIL(error, ERROR_INPUT, "--reset does not go with --live");
    return reading->live || (!reading->frames && !reading->top) ||
           FAIL(error, ERROR_INPUT, "--frames and --top need --live");
}

/* A switch's unused ports are read too: a cable that has died leaves its errors there. */
static void choose_ports_of(struct reading *reading, const struct fabric *fabric,
                            const struct node *node)
{
    FOR_PORTS (port, fabric, node)
        if (node_is_switch(node) || port->peer != NONE || port->lid)
            ARRAY_PUSH(reading->ports, port_index(fabric, port));
}

static bool choose_ports(struct reading *reading, struct error *error)
{
    struct query *query = &reading->connection.query;
    const struct fabric *fabric = &query->scan.fabric;
    struct found found;
    if (!query_needs_lids(query, error))
        return false;
    if (!reading->target) {
        if (!query_scan(query, error))
            return false;
        FOR_EACH (node, fabric->nodes)
            choose_ports_of(reading, fabric, node);
    } else if (!(fabric =
                     query_find_node(query, reading->target, &reading->lone_node, &found, error))) {
        return false;
    } else if (found.port != NONE) {
        ARRAY_PUSH(reading->ports, found.port);
    } else {
        choose_ports_of(reading, fabric, &fabric->nodes.at[found.node]);
    }
    counters_init(&reading->counters, fabric);
    return true;
}

static bool read_ports(struct reading *reading, struct error *error)
{
    FOR_EACH (port, reading->ports)
        counters_want(&reading->counters, *port);
    struct counter_options options = {
        .without_traffic = reading->errors_only && !reading->interval && !reading->reset,
        .confirm_lids = reading->earlier != NULL,
    };
    return query_counters(&reading->connection.query, &reading->counters, options, error);
}

static bool read_again(struct reading *reading, uint64_t at, struct error *error)
{
    free(reading->earlier);
    reading->earlier = alloc_copy(reading->counters.samples,
                                  reading->counters.fabric->ports.count * sizeof(struct sample));
    query_pause(&reading->connection.query, at);
    return read_ports(reading, error);
}

static struct counters_view view_of(const struct reading *reading)
{
    return (struct counters_view){&reading->counters, reading->earlier, reading->json,
                                  reading->errors_only, reading->target != NULL};
}

static struct out *begin_report(const struct reading *reading)
{
    struct out *out = report_open(reading->json);
    out_object(out, NULL);
    if (reading->json || connection_is_simulated(&reading->connection))
        out_bool(out, "simulated", connection_is_simulated(&reading->connection));
    return out;
}

/* Returns the exit status. */
static int end_report(const struct reading *reading, struct out *out, uint32_t most_unread)
{
    struct counters_view view = view_of(reading);
    struct faults unreached = {0};
    uint32_t unread = counters_out_unread(out, &view, most_unread);
    if (!reading->target)
        faults_add_from_scan(&unreached, &reading->connection.query.scan);
    bool is_complete = !unread && !faults_keep_down(&unreached);
    if (!reading->live && faults_keep_down(&unreached))
        faults_out(out, &unreached);
    if (reading->json || reading->ports.count > 1)
        out_uint(out, "ports_read", reading->ports.count - unread);
    if (reading->json || !is_complete)
        out_bool(out, "complete", is_complete);
    out_end(out);
    faults_free(&unreached);
    return report_close(out, is_complete ? 0 : ERROR_FAULT);
}

static int report(const struct reading *reading)
{
    struct counters_view view = view_of(reading);
    struct out *out = begin_report(reading);
    if (reading->json || reading->ports.count != 1)
        counters_out_ports(out, &view);
    else if (reading->counters.samples[reading->ports.at[0]].state == SAMPLE_READ)
        counters_out_port(out, &view, reading->ports.at[0]);
    return end_report(reading, out, UINT32_MAX);
}

static int show_frame(const struct reading *reading)
{
    struct winsize screen = {0};
    bool redraws = !reading->json && ioctl(STDOUT_FILENO, TIOCGWINSZ, &screen) == 0;
    uint32_t top =
        screen.ws_row > LINES_AROUND_TOP + 1 ? screen.ws_row - LINES_AROUND_TOP : DEFAULT_TOP;
    struct counters_view view = view_of(reading);
    struct out *out = begin_report(reading);
    if (redraws)
        fputs(CLEAR_SCREEN STOP_WRAPPING, stdout);
    out_time(out, "time");
    counters_out_top(out, &view, reading->top ? (uint32_t)reading->top : top);
    int status = end_report(reading, out, reading->json ? UINT32_MAX : MOST_UNREAD_IN_TOP);
    fputs(redraws ? RESUME_WRAPPING : reading->json ? "" : "\n", stdout);
    fflush(stdout);
    return status;
}

static int watch_live(struct reading *reading, uint64_t began)
{
    struct error error;
    int status = 0;
    for (uint64_t frame = 0; (!reading->frames || frame < reading->frames) && !ferror(stdout);
         frame++) {
        uint64_t due = began + reading->interval;
        began = clock_now() > due ? clock_now() : due;
        if (!read_again(reading, due, &error))
            return complain(&error);
        status = show_frame(reading);
        reading->connection.query.on_progress = NULL;
    }
    return status;
}

/* Only what has been read and shown is reset, so that no count is lost unseen. */
static int reset(struct reading *reading, int status)
{
    struct counters *counters = &reading->counters;
    struct error error;
    if (ferror(stdout))
        return status;
    FOR_EACH (port, reading->ports)
        if (counters->samples[*port].state == SAMPLE_READ)
            counters_want(counters, *port);
    struct counter_options options = {.clear = reading->reset};
    if (!query_counters(&reading->connection.query, counters, options, &error))
        return complain(&error);
    uint32_t cleared = 0;
    FOR_EACH (port, reading->ports)
        cleared += counters->samples[*port].state == SAMPLE_READ;
    say("reset %s counters on %u of %u ports", reading->reset == COUNTERS_ALL ? "all" : "the error",
        cleared, reading->ports.count);
    return cleared < reading->ports.count ? ERROR_FAULT : status;
}

static int read_and_show(struct reading *reading)
{
    struct error error;
    if (!choose_ports(reading, &error))
        return complain(&error);
    uint64_t began = clock_now();
    if (!read_ports(reading, &error))
        return complain(&error);
    if (reading->live)
        return watch_live(reading, began);
    if (reading->interval && !read_again(reading, began + reading->interval, &error))
        return complain(&error);
    int status = report(reading);
    return reading->reset ? reset(reading, status) : status;
}

static int run(int argc, char **argv)
{
    struct reading reading = {.lone_node = FABRIC_EMPTY};
    struct error error;
    if (!parse(&reading, argc, argv, &error) ||
        !connection_query(&reading.connection, true, &error))
        return complain(&error);
    int status = read_and_show(&reading);
    counters_free(&reading.counters);
    fabric_free(&reading.lone_node);
    free(reading.earlier);
    ARRAY_FREE(reading.ports);
    connection_close(&reading.connection);
    return status;
}

const struct command command_counters = {
    .name = "counters",
    .arguments = "[TARGET] [FLAG]...",
    .summary = "Show the traffic and error counters of a port, a node or every port",
    .details = "TARGET is a name, GUID, LID or directed route, with :PORT for one port.\n"
               "Nothing is reset without --reset. A count after >= is stuck at its limit.\n"
               "Exit status: 0 all were read, 1 some were not, 2 bad input, 3 no fabric.",
    .example = "ibweave counters --errors --fabric fattree3:8",
    .run = run,
};
