/* Notice, which traps and Reports carry, and InformInfo, which subscribes to them.
 *
 * Offsets in a trap's details count from byte 10 of the Notice. Reach them through its views:
 *   trap_link_change_set_lid(notice_edit_link_change(notice), lid) */
#pragma once

#include "wire/gid.h"

enum trap_number {
    TRAP_BAD_CC_KEY = 0,
    TRAP_GID_IN_SERVICE = 64,
    TRAP_GID_OUT_OF_SERVICE = 65,
    TRAP_GROUP_CREATED = 66,
    TRAP_GROUP_DELETED = 67,
    TRAP_UNPATH = 68,
    TRAP_REPATH = 69,
    TRAP_LINK_CHANGE = 128,
    TRAP_LINK_INTEGRITY = 129,
    TRAP_BUFFER_OVERRUN = 130,
    TRAP_FLOW_CONTROL_WATCHDOG = 131,
    TRAP_LOCAL_CHANGE = 144,
    TRAP_SYSTEM_GUID_CHANGE = 145,
    TRAP_BAD_M_KEY = 256,
    TRAP_BAD_P_KEY = 257,
    TRAP_BAD_Q_KEY = 258,
    TRAP_SWITCH_BAD_P_KEY = 259,
    TRAP_BAD_B_KEY = 259, /* in the baseboard class */
};

enum notice_type {
    NOTICE_FATAL,
    NOTICE_URGENT,
    NOTICE_SECURITY,
    NOTICE_SUBNET,
    NOTICE_INFO,
    NOTICE_EMPTY = 0x7f,
};

/* The other producer types are the node types. */
enum { PRODUCER_CLASS_MANAGER = 4 };

enum local_change {
    CHANGED_DESCRIPTION = 0x01,
    CHANGED_WIDTH_ENABLED = 0x02,
    CHANGED_SPEED_ENABLED = 0x04,
    CHANGED_SM_PRIORITY = 0x08,
    CHANGED_HIERARCHY = 0x10,
    CHANGED_CAPABILITY_MASK2 = 0x20,
};

/* InformInfo's wildcards: for the first LID, the type and the trap number; for the producer. */
enum { INFORM_ANY = 0xffff, INFORM_ANY_PRODUCER = 0xffffff };

/* The layout of a Notice's details; never NULL. */
const struct wire_layout *notice_details_layout(const void *notice);
const struct wire_layout *board_notice_details_layout(const void *notice);

/* clang-format off */

/* 64 to 67 */
#define TRAP_GID_ROWS(F, P) \
    F(P, GID, gid, 48)
WIRE_LAYOUT(trap_gid, "GIDTrap", 54, TRAP_GID_ROWS);

/* 128 */
#define TRAP_LINK_CHANGE_ROWS(F, P) \
    F(P, NUM, lid, 0, 16, LID)
WIRE_LAYOUT(trap_link_change, "LinkChangeTrap", 54, TRAP_LINK_CHANGE_ROWS);

/* 129 to 131 */
#define TRAP_THRESHOLD_ROWS(F, P)  \
    F(P, NUM, lid,  16, 16, LID)   \
    F(P, NUM, port, 32,  8, DEC)
WIRE_LAYOUT(trap_threshold, "ThresholdTrap", 54, TRAP_THRESHOLD_ROWS);

/* 144 */
#define TRAP_LOCAL_CHANGE_ROWS(F, P)                     \
    F(P, NUM, lid,              16, 16, LID)             \
    F(P, NUM, other_changes,    47,  1, DEC)             \
    F(P, NUM, capability_mask,  48, 32, PORT_CAPS)       \
    F(P, NUM, change_flags,     80, 16, LOCAL_CHANGES)   \
    F(P, NUM, capability_mask2, 96, 16, PORT_CAPS2)
WIRE_LAYOUT(trap_local_change, "LocalChangeTrap", 54, TRAP_LOCAL_CHANGE_ROWS);

