/* Performance management: a port's counters. */
#pragma once

#include "wire/general.h"

enum { PERF_CLASS_VERSION = 1, PERF_DATA_SIZE = 192, PERF_ALL_PORTS = 255 };

enum perf_attribute {
    ATTR_SAMPLES_CONTROL = 0x0010,
    ATTR_SAMPLES_RESULT = 0x0011,
    ATTR_PORT_COUNTERS = 0x0012,
    ATTR_RCV_ERROR_DETAILS = 0x0015,
    ATTR_XMIT_DISCARD_DETAILS = 0x0016,
    ATTR_OP_RCV_COUNTERS = 0x0017,
    ATTR_FLOW_CONTROL_COUNTERS = 0x0018,
    ATTR_VL_OP_PACKETS = 0x0019,
    ATTR_VL_OP_DATA = 0x001a,
    ATTR_VL_FLOW_UPDATE_ERRORS = 0x001b,
    ATTR_VL_XMIT_WAIT = 0x001c,
    ATTR_PORT_COUNTERS_EXT = 0x001d,
    ATTR_EXT_SPEEDS_COUNTERS = 0x001f,
    ATTR_VL_CONGESTION = 0x0030,
    ATTR_RCV_CONGESTION = 0x0031,
    ATTR_SL_RCV_FECN = 0x0032,
    ATTR_SL_RCV_BECN = 0x0033,
    ATTR_XMIT_CONGESTION = 0x0034,
    ATTR_VL_XMIT_CONGESTION = 0x0035,
    ATTR_XMIT_DATA_SL = 0x0036,
    ATTR_RCV_DATA_SL = 0x0037,
};

/* In ClassPortInfo. A counter whose bit is clear may hold junk. */
enum perf_capability {
    PERF_CAP_ALL_PORTS = 1 << 8,
    PERF_CAP_EXTENDED = 1 << 9,
    PERF_CAP_EXTENDED_NO_CASTS = 1 << 10, /* without the unicast and multicast four */
    PERF_CAP_SAMPLES_ONLY = 1 << 11,
    PERF_CAP_XMIT_WAIT = 1 << 12,
    PERF_CAP_INHIBIT_LIMITED_PKEY_ERRORS = 1 << 13,
    PERF_CAP_RS_FEC = 1 << 14,
    PERF_CAP_QP1_DROPPED = 1 << 15,
};

enum perf_capability2 { PERF_CAP2_PM_KEY = 1 << 0, PERF_CAP2_EXTENDED_ERRORS = 1 << 1 };

/* What a sample may count. */
enum sample_counter {
    SAMPLE_XMIT_DATA = 1,
    SAMPLE_RCV_DATA,
    SAMPLE_XMIT_PKTS,
    SAMPLE_RCV_PKTS,
    SAMPLE_XMIT_WAIT,
};

/* clang-format off */
#define PERF_MAD(F, P)                      \
    F(P, EMBED, header,   0, mad)           \
    F(P, NUM,   pm_key, 192,   64, KEY)     \
    F(P, BYTES, data,   512, 1536, DATA)
WIRE_LAYOUT(perf_mad, "PerformanceMAD", MAD_SIZE, PERF_MAD);

/* How nearly every attribute starts. A Set clears the counters selected, bit 0 being the first. */
#define PERF_SELECT(F, P)                       \
    F(P, NUM, port_select,     8,  8, DEC)      \
    F(P, NUM, counter_select, 16, 16, HEX)

/* The counters stand in the order of their select bits; the last two are CounterSelect2's.
 * They stick at all ones. Data counts words of four bytes. */
