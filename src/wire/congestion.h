/* Congestion control. */
#pragma once

#include "wire/general.h"

enum { CONGESTION_CLASS_VERSION = 2 };

enum congestion_attribute {
    ATTR_CONGESTION_INFO = 0x0011,
    ATTR_CONGESTION_KEY_INFO = 0x0012,
    ATTR_CONGESTION_LOG = 0x0013,
    ATTR_SWITCH_CONGESTION = 0x0014,
    ATTR_SWITCH_PORT_CONGESTION = 0x0015,
    ATTR_CA_CONGESTION = 0x0016,
    ATTR_CONGESTION_TABLE = 0x0017,
    ATTR_CONGESTION_TIME_STAMP = 0x0018,
};

/* In ClassPortInfo. */
enum { CONGESTION_CAP_ENHANCED_PORT0 = 1 << 8 };

enum congestion_log_type { CONGESTION_LOG_SWITCH = 1, CONGESTION_LOG_CA = 2 };

/* The layout of a CongestionLog's details; never NULL. */
const struct wire_layout *congestion_log_details_layout(const void *log);

/* clang-format off */

/* CongestionLog alone starts at log_data, and runs on through data. */
#define CONGESTION_MAD(F, P)                 \
    F(P, EMBED, header,     0, mad)          \
    F(P, NUM,   cc_key,   192,   64, KEY)    \
    F(P, BYTES, log_data, 256,  256, DATA)   \
    F(P, BYTES, data,     512, 1536, DATA)
WIRE_LAYOUT(congestion_mad, "CongestionMAD", MAD_SIZE, CONGESTION_MAD);

#define CONGESTION_INFO(F, P)                  \
    F(P, NUM, flags,              0, 16, HEX)  \
    F(P, NUM, control_table_cap, 16,  8, DEC)
WIRE_LAYOUT(congestion_info, "CongestionInfo", 4, CONGESTION_INFO);

#define CONGESTION_KEY_INFO(F, P)            \
    F(P, NUM, cc_key,        0, 64, KEY)     \
    F(P, NUM, protect_bit,  64,  1, DEC)     \
    F(P, NUM, lease_period, 80, 16, DEC)     \
    F(P, NUM, violations,   96, 16, DEC)
WIRE_LAYOUT(congestion_key_info, "CongestionKeyInfo", 16, CONGESTION_KEY_INFO);

#define SWITCH_LOG_EVENT(F, P)             \
    F(P, NUM, slid,        0, 16, LID)     \
    F(P, NUM, dlid,       16, 16, LID)     \
    F(P, NUM, sl,         32,  4, DEC)     \
    F(P, NUM, time_stamp, 64, 32, DEC)
WIRE_LAYOUT(switch_log_event, "SwitchCongestionEvent", 12, SWITCH_LOG_EVENT);

/* As libibmad has it. OpenSM's header has the SL in the second word, and no local LID. */
#define CA_LOG_EVENT(F, P)                   \
    F(P, NUM, local_qp,      0, 24, DEC)     \
    F(P, NUM, sl,           24,  4, DEC)     \
    F(P, NUM, service_type, 28,  4, DEC)     \
    F(P, NUM, remote_qp,    32, 24, DEC)     \
    F(P, NUM, local_lid,    64, 16, LID)     \
    F(P, NUM, remote_lid,   80, 16, LID)     \
    F(P, NUM, time_stamp,   96, 32, DEC)
WIRE_LAYOUT(ca_log_event, "CACongestionEvent", 16, CA_LOG_EVENT);

/* Offsets in these two count from byte 2 of the log. */
#define SWITCH_LOG(F, P)                                  \
    F(P, NUM,   event_count,   0,  16, DEC)               \
    F(P, NUM,   time_stamp,   16,  32, DEC)               \
    F(P, BYTES, port_map,     48, 256, RAW)               \
    F(P, LIST,  event,       304, switch_log_event, 15)
WIRE_LAYOUT(switch_log, "SwitchCongestionLog", 218, SWITCH_LOG);

