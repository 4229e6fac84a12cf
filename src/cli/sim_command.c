#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/connection.h"
#include "cli/sim_adapter.h"
#include "cli/sim_sandbox.h"
#include "cli/sim_server.h"
#include "cli/sim_watch.h"
#include "sim/fault_words.h"
#include "sim/faults.h"

/* How long the programs that are left get to end by themselves, and how often to tell them. */
#define GRACE (2 * SECOND)
#define REMINDER (50 * MILLISECOND)

enum { SIGNALLED = 128, LONGEST_DELAY_US = 1000000, MOST_QUEUED = 65535 };

struct rehearsal {
    const char *source;
    char **command; /* NULL for a shell */
    bool with_manager;
    double loss;
    struct sim_options options;
    struct recording recording;

    struct fabric fabric;
    struct sim *sim;
    struct sandbox sandbox;
    struct loop *loop;

    pid_t manager;
    struct event *manager_output;
    pid_t child; /* 0 until COMMAND runs */
    struct task *ending;
    uint64_t ending_since; /* 0 while it is not */
    int status;
};

static bool take_percent(const struct flag *flag, const char *text, struct error *error)
{
    return sim_parse_percent(text, flag->target, error);
}

static void parse(struct rehearsal *rehearsal, int argc, char **argv)
{
    int own = 1;
    while (own < argc && strcmp(argv[own], "--") != 0)
        own++;
    rehearsal->command = own + 1 < argc ? argv + own + 1 : NULL;

    uint64_t latency = 0, service = 0, queue = 8;
    const struct flag flags[] = {
        FLAG_SWITCH("sm", 0, "run ibweave sm on the first host, and wait until the fabric is up",
                    &rehearsal->with_manager),
        FLAG_NUMBER("seed", 0, "N", "decides all that is random (0)", &rehearsal->options.seed, 0,
                    UINT64_MAX),
        {"loss", 0, "PERCENT", "of packets, at each link", take_percent, &rehearsal->loss, 0, 0},
        FLAG_NUMBER("hop-latency", 0, "US", "microseconds to cross a link (0)", &latency, 0,
                    LONGEST_DELAY_US),
        FLAG_NUMBER("service-time", 0, "US", "microseconds that a node takes to answer an SMP (0)",
                    &service, 0, LONGEST_DELAY_US),
        FLAG_NUMBER("vl15-queue", 0, "N", "SMPs that can wait for a busy node; more are lost (8)",
                    &queue, 0, MOST_QUEUED),
        RECORDING_FLAGS(&rehearsal->recording, "record every packet; - for a pipe"),
        FLAGS_END,
    };
    rehearsal->source = command_parse(&command_sim, flags, own, argv, 1, 1).at[0];
    rehearsal->options.hop_latency = latency * MICROSECOND;
    rehearsal->options.service_time = service * MICROSECOND;
    rehearsal->options.vl15_queue = (uint32_t)queue;
}

static void end(struct rehearsal *rehearsal, int status)
{
    if (rehearsal->ending_since)
        return;
    rehearsal->status = status;
    rehearsal->ending_since = clock_now();
    task_wake(rehearsal->ending);
}

static void start_command(struct rehearsal *rehearsal)
{
    progress_end();
    char *shell[] = {getenv("SHELL"), NULL};
    if (!shell[0] || !*shell[0])
        shell[0] = "/bin/sh";
    if (!rehearsal->command && isatty(STDIN_FILENO)) {
        const struct fabric *fabric = &rehearsal->fabric;
        say("this shell is on a simulated fabric of %u switches and %u other nodes, %s; exit ends "
            "it",
            fabric->switches.count, fabric->nodes.count - fabric->switches.count,
            rehearsal->with_manager ? "with a manager" : "with no manager yet");
    }
    rehearsal->child =
        sandbox_run(&rehearsal->sandbox, rehearsal->command ? rehearsal->command : shell);
    if (rehearsal->child < 0) {
        say("starting a process: %s", strerror(errno));
        end(rehearsal, ERROR_FAULT);
    }
}

/* The manager prints a report after each sweep that has news, so first when the fabric is up. */
static void on_manager_output(evutil_socket_t fd, short events, void *context)
{
    (void)events;
    struct rehearsal *rehearsal = context;
    char report[PIPE_BUF];
    if (read(fd, report, sizeof report) <= 0)
        event_del(rehearsal->manager_output);
    else if (!rehearsal->child && !rehearsal->ending_since)
        start_command(rehearsal);
}

static int open_manager_log(const struct rehearsal *rehearsal)
{
    char *path = alloc_printf("%s/sm.log", rehearsal->sandbox.folder);
    int log = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    free(path);
    return log;
}

static void start_manager(struct rehearsal *rehearsal)
{
    char *words[] = {rehearsal->sandbox.program, "sm", "--json", NULL};
    int output[2];
    int log = open_manager_log(rehearsal);
    rehearsal->manager = -1;
    if (log >= 0 && pipe2(output, O_CLOEXEC) == 0) {
        rehearsal->manager = sandbox_run_helper(&rehearsal->sandbox, words, output[1], log);
        close(output[1]);
        rehearsal->manager_output = event_new(loop_base(rehearsal->loop), output[0],
                                              EV_READ | EV_PERSIST, on_manager_output, rehearsal);
        event_add(rehearsal->manager_output, NULL);
        progress("bringing the fabric up");
    }
    if (rehearsal->manager < 0) {
        say("starting the manager: %s", strerror(errno));
        end(rehearsal, ERROR_FAULT);
    }
    if (log >= 0)
        close(log);
}

