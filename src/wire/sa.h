/* Subnet administration: its header and its records. Rows stand in component mask order. */
#pragma once

#include "wire/general.h"
#include "wire/notice.h"
#include "wire/subnet.h"

enum { SA_CLASS_VERSION = 2, SA_HEADER_SIZE = 56, SA_DATA_SIZE = 200, MULTIPATH_MAX_GIDS = 11 };

enum sa_attribute {
    ATTR_NODE_RECORD = 0x0011,
    ATTR_PORT_INFO_RECORD = 0x0012,
    ATTR_SL_TO_VL_RECORD = 0x0013,
    ATTR_SWITCH_INFO_RECORD = 0x0014,
    ATTR_LINEAR_TABLE_RECORD = 0x0015,
    ATTR_RANDOM_TABLE_RECORD = 0x0016,
    ATTR_MULTICAST_TABLE_RECORD = 0x0017,
    ATTR_SM_INFO_RECORD = 0x0018,
    ATTR_LINK_RECORD = 0x0020,
    ATTR_GUID_INFO_RECORD = 0x0030,
    ATTR_SERVICE_RECORD = 0x0031,
    ATTR_PKEY_TABLE_RECORD = 0x0033,
    ATTR_PATH_RECORD = 0x0035,
    ATTR_VL_ARBITRATION_RECORD = 0x0036,
    ATTR_MEMBER_RECORD = 0x0038,
    ATTR_TRACE_RECORD = 0x0039,
    ATTR_MULTIPATH_RECORD = 0x003a,
    ATTR_SERVICE_ASSOCIATION_RECORD = 0x003b,
    ATTR_PORT_INFO_EXTENDED_RECORD = 0x003e,
    ATTR_INFORM_INFO_RECORD = 0x00f3,
};

enum sa_status {
    SA_STATUS_NO_RESOURCES = 0x0100,
    SA_STATUS_INVALID = 0x0200,
    SA_STATUS_NO_RECORDS = 0x0300,
    SA_STATUS_TOO_MANY_RECORDS = 0x0400,
    SA_STATUS_BAD_GID = 0x0500,
    SA_STATUS_TOO_FEW_COMPONENTS = 0x0600,
    SA_STATUS_DENIED = 0x0700,
    SA_STATUS_PRIORITY_SUGGESTED = 0x0800,
};

/* In ClassPortInfo. */
enum sa_capability {
    SA_CAP_OPTIONAL_RECORDS = 1 << 8,
    SA_CAP_MULTICAST = 1 << 9,
    SA_CAP_MULTIPATH = 1 << 10,
    SA_CAP_CAPABILITY_MATCH = 1 << 13,
};

enum sa_capability2 {
    SA_CAP2_QOS = 1 << 1,
    SA_CAP2_MULTICAST_FDB_TOP = 1 << 3,
    SA_CAP2_ALIAS_GUIDS = 1 << 5,
    SA_CAP2_FULL_PORT_INFO = 1 << 6,
    SA_CAP2_EXTENDED_SPEEDS = 1 << 7,
    SA_CAP2_MULTICAST_SERVICES = 1 << 8,
    SA_CAP2_CAPABILITY2_MATCH = 1 << 10,
    SA_CAP2_SEND_ONLY_FULL = 1 << 12,
    SA_CAP2_WIDTH_2X = 1 << 13,
    SA_CAP2_HDR = 1 << 15,
    SA_CAP2_NDR = 1 << 17,
};

/* BEST is the largest MTU or rate, and the smallest lifetime. */
enum selector { SELECT_GREATER, SELECT_LESS, SELECT_EXACTLY, SELECT_BEST };

enum join_state { JOIN_FULL = 1, JOIN_NON_MEMBER = 2, JOIN_SEND_ONLY = 4, JOIN_SEND_ONLY_FULL = 8 };

/* clang-format off */

/* attribute_offset is the distance between records, in units of 8 bytes. */
#define SA_MAD(F, P)                                  \
    RMPP_MAD(F, P)                                    \
    F(P, NUM,   sm_key,           288,   64, KEY)     \
    F(P, NUM,   attribute_offset, 352,   16, DEC)     \
    F(P, NUM,   component_mask,   384,   64, HEX)     \
    F(P, BYTES, data,             448, 1600, DATA)