#define CA_LOG(F, P)                               \
    F(P, NUM,  event_count,  0, 16, DEC)           \
    F(P, NUM,  event_map,   16, 16, HEX)           \
    F(P, NUM,  time_stamp,  48, 32, DEC)           \
    F(P, LIST, event,       80, ca_log_event, 13)
WIRE_LAYOUT(ca_log, "CACongestionLog", 218, CA_LOG);

#define CONGESTION_LOG(F, P)                                          \
    F(P, NUM,    log_type,   0,    8, DEC)                            \
    F(P, NUM,    flags,      8,    8, HEX)                            \
    F(P, CHOICE, details,   16, 1744, congestion_log_details_layout)  \
    F(P, VIEW,   of_switch, 16, switch_log)                           \
    F(P, VIEW,   of_ca,     16, ca_log)
WIRE_LAYOUT(congestion_log, "CongestionLog", 220, CONGESTION_LOG);

#define SWITCH_CONGESTION(F, P)                    \
    F(P, NUM,   control_map,       0,  32, HEX)    \
    F(P, BYTES, victim_mask,      32, 256, RAW)    \
    F(P, BYTES, credit_mask,     288, 256, RAW)    \
    F(P, NUM,   threshold,       544,   4, DEC)    \
    F(P, NUM,   packet_size,     552,   8, DEC)    \
    F(P, NUM,   cs_threshold,    560,   4, DEC)    \
    F(P, NUM,   cs_return_delay, 576,  16, HEX)    \
    F(P, NUM,   marking_rate,    592,  16, DEC)
WIRE_LAYOUT(switch_congestion, "SwitchCongestionSetting", 76, SWITCH_CONGESTION);

#define PORT_CONGESTION(F, P)                \
    F(P, NUM, valid,         0,  1, DEC)     \
    F(P, NUM, control_type,  1,  1, DEC)     \
    F(P, NUM, threshold,     4,  4, DEC)     \
    F(P, NUM, packet_size,   8,  8, DEC)     \
    F(P, NUM, marking_rate, 16, 16, DEC)
WIRE_LAYOUT(port_congestion, "PortCongestionEntry", 4, PORT_CONGESTION);

#define SWITCH_PORT_CONGESTION(F, P) \
    F(P, LIST, port, 0, port_congestion, 32)
WIRE_LAYOUT(switch_port_congestion, "SwitchPortCongestionSetting", 128, SWITCH_PORT_CONGESTION);

#define SL_CONGESTION(F, P)                       \
    F(P, NUM, ccti_timer,         0, 16, DEC)     \
    F(P, NUM, ccti_increase,     16,  8, DEC)     \
    F(P, NUM, trigger_threshold, 24,  8, DEC)     \
    F(P, NUM, ccti_min,          32,  8, DEC)
WIRE_LAYOUT(sl_congestion, "CACongestionEntry", 8, SL_CONGESTION);

#define CA_CONGESTION(F, P)                          \
    F(P, NUM,  port_control,  0, 16, HEX)            \
    F(P, NUM,  control_map,  16, 16, HEX)            \
    F(P, LIST, sl,           32, sl_congestion, 16)
WIRE_LAYOUT(ca_congestion, "CACongestionSetting", 132, CA_CONGESTION);

#define CONGESTION_DELAY(F, P)            \
    F(P, NUM, shift,      0,  2, DEC)     \
    F(P, NUM, multiplier, 2, 14, DEC)
WIRE_LAYOUT(congestion_delay, "CongestionControlEntry", 2, CONGESTION_DELAY);

#define CONGESTION_TABLE(F, P)                         \
    F(P, NUM,  ccti_limit,  0, 16, DEC)                \
    F(P, LIST, entry,      32, congestion_delay, 64)
WIRE_LAYOUT(congestion_table, "CongestionControlTable", 132, CONGESTION_TABLE);

#define CONGESTION_TIME(F, P) \
    F(P, NUM, time_stamp, 0, 32, DEC)
WIRE_LAYOUT(congestion_time, "TimeStamp", 4, CONGESTION_TIME);
/* clang-format on */
