#include "capture/recorder.h"

#include <errno.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/thread.h"
#include "capture/backlog.h"
#include "capture/dissect.h"
#include "wire/keys.h"

/* What follows a datagram's LRH or GRH, through the ICRC. */
enum { DATAGRAM_BODY = sizeof(struct bth) + sizeof(struct deth) + MAD_SIZE + ICRC_SIZE };

/* In the backlog, a packet follows this. */
struct entry {
    uint64_t time;
    uint16_t length;
    uint16_t lost_before;
    bool is_built_here; /* and so lacks its CRCs */
    struct erf erf;     /* room for the writing thread */
    uint8_t packet[];
};

struct recorder {
    /* The caller's. */
    struct backlog *backlog;
    uint64_t epoch; /* the time since 1970 at which clock_now was 0 */
    uint64_t offered;
    uint64_t newly_lost;
    pthread_t thread;
    atomic_bool has_stopped;

    char apart[2 * CACHE_LINE];

    /* The writing thread's. */
    struct crc_tables tables;
    struct capture_writer *writer;
    bool keeps_keys;
    struct key_memo keys;
    uint64_t unflushed;
    struct recorder_totals totals;
    struct error error;
    void (*on_failure)(const struct error *error);
};

static size_t entry_size(size_t length)
{
    return (offsetof(struct entry, packet) + length + 7) / 8 * 8;
}

static void seal(struct recorder *recorder, struct entry *entry)
{
    size_t icrc_at = entry->length - (size_t)(VCRC_SIZE + ICRC_SIZE);
    if (!recorder->keeps_keys)
        mad_blank_keys_quickly((struct mad *)(entry->packet + icrc_at - MAD_SIZE), &recorder->keys);
    struct link_crcs crcs = link_crcs_of(&recorder->tables, entry->packet, icrc_at);
    crc_store(entry->packet + icrc_at, ICRC_SIZE, crcs.icrc);
    crc_store(entry->packet + icrc_at + ICRC_SIZE, VCRC_SIZE,
              vcrc_finish(&recorder->tables, crcs, crcs.icrc));
}

/* A CRC that was right is made right again, and one that was wrong stays as evidence. */
static void blank_sniffed(const struct recorder *recorder, struct entry *entry)
{
    struct frame frame = {0, 0, LINK_INFINIBAND, entry->packet, entry->length, entry->length};
    struct dissection packet;
    dissect(&frame, &recorder->tables, &packet);
    if (!packet.mad)
        return;
    uint8_t whole[MAD_SIZE] = {0};
    size_t length = earlier(packet.mad_length, MAD_SIZE);
    memcpy(whole, packet.mad, length);
    mad_blank_keys((struct mad *)whole, MAD_SIZE);
    memcpy(entry->packet + (packet.mad->bytes - entry->packet), whole, length);
    if (packet.icrc != CRC_GOOD && packet.vcrc != CRC_GOOD)
        return;

    size_t icrc_at = 4 * (size_t)lrh_packet_length(packet.lrh) - ICRC_SIZE;
    struct link_crcs crcs = link_crcs_of(&recorder->tables, entry->packet, icrc_at);
    uint8_t *icrc = entry->packet + icrc_at;
    if (packet.icrc == CRC_GOOD)
        crc_store(icrc, ICRC_SIZE, crcs.icrc);
    if (packet.vcrc == CRC_GOOD)
        crc_store(icrc + ICRC_SIZE, VCRC_SIZE,
                  vcrc_finish(&recorder->tables, crcs, crc_load(icrc, ICRC_SIZE)));
}

static bool write_entry(struct recorder *recorder, struct entry *entry)
{
    if (entry->is_built_here)
        seal(recorder, entry);
    else if (!recorder->keeps_keys)
        blank_sniffed(recorder, entry);
    struct erf *erf = memset(&entry->erf, 0, sizeof *erf);
    erf_set_nanoseconds(erf, entry->time);
    erf_set_type(erf, ERF_INFINIBAND);
    erf_set_varying_length(erf, true);
    erf_set_record_length(erf, sizeof *erf + entry->length);
    erf_set_lost_before(erf, entry->lost_before);
    erf_set_wire_length(erf, entry->length);
    recorder->unflushed++;
    return capture_writer_add(recorder->writer, erf, &recorder->error);
}

/* Only what has left the program counts as recorded. */
static bool flush(struct recorder *recorder)
{
    if (!capture_writer_flush(recorder->writer, &recorder->error))
        return false;
    recorder->totals.recorded += recorder->unflushed;
    recorder->unflushed = 0;
    return true;
}

static bool write_backlog(struct recorder *recorder)
{
    uint8_t *entries;
    for (size_t size; (size = backlog_take(recorder->backlog, &entries));) {
        for (size_t at = 0; at < size; at += entry_size(((struct entry *)(entries + at))->length))
            if (!write_entry(recorder, (struct entry *)(entries + at)))
                return false;
        if (!flush(recorder))
            return false;
    }
    return true;
}

