/* The header that every management datagram starts with, and the two kinds of SMP. */
#pragma once

#include <stdbool.h>

#include "wire/layout.h"

enum {
    MAD_SIZE = 256,
    MAD_BASE_VERSION = 1,
    SMP_CLASS_VERSION = 1,
    SMP_DATA_SIZE = 64,
    MAX_HOPS = 63,
    OPA_MAD_SIZE = 2048,
    OPA_BASE_VERSION = 0x80,
};

#define QP1_Q_KEY UINT32_C(0x80010000)

enum {
    LID_MAX_UNICAST = 0xbfff,
    LID_FIRST_MULTICAST = 0xc000,
    LID_PERMISSIVE = 0xffff,
};

enum mad_class {
    CLASS_SMP_LID = 0x01,
    CLASS_SA = 0x03,
    CLASS_PERF = 0x04,
    CLASS_BOARD = 0x05,
    CLASS_DEVICE = 0x06,
    CLASS_CM = 0x07,
    CLASS_SNMP = 0x08,
    CLASS_VENDOR_FIRST = 0x09,
    CLASS_VENDOR_LAST = 0x0f,
    CLASS_DEVICE_ADMIN = 0x10,
    CLASS_BOOT = 0x12,
    CLASS_CONGESTION = 0x21,
    CLASS_OUI_FIRST = 0x30, /* the vendor classes that have an OUI and may use RMPP */
    CLASS_OUI_LAST = 0x4f,
    CLASS_SMP_DIRECTED = 0x81,
};

enum mad_method {
    METHOD_GET = 0x01,
    METHOD_SET = 0x02,
    METHOD_SEND = 0x03,
    METHOD_TRAP = 0x05,
    METHOD_REPORT = 0x06,
    METHOD_TRAP_REPRESS = 0x07,
    METHOD_GET_TABLE = 0x12, /* this and the next three are the SA's */
    METHOD_GET_TRACE_TABLE = 0x13,
    METHOD_GET_MULTI = 0x14,
    METHOD_DELETE = 0x15,
    METHOD_RESPONSE_BIT = 0x80,
    METHOD_GET_RESP = 0x81,
    METHOD_REPORT_RESP = 0x86,
    METHOD_GET_TABLE_RESP = 0x92,
    METHOD_GET_MULTI_RESP = 0x94,
    METHOD_DELETE_RESP = 0x95,
};

/* These mean the same in every class. */
enum common_attribute { ATTR_CLASS_PORT_INFO = 0x0001, ATTR_NOTICE, ATTR_INFORM_INFO };

enum mad_status {
    STATUS_BUSY = 0x0001,
    STATUS_REDIRECT = 0x0002,
    STATUS_BAD_VERSION = 0x0004,
    STATUS_BAD_METHOD = 0x0008,
    STATUS_BAD_ATTRIBUTE = 0x000c, /* this method and attribute do not go together */
    STATUS_BAD_VALUE = 0x001c,
    STATUS_RETURNING = 0x8000, /* directed routes only: the direction bit */
};

/* clang-format off */
#define MAD_HEADER(F, P)                            \
    F(P, NUM, base_version,     0,  8, DEC)         \
    F(P, NUM, mgmt_class,       8,  8, CLASS)       \
    F(P, NUM, class_version,   16,  8, DEC)         \
    F(P, NUM, method,          24,  8, METHOD)      \
    F(P, NUM, status,          32, 16, HEX)         \
    F(P, NUM, hop_pointer,     48,  8, DEC) /* class-specific outside directed routes */ \
    F(P, NUM, hop_count,       56,  8, DEC)         \
    F(P, NUM, tid,             64, 64, HEX)         \
    F(P, NUM, attribute,      128, 16, HEX)         \
    F(P, NUM, modifier,       160, 32, HEX)
WIRE_LAYOUT(mad, "MAD", 24, MAD_HEADER);

#define SMP_HEAD(F, P)                              \
    F(P, EMBED, header,          0, mad)            \
    F(P, NUM,   m_key,         192,  64, KEY)

#define SMP_LID(F, P)                               \
    SMP_HEAD(F, P)                                  \
    F(P, BYTES, data,          512, 512, DATA)
WIRE_LAYOUT(smp_lid, "LIDRoutedSMP", MAD_SIZE, SMP_LID);

/* Serves for a LID-routed SMP too, where the route fields are reserved. */
#define SMP(F, P)                                   \
    SMP_LID(F, P)                                   \
    F(P, NUM,   dr_slid,       256,  16, LID)       \
    F(P, NUM,   dr_dlid,       272,  16, LID)       \
    F(P, BYTES, initial_path, 1024, 512, PATH)      \
    F(P, BYTES, return_path,  1536, 512, PATH)
WIRE_LAYOUT(smp, "SMP", MAD_SIZE, SMP);
/* clang-format on */

static inline bool class_is_smp(unsigned mgmt_class)
{
    return mgmt_class == CLASS_SMP_LID || mgmt_class == CLASS_SMP_DIRECTED;
}

/* As the kernel counts them: Send, Trap and Report are requests. */
static inline bool mad_is_response(const struct mad *mad)
{
    return (mad_method(mad) & METHOD_RESPONSE_BIT) || mad_method(mad) == METHOD_TRAP_REPRESS ||
           (mad_mgmt_class(mad) == CLASS_BOARD && (mad_modifier(mad) & 1));
}

/* The status without a directed route's direction bit. */
static inline uint16_t mad_result(const struct mad *mad)
{
    bool directed = mad_mgmt_class(mad) == CLASS_SMP_DIRECTED;
    return directed ? mad_status(mad) & (STATUS_RETURNING - 1) : mad_status(mad);
}

/* Turns a Get or Set into its reply, in place. */
static inline void mad_make_reply(struct mad *mad, unsigned status)
{
    bool directed = mad_mgmt_class(mad) == CLASS_SMP_DIRECTED;
    mad_set_method(mad, METHOD_GET_RESP);
    mad_set_status(mad, directed ? status | STATUS_RETURNING : status);
}
