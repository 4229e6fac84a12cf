/* The fast paths against plain definitions, and the bounds that the program tests cannot reach. */
#include <arpa/inet.h>
#include <fcntl.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/random.h"
#include "base/thread.h"
#include "capture/decoder.h"
#include "capture/reader.h"
#include "capture/recorder.h"
#include "support/test.h"
#include "wire/catalog.h"
#include "wire/keys.h"

static struct crc_tables tables;

static void fill(struct random *random, void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        ((uint8_t *)bytes)[i] = (uint8_t)random_next(random);
}

static uint32_t bit_by_bit(uint32_t polynomial, uint32_t ones, const uint8_t *bytes, size_t length)
{
    uint32_t crc = ones;
    for (size_t bit = 0; bit < 8 * length; bit++)
        crc = crc >> 1 ^ ((crc ^ bytes[bit / 8] >> bit % 8) & 1 ? polynomial : 0);
    return crc ^ ones;
}

static void the_crcs_of_a_real_packet_come_out(void **state)
{
    (void)state;
    const uint8_t packet[] = {0x00, 0x02, 0x00, 0x04, 0x00, 0x07, 0x00, 0x01,
                              0x11, 0x40, 0xff, 0xff, 0x00, 0x87, 0x04, 0x08,
                              0x00, 0xd4, 0x0a, 0x55, 0x1f, 0x00, 0x00, 0x01};
    crc_prepare(&tables);
    struct link_crcs crcs = link_crcs_of(&tables, packet, sizeof packet);
    assert_int_equal(crcs.icrc, 0x505503a8);
    assert_int_equal(vcrc_finish(&tables, crcs, crcs.icrc), 0x8130);
}

static void the_crcs_are_right_at_every_length_on_any_processor(void **state)
{
    (void)state;
    struct random random = {1};
    uint8_t packet[1100];
    for (size_t round = 2 * 60; round < 2 * (sizeof packet - ICRC_SIZE); round++) {
        size_t length = round / 2;
        bool has_grh = random_below(&random, 2);
        crc_prepare(&tables);
        tables.can_fold &= round % 2;
        fill(&random, packet, sizeof packet);
        lrh_set_next_header((struct lrh *)packet, has_grh ? LRH_NEXT_GRH : LRH_NEXT_BTH);
        struct link_crcs crcs = link_crcs_of(&tables, packet, length);
        assert_int_equal(vcrc_finish(&tables, crcs, crc_load(packet + length, ICRC_SIZE)),
                         bit_by_bit(0xd008, UINT16_MAX, packet, length + ICRC_SIZE));
        packet[0] |= 0xf0;
        packet[has_grh ? 52 : 12] = 0xff;
        if (has_grh) {
            packet[8] |= 0x0f;
            packet[9] = packet[10] = packet[11] = packet[15] = 0xff;
            memset(packet, 0xff, sizeof(struct lrh));
        }
        assert_int_equal(crcs.icrc, bit_by_bit(0xedb88320, UINT32_MAX, packet, length));
    }
}

static void gids_are_spelled_as_libc_does(void **state)
{
    (void)state;
    struct random random = {2};
    for (unsigned round = 0; round < 20000; round++) {
        uint8_t gid[16];
        for (unsigned group = 0; group < 8; group++)
            wire_put(gid, 16 * group, 16,
                     round >> group & 1
                         ? (random_next(&random) | 0x8000) % 0x10000 >> random_below(&random, 16)
                         : 0);
        if (round % 3 == 0)
            gid[10] = gid[11] = 0xff;
        char ours[SPELLING_SIZE], theirs[INET6_ADDRSTRLEN];
        *spell_gid(ours, gid) = '\0';
        inet_ntop(AF_INET6, gid, theirs, sizeof theirs);
        /* libc also writes the deprecated IPv4-compatible form with dots. */
        if (!strchr(theirs, '.') || strncmp(theirs, "::ffff:", 7) == 0)
            assert_string_equal(ours, theirs);
    }
}

static void remembered_key_places_are_those_of_the_tables(void **state)
{
    (void)state;
    static struct key_memo memo;
    struct random random = {3};
    for (unsigned round = 0; round < 20; round++)
        FOR_EACH_CLASS (info)
            FOR_EACH_ATTRIBUTE (each, info) {
                struct smp quick;
                fill(&random, &quick, sizeof quick);
                struct mad *mad = smp_edit_header(&quick);
                mad_set_base_version(mad, round % 5 ? MAD_BASE_VERSION : OPA_BASE_VERSION);
                mad_set_mgmt_class(mad, info->id);
                mad_set_attribute(mad, each->id + (round % 3 ? 0 : 64));
                struct smp plain = quick;
                mad_blank_keys(smp_edit_header(&plain), MAD_SIZE);
                mad_blank_keys_quickly(mad, &memo);
                assert_memory_equal(&quick, &plain, MAD_SIZE);
            }
}

struct listener {
    int fd;
    atomic_ullong packets;
    atomic_ullong lost;
    atomic_bool has_seen_last;
    bool all_in_place;
};

enum { FLOOD = 100000, LAST_LID = 77 };

