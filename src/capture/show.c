#include "capture/show.h"

#include "base/alloc.h"
#include "base/clock.h"
#include "base/digits.h"
#include "wire/cm.h"
#include "wire/perf.h"
#include "wire/words.h"

enum { DATE_LENGTH = sizeof "2026-01-31T" - 1, STAMP_LENGTH = sizeof "2026-01-31T23:59:59" - 1 };

/* clang-format off */
/* The rows that a line shows of an attribute, where no SA mask chooses them. */
static const struct {
    const struct wire_layout *layout;
    uint64_t components;
} headlines[] = {
    {&port_info_layout,        COMPONENT(port_info, lid) | COMPONENT(port_info, port_state)},
    {&node_info_layout,        COMPONENT(node_info, node_type) | COMPONENT(node_info, node_guid)},
    {&node_description_layout, WIRE_ALL_COMPONENTS},
    {&port_counters_layout,    COMPONENT(port_counters, port_select)},
    {&port_counters_ext_layout, COMPONENT(port_counters_ext, port_select)},
    {&sm_info_layout,          COMPONENT(sm_info, guid) | COMPONENT(sm_info, priority) |
                               COMPONENT(sm_info, sm_state)},
    {&notice_layout,           COMPONENT(notice, trap_number) | COMPONENT(notice, details)},
    {&sa_notice_layout,        COMPONENT_IN(sa_notice, notice, notice, trap_number) |
                               COMPONENT_IN(sa_notice, notice, notice, details)},
    {&inform_info_layout,      COMPONENT(inform_info, subscribe) | COMPONENT(inform_info, trap_number)},
    {&node_record_layout,      COMPONENT(node_record, lid) | COMPONENT(node_record, description)},
    {&path_record_layout,      COMPONENT(path_record, dlid) | COMPONENT(path_record, sl) |
                               COMPONENT(path_record, mtu) | COMPONENT(path_record, rate)},
    {&member_record_layout,    COMPONENT(member_record, mgid) | COMPONENT(member_record, mlid) |
                               COMPONENT(member_record, join_state)},
    {&cm_request_layout,       COMPONENT(cm_request, service_id) | COMPONENT(cm_request, local_qp)},
    {&cm_reply_layout,         COMPONENT(cm_reply, local_qp)},
    {&cm_reject_layout,        COMPONENT(cm_reject, reason)},
};
/* clang-format on */

static const char *const orders[] = {[SEGMENT_REPEATED] = "repeated", [SEGMENT_EARLY] = "early"};

static void out_span(struct out *out, const char *key, const char *text, const char *end)
{
    out_word(out, key, text, (size_t)(end - text));
}

static void out_name(struct out *out, const char *key, const char *name)
{
    out_word(out, key, name, strlen(name));
}

static char *spell_name(char *text, const char *name, unsigned number, unsigned digits)
{
    return name ? stpcpy(text, name) : digits_hex(stpcpy(text, "0x"), number, digits);
}

static char *spell_class(char *text, const struct packet *packet)
{
    return spell_name(text, packet->message.class_name, mad_mgmt_class(packet->wire.mad), 2);
}

static char *spell_attribute(char *text, const struct packet *packet)
{
    return spell_name(text, packet->message.attribute_name, mad_attribute(packet->wire.mad), 4);
}

char *spell_subject(char *text, const struct packet *packet)
{
    const struct mad *mad = packet->wire.mad;
    if (mad_base_version(mad) == OPA_BASE_VERSION)
        text = stpcpy(text, "omni_path ");
    text = spell_class(text, packet);
    *text++ = ' ';
    if (message_is_continuation(&packet->message) && rmpp_type(packet->message.rmpp) != RMPP_DATA) {
        unsigned type = rmpp_type(packet->message.rmpp);
        text = spell_name(stpcpy(text, "RMPP_"), words_name(WIRE_RMPP_TYPE, type), type, 2);
    } else {
        text = spell_name(text, words_name(WIRE_METHOD, mad_method(mad)), mad_method(mad), 2);
    }
    *text++ = ' ';
    return spell_attribute(text, packet);
}

