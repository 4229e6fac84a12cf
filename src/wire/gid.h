/* Global addresses, and the header that routes by them. */
#pragma once

#include "wire/layout.h"

enum { GID_MULTICAST_MARK = 0xff, GRH_VERSION = 6, GRH_NEXT_IS_TRANSPORT = 0x1b };

enum gid_scope { SCOPE_LINK = 2, SCOPE_SITE = 5, SCOPE_ORGANIZATION = 8, SCOPE_GLOBAL = 14 };

/* clang-format off */
#define GID_PARTS(F, P)             \
    F(P, NUM, prefix,  0, 64, HEX)  \
    F(P, NUM, guid,   64, 64, GUID)
WIRE_LAYOUT(gid, "GID", 16, GID_PARTS);

/* Another view of a GID. The signature and P_Key are IPoIB's use of the group's 112 bits. */
#define MULTICAST_GID(F, P)                 \
    F(P, NUM,   mark,       0,  8, HEX)     \
    F(P, NUM,   flags,      8,  4, HEX)     \
    F(P, NUM,   scope,     12,  4, SCOPE)   \
    F(P, NUM,   signature, 16, 16, HEX)     \
    F(P, NUM,   p_key,     32, 16, HEX)     \
    F(P, BYTES, group,     48, 80, RAW)
WIRE_LAYOUT(multicast_gid, "MulticastGID", 16, MULTICAST_GID);

#define GRH(F, P)                             \
    F(P, NUM, ip_version,       0,  4, DEC)   \
    F(P, NUM, tclass,           4,  8, DEC)   \
    F(P, NUM, flow_label,      12, 20, HEX)   \
    F(P, NUM, payload_length,  32, 16, DEC)   \
    F(P, NUM, next_header,     48,  8, HEX)   \
    F(P, NUM, hop_limit,       56,  8, DEC)   \
    F(P, GID, sgid,            64)            \
    F(P, GID, dgid,           192)
WIRE_LAYOUT(grh, "GRH", 40, GRH);
/* clang-format on */