WIRE_LAYOUT(sa_mad, "SAMAD", MAD_SIZE, SA_MAD);

#define NODE_RECORD(F, P)                       \
    F(P, NUM,   lid,           0,  16, LID)     \
    F(P, PAD,   reserved,     16,  16)          \
    F(P, EMBED, info,         32, node_info)    \
    F(P, BYTES, description, 352, 512, TEXT)
WIRE_LAYOUT(node_record, "NodeRecord", 108, NODE_RECORD);

#define PORT_RECORD_HEAD(F, P)                  \
    F(P, NUM, end_port_lid,  0, 16, LID)        \
    F(P, NUM, port_num,     16,  8, DEC)        \
    F(P, NUM, options,      24,  8, HEX)

#define PORT_INFO_RECORD(F, P) \
    PORT_RECORD_HEAD(F, P)     \
    F(P, EMBED, info, 32, port_info)
WIRE_LAYOUT(port_info_record, "PortInfoRecord", 68, PORT_INFO_RECORD);

#define PORT_INFO_EXTENDED_RECORD(F, P) \
    PORT_RECORD_HEAD(F, P)              \
    F(P, EMBED, info, 32, port_info_extended)
WIRE_LAYOUT(port_info_extended_record, "PortInfoExtendedRecord", 68, PORT_INFO_EXTENDED_RECORD);

#define SL_TO_VL_RECORD(F, P)                 \
    F(P, NUM,   lid,          0, 16, LID)     \
    F(P, NUM,   input_port,  16,  8, DEC)     \
    F(P, NUM,   output_port, 24,  8, DEC)     \
    F(P, PAD,   reserved,    32, 32)          \
    F(P, NEST,  table,       64, sl_to_vl)
WIRE_LAYOUT(sl_to_vl_record, "SLtoVLMappingTableRecord", 16, SL_TO_VL_RECORD);

#define SWITCH_INFO_RECORD(F, P)           \
    F(P, NUM,   lid,       0, 16, LID)     \
    F(P, PAD,   reserved, 16, 16)          \
    F(P, EMBED, info,     32, switch_info)
WIRE_LAYOUT(switch_info_record, "SwitchInfoRecord", 24, SWITCH_INFO_RECORD);

#define TABLE_RECORD_HEAD(F, P)            \
    F(P, NUM, lid,        0, 16, LID)      \
    F(P, NUM, block_num, 16, 16, DEC)      \
    F(P, PAD, reserved,  32, 32)

#define LINEAR_TABLE_RECORD(F, P) \
    TABLE_RECORD_HEAD(F, P)       \
    F(P, NEST,  table, 64, linear_table)
WIRE_LAYOUT(linear_table_record, "LinearForwardingTableRecord", 72, LINEAR_TABLE_RECORD);

#define RANDOM_TABLE_RECORD(F, P) \
    TABLE_RECORD_HEAD(F, P)       \
    F(P, NEST,  table, 64, random_table)
WIRE_LAYOUT(random_table_record, "RandomForwardingTableRecord", 72, RANDOM_TABLE_RECORD);

#define MULTICAST_TABLE_RECORD(F, P)            \
    F(P, NUM,   lid,        0, 16, LID)         \
    F(P, NUM,   position,  16,  4, DEC)         \
    F(P, PAD,   reserved1, 20,  3)              \
    F(P, NUM,   block_num, 23,  9, DEC)         \
    F(P, PAD,   reserved2, 32, 32)              \
    F(P, NEST,  table,     64, multicast_table)
WIRE_LAYOUT(multicast_table_record, "MulticastForwardingTableRecord", 72, MULTICAST_TABLE_RECORD);

#define SM_INFO_RECORD(F, P)               \
    F(P, NUM,   lid,       0, 16, LID)     \
    F(P, PAD,   reserved, 16, 16)          \
    F(P, EMBED, info,     32, sm_info)
WIRE_LAYOUT(sm_info_record, "SMInfoRecord", 25, SM_INFO_RECORD);

#define LINK_RECORD(F, P)                 \
    F(P, NUM, from_lid,   0, 16, LID)     \
    F(P, NUM, from_port, 16,  8, DEC)     \
    F(P, NUM, to_port,   24,  8, DEC)     \
    F(P, NUM, to_lid,    32, 16, LID)