/* In local time, as the manager's log is. */
static const char *stamp_of(struct display *display, uint64_t time)
{
    struct tm parts;
    time_t second = (time_t)(time / SECOND);
    if (second != display->second || !display->stamp[0])
        strftime(display->stamp, sizeof display->stamp, "%FT%T%z", localtime_r(&second, &parts));
    display->second = second;
    return display->stamp;
}

static void show_headline(const struct display *display, const struct layer *layer)
{
    for (size_t i = 0; i < COUNT_OF(headlines); i++)
        if (headlines[i].layout == layer->layout)
            wire_print(display->out, layer->layout, layer->bytes, headlines[i].components,
                       display->keys);
}

static void show_whole(const struct display *display, const struct layer *layer)
{
    wire_print(display->out, layer->layout, layer->bytes, WIRE_ALL_COMPONENTS, display->keys);
}

static void line_of_segment(const struct display *display, const struct message *message)
{
    const struct records *records = &message->records;
    bool has_ended =
        rmpp_type(message->rmpp) == RMPP_STOP || rmpp_type(message->rmpp) == RMPP_ABORT;
    wire_print(display->out, &rmpp_layout, message->rmpp,
               has_ended ? COMPONENT(rmpp, status) : COMPONENT(rmpp, segment), display->keys);
    if (records->order != SEGMENT_NEXT)
        out_name(display->out, NULL, orders[records->order]);
    if (records->is_last)
        out_uint(display->out, "record_count", records->total);
    if (records->is_last && records->total == 1 && records->count) {
        struct layer only = message_record(message, 0);
        show_headline(display, &only);
    }
}

static void line_of_message(const struct display *display, const struct packet *packet)
{
    const struct message *message = &packet->message;
    const struct mad *mad = packet->wire.mad;
    out_hex(display->out, "tid", mad_tid(mad), mad_tid(mad) >> 32 ? 16 : 8);
    if (message->modifier.layout)
        show_whole(display, &message->modifier);
    if (message->rmpp)
        line_of_segment(display, message);
    if (message->data.layout && message->components != WIRE_ALL_COMPONENTS)
        wire_print(display->out, message->data.layout, message->data.bytes, message->components,
                   display->keys);
    else if (message->data.layout)
        show_headline(display, &message->data);
    if (mad_result(mad))
        out_printf(display->out, NULL, "[0x%04x: %s]", mad_result(mad),
                   status_words(mad_mgmt_class(mad), mad_result(mad)));
}

static void line_of_transport(const struct display *display, const struct dissection *wire)
{
    out_uint(display->out, "dest_qp", bth_dest_qp(wire->bth));
    out_uint(display->out, "psn", bth_psn(wire->bth));
    for (const struct layer *header = wire->headers; header < wire->headers + wire->header_count;
         header++)
        if ((const uint8_t *)header->bytes > wire->bth->bytes)
            show_whole(display, header);
    out_uint(display->out, "payload_length", wire->payload_length);
}

static void line_of_faults(struct out *out, const struct dissection *wire)
{
    if (wire->icrc == CRC_BAD)
        out_name(out, NULL, "[bad ICRC]");
    if (wire->vcrc == CRC_BAD)
        out_name(out, NULL, "[bad VCRC]");
    if (wire->malformed)
        out_printf(out, NULL, "[malformed: %s]", wire->malformed);
    if (wire->is_snapped)
        out_name(out, NULL, "[captured in part]");
    if (wire->lost_before)
        out_printf(out, NULL, "[%u dropped before it]", wire->lost_before);
}

void show_line(struct display *display, const struct packet *packet)
{
    const struct dissection *wire = &packet->wire;
    char text[2 * (DECIMAL_SIZE + SPELLING_SIZE) + SUBJECT_SIZE];
    char *end = digits_decimal(text, wire->number);
    *end++ = ' ';
    end = mempcpy(end, stamp_of(display, wire->time) + DATE_LENGTH, STAMP_LENGTH - DATE_LENGTH);
    *end++ = '.';
    end = digits_padded(end, wire->time % SECOND / MICROSECOND, 6);
    *end++ = ' ';
    end = address_spell(stpcpy(address_spell(end, &packet->from), " > "), &packet->to);
    *end++ = ' ';
    if (wire->mad)
        end = spell_subject(end, packet);
    else if (wire->bth)
        end = spell_name(end, words_name(WIRE_OPCODE, bth_opcode(wire->bth)), bth_opcode(wire->bth),
                         2);
    else
        end = stpcpy(end, "raw");

    out_line(display->out, NULL);
    out_span(display->out, NULL, text, end);
    if (wire->mad)
        line_of_message(display, packet);
    else if (wire->bth)
        line_of_transport(display, wire);
    line_of_faults(display->out, wire);
    out_end(display->out);
}

