#include "capture/crc.h"

#include <libdeflate.h>

#include "wire/carriers.h"
#include "wire/packet.h"

#define ONES UINT64_MAX

/* x^16 + x^12 + x^3 + x + 1, reflected. */
enum { VCRC_POLYNOMIAL = 0xd008 };

/* Enough for any headers, and for all of a management packet, which then takes one call. */
enum { COPIED = 384 };

/* What a switch or router may change counts as ones. */
static void mask_variant_fields(enum crc_start start, uint8_t *first, uint8_t *bth)
{
    if (start == CRC_FROM_LRH)
        lrh_set_vl((struct lrh *)first, ONES);
    if (start == CRC_FROM_GRH || start == CRC_FROM_IPV6) {
        grh_set_tclass((struct grh *)first, ONES);
        grh_set_flow_label((struct grh *)first, ONES);
        grh_set_hop_limit((struct grh *)first, ONES);
    }
    if (start == CRC_FROM_IPV4) {
        ipv4_set_dscp((struct ipv4 *)first, ONES);
        ipv4_set_ecn((struct ipv4 *)first, ONES);
        ipv4_set_ttl((struct ipv4 *)first, ONES);
        ipv4_set_checksum((struct ipv4 *)first, ONES);
    }
    if (start == CRC_FROM_IPV4 || start == CRC_FROM_IPV6)
        udp_set_checksum((struct udp *)(bth - sizeof(struct udp)), ONES);
    bth[BTH_VARIANT_BYTE] = UINT8_MAX;
}

uint32_t icrc_of(enum crc_start start, const uint8_t *bytes, size_t bth_offset, size_t length)
{
    /* A packet that may be routed is taken to have an LRH of ones. */
    uint8_t copy[sizeof(struct lrh) + COPIED];
    size_t skipped = start == CRC_FROM_LRH ? 0 : sizeof(struct lrh);
    size_t copied = length < COPIED ? length : COPIED;
    memset(copy, 0xff, sizeof(struct lrh));
    memmove(copy + skipped, bytes, copied);
    mask_variant_fields(start, copy + skipped, copy + skipped + bth_offset);
    uint32_t crc = libdeflate_crc32(0, copy, skipped + copied);
    return copied == length ? crc : libdeflate_crc32(crc, bytes + copied, length - copied);
}

void vcrc_prepare(struct vcrc_tables *tables)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        unsigned crc = byte;
        for (unsigned slice = 0; slice < VCRC_SLICES; slice++) {
            for (unsigned bit = 0; bit < 8; bit++)
                crc = crc >> 1 ^ (crc & 1 ? VCRC_POLYNOMIAL : 0);
            tables->slices[slice][byte] = (uint16_t)crc;
        }
    }
}

uint16_t vcrc_of(const struct vcrc_tables *tables, const uint8_t *bytes, size_t length)
{
    unsigned crc = UINT16_MAX;
    for (; length >= VCRC_SLICES; bytes += VCRC_SLICES, length -= VCRC_SLICES) {
        unsigned rest = 0;
#pragma GCC unroll 16
        for (unsigned i = 2; i < VCRC_SLICES; i++)
            rest ^= tables->slices[VCRC_SLICES - 1 - i][bytes[i]];
        /* Last, so that the other look-ups need not wait for the round before. */
        crc = rest ^ tables->slices[VCRC_SLICES - 1][bytes[0] ^ (crc & 0xff)] ^
              tables->slices[VCRC_SLICES - 2][bytes[1] ^ crc >> 8];
    }
    while (length--)
        crc = crc >> 8 ^ tables->slices[0][(crc ^ *bytes++) & 0xff];
    return (uint16_t)~crc;
}
