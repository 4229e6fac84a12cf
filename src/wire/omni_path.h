/* The headers of Omni-Path's datagrams, which have base version 0x80 and up to 2048 bytes.
 * Their attributes are not InfiniBand's, even where the numbers are the same. */
#pragma once

#include "wire/mad.h"

/* clang-format off */
#define OPA_MAD(F, P)                             \
    F(P, EMBED, header,          0, mad)          \
    F(P, BYTES, data,          192, 16192, DATA)
WIRE_LAYOUT(opa_mad, "OmniPathMAD", OPA_MAD_SIZE, OPA_MAD);

#define OPA_SMP_LID(F, P)                         \
    SMP_HEAD(F, P)                                \
    F(P, BYTES, data,          256, 16128, DATA)
WIRE_LAYOUT(opa_smp_lid, "OmniPathLIDRoutedSMP", OPA_MAD_SIZE, OPA_SMP_LID);

#define OPA_SMP(F, P)                             \
    SMP_HEAD(F, P)                                \
    F(P, NUM,   dr_slid,       256,    32, LID)   \
    F(P, NUM,   dr_dlid,       288,    32, LID)   \
    F(P, BYTES, initial_path,  320,   512, PATH)  \
    F(P, BYTES, return_path,   832,   512, PATH)  \
    F(P, BYTES, data,         1408, 14976, DATA)
WIRE_LAYOUT(opa_smp, "OmniPathSMP", OPA_MAD_SIZE, OPA_SMP);
/* clang-format on */
