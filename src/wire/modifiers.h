/* What the attribute modifier means, as layouts of its four bytes. The catalog says whose. */
#pragma once

#include "wire/layout.h"

/* clang-format off */
#define PORT_MODIFIER(F, P)         \
    F(P, NUM, port_num, 24, 8, DEC)
WIRE_LAYOUT(port_modifier, "PortModifier", 4, PORT_MODIFIER);

#define PORT_INFO_MODIFIER(F, P)           \
    F(P, NUM, extended_speeds,  0, 1, DEC) \
    F(P, NUM, port_num,        24, 8, DEC)
WIRE_LAYOUT(port_info_modifier, "PortInfoModifier", 4, PORT_INFO_MODIFIER);

#define BLOCK_MODIFIER(F, P)     \
    F(P, NUM, block, 0, 32, DEC)
WIRE_LAYOUT(block_modifier, "BlockModifier", 4, BLOCK_MODIFIER);

#define PKEY_MODIFIER(F, P)          \
    F(P, NUM, port_num,  0, 16, DEC) \
    F(P, NUM, block,    16, 16, DEC)
WIRE_LAYOUT(pkey_modifier, "P_KeyTableModifier", 4, PKEY_MODIFIER);

#define SL_TO_VL_MODIFIER(F, P)        \
    F(P, NUM, all_inputs,  14, 1, DEC) \
    F(P, NUM, all_outputs, 15, 1, DEC) \
    F(P, NUM, input_port,  16, 8, DEC) \
    F(P, NUM, port_num,    24, 8, DEC)
WIRE_LAYOUT(sl_to_vl_modifier, "SLtoVLModifier", 4, SL_TO_VL_MODIFIER);

#define VL_ARBITRATION_MODIFIER(F, P) \
    F(P, NUM, block,     0, 16, DEC)  \
    F(P, NUM, port_num, 16, 16, DEC)
WIRE_LAYOUT(vl_arbitration_modifier, "VLArbitrationModifier", 4, VL_ARBITRATION_MODIFIER);

#define MULTICAST_MODIFIER(F, P)    \
    F(P, NUM, position,  0, 4, DEC) \
    F(P, NUM, block,    23, 9, DEC)
WIRE_LAYOUT(multicast_modifier, "MulticastModifier", 4, MULTICAST_MODIFIER);

#define SM_INFO_MODIFIER(F, P)            \
    F(P, NUM, command, 0, 32, SM_COMMAND)
WIRE_LAYOUT(sm_info_modifier, "SMInfoModifier", 4, SM_INFO_MODIFIER);

#define SLOT_MODIFIER(F, P)     \
    F(P, NUM, slot, 0, 32, DEC)
WIRE_LAYOUT(slot_modifier, "SlotModifier", 4, SLOT_MODIFIER);

#define SERVICES_MODIFIER(F, P)   \
    F(P, NUM, slot,   0, 16, DEC) \
    F(P, NUM, last,  16,  8, DEC) \
    F(P, NUM, first, 24,  8, DEC)
WIRE_LAYOUT(services_modifier, "ServiceEntriesModifier", 4, SERVICES_MODIFIER);
/* clang-format on */
