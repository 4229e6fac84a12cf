/* The performance agent. Each attribute is a view of the port's tallies, stated once below. */
#include "sim/device.h"
#include "sim/services.h"
#include "sim/tally.h"
#include "wire/perf.h"

enum { MOST_COLUMNS = 22, MOST_SLOTS = 64, JUNK = 0x5a };

/* Flows are reliable Sends of two packets each. */
enum { OPCODE_SEND_FIRST = 0x00, OPCODE_SEND_LAST = 0x02 };

/* A field has one slot, or one for each item. Bit n of the selection resets slot n. */
struct view {
    const struct wire_layout *layout;
    uint8_t first_field;
    uint8_t filter; /* enum tally_filter; for fields with items, what an item stands for */
    uint8_t counters[MOST_COLUMNS];
    bool by_opcode;
};

#define PORT_ERRORS                                                                  \
    SIM_SYMBOL_ERRORS, SIM_LINK_RECOVERIES, SIM_LINK_DOWNED, SIM_RCV_ERRORS,         \
        SIM_REMOTE_PHYSICAL_ERRORS, SIM_RELAY_ERRORS, SIM_XMIT_DISCARDS,             \
        SIM_XMIT_CONSTRAINT_ERRORS, SIM_RCV_CONSTRAINT_ERRORS, SIM_INTEGRITY_ERRORS, \
        SIM_EXCESSIVE_OVERRUNS, SIM_VL15_DROPPED
#define PORT_DATA SIM_XMIT_DATA, SIM_RCV_DATA, SIM_XMIT_PKTS, SIM_RCV_PKTS
#define VIEW(P, first, filter, ...)                 \
    &P##_layout, P##_field_##first, TALLY_##filter, \
    {                                               \
        __VA_ARGS__                                 \
    }

/* clang-format off */
static const struct view views[] = {
    [ATTR_PORT_COUNTERS] = {VIEW(port_counters, symbol_errors, ALL,
        PORT_ERRORS, PORT_DATA, SIM_XMIT_WAIT, SIM_QP1_DROPPED), false},
    [ATTR_PORT_COUNTERS_EXT] = {VIEW(port_counters_ext, xmit_data, ALL,
        PORT_DATA, SIM_UNICAST_XMIT_PKTS, SIM_UNICAST_RCV_PKTS, SIM_MULTICAST_XMIT_PKTS,
        SIM_MULTICAST_RCV_PKTS, PORT_ERRORS, SIM_XMIT_WAIT, SIM_QP1_DROPPED), false},
    [ATTR_RCV_ERROR_DETAILS] = {VIEW(rcv_error_details, local_physical_errors, ALL,
        SIM_LOCAL_PHYSICAL_ERRORS, SIM_MALFORMED_PACKETS, SIM_BUFFER_OVERRUNS,
        SIM_DLID_MAPPING_ERRORS, SIM_VL_MAPPING_ERRORS, SIM_LOOPING_ERRORS), false},
    [ATTR_XMIT_DISCARD_DETAILS] = {VIEW(xmit_discard_details, inactive_discards, ALL,
        SIM_INACTIVE_DISCARDS, SIM_MTU_DISCARDS, SIM_LIFETIME_DISCARDS, SIM_HOQ_DISCARDS), false},
    [ATTR_EXT_SPEEDS_COUNTERS] = {VIEW(ext_speeds_counters, sync_header_errors, OF_VL,
        SIM_SYNC_HEADER_ERRORS, SIM_UNKNOWN_BLOCKS, SIM_ERRORS_DETECTED, SIM_FEC_CORRECTABLE,
        SIM_FEC_UNCORRECTABLE, SIM_FEC_CORRECTABLE, SIM_FEC_UNCORRECTABLE, SIM_FEC_CORRECTABLE),
        false},
    [ATTR_FLOW_CONTROL_COUNTERS] = {VIEW(flow_control_counters, xmit_flow_pkts, ALL,
        SIM_XMIT_FLOW_PKTS, SIM_RCV_FLOW_PKTS), false},
    [ATTR_RCV_CONGESTION] = {VIEW(rcv_congestion, fecn_pkts, ALL,
        SIM_FECN_PKTS, SIM_BECN_PKTS), false},
    [ATTR_XMIT_CONGESTION] = {VIEW(xmit_congestion, time_congested, ALL, SIM_TIME_CONGESTED), false},
    [ATTR_OP_RCV_COUNTERS] = {VIEW(op_rcv_counters, rcv_pkts, FLOWS,
        SIM_RCV_PKTS, SIM_RCV_DATA), true},
    [ATTR_VL_OP_PACKETS] = {VIEW(vl_op_packets, vl, OF_VL, SIM_RCV_PKTS), true},
    [ATTR_VL_OP_DATA] = {VIEW(vl_op_data, vl, OF_VL, SIM_RCV_DATA), true},
    [ATTR_VL_FLOW_UPDATE_ERRORS] = {VIEW(vl_flow_update_errors, vl, OF_VL,
        SIM_FLOW_UPDATE_ERRORS), false},
    [ATTR_VL_XMIT_WAIT] = {VIEW(vl_xmit_wait, vl, OF_VL, SIM_XMIT_WAIT), false},
    [ATTR_VL_CONGESTION] = {VIEW(vl_congestion, vl, OF_VL, SIM_CONGESTION_DISCARDS), false},
    [ATTR_VL_XMIT_CONGESTION] = {VIEW(vl_xmit_congestion, vl, OF_VL, SIM_TIME_CONGESTED), false},
    [ATTR_SL_RCV_FECN] = {VIEW(sl_rcv_fecn, sl, OF_SL, SIM_FECN_PKTS), false},
    [ATTR_SL_RCV_BECN] = {VIEW(sl_rcv_becn, sl, OF_SL, SIM_BECN_PKTS), false},
    [ATTR_XMIT_DATA_SL] = {VIEW(xmit_data_sl, sl, OF_SL, SIM_XMIT_DATA), false},
    [ATTR_RCV_DATA_SL] = {VIEW(rcv_data_sl, sl, OF_SL, SIM_RCV_DATA), false},
};
/* clang-format on */

