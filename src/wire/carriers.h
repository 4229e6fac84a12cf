/* What stands in front of a packet in a capture file, and what carries RoCE. */
#pragma once

#include "wire/layout.h"

enum { ERF_ETHERNET = 2, ERF_INFINIBAND = 21, ERF_EXTENSION_SIZE = 8, ERF_ETHERNET_PAD = 2 };

enum ether_type {
    ETHER_IPV4 = 0x0800,
    ETHER_VLAN = 0x8100,
    ETHER_IPV6 = 0x86dd,
    ETHER_SERVICE_VLAN = 0x88a8,
    ETHER_ROCE = 0x8915,
};

enum { IP_NEXT_IS_UDP = 17, ROCE_UDP_PORT = 4791 };

/* clang-format off */
#define ERF(F, P)                                  \
    F(P, BYTES, time,             0, 64, RAW)      \
    F(P, NUM,   has_extension,   64,  1, DEC)      \
    F(P, NUM,   type,            65,  7, DEC)      \
    F(P, NUM,   varying_length,  77,  1, DEC)      \
    F(P, NUM,   interface,       78,  2, DEC)      \
    F(P, NUM,   record_length,   80, 16, DEC)      \
    F(P, NUM,   lost_before,     96, 16, DEC)      \
    F(P, NUM,   wire_length,    112, 16, DEC)
WIRE_LAYOUT(erf, "ERF", 16, ERF);

#define ETHERNET(F, P)                             \
    F(P, NUM, destination,  0, 48, HEX)            \
    F(P, NUM, source,      48, 48, HEX)            \
    F(P, NUM, ether_type,  96, 16, HEX)
WIRE_LAYOUT(ethernet, "Ethernet", 14, ETHERNET);

#define VLAN(F, P)                                 \
    F(P, NUM, priority,    0,  3, DEC)             \
    F(P, NUM, droppable,   3,  1, DEC)             \
    F(P, NUM, id,          4, 12, DEC)             \
    F(P, NUM, ether_type, 16, 16, HEX)
WIRE_LAYOUT(vlan, "VLAN", 4, VLAN);

/* The two headers that Linux gives a capture on "any" interface. */
#define COOKED(F, P)                               \
    F(P, NUM, packet_type,   0, 16, DEC)           \
    F(P, NUM, ether_type,  112, 16, HEX)
WIRE_LAYOUT(cooked, "LinuxCooked", 16, COOKED);

#define COOKED2(F, P)                              \
    F(P, NUM, ether_type,   0, 16, HEX)            \
    F(P, NUM, interface,   32, 32, DEC)            \
    F(P, NUM, packet_type, 80,  8, DEC)
WIRE_LAYOUT(cooked2, "LinuxCooked2", 20, COOKED2);

#define IPV4(F, P)                                 \
    F(P, NUM, ip_version,        0,  4, DEC)       \
    F(P, NUM, header_words,      4,  4, DEC)       \
    F(P, NUM, dscp,              8,  6, DEC)       \
    F(P, NUM, ecn,              14,  2, DEC)       \
    F(P, NUM, total_length,     16, 16, DEC)       \
    F(P, NUM, identification,   32, 16, HEX)       \
    F(P, NUM, dont_fragment,    49,  1, DEC)       \
    F(P, NUM, more_fragments,   50,  1, DEC)       \
    F(P, NUM, fragment_offset,  51, 13, DEC)       \
    F(P, NUM, ttl,              64,  8, DEC)       \
    F(P, NUM, protocol,         72,  8, DEC)       \
    F(P, NUM, checksum,         80, 16, HEX)       \
    F(P, BYTES, source,         96, 32, IPV4)      \
    F(P, BYTES, destination,   128, 32, IPV4)
WIRE_LAYOUT(ipv4, "IPv4", 20, IPV4);

#define UDP(F, P)                                  \
    F(P, NUM, source_port,       0, 16, DEC)       \
    F(P, NUM, destination_port, 16, 16, DEC)       \
    F(P, NUM, length,           32, 16, DEC)       \
    F(P, NUM, checksum,         48, 16, HEX)
WIRE_LAYOUT(udp, "UDP", 8, UDP);
/* clang-format on */

/* ERF's time alone is little-endian: seconds, then a binary fraction. */
static inline uint64_t erf_nanoseconds(const struct erf *erf)
{
    uint64_t time;
    memcpy(&time, erf_time(erf), sizeof time);
    time = le64toh(time);
    return (time >> 32) * 1000000000 + (((time & UINT32_MAX) * 1000000000 + (1U << 31)) >> 32);
}

static inline void erf_set_nanoseconds(struct erf *erf, uint64_t nanoseconds)
{
    uint64_t fraction = (nanoseconds % 1000000000 << 32) / 1000000000;
    uint64_t time = htole64(nanoseconds / 1000000000 << 32 | fraction);
    memcpy(erf_edit_time(erf), &time, sizeof time);
}