WIRE_LAYOUT(link_record, "LinkRecord", 6, LINK_RECORD);

#define GUID_INFO_RECORD(F, P)              \
    F(P, NUM,   lid,        0, 16, LID)     \
    F(P, NUM,   block_num, 16,  8, DEC)     \
    F(P, PAD,   reserved1, 24,  8)          \
    F(P, PAD,   reserved2, 32, 32)          \
    F(P, EMBED, info,      64, guid_info)
WIRE_LAYOUT(guid_info_record, "GUIDInfoRecord", 72, GUID_INFO_RECORD);

#define SERVICE_RECORD(F, P)                            \
    F(P, NUM,   service_id,        0,  64, HEX)         \
    F(P, GID,   service_gid,      64)                   \
    F(P, NUM,   service_p_key,   192,  16, HEX)         \
    F(P, PAD,   reserved,        208,  16)              \
    F(P, NUM,   service_lease,   224,  32, DEC)         \
    F(P, BYTES, service_key,     256, 128, KEY)         \
    F(P, BYTES, service_name,    384, 512, TEXT)        \
    F(P, ARRAY, service_data8,   896,   8, HEX, 16)     \
    F(P, ARRAY, service_data16, 1024,  16, HEX,  8)     \
    F(P, ARRAY, service_data32, 1152,  32, HEX,  4)     \
    F(P, ARRAY, service_data64, 1280,  64, HEX,  2)
WIRE_LAYOUT(service_record, "ServiceRecord", 176, SERVICE_RECORD);

#define SERVICE_ASSOCIATION_RECORD(F, P)          \
    F(P, BYTES, service_key,    0, 128, KEY)      \
    F(P, BYTES, service_name, 128, 512, TEXT)
WIRE_LAYOUT(service_association_record, "ServiceAssociationRecord", 80, SERVICE_ASSOCIATION_RECORD);

#define PKEY_TABLE_RECORD(F, P)              \
    F(P, NUM,   lid,        0, 16, LID)      \
    F(P, NUM,   block_num, 16, 16, DEC)      \
    F(P, NUM,   port_num,  32,  8, DEC)      \
    F(P, PAD,   reserved,  40, 24)           \
    F(P, NEST,  table,     64, pkey_table)
WIRE_LAYOUT(pkey_table_record, "P_KeyTableRecord", 72, PKEY_TABLE_RECORD);

#define VL_ARBITRATION_RECORD(F, P)              \
    F(P, NUM,   lid,          0, 16, LID)        \
    F(P, NUM,   output_port, 16,  8, DEC)        \
    F(P, NUM,   block_num,   24,  8, DEC)        \
    F(P, PAD,   reserved,    32, 32)             \
    F(P, NEST,  table,       64, vl_arbitration)
WIRE_LAYOUT(vl_arbitration_record, "VLArbitrationTableRecord", 72, VL_ARBITRATION_RECORD);

/* PathRecord and MultiPathRecord both have these rows, from bit `at`. */
#define PATH_QUALITIES(F, P, at)                                     \
    F(P, NUM, raw_traffic,               (at) +  0,  1, DEC)         \
    F(P, PAD, reserved1,                 (at) +  1,  3)              \
    F(P, NUM, flow_label,                (at) +  4, 20, HEX)         \
    F(P, NUM, hop_limit,                 (at) + 24,  8, DEC)         \
    F(P, NUM, tclass,                    (at) + 32,  8, DEC)         \
    F(P, NUM, reversible,                (at) + 40,  1, DEC)         \
    F(P, NUM, numb_path,                 (at) + 41,  7, DEC)         \
    F(P, NUM, p_key,                     (at) + 48, 16, HEX)         \
    F(P, NUM, qos_class,                 (at) + 64, 12, DEC)         \
    F(P, NUM, sl,                        (at) + 76,  4, DEC)         \
    F(P, NUM, mtu_selector,              (at) + 80,  2, SELECTOR)    \
    F(P, NUM, mtu,                       (at) + 82,  6, MTU)         \
    F(P, NUM, rate_selector,             (at) + 88,  2, SELECTOR)    \
    F(P, NUM, rate,                      (at) + 90,  6, RATE)        \
    F(P, NUM, packet_life_time_selector, (at) + 96,  2, SELECTOR)    \
    F(P, NUM, packet_life_time,          (at) + 98,  6, DEC)

