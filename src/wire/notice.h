/* Notice, which traps and Reports carry. */
#pragma once

#include "wire/layout.h"

enum trap_number {
    TRAP_LINK_CHANGE = 128,
    TRAP_LOCAL_CHANGE = 144,
};

/* clang-format off */
#define NOTICE(F, P)                                 \
    F(P, NUM,   is_generic,      0,   1, DEC)        \
    F(P, NUM,   type,            1,   7, DEC)        \
    F(P, NUM,   producer_type,   8,  24, DEC)        \
    F(P, NUM,   trap_number,    32,  16, DEC)        \
    F(P, NUM,   issuer_lid,     48,  16, LID)        \
    F(P, NUM,   toggle,         64,   1, DEC)        \
    F(P, NUM,   count,          65,  15, DEC)        \
    F(P, BYTES, details,        80, 432, RAW)
WIRE_LAYOUT(notice, "Notice", 64, NOTICE);
/* clang-format on */