#define PORT_COUNTERS(F, P)                                      \
    PERF_SELECT(F, P)                                            \
    F(P, NUM, counter_select2,                 144,  8, HEX)     \
    F(P, NUM, symbol_errors,                    32, 16, DEC)     \
    F(P, NUM, link_error_recoveries,            48,  8, DEC)     \
    F(P, NUM, link_downed,                      56,  8, DEC)     \
    F(P, NUM, rcv_errors,                       64, 16, DEC)     \
    F(P, NUM, rcv_remote_physical_errors,       80, 16, DEC)     \
    F(P, NUM, rcv_switch_relay_errors,          96, 16, DEC)     \
    F(P, NUM, xmit_discards,                   112, 16, DEC)     \
    F(P, NUM, xmit_constraint_errors,          128,  8, DEC)     \
    F(P, NUM, rcv_constraint_errors,           136,  8, DEC)     \
    F(P, NUM, local_link_integrity_errors,     152,  4, DEC)     \
    F(P, NUM, excessive_buffer_overrun_errors, 156,  4, DEC)     \
    F(P, NUM, vl15_dropped,                    176, 16, DEC)     \
    F(P, NUM, xmit_data,                       192, 32, DEC)     \
    F(P, NUM, rcv_data,                        224, 32, DEC)     \
    F(P, NUM, xmit_pkts,                       256, 32, DEC)     \
    F(P, NUM, rcv_pkts,                        288, 32, DEC)     \
    F(P, NUM, xmit_wait,                       320, 32, DEC)     \
    F(P, NUM, qp1_dropped,                     160, 16, DEC)
WIRE_LAYOUT(port_counters, "PortCounters", 44, PORT_COUNTERS);

/* From symbol_errors on, they need PERF_CAP2_EXTENDED_ERRORS and are CounterSelect2's. */
#define PORT_COUNTERS_EXT(F, P)                                  \
    PERF_SELECT(F, P)                                            \
    F(P, NUM, counter_select2,                   32, 32, HEX)    \
    F(P, NUM, xmit_data,                         64, 64, DEC)    \
    F(P, NUM, rcv_data,                         128, 64, DEC)    \
    F(P, NUM, xmit_pkts,                        192, 64, DEC)    \
    F(P, NUM, rcv_pkts,                         256, 64, DEC)    \
    F(P, NUM, unicast_xmit_pkts,                320, 64, DEC)    \
    F(P, NUM, unicast_rcv_pkts,                 384, 64, DEC)    \
    F(P, NUM, multicast_xmit_pkts,              448, 64, DEC)    \
    F(P, NUM, multicast_rcv_pkts,               512, 64, DEC)    \
    F(P, NUM, symbol_errors,                    576, 64, DEC)    \
    F(P, NUM, link_error_recoveries,            640, 64, DEC)    \
    F(P, NUM, link_downed,                      704, 64, DEC)    \
    F(P, NUM, rcv_errors,                       768, 64, DEC)    \
    F(P, NUM, rcv_remote_physical_errors,       832, 64, DEC)    \
    F(P, NUM, rcv_switch_relay_errors,          896, 64, DEC)    \
    F(P, NUM, xmit_discards,                    960, 64, DEC)    \
    F(P, NUM, xmit_constraint_errors,          1024, 64, DEC)    \
    F(P, NUM, rcv_constraint_errors,           1088, 64, DEC)    \
    F(P, NUM, local_link_integrity_errors,     1152, 64, DEC)    \
    F(P, NUM, excessive_buffer_overrun_errors, 1216, 64, DEC)    \
    F(P, NUM, vl15_dropped,                    1280, 64, DEC)    \
    F(P, NUM, xmit_wait,                       1344, 64, DEC)    \
    F(P, NUM, qp1_dropped,                     1408, 64, DEC)
WIRE_LAYOUT(port_counters_ext, "PortCountersExtended", 184, PORT_COUNTERS_EXT);

