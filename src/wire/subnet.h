/* The attributes of subnet management that describe a node, a port, a switch and a manager. */
#pragma once

#include "wire/mad.h"

enum smp_attribute {
    ATTR_NODE_DESCRIPTION = 0x0010,
    ATTR_NODE_INFO = 0x0011,
    ATTR_SWITCH_INFO = 0x0012,
    ATTR_GUID_INFO = 0x0014,
    ATTR_PORT_INFO = 0x0015,
    ATTR_PKEY_TABLE = 0x0016,
    ATTR_SL_TO_VL = 0x0017,
    ATTR_VL_ARBITRATION = 0x0018,
    ATTR_LINEAR_TABLE = 0x0019,
    ATTR_RANDOM_TABLE = 0x001a,
    ATTR_MULTICAST_TABLE = 0x001b,
    ATTR_SM_INFO = 0x0020,
    ATTR_VENDOR_DIAG = 0x0030,
    ATTR_LED_INFO = 0x0031,
    ATTR_PORT_INFO_EXTENDED = 0x0033,
    ATTR_MLNX_PORT_INFO = 0xff90,
};

enum node_type { NODE_ADAPTER = 1, NODE_SWITCH = 2, NODE_ROUTER = 3 };

enum port_state { PORT_KEEP, PORT_DOWN, PORT_INIT, PORT_ARMED, PORT_ACTIVE, PORT_ACTIVE_DEFER };

enum phys_state { PHYS_KEEP, PHYS_SLEEP, PHYS_POLLING, PHYS_DISABLED, PHYS_TRAINING, PHYS_LINK_UP };

enum sm_state { SM_NOT_ACTIVE, SM_DISCOVERING, SM_STANDBY, SM_MASTER };

/* The modifier of Set(SMInfo). */
enum sm_command { SM_HANDOVER = 1, SM_ACKNOWLEDGE, SM_DISABLE, SM_GO_STANDBY, SM_GO_DISCOVER };

enum mtu { MTU_256 = 1, MTU_512, MTU_1024, MTU_2048, MTU_4096 };

enum vls { VLS_1 = 1, VLS_2, VLS_4, VLS_8, VLS_15 };

enum port_capability {
    CAP_IS_SM = 1 << 1,
    CAP_NOTICE = 1 << 2,
    CAP_TRAP = 1 << 3,
    CAP_SL_MAPPING = 1 << 6,
    CAP_LED_INFO = 1 << 9,
    CAP_SM_DISABLED = 1 << 10,
    CAP_SYSTEM_IMAGE_GUID = 1 << 11,
    CAP_EXTENDED_SPEEDS = 1 << 14,
    CAP_MASK2 = 1 << 15,
    CAP_CM = 1 << 16,
    CAP_DEVICE_MANAGEMENT = 1 << 19,
    CAP_VENDOR_CLASS = 1 << 20,
    CAP_MASK_NOTICE = 1 << 22,
    CAP_CLIENT_REREGISTER = 1 << 25,
    CAP_OTHER_CHANGES_NOTICE = 1 << 26,
    CAP_MULTICAST_FDB_TOP = 1 << 30,
};

enum port_capability2 {
    CAP2_PORT_INFO_EXTENDED = 0x0002,
    CAP2_WIDTH_2X = 0x0010,
    CAP2_HDR = 0x0020,
    CAP2_NDR = 0x0400,
    CAP2_EXTENDED_SPEEDS2 = 0x0800,
    CAP2_XDR = 0x1000,
};

/* In PortInfo's modifier: the manager understands extended speeds. */
#define PORT_INFO_EXTENDED_SPEEDS UINT32_C(0x80000000)
#define DEFAULT_SUBNET_PREFIX UINT64_C(0xfe80000000000000)

enum { DESCRIPTION_SIZE = 64, MAX_PORTS = 254, LIDS_PER_BLOCK = 64, NO_ROUTE = 255 };

enum {
    GUIDS_PER_BLOCK = 8,
    PKEYS_PER_BLOCK = 32,
    VL_WEIGHTS_PER_BLOCK = 32,
    MLIDS_PER_BLOCK = 32,
    PORTS_PER_MASK = 16,
    SL_COUNT = 16,
};

enum { PKEY_DEFAULT = 0xffff, PKEY_FULL_MEMBER = 0x8000 };

