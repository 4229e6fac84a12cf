/* The headers of a packet on a link: local routing, and the transport's. */
#pragma once

#include "wire/gid.h"

enum { ICRC_SIZE = 4, VCRC_SIZE = 2, VL_MANAGEMENT = 15 };

enum lrh_next { LRH_NEXT_RAW, LRH_NEXT_IPV6, LRH_NEXT_BTH, LRH_NEXT_GRH };

/* An opcode is a service in its top three bits, and an operation in the rest. */
enum transport_service {
    SERVICE_RC = 0x00,
    SERVICE_UC = 0x20,
    SERVICE_RD = 0x40,
    SERVICE_UD = 0x60,
    SERVICE_CNP = 0x80,
    SERVICE_XRC = 0xa0,
    SERVICE_MASK = 0xe0,
};

enum { OPCODE_UD_SEND = 0x64 };

/* FECN, BECN and six reserved bits, which the ICRC leaves out. */
enum { BTH_VARIANT_BYTE = 4 };

/* clang-format off */
/* The length is in words of four bytes, from here through the ICRC. */
#define LRH(F, P)                         \
    F(P, NUM, vl,             0,  4, DEC) \
    F(P, NUM, version,        4,  4, DEC) \
    F(P, NUM, sl,             8,  4, DEC) \
    F(P, NUM, next_header,   14,  2, DEC) \
    F(P, NUM, dlid,          16, 16, LID) \
    F(P, NUM, packet_length, 37, 11, DEC) \
    F(P, NUM, slid,          48, 16, LID)
WIRE_LAYOUT(lrh, "LRH", 8, LRH);

#define RWH(F, P)                      \
    F(P, NUM, ether_type, 16, 16, HEX)
WIRE_LAYOUT(rwh, "RWH", 4, RWH);

#define BTH(F, P)                          \
    F(P, NUM, opcode,       0,  8, OPCODE) \
    F(P, NUM, solicited,    8,  1, DEC)    \
    F(P, NUM, migrated,     9,  1, DEC)    \
    F(P, NUM, pad_count,   10,  2, DEC)    \
    F(P, NUM, version,     12,  4, DEC)    \
    F(P, NUM, p_key,       16, 16, HEX)    \
    F(P, NUM, fecn,        32,  1, DEC)    \
    F(P, NUM, becn,        33,  1, DEC)    \
    F(P, NUM, dest_qp,     40, 24, DEC)    \
    F(P, NUM, ack_request, 64,  1, DEC)    \
    F(P, NUM, psn,         72, 24, DEC)
WIRE_LAYOUT(bth, "BTH", 12, BTH);

#define DETH(F, P)                    \
    F(P, NUM, q_key,      0, 32, HEX) \
    F(P, NUM, source_qp, 40, 24, DEC)
WIRE_LAYOUT(deth, "DETH", 8, DETH);

#define RDETH(F, P)                   \
    F(P, NUM, ee_context, 8, 24, DEC)
WIRE_LAYOUT(rdeth, "RDETH", 4, RDETH);

#define XRCETH(F, P)           \
    F(P, NUM, srq, 8, 24, DEC)
WIRE_LAYOUT(xrceth, "XRCETH", 4, XRCETH);

#define FETH(F, P)                     \
    F(P, NUM, selectivity, 26, 2, DEC) \
    F(P, NUM, placement,   28, 4, HEX)
WIRE_LAYOUT(feth, "FETH", 4, FETH);

#define RETH(F, P)                     \
    F(P, NUM, address,     0, 64, HEX) \
    F(P, NUM, r_key,      64, 32, HEX) \
    F(P, NUM, dma_length, 96, 32, DEC)
WIRE_LAYOUT(reth, "RETH", 16, RETH);

#define ATOMIC_ETH(F, P)                 \
    F(P, NUM, address,       0, 64, HEX) \
    F(P, NUM, r_key,        64, 32, HEX) \
    F(P, NUM, swap_or_add,  96, 64, HEX) \
    F(P, NUM, compare,     160, 64, HEX)
WIRE_LAYOUT(atomic_eth, "AtomicETH", 28, ATOMIC_ETH);

/* The code is an ACK's credits, an RNR NAK's timer or a NAK's cause. */
#define AETH(F, P)                   \
    F(P, NUM, kind, 1,  2, ACK_KIND) \
    F(P, NUM, code, 3,  5, DEC)      \
    F(P, NUM, msn,  8, 24, DEC)
WIRE_LAYOUT(aeth, "AETH", 4, AETH);

#define ATOMIC_ACK_ETH(F, P)        \
    F(P, NUM, original, 0, 64, HEX)
WIRE_LAYOUT(atomic_ack_eth, "AtomicAckETH", 8, ATOMIC_ACK_ETH);

#define IMMEDIATE(F, P)                   \
    F(P, NUM, immediate_data, 0, 32, HEX)
WIRE_LAYOUT(immediate, "ImmDt", 4, IMMEDIATE);

#define IETH(F, P)               \
    F(P, NUM, r_key, 0, 32, HEX)
WIRE_LAYOUT(ieth, "IETH", 4, IETH);
/* clang-format on */
