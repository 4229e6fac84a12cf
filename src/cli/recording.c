#include "cli/recording.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

enum { DEFAULT_FILES = 10 };

static bool is_incomplete;

static bool is_piped(const struct recording *recording)
{
    return strcmp(recording->path, "-") == 0;
}

static bool take_standard_output(struct capture_destination *destination, struct error *error)
{
    if (isatty(STDOUT_FILENO))
        return FAIL(error, ERROR_INPUT,
                    "a capture is not for a terminal; pipe it into `ibweave decode -`");
    destination->path = NULL;
    destination->fd = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    return (destination->fd >= 0 && dup2(STDERR_FILENO, STDOUT_FILENO) >= 0) ||
           FAIL(error, ERROR_INPUT, "standard output: %s", strerror(errno));
}

static void say_failure(const struct error *error)
{
    say("the capture has stopped: %s", error->text);
}

bool recording_start(struct recording *recording, struct error *error)
{
    if (!recording->path)
        return !(recording->file_mib || recording->file_count || recording->keeps_keys) ||
               FAIL(error, ERROR_INPUT, "the --capture-... flags go with --capture FILE");
    if (recording->file_count && !recording->file_mib)
        return FAIL(error, ERROR_INPUT, "--capture-files goes with --capture-size");
    struct recorder_options options = {
        .destination.path = recording->path,
        .destination.file_size = recording->file_mib << 20,
        .destination.file_count =
            recording->file_count ? (unsigned)recording->file_count : DEFAULT_FILES,
        .keeps_keys = recording->keeps_keys,
        .on_failure = say_failure,
    };
    if (is_piped(recording) && !take_standard_output(&options.destination, error))
        return false;
    recording->recorder = recorder_open(&options, error);
    return recording->recorder != NULL;
}

void recording_finish(struct recording *recording)
{
    if (!recording->recorder)
        return;
    struct recorder_totals totals;
    recorder_close(recording->recorder, &totals);
    recording->recorder = NULL;
    is_incomplete = totals.has_failed || (totals.dropped && !totals.reader_left);
    say("%s: %" PRIu64 " packets recorded, %" PRIu64 " dropped%s",
        is_piped(recording) ? "standard output" : recording->path, totals.recorded, totals.dropped,
        totals.reader_left ? "; its reader has left" : "");
}

int recording_verdict(int status)
{
    return !status && is_incomplete ? ERROR_FAULT : status;
}
