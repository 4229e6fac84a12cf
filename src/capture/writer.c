#include "capture/writer.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio_ext.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "capture/libpcap.h"

enum { WRITE_SIZE = 1 << 18, PCAP_RECORD_HEADER = 16, OWNER_ONLY = S_IRUSR | S_IWUSR };

struct capture_writer {
    struct libpcap libpcap;
    struct capture_destination destination;
    pcap_t *format;
    FILE *stream;
    pcap_dumper_t *dumper; /* NULL after a rotation that failed */
    uint64_t written;      /* to this file */
    char buffer[WRITE_SIZE];
};

static bool fail(const struct capture_writer *writer, enum error_kind kind, struct error *error)
{
    const char *path = writer->destination.path;
    return FAIL(error, kind, "%s: %s", path ? path : "the pipe", strerror(errno));
}

/* A slip on the command line must not cost the user a topology file, say. */
static bool may_replace(const char *path, struct error *error)
{
    static const uint32_t magics[] = {0xa1b2c3d4, 0xa1b23c4d, 0x0a0d0d0a};
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0)
        return true;
    uint32_t magic = 0;
    FILE *file = fopen(path, "re");
    if (!file)
        return FAIL(error, ERROR_INPUT, "%s: %s", path, strerror(errno));
    size_t got = fread(&magic, sizeof magic, 1, file);
    fclose(file);
    for (size_t i = 0; got && i < COUNT_OF(magics); i++)
        if (magic == magics[i] || magic == __builtin_bswap32(magics[i]))
            return true;
    return FAIL(error, ERROR_INPUT, "%s exists and is not a capture, so it is left alone", path);
}

/* An old file is replaced, not emptied, since others may own it or hold it open. */
static int open_private(const char *path)
{
    struct stat status;
    if (lstat(path, &status) != 0 || (S_ISREG(status.st_mode) && unlink(path) == 0))
        return open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, OWNER_ONLY);
    int fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || (fstat(fd, &status) == 0 && !S_ISREG(status.st_mode)) ||
        (fchmod(fd, OWNER_ONLY) == 0 && ftruncate(fd, 0) == 0))
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static bool begin_file(struct capture_writer *writer, struct error *error)
{
    const char *path = writer->destination.path;
    int fd = path ? open_private(path) : writer->destination.fd;
    FILE *stream = writer->stream = fd < 0 ? NULL : fdopen(fd, "w");
    if (!stream)
        return fail(writer, ERROR_INPUT, error);
    setvbuf(stream, writer->buffer, _IOFBF, sizeof writer->buffer);
    __fsetlocking(stream, FSETLOCKING_BYCALLER);
    writer->dumper = writer->libpcap.dump_fopen(writer->format, stream);
    writer->written = sizeof(struct pcap_file_header);
    return writer->dumper || FAIL(error, ERROR_FAULT, "%s", writer->libpcap.geterr(writer->format));
}

/* 0 is the file being written; the higher the older. */
static char *rotated_path(const struct capture_writer *writer, unsigned age)
{
    const char *path = writer->destination.path;
    return age ? alloc_printf("%s.%u", path, age) : alloc_printf("%s", path);
}

static bool may_write(const struct capture_writer *writer, struct error *error)
{
    const struct capture_destination *to = &writer->destination;
    struct stat status;
    if (to->file_size && (!to->path || (lstat(to->path, &status) == 0 && !S_ISREG(status.st_mode))))
        return FAIL(error, ERROR_INPUT, "only a plain file can be rotated");
    bool may = true;
    for (unsigned age = 0; may && to->path && age < (to->file_size ? to->file_count : 1); age++) {
        char *path = rotated_path(writer, age);
        may = may_replace(path, error);
        free(path);
    }
    return may;
}

struct capture_writer *capture_writer_open(const struct capture_destination *destination,
                                           struct error *error)
{
    struct capture_writer *writer = NEW(struct capture_writer);
    writer->destination = *destination;
    if (!libpcap_load(&writer->libpcap, error)) {
        free(writer);
        return NULL;
    }
    writer->format = writer->libpcap.open_dead_with_tstamp_precision(DLT_ERF, UINT16_MAX,
                                                                     PCAP_TSTAMP_PRECISION_NANO);
    if (!writer->format)
        abort();
    if (may_write(writer, error) && begin_file(writer, error))
        return writer;
    capture_writer_close(writer);
    return NULL;
}

static bool rotate(struct capture_writer *writer, struct error *error)
{
    if (!capture_writer_flush(writer, error))
        return false;
    writer->libpcap.dump_close(writer->dumper);
    writer->dumper = NULL;
    bool moved = true;
    for (unsigned age = writer->destination.file_count - 1; moved && age > 0; age--) {
        char *from = rotated_path(writer, age - 1);
        char *to = rotated_path(writer, age);
        moved = rename(from, to) == 0 || errno == ENOENT || fail(writer, ERROR_FAULT, error);
        free(from);
        free(to);
    }
    return moved && begin_file(writer, error);
}

bool capture_writer_add(struct capture_writer *writer, const struct erf *record,
                        struct error *error)
{
    uint64_t time = erf_nanoseconds(record);
    struct pcap_pkthdr header = {
        .ts = {(time_t)(time / SECOND), (suseconds_t)(time % SECOND)},
        .caplen = erf_record_length(record),
        .len = erf_record_length(record),
    };
    uint64_t size = PCAP_RECORD_HEADER + (uint64_t)header.caplen;
    uint64_t limit = writer->destination.file_size;
    if (limit && writer->written + size > limit && !rotate(writer, error))
        return false;
    writer->libpcap.dump((u_char *)writer->dumper, &header, (const u_char *)record);
    writer->written += size;
    return !ferror_unlocked(writer->stream) || fail(writer, ERROR_FAULT, error);
}

bool capture_writer_flush(struct capture_writer *writer, struct error *error)
{
    return writer->libpcap.dump_flush(writer->dumper) == 0 || fail(writer, ERROR_FAULT, error);
}

void capture_writer_close(struct capture_writer *writer)
{
    if (writer->dumper)
        writer->libpcap.dump_close(writer->dumper);
    writer->libpcap.close(writer->format);
    free(writer);
}