static void *write_until_closed(void *argument)
{
    struct recorder *recorder = argument;
    bool is_sound = flush(recorder);
    for (bool goes_on = true; is_sound && goes_on;) {
        goes_on = backlog_wait(recorder->backlog);
        is_sound = write_backlog(recorder);
    }
    recorder->totals.reader_left = !is_sound && errno == EPIPE;
    recorder->totals.has_failed = !is_sound && errno != EPIPE;
    if (recorder->totals.has_failed && recorder->on_failure)
        recorder->on_failure(&recorder->error);
    recorder->has_stopped = !is_sound;
    /* Here, where SIGPIPE is blocked. */
    capture_writer_close(recorder->writer);
    return NULL;
}

struct recorder *recorder_open(const struct recorder_options *options, struct error *error)
{
    struct capture_writer *writer = capture_writer_open(&options->destination, error);
    if (!writer)
        return NULL;
    struct recorder *recorder = NEW(struct recorder);
    recorder->writer = writer;
    recorder->keeps_keys = options->keeps_keys;
    recorder->on_failure = options->on_failure;
    recorder->epoch = clock_since_1970() - clock_now();
    recorder->backlog = backlog_create(options->backlog ? options->backlog : RECORDER_BACKLOG);
    crc_prepare(&recorder->tables);
    int cause = thread_start(&recorder->thread, write_until_closed, recorder);
    if (!cause)
        return recorder;
    error_set(error, ERROR_FAULT, "starting the capture's thread: %s", strerror(cause));
    capture_writer_close(writer);
    backlog_destroy(recorder->backlog);
    free(recorder);
    return NULL;
}

void recorder_add_losses(struct recorder *recorder, uint64_t count)
{
    recorder->offered += count;
    recorder->newly_lost += count;
}

static struct entry *begin_entry(struct recorder *recorder, uint64_t time, size_t length)
{
    struct entry *entry = length > RECORDER_LONGEST_PACKET || recorder_has_stopped(recorder)
                              ? NULL
                              : backlog_reserve(recorder->backlog, entry_size(length));
    if (!entry) {
        recorder_add_losses(recorder, 1);
        return NULL;
    }
    /* A loss too large for one record's counter spreads over the next. */
    entry->lost_before = (uint16_t)earlier(recorder->newly_lost, UINT16_MAX);
    recorder->newly_lost -= entry->lost_before;
    recorder->offered++;
    entry->time = time;
    entry->length = (uint16_t)length;
    return entry;
}

/* In place: copying a header that was just built byte by byte would stall the processor. */
static void *write_transport(uint8_t *at, const struct envelope *envelope)
{
    struct bth *bth = memset(at, 0, sizeof(struct bth) + sizeof(struct deth));
    bth_set_opcode(bth, OPCODE_UD_SEND);
    bth_set_p_key(bth, envelope->pkey);
    bth_set_dest_qp(bth, envelope->dest_qp);
    struct deth *deth = (struct deth *)(bth + 1);
    deth_set_q_key(deth, envelope->dest_qp ? QP1_Q_KEY : 0);
    deth_set_source_qp(deth, envelope->source_qp);
    return deth + 1;
}

void recorder_add_datagram(struct recorder *recorder, const struct envelope *envelope,
                           const struct mad *mad)
{
    size_t routing = sizeof(struct lrh) + (envelope->has_grh ? sizeof(struct grh) : 0);
    struct entry *entry = begin_entry(recorder, recorder->epoch + envelope->time,
                                      routing + DATAGRAM_BODY + VCRC_SIZE);
    if (!entry)
        return;
    entry->is_built_here = true;

    struct lrh *lrh = memset(entry->packet, 0, sizeof *lrh);
    lrh_set_vl(lrh, envelope->vl);
    lrh_set_sl(lrh, envelope->sl);
    lrh_set_next_header(lrh, envelope->has_grh ? LRH_NEXT_GRH : LRH_NEXT_BTH);
    lrh_set_dlid(lrh, envelope->dlid);
    lrh_set_packet_length(lrh, (routing + DATAGRAM_BODY) / 4);
    lrh_set_slid(lrh, envelope->slid);
    if (envelope->has_grh) {
        struct grh *grh = (struct grh *)(lrh + 1);
        *grh = envelope->grh;
        grh_set_ip_version(grh, GRH_VERSION);
        grh_set_payload_length(grh, DATAGRAM_BODY);
        grh_set_next_header(grh, GRH_NEXT_IS_TRANSPORT);
    }
    struct mad *copy = memcpy(write_transport(entry->packet + routing, envelope), mad, MAD_SIZE);
    if (envelope->halves_tid)
        mad_set_tid(copy, (uint32_t)mad_tid(mad));
    backlog_commit(recorder->backlog, entry_size(entry->length));
}

void recorder_add_packet(struct recorder *recorder, uint64_t time, const uint8_t *bytes,
                         size_t length)
{
    struct entry *entry = begin_entry(recorder, time, length);
    if (!entry)
        return;
    entry->is_built_here = false;
    memcpy(entry->packet, bytes, length);
    backlog_commit(recorder->backlog, entry_size(entry->length));
}

bool recorder_has_stopped(const struct recorder *recorder)
{
    return atomic_load_explicit(&recorder->has_stopped, memory_order_relaxed);
}

void recorder_close(struct recorder *recorder, struct recorder_totals *totals)
{
    backlog_end(recorder->backlog);
    pthread_join(recorder->thread, NULL);
    *totals = recorder->totals;
    totals->dropped = recorder->offered - totals->recorded;
    backlog_destroy(recorder->backlog);
    free(recorder);
}
