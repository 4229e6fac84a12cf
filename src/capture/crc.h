/* A packet's two checksums. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first header that the ICRC of a routable packet covers, which decides the fields that it
 * leaves out. */
enum crc_start { CRC_FROM_GRH, CRC_FROM_IPV4, CRC_FROM_IPV6 };

enum { CRC_SLICES = 8, CRC_FARTHEST_FOLD = 20 };

struct crc_table {
    uint32_t slices[CRC_SLICES][256];
};

struct crc_tables {
    struct crc_table invariant;
    struct crc_table variant;
    bool can_fold; /* the processor multiplies without carries */
    /* What the halves of a block of 16 bytes are multiplied by, to move it on by 1, 2... blocks. */
    uint64_t folding[CRC_FARTHEST_FOLD][2];
};

void crc_prepare(struct crc_tables *tables);

/* Over `length` bytes from a GRH or an IP header, in which the BTH stands at `bth_offset`. */
uint32_t icrc_of(const struct crc_tables *tables, enum crc_start start, const uint8_t *bytes,
                 size_t bth_offset, size_t length);

struct link_crcs {
    uint32_t icrc; /* 0 if the packet has no BTH */
    uint32_t unfinished_vcrc;
};

/* Over a packet from its LRH up to its ICRC. */
struct link_crcs link_crcs_of(const struct crc_tables *tables, const uint8_t *packet,
                              size_t length);

/* The VCRC also covers the ICRC, as the packet has it. */
uint16_t vcrc_finish(const struct crc_tables *tables, struct link_crcs crcs, uint32_t icrc);

/* Both are stored with their least significant byte first. */
static inline uint32_t crc_load(const uint8_t *bytes, size_t size)
{
    uint32_t crc = 0;
    while (size--)
        crc = crc << 8 | bytes[size];
    return crc;
}

static inline void crc_store(uint8_t *bytes, size_t size, uint32_t crc)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(crc >> 8 * i);
}