struct query {
    const struct view *view;
    unsigned attribute;
    unsigned opcode;
    uint64_t to_reset;
    uint64_t sums[MOST_SLOTS];
};

static uint64_t selection(unsigned attribute, const void *data)
{
    switch (attribute) {
    case ATTR_PORT_COUNTERS:
        return port_counters_counter_select(data) | (uint64_t)port_counters_counter_select2(data)
                                                        << 16;
    case ATTR_PORT_COUNTERS_EXT:
        return (port_counters_ext_counter_select(data) & UINT8_MAX) |
               (uint64_t)port_counters_ext_counter_select2(data) << 8;
    case ATTR_EXT_SPEEDS_COUNTERS:
        return ext_speeds_counters_counter_select(data);
    default:
        return port_counters_counter_select(data);
    }
}

/* Returns the number of slots. */
static unsigned read_slots(const struct sim *sim, const struct device_port *port,
                           const struct query *query, uint64_t *values)
{
    const struct view *view = query->view;
    struct reading whole, lane;
    tally_read(sim, port, view->filter == TALLY_FLOWS ? TALLY_FLOWS : TALLY_ALL, 0, &whole);
    unsigned slots = 0;
    for (unsigned column = 0; view->first_field + column < view->layout->field_count; column++) {
        unsigned items = view->layout->fields[view->first_field + column].count;
        if (!items)
            values[slots++] = whole.of[view->counters[column]];
        for (unsigned item = 0; item < items; item++) {
            tally_read(sim, port, view->filter, item, &lane);
            values[slots++] = lane.of[view->counters[column]];
        }
    }
    bool is_sent = query->opcode == OPCODE_SEND_FIRST || query->opcode == OPCODE_SEND_LAST;
    for (unsigned slot = 0; view->by_opcode && slot < slots; slot++)
        values[slot] = is_sent ? values[slot] / 2 : 0;
    return slots;
}

static uint32_t first_field_key(const struct query *query)
{
    return (query->attribute << 8 | query->opcode) * MOST_SLOTS;
}

static void reset_slot(struct device_port *port, uint32_t field, uint64_t value)
{
    struct port_memory *memory = port_memory(port);
    FOR_EACH (baseline, memory->baselines) {
        if (baseline->field == field) {
            baseline->value = value;
            return;
        }
    }
    ARRAY_PUSH(memory->baselines, (struct baseline){field, value});
}