#define RCV_ERROR_DETAILS(F, P)                       \
    PERF_SELECT(F, P)                                 \
    F(P, NUM, local_physical_errors,    32, 16, DEC)  \
    F(P, NUM, malformed_packet_errors,  48, 16, DEC)  \
    F(P, NUM, buffer_overrun_errors,    64, 16, DEC)  \
    F(P, NUM, dlid_mapping_errors,      80, 16, DEC)  \
    F(P, NUM, vl_mapping_errors,        96, 16, DEC)  \
    F(P, NUM, looping_errors,          112, 16, DEC)
WIRE_LAYOUT(rcv_error_details, "PortRcvErrorDetails", 16, RCV_ERROR_DETAILS);

#define XMIT_DISCARD_DETAILS(F, P)                     \
    PERF_SELECT(F, P)                                  \
    F(P, NUM, inactive_discards,        32, 16, DEC)   \
    F(P, NUM, neighbor_mtu_discards,    48, 16, DEC)   \
    F(P, NUM, switch_lifetime_discards, 64, 16, DEC)   \
    F(P, NUM, hoq_lifetime_discards,    80, 16, DEC)
WIRE_LAYOUT(xmit_discard_details, "PortXmitDiscardDetails", 12, XMIT_DISCARD_DETAILS);

/* These three count the packets of one opcode. */
#define PERF_OP_SELECT(F, P)         \
    F(P, NUM, op_code, 0, 8, HEX)    \
    PERF_SELECT(F, P)

#define OP_RCV_COUNTERS(F, P)           \
    PERF_OP_SELECT(F, P)                \
    F(P, NUM, rcv_pkts, 32, 32, DEC)    \
    F(P, NUM, rcv_data, 64, 32, DEC)
WIRE_LAYOUT(op_rcv_counters, "PortOpRcvCounters", 12, OP_RCV_COUNTERS);

#define VL_OP_PACKETS(F, P) PERF_OP_SELECT(F, P) F(P, ARRAY, vl, 32, 16, DEC, 16)
WIRE_LAYOUT(vl_op_packets, "PortVLOpPackets", 36, VL_OP_PACKETS);

#define VL_OP_DATA(F, P) PERF_OP_SELECT(F, P) F(P, ARRAY, vl, 32, 32, DEC, 16)
WIRE_LAYOUT(vl_op_data, "PortVLOpData", 68, VL_OP_DATA);

#define FLOW_CONTROL_COUNTERS(F, P)          \
    PERF_SELECT(F, P)                        \
    F(P, NUM, xmit_flow_pkts, 32, 32, DEC)   \
    F(P, NUM, rcv_flow_pkts,  64, 32, DEC)
WIRE_LAYOUT(flow_control_counters, "PortFlowCtlCounters", 12, FLOW_CONTROL_COUNTERS);

#define VL_FLOW_UPDATE_ERRORS(F, P) PERF_SELECT(F, P) F(P, ARRAY, vl, 32, 2, DEC, 16)
WIRE_LAYOUT(vl_flow_update_errors, "PortVLXmitFlowCtlUpdateErrors", 8, VL_FLOW_UPDATE_ERRORS);

#define PERF_PER_VL(F, P) PERF_SELECT(F, P) F(P, ARRAY, vl, 32, 16, DEC, 16)
WIRE_LAYOUT(vl_xmit_wait, "PortVLXmitWaitCounters", 36, PERF_PER_VL);
WIRE_LAYOUT(vl_congestion, "SwPortVLCongestion", 36, PERF_PER_VL);

#define PERF_PER_SL(F, P) PERF_SELECT(F, P) F(P, ARRAY, sl, 32, 32, DEC, 16)
WIRE_LAYOUT(xmit_data_sl, "PortXmitDataSL", 68, PERF_PER_SL);
WIRE_LAYOUT(rcv_data_sl, "PortRcvDataSL", 68, PERF_PER_SL);
WIRE_LAYOUT(sl_rcv_fecn, "PortSLRcvFECN", 68, PERF_PER_SL);
WIRE_LAYOUT(sl_rcv_becn, "PortSLRcvBECN", 68, PERF_PER_SL);

