#include "capture/decoder.h"

struct decoder {
    struct decoder_options options;
    struct decoder_totals totals;
    struct display display;
    struct reassembly reassembly;
    struct summary *summary; /* or NULL */
};

struct decoder *decoder_create(const struct decoder_options *options)
{
    struct decoder *decoder = NEW(struct decoder);
    decoder->options = *options;
    decoder->display = (struct display){.out = options->out, .keys = options->keys};
    if (options->view == VIEW_SUMMARY)
        decoder->summary = summary_create(options->listed);
    return decoder;
}

void decoder_take(struct decoder *decoder, const struct frame *frame)
{
    struct packet packet;
    if (!dissect(frame, decoder->options.tables, &packet.wire)) {
        decoder->totals.others++;
        return;
    }
    explain(&packet, &decoder->reassembly);
    bool chosen = filter_takes(decoder->options.filter, &packet);
    decoder->totals.packets++;
    decoder->totals.chosen += chosen;
    decoder->totals.faulty += dissection_is_faulty(&packet.wire);
    decoder->totals.dropped += packet.wire.lost_before;
    if (decoder->summary)
        summary_add(decoder->summary, &packet, chosen);
    else if (chosen)
        (decoder->options.view == VIEW_LINES ? show_line : show_fields)(&decoder->display, &packet);
}

struct decoder_totals decoder_finish(struct decoder *decoder)
{
    struct decoder_totals totals = decoder->totals;
    if (decoder->summary) {
        summary_report(decoder->summary, decoder->options.out);
        summary_destroy(decoder->summary);
    }
    reassembly_free(&decoder->reassembly);
    free(decoder);
    return totals;
}
