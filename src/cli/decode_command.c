#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

#include "capture/decoder.h"
#include "capture/reader.h"
#include "cli/command.h"

static void flush(void *out)
{
    out_flush(out);
}

static int open_input(const char *path, struct error *error)
{
    struct stat status;
    int fd = strcmp(path, "-") == 0 ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &status) != 0)
        error_set(error, ERROR_INPUT, "%s", strerror(errno));
    else if (S_ISDIR(status.st_mode) || isatty(fd))
        error_set(error, ERROR_INPUT, "it is a %s",
                  S_ISDIR(status.st_mode) ? "folder" : "terminal");
    else
        return fd;
    if (fd >= 0)
        close(fd);
    return -1;
}

/* Ctrl-C reaches the `ibweave capture` that feeds a pipe too, and the summary of what that sent is
 * still wanted. A second one ends this as well. */
static void outlast_interrupt(int signal)
{
    (void)signal;
}

static void await_end_of_pipe(int fd)
{
    struct stat status;
    struct sigaction once = {.sa_handler = outlast_interrupt,
                             .sa_flags = (int)SA_RESETHAND | SA_RESTART};
    if (fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode))
        sigaction(SIGINT, &once, NULL);
}

static int say_totals(const char *name, const struct decoder_totals *totals)
{
    if (!totals->packets && totals->others)
        say("%s: none of its %" PRIu64 " frames is InfiniBand or RoCE", name, totals->others);
    if (totals->packets && !totals->chosen)
        say("%s: the filter takes none of its %" PRIu64 " packets", name, totals->packets);
    if (totals->dropped)
        say("%s: its recorder had to drop %" PRIu64 " packets", name, totals->dropped);
    if (totals->faulty)
        say("%s: %" PRIu64 " of its %" PRIu64 " packets are malformed or have a bad CRC", name,
            totals->faulty, totals->packets);
    return totals->faulty ? ERROR_FAULT : 0;
}

static int decode(const char *path, const struct decoder_options *options)
{
    const char *name = strcmp(path, "-") == 0 ? "standard input" : path;
    struct error error;
    int fd = open_input(path, &error);
    if (fd >= 0)
        await_end_of_pipe(fd);
    struct capture_reader *reader =
        fd < 0 ? NULL : capture_reader_open(fd, flush, options->out, &error);
    if (!reader) {
        error_prefix(&error, "%s", name);
        return complain(&error);
    }
    struct decoder *decoder = decoder_create(options);
    for (struct frame frame;
         capture_reader_next(reader, &frame, &error) && !ferror_unlocked(stdout);)
        decoder_take(decoder, &frame);
    capture_reader_close(reader);
    struct decoder_totals totals = decoder_finish(decoder);
    out_flush(options->out);
    int status = say_totals(name, &totals);
    if (!error.kind)
        return status;
    error_prefix(&error, "%s", name);
    return complain(&error);
}

static int run(int argc, char **argv)
{
    bool verbose = false, json = false, summary = false, shows_keys = false;
    uint64_t listed = 10;
    const struct flag flags[] = {
        FLAG_SWITCH("verbose", 'v', "show every field", &verbose),
        FLAG_SWITCH("json", 0, "the same, as one object a line; or the summary", &json),
        FLAG_SWITCH("summary", 0, "pair requests with replies: counts, latency and failures",
                    &summary),
        FLAG_NUMBER("top", 0, "N", "how many nodes and requests the summary lists (10)", &listed, 1,
                    MOST_LISTED),
        FLAG_SWITCH("show-keys", 0, "show keys, and data that may hold them", &shows_keys),
        FLAGS_END,
    };
    struct operands operands = command_parse(&command_decode, flags, argc, argv, 1, argc);
    struct error error;
    struct filter *filter = filter_create(operands.at + 1, (size_t)operands.count - 1, &error);
    if (!filter)
        return complain(&error);
    struct crc_tables tables;
    crc_prepare(&tables);
    struct decoder_options options = {
        .view = summary           ? VIEW_SUMMARY
                : verbose || json ? VIEW_FIELDS
                                  : VIEW_LINES,
        .keys = shows_keys ? WIRE_SHOW_KEYS : WIRE_HIDE_KEYS,
        .listed = (unsigned)listed,
        .filter = filter,
        .out = report_open(json),
        .tables = &tables,
    };
    int status = report_close(options.out, decode(operands.at[0], &options));
    filter_destroy(filter);
    return status;
}

const struct command command_decode = {
    .name = "decode",
    .arguments = "FILE [FIELD=VALUE]... [FLAG]...",
    .summary = "Explain the InfiniBand and RoCE packets in a capture",
    .details =
        "FILE is pcap or pcapng, or - for a pipe. A FIELD is any that -v shows, or node for\n"
        "either end; FIELD!=VALUE leaves packets out.\n"
        "Exit status: 1 if a packet is malformed or has a bad CRC, or the file is cut short.",
    .example = "ibweave decode sweep.pcap attribute=MCMemberRecord status!=0",
    .run = run,
};
