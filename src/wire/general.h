/* What the general services, the classes on QP1, have in common. */
#pragma once

#include "wire/gid.h"
#include "wire/mad.h"

enum { RMPP_VERSION = 1, RMPP_NO_RESP_TIME = 0x1f };

enum rmpp_type { RMPP_DATA = 1, RMPP_ACK, RMPP_STOP, RMPP_ABORT };

enum rmpp_flag { RMPP_ACTIVE = 1, RMPP_FIRST = 2, RMPP_LAST = 4 };

enum rmpp_status {
    RMPP_NO_RESOURCES = 1,
    RMPP_TOOK_TOO_LONG = 118,
    RMPP_BAD_LENGTH,
    RMPP_BAD_SEGMENT,
    RMPP_BAD_TYPE,
    RMPP_WINDOW_TOO_SMALL,
    RMPP_SEGMENT_TOO_BIG,
    RMPP_BAD_STATUS,
    RMPP_BAD_VERSION,
    RMPP_TOO_MANY_RETRIES,
    RMPP_UNSPECIFIED,
};

/* ClassPortInfo's CapabilityMask. Each class has its own meanings for the upper byte. */
enum class_capability { CLASS_CAP_TRAP = 1, CLASS_CAP_NOTICE = 2, CLASS_CAP_MASK2 = 4 };

/* clang-format off */

/* `length` is an ACK's new last segment of the window. */
#define RMPP(F, P)                                \
    F(P, NUM, version,    0,  8, DEC)             \
    F(P, NUM, type,       8,  8, RMPP_TYPE)       \
    F(P, NUM, resp_time, 16,  5, DEC)             \
    F(P, NUM, flags,     21,  3, RMPP_FLAGS)      \
    F(P, NUM, status,    24,  8, RMPP_STATUS)     \
    F(P, NUM, segment,   32, 32, DEC)             \
    F(P, NUM, length,    64, 32, DEC)
WIRE_LAYOUT(rmpp, "RMPP", 12, RMPP);

/* How a datagram starts in every class that may use RMPP. */
#define RMPP_MAD(F, P)              \
    F(P, EMBED, header,   0, mad)   \
    F(P, NEST,  rmpp,   192, rmpp)
WIRE_LAYOUT(rmpp_mad, "RMPPMAD", 36, RMPP_MAD);

/* A class with no header of its own: communication management and the first vendor range. */
#define PLAIN_MAD(F, P)                     \
    F(P, EMBED, header,   0, mad)           \
    F(P, BYTES, data,   192, 1856, DATA)
WIRE_LAYOUT(plain_mad, "PlainMAD", MAD_SIZE, PLAIN_MAD);

/* NVIDIA's classes in the first vendor range start with a key. */
#define KEYED_MAD(F, P)                      \
    F(P, EMBED, header,       0, mad)        \
    F(P, NUM,   vendor_key, 192,   64, KEY)  \
    F(P, BYTES, data,       256, 1792, DATA)
WIRE_LAYOUT(keyed_mad, "KeyedVendorMAD", MAD_SIZE, KEYED_MAD);

#define VENDOR_MAD(F, P)                    \
    RMPP_MAD(F, P)                          \
    F(P, NUM,   oui,  296,   24, HEX)       \
    F(P, BYTES, data, 320, 1728, DATA)
WIRE_LAYOUT(vendor_mad, "VendorMAD", MAD_SIZE, VENDOR_MAD);

#define BOARD_MAD(F, P)                     \
    F(P, EMBED, header,   0, mad)           \
    F(P, NUM,   b_key,  192,   64, KEY)     \
    F(P, BYTES, data,   512, 1536, DATA)
WIRE_LAYOUT(board_mad, "BaseboardMAD", MAD_SIZE, BOARD_MAD);

#define CLASS_PORT_INFO(F, P)                      \
    F(P, NUM, base_version,          0,  8, DEC)   \
    F(P, NUM, class_version,         8,  8, DEC)   \
    F(P, NUM, capability_mask,      16, 16, HEX)   \
    F(P, NUM, capability_mask2,     32, 27, HEX)   \
    F(P, NUM, resp_time_value,      59,  5, DEC)   \
    F(P, GID, redirect_gid,         64)            \
    F(P, NUM, redirect_tclass,     192,  8, DEC)   \
    F(P, NUM, redirect_sl,         200,  4, DEC)   \
    F(P, NUM, redirect_flow_label, 204, 20, HEX)   \
    F(P, NUM, redirect_lid,        224, 16, LID)   \
    F(P, NUM, redirect_p_key,      240, 16, HEX)   \
    F(P, NUM, redirect_qp,         264, 24, DEC)   \
    F(P, NUM, redirect_q_key,      288, 32, HEX)   \
    F(P, GID, trap_gid,            320)            \
    F(P, NUM, trap_tclass,         448,  8, DEC)   \
    F(P, NUM, trap_sl,             456,  4, DEC)   \
    F(P, NUM, trap_flow_label,     460, 20, HEX)   \
    F(P, NUM, trap_lid,            480, 16, LID)   \
    F(P, NUM, trap_p_key,          496, 16, HEX)   \
    F(P, NUM, trap_hop_limit,      512,  8, DEC)   \
    F(P, NUM, trap_qp,             520, 24, DEC)   \
    F(P, NUM, trap_q_key,          544, 32, HEX)
WIRE_LAYOUT(class_port_info, "ClassPortInfo", 72, CLASS_PORT_INFO);
/* clang-format on */

static inline bool class_has_oui(unsigned mgmt_class)
{
    return mgmt_class >= CLASS_OUI_FIRST && mgmt_class <= CLASS_OUI_LAST;
}

/* The size of the headers that each segment repeats; 0 in a class that has no RMPP. */
static inline unsigned rmpp_data_offset(unsigned mgmt_class)
{
    if (mgmt_class == CLASS_SA)
        return 56;
    if (mgmt_class == CLASS_DEVICE || mgmt_class == CLASS_DEVICE_ADMIN || mgmt_class == CLASS_BOOT)
        return 64;
    return class_has_oui(mgmt_class) ? 40 : 0;
}