/* The bit in each speed field of mlnx_port_info. */
enum { MLNX_SPEED_FDR10 = 1 };

/* clang-format off */
#define NODE_DESCRIPTION(F, P) \
    F(P, BYTES, text, 0, 512, TEXT)
WIRE_LAYOUT(node_description, "NodeDescription", 64, NODE_DESCRIPTION);

#define NODE_INFO(F, P)                                  \
    F(P, NUM, base_version,        0,  8, DEC)           \
    F(P, NUM, class_version,       8,  8, DEC)           \
    F(P, NUM, node_type,          16,  8, NODE_TYPE)     \
    F(P, NUM, num_ports,          24,  8, DEC)           \
    F(P, NUM, system_image_guid,  32, 64, GUID)          \
    F(P, NUM, node_guid,          96, 64, GUID)          \
    F(P, NUM, port_guid,         160, 64, GUID)          \
    F(P, NUM, partition_cap,     224, 16, DEC)           \
    F(P, NUM, device_id,         240, 16, HEX)           \
    F(P, NUM, revision,          256, 32, HEX)           \
    F(P, NUM, local_port_num,    288,  8, DEC)           \
    F(P, NUM, vendor_id,         296, 24, HEX)
WIRE_LAYOUT(node_info, "NodeInfo", 40, NODE_INFO);

#define SWITCH_INFO(F, P)                                      \
    F(P, NUM, linear_fdb_cap,                    0, 16, DEC)   \
    F(P, NUM, random_fdb_cap,                   16, 16, DEC)   \
    F(P, NUM, multicast_fdb_cap,                32, 16, DEC)   \
    F(P, NUM, linear_fdb_top,                   48, 16, DEC)   \
    F(P, NUM, default_port,                     64,  8, DEC)   \
    F(P, NUM, default_multicast_primary_port,   72,  8, DEC)   \
    F(P, NUM, default_multicast_other_port,     80,  8, DEC)   \
    F(P, NUM, life_time_value,                  88,  5, DEC)   \
    F(P, NUM, port_state_change,                93,  1, DEC)   \
    F(P, NUM, optimized_sl_to_vl,               94,  2, DEC)   \
    F(P, NUM, lids_per_port,                    96, 16, DEC)   \
    F(P, NUM, partition_enforcement_cap,       112, 16, DEC)   \
    F(P, NUM, inbound_enforcement_cap,         128,  1, DEC)   \
    F(P, NUM, outbound_enforcement_cap,        129,  1, DEC)   \
    F(P, NUM, filter_raw_inbound_cap,          130,  1, DEC)   \
    F(P, NUM, filter_raw_outbound_cap,         131,  1, DEC)   \
    F(P, NUM, enhanced_port0,                  132,  1, DEC)   \
    F(P, NUM, multicast_fdb_top,               144, 16, HEX)
WIRE_LAYOUT(switch_info, "SwitchInfo", 20, SWITCH_INFO);