#define RCV_CONGESTION(F, P)             \
    PERF_SELECT(F, P)                    \
    F(P, NUM, fecn_pkts, 32, 32, DEC)    \
    F(P, NUM, becn_pkts, 64, 32, DEC)
WIRE_LAYOUT(rcv_congestion, "PortRcvConCtrl", 12, RCV_CONGESTION);

#define XMIT_CONGESTION(F, P) PERF_SELECT(F, P) F(P, NUM, time_congested, 32, 32, DEC)
WIRE_LAYOUT(xmit_congestion, "PortXmitConCtrl", 8, XMIT_CONGESTION);

#define VL_XMIT_CONGESTION(F, P) PERF_SELECT(F, P) F(P, ARRAY, vl, 32, 32, DEC, 15)
WIRE_LAYOUT(vl_xmit_congestion, "PortVLXmitTimeCong", 64, VL_XMIT_CONGESTION);

/* The arrays go by lane. On a link that runs Reed-Solomon FEC, fec_correctable counts symbols
 * rather than blocks, the other two arrays are reserved, and only then do the last three count. */
#define EXT_SPEEDS_COUNTERS(F, P)                                  \
    F(P, NUM,   port_select,                      8,  8, DEC)      \
    F(P, NUM,   counter_select,                  64, 64, HEX)      \
    F(P, NUM,   sync_header_errors,             128, 16, DEC)      \
    F(P, NUM,   unknown_blocks,                 144, 16, DEC)      \
    F(P, ARRAY, errors_detected,                160, 16, DEC, 12)  \
    F(P, ARRAY, fec_correctable,                352, 32, DEC, 12)  \
    F(P, ARRAY, fec_uncorrectable,              736, 32, DEC, 12)  \
    F(P, NUM,   port_fec_correctable_blocks,   1120, 32, DEC)      \
    F(P, NUM,   port_fec_uncorrectable_blocks, 1152, 32, DEC)      \
    F(P, NUM,   port_fec_corrected_symbols,    1184, 32, DEC)
WIRE_LAYOUT(ext_speeds_counters, "PortExtendedSpeedsCounters", 152, EXT_SPEEDS_COUNTERS);

#define SAMPLES_CONTROL(F, P)                                 \
    F(P, NUM,   op_code,                    0,  8, HEX)       \
    F(P, NUM,   port_select,                8,  8, DEC)       \
    F(P, NUM,   tick,                      16,  8, DEC)       \
    F(P, NUM,   counter_width,             29,  3, DEC)       \
    F(P, NUM,   counter_mask0,             34,  3, HEX)       \
    F(P, NUM,   counter_masks_1_to_9,      37, 27, HEX)       \
    F(P, NUM,   counter_masks_10_to_14,    65, 15, HEX)       \
    F(P, NUM,   sample_mechanisms,         80,  8, DEC)       \
    F(P, NUM,   sample_status,             94,  2, DEC)       \
    F(P, NUM,   option_mask,               96, 64, HEX)       \
    F(P, NUM,   vendor_mask,              160, 64, HEX)       \
    F(P, NUM,   sample_start,             224, 32, DEC)       \
    F(P, NUM,   sample_interval,          256, 32, DEC)       \
    F(P, NUM,   tag,                      288, 16, HEX)       \
    F(P, ARRAY, counter_select,           304, 16, HEX, 15)   \
    F(P, NUM,   samples_only_option_mask, 576, 64, HEX)
WIRE_LAYOUT(samples_control, "PortSamplesControl", 80, SAMPLES_CONTROL);

#define SAMPLES_RESULT(F, P)                      \
    F(P, NUM,   tag,            0, 16, HEX)       \
    F(P, NUM,   sample_status, 30,  2, DEC)       \
    F(P, ARRAY, counter,       32, 32, DEC, 15)
WIRE_LAYOUT(samples_result, "PortSamplesResult", 64, SAMPLES_RESULT);
/* clang-format on */
