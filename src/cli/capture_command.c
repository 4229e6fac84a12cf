#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/socket.h>
#include <unistd.h>

#include "base/number.h"
#include "capture/sniffer.h"
#include "cli/recording.h"
#include "cli/sim_remote.h"
#include "cli/sim_watch.h"
#include "shim/protocol.h"

/* How soon it notices that the file or the pipe takes no more. */
#define CHECK_INTERVAL (100 * MILLISECOND)
#define LONGEST_DURATION (SECOND * 366 * 24 * 3600)

struct capturing {
    struct recording recording;
    const char *adapter;
    const char *port;
    bool whole_fabric;
    unsigned directions;
    uint64_t wanted; /* how many more packets */
    uint64_t duration;

    struct sniffer *sniffer; /* or else: */
    int simulation;
    char name[WATCH_NAME_SIZE];

    struct loop *loop;
    struct task *task;
    uint64_t ends_at;
    struct error outcome;
};

static bool take_direction(const struct flag *flag, const char *text, struct error *error)
{
    unsigned *directions = flag->target;
    *directions = strcasecmp(text, "tx") == 0   ? WATCH_LEAVING
                  : strcasecmp(text, "rx") == 0 ? WATCH_ARRIVING
                                                : 0;
    return *directions || FAIL(error, ERROR_INPUT, "\"%s\" is neither tx nor rx", text);
}

static void parse(struct capturing *capturing, int argc, char **argv)
{
    const struct flag flags[] = {
        FLAG_STRING("port", 'P', "NODE:PORT", "any simulated port; on hardware, the port's number",
                    &capturing->port),
        FLAG_STRING("adapter", 'C', "NAME", "the local adapter, such as mlx5_0",
                    &capturing->adapter),
        FLAG_SWITCH("all", 0, "the whole simulated fabric, each packet once",
                    &capturing->whole_fabric),
        {"direction", 0, "tx|rx", "only what leaves the port, or only what arrives", take_direction,
         &capturing->directions, 0, 0},
        FLAG_NUMBER("count", 'c', "N", "stop after so many packets", &capturing->wanted, 1,
                    UINT32_MAX),
        FLAG_SECONDS("duration", 0, "stop after so long", &capturing->duration, MILLISECOND,
                     LONGEST_DURATION),
        RECORDING_DETAIL_FLAGS(&capturing->recording),
        FLAGS_END,
    };
    capturing->wanted = UINT64_MAX;
    capturing->recording.path = command_parse(&command_capture, flags, argc, argv, 1, 1).at[0];
}

static bool open_simulated(struct capturing *capturing, unsigned directions, struct error *error)
{
    if (capturing->adapter && strcmp(capturing->adapter, SHIM_ADAPTER_NAME) != 0)
        return FAIL(error, ERROR_INPUT, "inside a simulation, name a port with --port NODE:PORT");
    if (capturing->whole_fabric && (capturing->port || capturing->directions))
        return FAIL(error, ERROR_INPUT, "--all takes neither a port nor a direction");
    const char *port = capturing->port ? capturing->port : getenv(SHIM_HOST_VARIABLE);
    capturing->simulation = sim_remote_watch(
        port ? port : "", capturing->whole_fabric ? WATCH_ALL : directions, capturing->name, error);
    return capturing->simulation >= 0;
}

static bool open_adapter(struct capturing *capturing, unsigned directions, struct error *error)
{
    uint64_t port = 0;
    if (capturing->whole_fabric ||
        (capturing->port && (!number_parse(capturing->port, &port) || !port || port > MAX_PORTS)))
        return FAIL(
            error, ERROR_INPUT,
            "outside `ibweave sim` only a local port can be recorded: -C ADAPTER -P NUMBER");
    struct sniffer_options options = {capturing->adapter, (unsigned)port,
                                      directions & WATCH_LEAVING, directions & WATCH_ARRIVING};
    capturing->sniffer = sniffer_open(&options, error);
    if (capturing->sniffer)
        return true;
    struct error cause = *error;
    return FAIL(error, cause.kind,
                "%s. Any other command records its own datagrams with --capture FILE, and inside "
                "`ibweave sim FABRIC` every port can be recorded",
                cause.text);
}