#define PORT_INFO(F, P)                                               \
    F(P, NUM, m_key,                            0, 64, KEY)           \
    F(P, NUM, gid_prefix,                      64, 64, HEX)           \
    F(P, NUM, lid,                            128, 16, LID)           \
    F(P, NUM, master_sm_lid,                  144, 16, LID)           \
    F(P, NUM, capability_mask,                160, 32, PORT_CAPS)     \
    F(P, NUM, diag_code,                      192, 16, HEX)           \
    F(P, NUM, m_key_lease_period,             208, 16, DEC)           \
    F(P, NUM, local_port_num,                 224,  8, DEC)           \
    F(P, NUM, link_width_enabled,             232,  8, WIDTH)         \
    F(P, NUM, link_width_supported,           240,  8, WIDTH)         \
    F(P, NUM, link_width_active,              248,  8, WIDTH)         \
    F(P, NUM, link_speed_supported,           256,  4, SPEED)         \
    F(P, NUM, port_state,                     260,  4, PORT_STATE)    \
    F(P, NUM, port_physical_state,            264,  4, PHYS_STATE)    \
    F(P, NUM, link_down_default_state,        268,  4, PHYS_STATE)    \
    F(P, NUM, m_key_protect_bits,             272,  2, DEC)           \
    F(P, PAD, reserved1,                      274,  3)                \
    F(P, NUM, lmc,                            277,  3, DEC)           \
    F(P, NUM, link_speed_active,              280,  4, SPEED)         \
    F(P, NUM, link_speed_enabled,             284,  4, SPEED)         \
    F(P, NUM, neighbor_mtu,                   288,  4, MTU)           \
    F(P, NUM, master_sm_sl,                   292,  4, DEC)           \
    F(P, NUM, vl_cap,                         296,  4, VLS)           \
    F(P, NUM, init_type,                      300,  4, INIT_TYPE)     \
    F(P, NUM, vl_high_limit,                  304,  8, DEC)           \
    F(P, NUM, vl_arbitration_high_cap,        312,  8, DEC)           \
    F(P, NUM, vl_arbitration_low_cap,         320,  8, DEC)           \
    F(P, NUM, init_type_reply,                328,  4, INIT_TYPE)     \
    F(P, NUM, mtu_cap,                        332,  4, MTU)           \
    F(P, NUM, vl_stall_count,                 336,  3, DEC)           \
    F(P, NUM, hoq_life,                       339,  5, DEC)           \
    F(P, NUM, operational_vls,                344,  4, VLS)           \
    F(P, NUM, partition_enforcement_inbound,  348,  1, DEC)           \
    F(P, NUM, partition_enforcement_outbound, 349,  1, DEC)           \
    F(P, NUM, filter_raw_inbound,             350,  1, DEC)           \
    F(P, NUM, filter_raw_outbound,            351,  1, DEC)           \
    F(P, NUM, m_key_violations,               352, 16, DEC)           \
    F(P, NUM, p_key_violations,               368, 16, DEC)           \
    F(P, NUM, q_key_violations,               384, 16, DEC)           \
    F(P, NUM, guid_cap,                       400,  8, DEC)           \
    F(P, NUM, client_reregister,              408,  1, DEC)           \
    F(P, NUM, multicast_pkey_trap_suppression, 409, 2, DEC)           \
    F(P, NUM, subnet_timeout,                 411,  5, DEC)           \
    F(P, PAD, reserved2,                      416,  3)                \
    F(P, NUM, resp_time_value,                419,  5, DEC)           \
    F(P, NUM, local_phy_errors,               424,  4, DEC)           \
    F(P, NUM, overrun_errors,                 428,  4, DEC)           \
    F(P, NUM, max_credit_hint,                432, 16, DEC)           \
    F(P, PAD, reserved3,                      448,  1)                \
    F(P, JOINED, link_speed_ext_active2,      449,  2, SPEED_EXT2)    \
    F(P, JOINED, link_speed_ext_supported2,   451,  2, SPEED_EXT2)    \
    F(P, JOINED, link_speed_ext_enabled2,     453,  3, SPEED_EXT2)    \
    F(P, NUM, link_round_trip_latency,        456, 24, DEC)           \
    F(P, NUM, capability_mask2,               480, 16, PORT_CAPS2)    \
    F(P, NUM, link_speed_ext_active,          496,  4, SPEED_EXT)     \
    F(P, NUM, link_speed_ext_supported,       500,  4, SPEED_EXT)     \
    F(P, PAD, reserved4,                      504,  3)                \
    F(P, NUM, link_speed_ext_enabled,         507,  5, SPEED_EXT)
WIRE_LAYOUT(port_info, "PortInfo", 64, PORT_INFO);

#define LINEAR_TABLE(F, P) \
    F(P, ARRAY, port, 0, 8, DEC, LIDS_PER_BLOCK)
WIRE_LAYOUT(linear_table, "LinearForwardingTable", 64, LINEAR_TABLE);

#define SM_INFO(F, P)                          \
    F(P, NUM, guid,        0, 64, GUID)        \
    F(P, NUM, sm_key,     64, 64, KEY)         \
    F(P, NUM, act_count, 128, 32, DEC)         \
    F(P, NUM, priority,  160,  4, DEC)         \
    F(P, NUM, sm_state,  164,  4, SM_STATE)
WIRE_LAYOUT(sm_info, "SMInfo", 21, SM_INFO);