/* 145 */
#define TRAP_SYSTEM_GUID_ROWS(F, P)             \
    F(P, NUM, lid,               16, 16, LID)   \
    F(P, NUM, system_image_guid, 48, 64, GUID)
WIRE_LAYOUT(trap_system_guid, "SystemImageGUIDTrap", 54, TRAP_SYSTEM_GUID_ROWS);

/* 256 */
#define TRAP_M_KEY_ROWS(F, P)                         \
    F(P, NUM,   lid,                16,  16, LID)     \
    F(P, NUM,   dr_slid,            32,  16, LID)     \
    F(P, NUM,   method,             48,   8, METHOD)  \
    F(P, NUM,   attribute,          64,  16, HEX)     \
    F(P, NUM,   modifier,           80,  32, HEX)     \
    F(P, NUM,   m_key,             112,  64, KEY)     \
    F(P, NUM,   dr_notice,         184,   1, DEC)     \
    F(P, NUM,   dr_path_truncated, 185,   1, DEC)     \
    F(P, NUM,   dr_hop_count,      186,   6, DEC)     \
    F(P, BYTES, dr_return_path,    192, 240, PATH)
WIRE_LAYOUT(trap_m_key, "BadM_KeyTrap", 54, TRAP_M_KEY_ROWS);

/* 257 and 258 */
#define TRAP_PACKET_KEY_ROWS(F, P)  \
    F(P, NUM, lid1,  16, 16, LID)   \
    F(P, NUM, lid2,  32, 16, LID)   \
    F(P, NUM, key,   48, 32, HEX)   \
    F(P, NUM, sl,    80,  4, DEC)   \
    F(P, NUM, qp1,   88, 24, DEC)   \
    F(P, NUM, qp2,  120, 24, DEC)   \
    F(P, GID, gid1, 144)            \
    F(P, GID, gid2, 272)
WIRE_LAYOUT(trap_packet_key, "BadPacketKeyTrap", 54, TRAP_PACKET_KEY_ROWS);

/* 259 */
#define TRAP_SWITCH_P_KEY_ROWS(F, P)      \
    F(P, NUM, data_valid,   0, 16, HEX)   \
    F(P, NUM, lid1,        16, 16, LID)   \
    F(P, NUM, lid2,        32, 16, LID)   \
    F(P, NUM, p_key,       48, 16, HEX)   \
    F(P, NUM, sl,          64,  4, DEC)   \
    F(P, NUM, qp1,         72, 24, DEC)   \
    F(P, NUM, qp2,        104, 24, DEC)   \
    F(P, GID, gid1,       128)            \
    F(P, GID, gid2,       256)            \
    F(P, NUM, switch_lid, 384, 16, LID)   \
    F(P, NUM, port,       400,  8, DEC)
WIRE_LAYOUT(trap_switch_p_key, "SwitchBadP_KeyTrap", 54, TRAP_SWITCH_P_KEY_ROWS);

/* 259 of the baseboard class */
#define TRAP_B_KEY_ROWS(F, P)               \
    F(P, NUM, lid,         0, 16, LID)      \
    F(P, NUM, method,     16,  8, METHOD)   \
    F(P, NUM, attribute,  32, 16, HEX)      \
    F(P, NUM, modifier,   48, 32, HEX)      \
    F(P, NUM, qp,         88, 24, DEC)      \
    F(P, NUM, b_key,     112, 64, KEY)      \
    F(P, GID, gid,       176)
WIRE_LAYOUT(trap_b_key, "BadB_KeyTrap", 54, TRAP_B_KEY_ROWS);

/* 0, of congestion control */
#define TRAP_CC_KEY_ROWS(F, P)              \
    F(P, NUM, lid,         0, 16, LID)      \
    F(P, NUM, method,     16,  8, METHOD)   \
    F(P, NUM, attribute,  32, 16, HEX)      \
    F(P, NUM, modifier,   64, 32, HEX)      \
    F(P, NUM, qp,        104, 24, DEC)      \
    F(P, NUM, cc_key,    128, 64, KEY)      \
    F(P, GID, gid,       192)
