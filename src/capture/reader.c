#include "capture/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio_ext.h>
#include <string.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "capture/libpcap.h"

enum { READ_SIZE = 1 << 18 };

struct capture_reader {
    struct libpcap libpcap;
    int fd;
    void (*before_waiting)(void *context);
    void *context;
    pcap_t *pcap;
    enum link_type link_type;
    uint64_t frames;
    uint64_t bytes;
    bool is_at_end;
    bool is_gzip;
    char buffer[READ_SIZE];
};

static ssize_t read_more(void *cookie, char *bytes, size_t size)
{
    struct capture_reader *reader = cookie;
    if (reader->before_waiting)
        reader->before_waiting(reader->context);
    ssize_t got = TEMP_FAILURE_RETRY(read(reader->fd, bytes, size));
    if (reader->bytes == 0 && got >= 2)
        reader->is_gzip = memcmp(bytes, "\x1f\x8b", 2) == 0;
    reader->bytes += got > 0 ? (uint64_t)got : 0;
    reader->is_at_end = got == 0;
    return got;
}

static bool check_link_type(struct capture_reader *reader, struct error *error)
{
    int type = reader->libpcap.datalink(reader->pcap);
    reader->link_type = (enum link_type)type;
    if (type == LINK_ERF || type == LINK_INFINIBAND || type == LINK_ETHERNET ||
        type == LINK_COOKED || type == LINK_COOKED2)
        return true;
    return FAIL(error, ERROR_INPUT,
                "its link type is %s (%d), not ERF, InfiniBand, Ethernet or Linux cooked",
                reader->libpcap.datalink_val_to_description_or_dlt(type), type);
}

struct capture_reader *capture_reader_open(int fd, void (*before_waiting)(void *context),
                                           void *context, struct error *error)
{
    struct capture_reader *reader = NEW(struct capture_reader);
    reader->fd = fd;
    reader->before_waiting = before_waiting;
    reader->context = context;
    if (!libpcap_load(&reader->libpcap, error)) {
        capture_reader_close(reader);
        return NULL;
    }
    FILE *stream = fopencookie(reader, "r", (cookie_io_functions_t){.read = read_more});
    if (!stream)
        abort();
    setvbuf(stream, reader->buffer, _IOFBF, sizeof reader->buffer);
    __fsetlocking(stream, FSETLOCKING_BYCALLER);

    char cause[PCAP_ERRBUF_SIZE];
    reader->pcap = reader->libpcap.fopen_offline_with_tstamp_precision(
        stream, PCAP_TSTAMP_PRECISION_NANO, cause);
    if (reader->pcap && check_link_type(reader, error))
        return reader;
    if (!reader->pcap) {
        fclose(stream);
        if (reader->is_gzip)
            error_set(error, ERROR_INPUT, "it is compressed: pipe it in through zcat");
        else if (reader->is_at_end && !reader->bytes)
            error_set(error, ERROR_INPUT, "it is empty");
        else
            error_set(error, ERROR_INPUT, "it is no pcap or pcapng capture: %s", cause);
    }
    capture_reader_close(reader);
    return NULL;
}

bool capture_reader_next(struct capture_reader *reader, struct frame *frame, struct error *error)
{
    struct pcap_pkthdr *header;
    const u_char *bytes;
    int result = reader->libpcap.next_ex(reader->pcap, &header, &bytes);
    error->kind = ERROR_NONE;
    if (result == PCAP_ERROR_BREAK)
        return false;
    if (result != 1)
        return FAIL(error, ERROR_FAULT, "it is %s after packet %" PRIu64 ": %s",
                    reader->is_at_end ? "cut short" : "unreadable", reader->frames,
                    reader->libpcap.geterr(reader->pcap));
    *frame = (struct frame){
        .number = ++reader->frames,
        .time = (uint64_t)header->ts.tv_sec * SECOND + (uint64_t)header->ts.tv_usec,
        .link_type = reader->link_type,
        .bytes = bytes,
        .captured = header->caplen,
        .length = header->len > header->caplen ? header->len : header->caplen,
    };
    return true;
}

void capture_reader_close(struct capture_reader *reader)
{
    if (reader->pcap)
        reader->libpcap.close(reader->pcap);
    close(reader->fd);
    free(reader);
}