#define PORT_INFO_EXTENDED(F, P)                          \
    F(P, NUM, capability_mask,          0, 32, HEX)       \
    F(P, NUM, fec_mode_active,         32, 16, FEC_MODE)  \
    F(P, NUM, fdr_fec_mode_supported,  48, 16, HEX)       \
    F(P, NUM, fdr_fec_mode_enabled,    64, 16, HEX)       \
    F(P, NUM, edr_fec_mode_supported,  80, 16, HEX)       \
    F(P, NUM, edr_fec_mode_enabled,    96, 16, HEX)       \
    F(P, NUM, hdr_fec_mode_supported, 112, 16, HEX)       \
    F(P, NUM, hdr_fec_mode_enabled,   128, 16, HEX)       \
    F(P, NUM, ndr_fec_mode_supported, 144, 16, HEX)       \
    F(P, NUM, ndr_fec_mode_enabled,   160, 16, HEX)
WIRE_LAYOUT(port_info_extended, "PortInfoExtended", 64, PORT_INFO_EXTENDED);

#define MLNX_PORT_INFO(F, P)                             \
    F(P, NUM, state_change_enable,   24, 8, HEX)         \
    F(P, NUM, link_speed_supported,  56, 8, SPEED_MLNX)  \
    F(P, NUM, link_speed_enabled,    88, 8, SPEED_MLNX)  \
    F(P, NUM, link_speed_active,    120, 8, SPEED_MLNX)
WIRE_LAYOUT(mlnx_port_info, "MlnxExtPortInfo", 64, MLNX_PORT_INFO);

#define GUID_INFO(F, P) \
    F(P, ARRAY, guid, 0, 64, GUID, GUIDS_PER_BLOCK)
WIRE_LAYOUT(guid_info, "GUIDInfo", 64, GUID_INFO);

/* The modifier is the block, plus a switch's port << 16. */
#define PKEY_TABLE(F, P) \
    F(P, ARRAY, p_key, 0, 16, HEX, PKEYS_PER_BLOCK)
WIRE_LAYOUT(pkey_table, "P_KeyTable", 64, PKEY_TABLE);

/* On a switch the modifier is the output port, plus the input port << 8. */
#define SL_TO_VL(F, P) \
    F(P, ARRAY, vl, 0, 4, DEC, SL_COUNT)
WIRE_LAYOUT(sl_to_vl, "SLtoVLMappingTable", 8, SL_TO_VL);

#define VL_WEIGHT(F, P)           \
    F(P, NUM, vl,     4, 4, DEC)  \
    F(P, NUM, weight, 8, 8, DEC)
WIRE_LAYOUT(vl_weight, "VLWeight", 2, VL_WEIGHT);

/* The modifier is a switch's port, plus the block << 16: 1 and 2 low priority, 3 and 4 high. */
#define VL_ARBITRATION(F, P) \
    F(P, LIST, entry, 0, vl_weight, VL_WEIGHTS_PER_BLOCK)
WIRE_LAYOUT(vl_arbitration, "VLArbitrationTable", 64, VL_ARBITRATION);

/* The modifier is the block, plus the group of 16 ports << 28. */
#define MULTICAST_TABLE(F, P) \
    F(P, ARRAY, port_mask, 0, 16, HEX, MLIDS_PER_BLOCK)
WIRE_LAYOUT(multicast_table, "MulticastForwardingTable", 64, MULTICAST_TABLE);

#define RANDOM_ROUTE(F, P)         \
    F(P, NUM, lid,    0, 16, LID)  \
    F(P, NUM, valid, 16,  1, DEC)  \
    F(P, NUM, lmc,   17,  3, DEC)  \
    F(P, NUM, port,  24,  8, DEC)
WIRE_LAYOUT(random_route, "RandomRoute", 4, RANDOM_ROUTE);

#define RANDOM_TABLE(F, P) \
    F(P, LIST, entry, 0, random_route, 16)
WIRE_LAYOUT(random_table, "RandomForwardingTable", 64, RANDOM_TABLE);

#define VENDOR_DIAG(F, P)                   \
    F(P, NUM,   next_index,  0,  16, DEC)   \
    F(P, BYTES, diag_data,  16, 496, RAW)
WIRE_LAYOUT(vendor_diag, "VendorDiag", 64, VENDOR_DIAG);

#define LED_INFO(F, P) \
    F(P, NUM, led_mask, 0, 1, DEC)
WIRE_LAYOUT(led_info, "LedInfo", 4, LED_INFO);
/* clang-format on */

/* A Set writes the whole attribute. These turn the bytes last read into a Set that changes
 * nothing, by resetting the fields where an echo would be an error or a command. */
void port_info_prepare_set(struct port_info *info);
void switch_info_prepare_set(struct switch_info *info);
