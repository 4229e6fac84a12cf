#include "scan/sample.h"

enum { BYTES_PER_WORD = 4, ABSENT = 0xff };

/* Where a counter is in one attribute, and its bit in CounterSelect, or 16 more in CounterSelect2.
 */
struct place {
    uint8_t field;
    uint8_t select;
};

struct counter_row {
    const char *name;
    struct place basic;
    struct place extended;
};

/* clang-format off */
#define IN_BOTH(name, field, basic_select, extended_select) \
    {name, {port_counters_field_##field, basic_select}, {port_counters_ext_field_##field, extended_select}}
#define ERROR_ROW(field, select) IN_BOTH(#field, field, select, 16 + (select))
#define EXTENDED_ONLY(name, field, select) {name, {ABSENT, 0}, {port_counters_ext_field_##field, select}}

static const struct counter_row rows[COUNTER_COUNT] = {
    ERROR_ROW(symbol_errors, 0),
    ERROR_ROW(link_error_recoveries, 1),
    ERROR_ROW(link_downed, 2),
    ERROR_ROW(rcv_errors, 3),
    ERROR_ROW(rcv_remote_physical_errors, 4),
    ERROR_ROW(rcv_switch_relay_errors, 5),
    ERROR_ROW(xmit_discards, 6),
    ERROR_ROW(xmit_constraint_errors, 7),
    ERROR_ROW(rcv_constraint_errors, 8),
    ERROR_ROW(local_link_integrity_errors, 9),
    ERROR_ROW(excessive_buffer_overrun_errors, 10),
    ERROR_ROW(vl15_dropped, 11),
    IN_BOTH("qp1_dropped",  qp1_dropped, 17, 29),
    IN_BOTH("xmit_wait",    xmit_wait,   16, 28),
    IN_BOTH("xmit_bytes",   xmit_data,   12, 0),
    IN_BOTH("rcv_bytes",    rcv_data,    13, 1),
    IN_BOTH("xmit_packets", xmit_pkts,   14, 2),
    IN_BOTH("rcv_packets",  rcv_pkts,    15, 3),
    EXTENDED_ONLY("multicast_xmit_packets", multicast_xmit_pkts, 6),
    EXTENDED_ONLY("multicast_rcv_packets",  multicast_rcv_pkts,  7),
};
/* clang-format on */

/* The unicast counts are not kept, being the rest of the packets, but are cleared with them. */
enum { SELECT_MULTICAST = 0xc0, MULTICAST_TO_UNICAST_SHIFT = 2 };

const char *counter_name(enum counter counter)
{
    return rows[counter].name;
}

const char *sample_state_text(enum sample_state state)
{
    static const char *const texts[] = {
        [SAMPLE_UNASKED] = "was not asked",
        [SAMPLE_WANTED] = "was not asked",
        [SAMPLE_READ] = "was read",
        [SAMPLE_UNROUTED] = "has no LID or no active link",
        [SAMPLE_SILENT] = "does not answer",
        [SAMPLE_REFUSED] = "refuses to give its counters",
        [SAMPLE_MISADDRESSED] = "has a LID that another port has too",
    };
    return texts[state];
}

static void take(struct sample *sample, enum counter counter, uint64_t value, unsigned bits)
{
    bool saturated = value == UINT64_MAX >> (64 - bits);
    if ((counter == COUNTER_XMIT_BYTES || counter == COUNTER_RCV_BYTES) &&
        __builtin_mul_overflow(value, BYTES_PER_WORD, &value)) {
        value = UINT64_MAX;
        saturated = true;
    }
    sample->value[counter] = value;
    sample->offered |= COUNTER_BIT(counter);
    sample->saturated |= saturated ? COUNTER_BIT(counter) : 0;
}

void sample_take_basic(struct sample *sample, const struct port_counters *reply, uint32_t set)
{
    for (; set; set &= set - 1) {
        enum counter counter = (enum counter)__builtin_ctz(set);
        const struct wire_field *field = &port_counters_layout.fields[rows[counter].basic.field];
        take(sample, counter, wire_get(reply->bytes, field->offset, field->bits), field->bits);
    }
}

void sample_take_extended(struct sample *sample, const struct port_counters_ext *reply,
                          uint32_t set)
{
    for (; set; set &= set - 1) {
        enum counter counter = (enum counter)__builtin_ctz(set);
        unsigned offset = port_counters_ext_layout.fields[rows[counter].extended.field].offset;
        take(sample, counter, wire_get(reply->bytes + offset / 8, 0, 64), 64);
    }
}

static uint32_t select_bits(uint32_t set, bool extended)
{
    uint32_t bits = 0;
    for (; set; set &= set - 1) {
        const struct counter_row *row = &rows[__builtin_ctz(set)];
        bits |= UINT32_C(1) << (extended ? row->extended.select : row->basic.select);
    }
    return bits;
}

void counters_select_basic(struct port_counters *request, uint32_t set)
{
    uint32_t bits = select_bits(set, false);
    port_counters_set_counter_select(request, bits & UINT16_MAX);
    port_counters_set_counter_select2(request, bits >> 16);
}

void counters_select_extended(struct port_counters_ext *request, uint32_t set)
{
    uint32_t bits = select_bits(set, true);
    bits |= (bits & SELECT_MULTICAST) >> MULTICAST_TO_UNICAST_SHIFT;
    port_counters_ext_set_counter_select(request, bits & UINT16_MAX);
    port_counters_ext_set_counter_select2(request, bits >> 16);
}
