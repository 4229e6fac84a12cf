/* A packet's two checksums. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* The first header that the invariant CRC covers, which decides the fields that it leaves out. */
enum crc_start { CRC_FROM_LRH, CRC_FROM_GRH, CRC_FROM_IPV4, CRC_FROM_IPV6 };

/* Over `length` bytes from that header, in which the BTH stands at `bth_offset`. */
uint32_t icrc_of(enum crc_start start, const uint8_t *bytes, size_t bth_offset, size_t length);

enum { VCRC_SLICES = 16 };

struct vcrc_tables {
    uint16_t slices[VCRC_SLICES][256];
};

void vcrc_prepare(struct vcrc_tables *tables);
uint16_t vcrc_of(const struct vcrc_tables *tables, const uint8_t *bytes, size_t length);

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
