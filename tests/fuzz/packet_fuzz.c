/* Frames through the decoder, in every view. Each follows a byte of choices and two of length. */
#include <stdio.h>

#include "capture/decoder.h"
#include "fuzz/fuzz.h"

enum { LINK_CHOICES = 7, IS_SNAPPED = 8, MENDS_CRCS = 16, PREFIX = 3 };

static const enum link_type link_types[LINK_CHOICES + 1] = {
    LINK_INFINIBAND, LINK_ERF,        LINK_ETHERNET,   LINK_COOKED,
    LINK_COOKED2,    LINK_INFINIBAND, LINK_INFINIBAND, LINK_INFINIBAND};

static struct crc_tables tables;

/* No mutation keeps the CRCs right, and a packet with a wrong one is not paired or reassembled. */
static void mend_crcs(uint8_t *packet, size_t length)
{
    if (length < sizeof(struct lrh) + ICRC_SIZE + VCRC_SIZE)
        return;
    size_t icrc_at = length - ICRC_SIZE - VCRC_SIZE;
    struct link_crcs crcs = link_crcs_of(&tables, packet, icrc_at);
    crc_store(packet + icrc_at, ICRC_SIZE, crcs.icrc);
    crc_store(packet + icrc_at + ICRC_SIZE, VCRC_SIZE, vcrc_finish(&tables, crcs, crcs.icrc));
}

static void decode(const uint8_t *bytes, size_t size, const struct decoder_options *options)
{
    struct decoder *decoder = decoder_create(options);
    for (uint64_t number = 1; size >= PREFIX; number++) {
        size_t length = wire_get(bytes, 8, 16);
        length = length < size - PREFIX ? length : size - PREFIX;
        uint8_t *exact = alloc_copy(bytes + PREFIX, length);
        if (bytes[0] & MENDS_CRCS)
            mend_crcs(exact, length);
        decoder_take(decoder, &(struct frame){number, number << 20,
                                              link_types[bytes[0] & LINK_CHOICES], exact, length,
                                              bytes[0] & IS_SNAPPED ? 4096 + length : length});
        free(exact);
        bytes += PREFIX + length;
        size -= PREFIX + length;
    }
    decoder_finish(decoder);
    out_close(options->out);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    static FILE *nowhere;
    static struct filter *all, *some;
    if (!nowhere) {
        struct error error;
        crc_prepare(&tables);
        nowhere = fopen("/dev/null", "w");
        all = filter_create(NULL, 0, &error);
        some = filter_create((char *[]){"node!=7", "status!=busy", "lid=1"}, 3, &error);
    }
    const struct decoder_options views[] = {
        {VIEW_LINES, WIRE_HIDE_KEYS, 0, all, out_open(nowhere, OUT_TEXT), &tables},
        {VIEW_FIELDS, WIRE_SHOW_KEYS, 0, all, out_open(nowhere, OUT_JSON), &tables},
        {VIEW_FIELDS, WIRE_HIDE_KEYS, 0, some, out_open(nowhere, OUT_TEXT), &tables},
        {VIEW_SUMMARY, WIRE_HIDE_KEYS, 3, all, out_open(nowhere, OUT_TEXT), &tables},
    };
    for (size_t i = 0; i < COUNT_OF(views); i++)
        decode(bytes, size, &views[i]);
    return 0;
}
