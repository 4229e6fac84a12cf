/* Takes a capture's frames in turn, and shows or sums up those that a filter chooses. */
#pragma once

#include "capture/filter.h"
#include "capture/summary.h"

enum decoder_view { VIEW_LINES, VIEW_FIELDS, VIEW_SUMMARY };

struct decoder_options {
    enum decoder_view view;
    enum wire_keys keys;
    unsigned listed; /* in a summary */
    const struct filter *filter;
    struct out *out;
    const struct crc_tables *tables;
};

struct decoder_totals {
    uint64_t others; /* frames that are neither InfiniBand nor RoCE */
    uint64_t packets;
    uint64_t chosen;
    uint64_t faulty; /* of all packets: malformed, or with a wrong CRC */
    uint64_t dropped;
};

struct decoder;

struct decoder *decoder_create(const struct decoder_options *options);
void decoder_take(struct decoder *decoder, const struct frame *frame);

/* Writes the summary, if that is the view, and frees the decoder. */
struct decoder_totals decoder_finish(struct decoder *decoder);