static void include_port(const struct sim *sim, struct device_port *port, struct query *query)
{
    uint64_t values[MOST_SLOTS] = {0};
    unsigned slots = read_slots(sim, port, query, values);
    uint32_t first = first_field_key(query);
    for (unsigned slot = 0; query->to_reset && slot < slots; slot++)
        if (query->to_reset >> slot & 1 && values[slot])
            reset_slot(port, first + slot, values[slot]);
    if (port->memory)
        FOR_EACH (baseline, port->memory->baselines)
            if (baseline->field - first < slots)
                values[baseline->field - first] -= baseline->value;
    for (unsigned slot = 0; slot < slots; slot++)
        query->sums[slot] = add_saturating(query->sums[slot], values[slot]);
}

/* Whether a field holds a counter on this device. */
static bool is_offered(const struct device *device, unsigned attribute, unsigned field)
{
    if (attribute == ATTR_PORT_COUNTERS_EXT && field >= port_counters_ext_field_symbol_errors)
        return device->perf_mask2 & PERF_CAP2_EXTENDED_ERRORS;
    if (attribute == ATTR_PORT_COUNTERS_EXT && field >= port_counters_ext_field_unicast_xmit_pkts)
        return device->perf_mask & PERF_CAP_EXTENDED;
    if (attribute == ATTR_PORT_COUNTERS && field == port_counters_field_xmit_wait)
        return device->perf_mask & PERF_CAP_XMIT_WAIT;
    if (attribute == ATTR_PORT_COUNTERS && field == port_counters_field_qp1_dropped)
        return device->perf_mask & PERF_CAP_QP1_DROPPED;
    return true;
}

static void write_slots(const struct device_request *request, const struct query *query)
{
    const struct wire_layout *layout = query->view->layout;
    const uint64_t *sum = query->sums;
    for (unsigned index = query->view->first_field; index < layout->field_count; index++) {
        const struct wire_field *field = &layout->fields[index];
        bool offered = is_offered(request->device, query->attribute, index);
        uint64_t most = UINT64_MAX >> (64 - field->bits);
        for (unsigned item = 0; item == 0 || item < field->count; item++, sum++) {
            uint64_t value = offered ? earlier(*sum, most) : most / UINT8_MAX * JUNK;
            wire_put(request->data, field->offset + item * field->bits, field->bits, value);
        }
    }
}

static bool has_attribute(const struct device *device, unsigned attribute)
{
    switch (attribute) {
    case ATTR_PORT_COUNTERS_EXT:
        return device->perf_mask & (PERF_CAP_EXTENDED | PERF_CAP_EXTENDED_NO_CASTS);
    case ATTR_EXT_SPEEDS_COUNTERS:
        return device->top_speed >= SPEED_FDR;
    case ATTR_VL_CONGESTION:
        return device_is_switch(device);
    default:
        return attribute < COUNT_OF(views) && views[attribute].layout;
    }
}

static unsigned counters(struct device_request *request, unsigned attribute)
{
    if (!has_attribute(request->device, attribute))
        return STATUS_BAD_ATTRIBUTE;
    const void *data = request->data;
    struct query query = {
        .view = &views[attribute],
        .attribute = attribute,
        .opcode = views[attribute].by_opcode ? op_rcv_counters_op_code(data) : 0,
        .to_reset = request->is_set ? selection(attribute, data) : 0,
    };
    unsigned number = port_counters_port_select(data);
    if (number == PERF_ALL_PORTS && (request->device->perf_mask & PERF_CAP_ALL_PORTS)) {
        for (number = 1; number <= request->device->port_count; number++)
            include_port(request->sim, request_port(request, number), &query);
    } else if (request_port(request, number)) {
        include_port(request->sim, request_port(request, number), &query);
    } else {
        return STATUS_BAD_VALUE;
    }
    write_slots(request, &query);
    return 0;
}

unsigned pma_answer(struct device_request *request, unsigned attribute)
{
    if (request->modifier)
        return STATUS_BAD_VALUE;
    switch (attribute) {
    case ATTR_CLASS_PORT_INFO:
        service_class_port_info(request, PERF_CLASS_VERSION, request->device->perf_mask,
                                request->device->perf_mask2);
        return 0;
    case ATTR_SAMPLES_CONTROL:
        return pma_samples_control(request);
    case ATTR_SAMPLES_RESULT:
        return pma_samples_result(request);
    default:
        return counters(request, attribute);
    }
}