#define PATH_RECORD(F, P)                    \
    F(P, WIDE, service_id,   0, 64, HEX)     \
    F(P, GID,  dgid,        64)              \
    F(P, GID,  sgid,       192)              \
    F(P, NUM,  dlid,       320, 16, LID)     \
    F(P, NUM,  slid,       336, 16, LID)     \
    PATH_QUALITIES(F, P, 352)                \
    F(P, NUM,  preference, 456,  8, DEC)
WIRE_LAYOUT(path_record, "PathRecord", 64, PATH_RECORD);

/* The sources come first among the GIDs. More than 11 follow by RMPP. */
#define MULTIPATH_RECORD(F, P)                          \
    PATH_QUALITIES(F, P, 0)                             \
    F(P, NUM,  service_id_high,       104,  8, HEX)     \
    F(P, NUM,  independence_selector, 112,  2, DEC)     \
    F(P, PAD,  reserved2,             114,  6)          \
    F(P, NUM,  sgid_count,            120,  8, DEC)     \
    F(P, NUM,  dgid_count,            128,  8, DEC)     \
    F(P, NUM,  service_id_low,        136, 56, HEX)     \
    F(P, GIDS, gid,                   192, MULTIPATH_MAX_GIDS)
WIRE_LAYOUT(multipath_record, "MultiPathRecord", 200, MULTIPATH_RECORD);

#define MEMBER_RECORD(F, P)                                    \
    F(P, GID, mgid,                        0)                  \
    F(P, GID, port_gid,                  128)                  \
    F(P, NUM, q_key,                     256, 32, HEX)         \
    F(P, NUM, mlid,                      288, 16, HEX)         \
    F(P, NUM, mtu_selector,              304,  2, SELECTOR)    \
    F(P, NUM, mtu,                       306,  6, MTU)         \
    F(P, NUM, tclass,                    312,  8, DEC)         \
    F(P, NUM, p_key,                     320, 16, HEX)         \
    F(P, NUM, rate_selector,             336,  2, SELECTOR)    \
    F(P, NUM, rate,                      338,  6, RATE)        \
    F(P, NUM, packet_life_time_selector, 344,  2, SELECTOR)    \
    F(P, NUM, packet_life_time,          346,  6, DEC)         \
    F(P, NUM, sl,                        352,  4, DEC)         \
    F(P, NUM, flow_label,                356, 20, HEX)         \
    F(P, NUM, hop_limit,                 376,  8, DEC)         \
    F(P, NUM, scope,                     384,  4, SCOPE)       \
    F(P, NUM, join_state,                388,  4, JOIN_STATE)  \
    F(P, NUM, proxy_join,                392,  1, DEC)
WIRE_LAYOUT(member_record, "MCMemberRecord", 52, MEMBER_RECORD);

#define TRACE_RECORD(F, P)                          \
    F(P, NUM, gid_prefix,      0, 64, HEX)          \
    F(P, NUM, id_generation,  64, 16, DEC)          \
    F(P, PAD, reserved,       80,  8)               \
    F(P, NUM, node_type,      88,  8, NODE_TYPE)    \
    F(P, NUM, node_id,        96, 64, HEX)          \
    F(P, NUM, chassis_id,    160, 64, HEX)          \
    F(P, NUM, entry_port_id, 224, 64, HEX)          \
    F(P, NUM, exit_port_id,  288, 64, HEX)          \
    F(P, NUM, entry_port,    352,  8, DEC)          \
    F(P, NUM, exit_port,     360,  8, DEC)
WIRE_LAYOUT(trace_record, "TraceRecord", 46, TRACE_RECORD);

#define INFORM_INFO_RECORD(F, P)                     \
    F(P, GID,   subscriber_gid,    0)                \
    F(P, NUM,   subscriber_enum, 128, 16, DEC)       \
    F(P, PAD,   reserved,        144, 48)            \
    F(P, EMBED, info,            192, inform_info)
WIRE_LAYOUT(inform_info_record, "InformInfoRecord", 60, INFORM_INFO_RECORD);
/* clang-format on */