/* One batch. False once the simulator has sent its last. */
static bool take_watched(struct capturing *capturing, bool *has_more)
{
    struct recorder *recorder = capturing->recording.recorder;
    struct watched batch[WATCH_BATCH];
    ssize_t length = recv(capturing->simulation, batch, sizeof batch, MSG_DONTWAIT);
    *has_more = length > 0;
    if (length <= 0 && !(length < 0 && errno == EAGAIN))
        return FAIL(&capturing->outcome, ERROR_FAULT,
                    "the simulation ended before it had sent all");
    for (ssize_t i = 0; i < length / (ssize_t)sizeof *batch && capturing->wanted; i++) {
        recorder_add_losses(recorder, batch[i].lost_before);
        if (!batch[i].is_datagram)
            return false;
        recorder_add_datagram(recorder, &batch[i].envelope, (const struct mad *)batch[i].mad);
        capturing->wanted--;
    }
    return true;
}

static uint64_t step(void *context, uint64_t now)
{
    struct capturing *capturing = context;
    struct recorder *recorder = capturing->recording.recorder;
    bool is_over = now >= capturing->ends_at;
    bool has_more = false;
    if (is_over && !capturing->sniffer)
        shutdown(capturing->simulation, SHUT_WR);
    bool goes_on = capturing->sniffer ? sniffer_take(capturing->sniffer, recorder,
                                                     &capturing->wanted, &capturing->outcome) &&
                                            !is_over
                                      : take_watched(capturing, &has_more);
    if (!goes_on || !capturing->wanted || recorder_has_stopped(recorder)) {
        loop_stop(capturing->loop);
        return NEVER;
    }
    return has_more ? now : earlier(now + CHECK_INTERVAL, is_over ? NEVER : capturing->ends_at);
}

static void on_stop(void *context, int signal)
{
    (void)signal;
    struct capturing *capturing = context;
    capturing->ends_at = 0;
    task_wake(capturing->task);
}

static void record(struct capturing *capturing)
{
    const struct sniffer *sniffer = capturing->sniffer;
    capturing->loop = loop_create();
    capturing->task = loop_add_task(capturing->loop, step, capturing,
                                    sniffer ? sniffer->fd : capturing->simulation);
    loop_on_signal(capturing->loop, SIGINT, on_stop, capturing);
    loop_on_signal(capturing->loop, SIGTERM, on_stop, capturing);
    loop_on_signal(capturing->loop, SIGHUP, on_stop, capturing);
    capturing->ends_at = capturing->duration ? clock_now() + capturing->duration : NEVER;
    say("recording %s", sniffer ? sniffer->name : capturing->name);
    loop_run(capturing->loop);
    loop_destroy(capturing->loop);
    if (sniffer && sniffer->overruns && !capturing->outcome.kind)
        error_set(&capturing->outcome, ERROR_FAULT,
                  "the adapter ran out of buffers %" PRIu64
                  " times, and does not count what it lost",
                  sniffer->overruns);
}

static int run(int argc, char **argv)
{
    struct capturing capturing = {0};
    struct error error;
    parse(&capturing, argc, argv);
    unsigned directions =
        capturing.directions ? capturing.directions : WATCH_LEAVING | WATCH_ARRIVING;
    if (!(getenv(SHIM_FOLDER_VARIABLE) ? open_simulated : open_adapter)(&capturing, directions,
                                                                        &error))
        return complain(&error);
    if (recording_start(&capturing.recording, &capturing.outcome))
        record(&capturing);
    if (capturing.sniffer)
        sniffer_close(capturing.sniffer);
    else
        close(capturing.simulation);
    recording_finish(&capturing.recording);
    return complain(&capturing.outcome);
}

const struct command command_capture = {
    .name = "capture",
    .arguments = "FILE [FLAG]...",
    .summary = "Record the packets on a port, for `ibweave decode` or Wireshark",
    .details = "It records this host's port until it is interrupted. FILE may be - for a pipe.\n"
               "On hardware it needs an adapter that allows a sniffer flow.",
    .example = "ibweave capture - --port leaf03:8 | ibweave decode -",
    .run = run,
};