static void show_layer(const struct display *display, const struct layer *layer,
                       uint64_t components)
{
    if (!layer->layout)
        return;
    out_object(display->out, layer->name);
    wire_print(display->out, layer->layout, layer->bytes, components, display->keys);
    out_end(display->out);
}

static void show_records(const struct display *display, const struct message *message)
{
    const struct records *records = &message->records;
    if (records->order != SEGMENT_NEXT)
        out_name(display->out, "segment_order", orders[records->order]);
    out_list(display->out, "records");
    for (unsigned i = 0; i < records->count; i++) {
        struct layer record = message_record(message, i);
        out_object(display->out, NULL);
        out_uint(display->out, "record", records->first + i);
        show_whole(display, &record);
        out_end(display->out);
    }
    out_end(display->out);
    if (records->is_last)
        out_uint(display->out, "record_count", records->total);
}

/* Nothing tells where its keys are. */
static void show_raw(const struct display *display, const struct message *message)
{
    char text[2 + 2 * OPA_MAD_SIZE];
    char *end = stpcpy(text, display->keys == WIRE_SHOW_KEYS ? "0x" : "hidden");
    for (size_t i = 0;
         display->keys == WIRE_SHOW_KEYS && i < earlier(message->raw_length, OPA_MAD_SIZE); i++)
        end = digits_hex(end, message->raw[i], 2);
    out_span(display->out, "raw", text, end);
}

static void show_message(const struct display *display, const struct packet *packet)
{
    const struct message *message = &packet->message;
    show_layer(display, &message->header, WIRE_ALL_COMPONENTS);
    show_layer(display, &message->modifier, WIRE_ALL_COMPONENTS);
    show_layer(display, &message->data, message->components);
    if (message->record)
        show_records(display, message);
    if (message->raw_length)
        show_raw(display, message);
}

static void show_facts(struct display *display, const struct packet *packet)
{
    const struct dissection *wire = &packet->wire;
    struct out *out = display->out;
    char text[SPELLING_SIZE];
    const char *stamp = stamp_of(display, wire->time);
    char *fraction = stpcpy(mempcpy(text, stamp, STAMP_LENGTH), ".");
    out_uint(out, "number", wire->number);
    out_span(out, "time", text,
             stpcpy(digits_padded(fraction, wire->time % SECOND, 9), stamp + STAMP_LENGTH));
    out_span(out, "from", text, address_spell(text, &packet->from));
    out_span(out, "to", text, address_spell(text, &packet->to));
    if (wire->mad) {
        out_span(out, "class", text, spell_class(text, packet));
        out_span(out, "attribute", text, spell_attribute(text, packet));
    }
    if (wire->mad && mad_is_response(wire->mad))
        out_name(out, "status", status_words(mad_mgmt_class(wire->mad), mad_result(wire->mad)));
    out_uint(out, "length", wire->length);
    out_uint(out, "payload_length", wire->payload_length);
    out_name(out, "icrc", verdict_names[wire->icrc]);
    if (wire->lrh)
        out_name(out, "vcrc", verdict_names[wire->vcrc]);
    if (wire->malformed)
        out_name(out, "malformed", wire->malformed);
    if (wire->is_snapped)
        out_bool(out, "captured_in_part", true);
    if (wire->lost_before)
        out_uint(out, "dropped_before", wire->lost_before);
}

void show_fields(struct display *display, const struct packet *packet)
{
    out_object(display->out, NULL);
    show_facts(display, packet);
    for (unsigned i = 0; i < packet->wire.header_count; i++)
        show_layer(display, &packet->wire.headers[i], WIRE_ALL_COMPONENTS);
    if (packet->wire.mad)
        show_message(display, packet);
    out_end(display->out);
}