WIRE_LAYOUT(trap_cc_key, "BadCC_KeyTrap", 54, TRAP_CC_KEY_ROWS);

#define TRAP_UNKNOWN_ROWS(F, P) \
    F(P, BYTES, raw, 0, 432, RAW)
WIRE_LAYOUT(trap_unknown, "UnknownTrap", 54, TRAP_UNKNOWN_ROWS);

/* A security trap quotes the key that was refused, and in an unknown one it may be anywhere. */
#define TRAP_SECRET_ROWS(F, P) \
    F(P, BYTES, raw, 0, 432, KEY)
WIRE_LAYOUT(trap_secret, "UnknownSecurityTrap", 54, TRAP_SECRET_ROWS);

/* Unless it is generic, the producer type is a vendor's OUI and the trap number a device id. */
#define NOTICE_HEAD(F, P)                              \
    F(P, NUM, is_generic,      0,   1, DEC)            \
    F(P, NUM, type,            1,   7, NOTICE_TYPE)    \
    F(P, NUM, producer_type,   8,  24, DEC)            \
    F(P, NUM, trap_number,    32,  16, DEC)            \
    F(P, NUM, issuer_lid,     48,  16, LID)            \
    F(P, NUM, toggle,         64,   1, DEC)            \
    F(P, NUM, count,          65,  15, DEC)

#define NOTICE(F, P)                                            \
    NOTICE_HEAD(F, P)                                           \
    F(P, CHOICE, details,      80, 432, notice_details_layout)  \
    F(P, VIEW,   gid,          80, trap_gid)                    \
    F(P, VIEW,   link_change,  80, trap_link_change)            \
    F(P, VIEW,   threshold,    80, trap_threshold)              \
    F(P, VIEW,   local_change, 80, trap_local_change)           \
    F(P, VIEW,   system_guid,  80, trap_system_guid)            \
    F(P, VIEW,   m_key,        80, trap_m_key)                  \
    F(P, VIEW,   packet_key,   80, trap_packet_key)             \
    F(P, VIEW,   switch_p_key, 80, trap_switch_p_key)           \
    F(P, VIEW,   cc_key,       80, trap_cc_key)
WIRE_LAYOUT(notice, "Notice", 64, NOTICE);

/* An SMP has no room for the issuer's GID. */
#define SA_NOTICE(F, P)                  \
    F(P, EMBED, notice,       0, notice) \
    F(P, GID,   issuer_gid, 512)
WIRE_LAYOUT(sa_notice, "Notice", 80, SA_NOTICE);

#define BOARD_NOTICE(F, P) \
    NOTICE_HEAD(F, P)      \
    F(P, CHOICE, details, 80, 432, board_notice_details_layout) \
    F(P, VIEW,   b_key,   80, trap_b_key)
WIRE_LAYOUT(board_notice, "Notice", 64, BOARD_NOTICE);

#define INFORM_INFO(F, P)                      \
    F(P, GID, gid,               0)            \
    F(P, NUM, lid_range_begin, 128, 16, LID)   \
    F(P, NUM, lid_range_end,   144, 16, LID)   \
    F(P, PAD, reserved1,       160, 16)        \
    F(P, NUM, is_generic,      176,  8, DEC)   \
    F(P, NUM, subscribe,       184,  8, DEC)   \
    F(P, NUM, type,            192, 16, NOTICE_TYPE) \
    F(P, NUM, trap_number,     208, 16, DEC)   \
    F(P, NUM, qp,              224, 24, DEC)   \
    F(P, PAD, reserved2,       248,  3)        \
    F(P, NUM, resp_time_value, 251,  5, DEC)   \
    F(P, PAD, reserved3,       256,  8)        \
    F(P, NUM, producer_type,   264, 24, DEC)
WIRE_LAYOUT(inform_info, "InformInfo", 36, INFORM_INFO);
/* clang-format on */