static void *listen_to(void *argument)
{
    struct listener *listener = argument;
    struct error error;
    struct capture_reader *reader = capture_reader_open(listener->fd, NULL, NULL, &error);
    for (struct frame frame; capture_reader_next(reader, &frame, &error); listener->packets++) {
        struct dissection packet;
        dissect(&frame, &tables, &packet);
        listener->lost += packet.lost_before;
        bool is_last = lrh_slid(packet.lrh) == LAST_LID;
        listener->all_in_place &=
            packet.icrc == CRC_GOOD && (is_last || mad_tid(packet.mad) == listener->packets);
        listener->has_seen_last = is_last && !packet.lost_before;
    }
    capture_reader_close(reader);
    return NULL;
}

static void a_reader_that_stalls_costs_packets_and_no_waiting(void **state)
{
    (void)state;
    int ends[2];
    struct error error;
    crc_prepare(&tables);
    assert_int_equal(pipe(ends), 0);
    struct recorder *recorder =
        recorder_open(&(struct recorder_options){.destination.fd = ends[1], .backlog = 1}, &error);
    assert_ok(recorder, error);
    struct smp smp = {0};
    uint64_t offered = 0;
    for (; offered < FLOOD; offered++) {
        mad_set_tid(smp_edit_header(&smp), offered);
        recorder_add_datagram(recorder, &(struct envelope){0}, smp_header(&smp));
    }

    /* The first packets that find room again carry the count. */
    pthread_t thread;
    struct listener listener = {.fd = ends[0], .all_in_place = true};
    assert_int_equal(thread_start(&thread, listen_to, &listener), 0);
    for (; !listener.has_seen_last; offered++) {
        recorder_add_datagram(recorder, &(struct envelope){.slid = LAST_LID}, smp_header(&smp));
        usleep(1000);
    }
    struct recorder_totals totals;
    recorder_close(recorder, &totals);
    pthread_join(thread, NULL);
    assert_true(listener.all_in_place && totals.dropped > UINT16_MAX && !totals.has_failed);
    assert_int_equal(totals.recorded, listener.packets);
    assert_int_equal(totals.dropped, listener.lost);
    assert_int_equal(totals.recorded + totals.dropped, offered);
}

/* Each from an address of its own, about another attribute, and never answered. */
static void a_summary_stays_within_its_bounds(void **state)
{
    (void)state;
    enum { REQUESTS = 3 * MOST_PARTIES };
    struct summary *summary = summary_create(5);
    struct smp smp = {0};
    struct packet packet = {.wire = {.mad = smp_header(&smp), .mad_length = MAD_SIZE}};
    mad_set_method(smp_edit_header(&smp), METHOD_GET);
    address_set_lid(&packet.to, 1);
    for (uint32_t i = 0; i < REQUESTS; i++) {
        packet.wire.number = i + 1;
        mad_set_attribute(smp_edit_header(&smp), i);
        address_set(&packet.from, ADDRESS_IPV4, &i, sizeof i);
        summary_add(summary, &packet, true);
    }
    assert_int_equal(summary->total.unanswered, REQUESTS - MOST_PENDING);
    pairing_give_up_all(summary->pairing);
    assert_int_equal(summary->total.unanswered, REQUESTS);
    assert_int_equal(summary->roster.parties.count, MOST_PARTIES + 1);
    assert_int_equal(summary->subjects.count, MOST_SUBJECTS + 1);
    assert_int_equal(summary->unanswered.count, 5);
    assert_int_equal(summary->unanswered.at[4].number, 5);
    uint64_t sent = 0;
    FOR_EACH (party, summary->roster.parties)
        sent += party->sent;
    assert_int_equal(sent, REQUESTS);
    summary_destroy(summary);
}

static void the_oldest_transfer_makes_way(void **state)
{
    (void)state;
    struct reassembly reassembly = {0};
    struct sa_mad segment = {0};
    sa_mad_set_attribute_offset(&segment, 1);
    rmpp_set_segment(sa_mad_edit_rmpp(&segment), 1);
    for (uint64_t key = 1; key <= MOST_TRANSFERS + 1; key++)
        reassemble(&reassembly, key, &segment, 8);
    assert_int_equal(reassembly.by_key.count, MOST_TRANSFERS);
    rmpp_set_segment(sa_mad_edit_rmpp(&segment), 2);
    assert_int_equal(reassemble(&reassembly, 2, &segment, 8).order, SEGMENT_NEXT);
    assert_int_equal(reassemble(&reassembly, 1, &segment, 8).order, SEGMENT_EARLY);
    reassembly_free(&reassembly);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_crcs_of_a_real_packet_come_out),
        cmocka_unit_test(the_crcs_are_right_at_every_length_on_any_processor),
        cmocka_unit_test(gids_are_spelled_as_libc_does),
        cmocka_unit_test(remembered_key_places_are_those_of_the_tables),
        cmocka_unit_test(a_reader_that_stalls_costs_packets_and_no_waiting),
        cmocka_unit_test(a_summary_stays_within_its_bounds),
        cmocka_unit_test(the_oldest_transfer_makes_way),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