static void note_manager_gone(struct rehearsal *rehearsal, int status)
{
    if (rehearsal->ending_since || (rehearsal->child && !status))
        return;
    say("the manager ended with status %d", status);
    char text[PIPE_BUF];
    int log = open_manager_log(rehearsal);
    for (ssize_t length; (length = read(log, text, sizeof text)) > 0;)
        fwrite(text, 1, (size_t)length, stderr);
    close(log);
    if (!rehearsal->child)
        end(rehearsal, ERROR_FAULT);
}

/* True while any child is left. */
static bool reap(struct rehearsal *rehearsal)
{
    pid_t process;
    for (int how; (process = waitpid(-1, &how, WNOHANG)) > 0;) {
        int status = WIFEXITED(how) ? WEXITSTATUS(how) : SIGNALLED + WTERMSIG(how);
        if (process == rehearsal->child)
            end(rehearsal, status);
        else if (process == rehearsal->manager)
            note_manager_gone(rehearsal, status);
    }
    return process == 0;
}

/* The fabric stays in service meanwhile, so that a manager can leave in good order. */
static uint64_t end_the_rest(void *context, uint64_t now)
{
    struct rehearsal *rehearsal = context;
    if (!rehearsal->ending_since)
        return NEVER;
    if (!reap(rehearsal)) {
        loop_stop(rehearsal->loop);
        return NEVER;
    }
    sandbox_signal_children(now > rehearsal->ending_since + GRACE ? SIGKILL : SIGTERM);
    return now + REMINDER;
}

static void on_signal(void *context, int signal)
{
    struct rehearsal *rehearsal = context;
    /* A terminal sends its own signals to COMMAND too, which decides what they mean. */
    bool is_keyboard = (signal == SIGINT || signal == SIGQUIT) && rehearsal->child &&
                       tcgetpgrp(STDIN_FILENO) == getpgrp();
    if (signal == SIGCHLD) {
        reap(rehearsal);
        task_wake(rehearsal->ending);
    } else if (!is_keyboard) {
        end(rehearsal, SIGNALLED + signal);
    }
}

static int serve(struct rehearsal *rehearsal)
{
    static const int signals[] = {SIGCHLD, SIGINT, SIGQUIT, SIGTERM, SIGHUP};
    struct error error;
    rehearsal->loop = loop_create();
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        loop_on_signal(rehearsal->loop, signals[i], on_signal, rehearsal);
    rehearsal->ending = loop_add_task(rehearsal->loop, end_the_rest, rehearsal, -1);
    struct sim_server *server =
        sim_server_start(rehearsal->sim, &rehearsal->fabric, rehearsal->loop,
                         rehearsal->sandbox.folder, rehearsal->sandbox.descriptors, &error);
    if (server) {
        (rehearsal->with_manager ? start_manager : start_command)(rehearsal);
        loop_run(rehearsal->loop);
        sim_server_stop(server);
    }
    if (rehearsal->manager_output)
        event_free(rehearsal->manager_output);
    loop_destroy(rehearsal->loop);
    return server ? rehearsal->status : complain(&error);
}

static int run(int argc, char **argv)
{
    struct rehearsal rehearsal = {0};
    struct error error;
    parse(&rehearsal, argc, argv);
    if (!load_fabric_aloud(&rehearsal.fabric, rehearsal.source, &error))
        return complain(&error);

    int status;
    const char *host = getenv(SHIM_HOST_VARIABLE);
    if (seat_find(&rehearsal.fabric, host ? host : "", &(struct seat){0}, &error) &&
        recording_start(&rehearsal.recording, &error) &&
        sandbox_create(&rehearsal.sandbox, &error)) {
        rehearsal.sim = sim_create(&rehearsal.fabric, &rehearsal.options);
        sim_set_loss(rehearsal.sim, rehearsal.loss);
        struct sim_tap tap = recording_tap(rehearsal.recording.recorder);
        if (rehearsal.recording.recorder)
            sim_add_tap(rehearsal.sim, &tap);
        status = serve(&rehearsal);
        sandbox_destroy(&rehearsal.sandbox);
        sim_destroy(rehearsal.sim);
    } else {
        status = complain(&error);
    }
    recording_finish(&rehearsal.recording);
    fabric_free(&rehearsal.fabric);
    return status;
}

const struct command command_sim = {
    .name = "sim",
    .arguments = "FABRIC [FLAG]... [-- COMMAND...]",
    .summary = "Run a shell or a command on a simulated fabric",
    .details =
        "FABRIC is a file that ibnetdiscover wrote, or a shape such as fattree3:16. Inside,\n"
        "any program that uses libibumad sits on the node that SIM_HOST names, or else on the\n"
        "first host. When COMMAND ends, so does all that it started. The exit status is its.",
    .example = "ibweave sim fattree3:16 --sm -- iblinkinfo",
    .run = run,
};
