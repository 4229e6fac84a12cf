/* No library has the VCRC, and the code that it needs serves the ICRC too. In both, a byte's lowest
 * bit is the highest power. */
#include "capture/crc.h"

#ifdef __x86_64__
#include <wmmintrin.h>
#endif

#include "wire/carriers.h"
#include "wire/packet.h"

#define ONES UINT64_MAX
#define ICRC_POLYNOMIAL UINT32_C(0xedb88320) /* Ethernet's */
#define VCRC_POLYNOMIAL UINT32_C(0xd008)     /* x^16 + x^12 + x^3 + x + 1 */

enum { BLOCK = 16, LONGEST_IPV4_HEADER = 60 };

struct block {
    uint64_t words[2];
};

static uint64_t times_x_to_the(unsigned power, uint64_t value, uint64_t polynomial)
{
    while (power--)
        value = value >> 1 ^ (value & 1 ? polynomial : 0);
    return value;
}

static void prepare_slices(struct crc_table *table, uint32_t polynomial)
{
    for (unsigned byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (unsigned slice = 0; slice < CRC_SLICES; slice++)
            table->slices[slice][byte] = crc = (uint32_t)times_x_to_the(8, crc, polynomial);
    }
}

/* Folding by the product of the two polynomials leaves both CRCs as they were. */
static void prepare_folding(struct crc_tables *tables)
{
    enum { DEGREE = 8 * (ICRC_SIZE + VCRC_SIZE) };
    uint64_t product = 0;
    for (unsigned bit = 0; bit <= 8 * VCRC_SIZE; bit++)
        if ((VCRC_POLYNOMIAL << 1 | 1) >> bit & 1)
            product ^= ((uint64_t)ICRC_POLYNOMIAL << 1 | 1) << bit;
    /* In this order of bits, a multiplication comes out one power too high. */
    uint64_t factor = times_x_to_the(63, UINT64_C(1) << (DEGREE - 1), product >> 1);
    for (unsigned half = 0; half < 2 * CRC_FARTHEST_FOLD; half++) {
        factor = times_x_to_the(64, factor, product >> 1);
        tables->folding[half / 2][1 - half % 2] = factor << (64 - DEGREE);
    }
}

void crc_prepare(struct crc_tables *tables)
{
    prepare_slices(&tables->invariant, ICRC_POLYNOMIAL);
    prepare_slices(&tables->variant, VCRC_POLYNOMIAL);
    prepare_folding(tables);
#ifdef __x86_64__
    tables->can_fold = __builtin_cpu_supports("pclmul");
#else
    tables->can_fold = false;
#endif
}

/* Four bytes or eight, with a look-up each. */
static inline uint32_t add_slices(const struct crc_table *table, uint32_t crc, const uint8_t *bytes,
                                  unsigned count)
{
    uint64_t word = 0;
    memcpy(&word, bytes, count);
    word = le64toh(word) ^ crc;
    crc = 0;
#pragma GCC unroll 8
    for (unsigned i = 0; i < count; i++)
        crc ^= table->slices[count - 1 - i][word >> 8 * i & 0xff];
    return crc;
}

static inline uint32_t add_by_table(const struct crc_table *table, uint32_t crc,
                                    const uint8_t *bytes, size_t length)
{
    const uint8_t *end = bytes + length;
    for (; end - bytes >= CRC_SLICES; bytes += CRC_SLICES)
        crc = add_slices(table, crc, bytes, CRC_SLICES);
    for (; end - bytes >= CRC_SLICES / 2; bytes += CRC_SLICES / 2)
        crc = add_slices(table, crc, bytes, CRC_SLICES / 2);
    for (; bytes < end; bytes++)
        crc = crc >> 8 ^ table->slices[0][(crc ^ *bytes) & 0xff];
    return crc;
}

#ifdef __x86_64__
#define CARRYLESS __attribute__((target("pclmul")))

CARRYLESS static inline __m128i moved_on(const struct crc_tables *tables, __m128i block,
                                         size_t distance)
{
    __m128i factors = _mm_loadu_si128((const __m128i_u *)tables->folding[distance - 1]);
    return _mm_clmulepi64_si128(block, factors, 0x00) ^ _mm_clmulepi64_si128(block, factors, 0x11);
}

/* Many blocks move at once, so that no multiplication waits for another. */
CARRYLESS static void fold(const struct crc_tables *tables, struct block *sums, unsigned sum_count,
                           const uint8_t *bytes, size_t left)
{
    const __m128i_u *blocks = (const __m128i_u *)bytes;
    for (size_t step; left; left -= step, blocks += step) {
        step = left < CRC_FARTHEST_FOLD ? left : CRC_FARTHEST_FOLD;
        __m128i rest = blocks[step - 1];
        for (size_t i = 1; i < step; i++)
            rest ^= moved_on(tables, blocks[i - 1], step - i);
        for (__m128i_u *sum = (__m128i_u *)sums; sum < (__m128i_u *)sums + sum_count; sum++)
            *sum = rest ^ moved_on(tables, *sum, step);
    }
}
#endif

/* Takes whole blocks off the bytes, and changes each of `sums` so that it has the CRCs that it had
 * with those blocks after it. Returns how many bytes that were. */
static size_t absorb(const struct crc_tables *tables, struct block *sums, unsigned sum_count,
                     const uint8_t *bytes, size_t length)
{
    size_t blocks = tables->can_fold ? length / BLOCK : 0;
#ifdef __x86_64__
    if (blocks)
        fold(tables, sums, sum_count, bytes, blocks);
#else
    (void)sums, (void)sum_count, (void)bytes;
#endif
    return blocks * BLOCK;
}

/* A CRC so far can be carried in the bytes that follow. */
static struct block block_after(uint32_t crc, const uint8_t *bytes)
{
    struct block block;
    memcpy(&block, bytes, BLOCK);
    block.words[0] ^= htole64(crc);
    return block;
}

static uint32_t add_rest(const struct crc_table *table, const struct block *sum,
                         const uint8_t *bytes, size_t length)
{
    return add_by_table(table, add_by_table(table, 0, (const uint8_t *)sum, BLOCK), bytes, length);
}

static uint32_t add(const struct crc_tables *tables, const struct crc_table *table, uint32_t crc,
                    const uint8_t *bytes, size_t length)
{
    if (length < 2 * BLOCK)
        return add_by_table(table, crc, bytes, length);
    struct block sum = block_after(crc, bytes);
    size_t done = BLOCK + absorb(tables, &sum, 1, bytes + BLOCK, length - BLOCK);
    return add_rest(table, &sum, bytes + done, length - done);
}

/* What a switch or router may change counts as ones. */
static void mask_variant_fields(enum crc_start start, uint8_t *first, uint8_t *bth)
{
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

uint32_t icrc_of(const struct crc_tables *tables, enum crc_start start, const uint8_t *bytes,
                 size_t bth_offset, size_t length)
{
    /* A packet that may be routed is taken to have an LRH of ones. */
    uint8_t
        copy[sizeof(struct lrh) + LONGEST_IPV4_HEADER + sizeof(struct udp) + sizeof(struct bth)];
    const size_t skipped = sizeof(struct lrh);
    size_t headers = bth_offset + sizeof(struct bth);
    memset(copy, UINT8_MAX, sizeof(struct lrh));
    memcpy(copy + skipped, bytes, headers);
    mask_variant_fields(start, copy + skipped, copy + skipped + bth_offset);
    uint32_t crc = add(tables, &tables->invariant, UINT32_MAX, copy, skipped + headers);
    return ~add(tables, &tables->invariant, crc, bytes + headers, length - headers);
}

/* Without a GRH, all that the ICRC leaves out is in the first block, so one pass gives both. */
static struct link_crcs local_crcs(const struct crc_tables *tables, const uint8_t *packet,
                                   size_t length)
{
    struct block mask = {0};
    lrh_set_vl((struct lrh *)&mask, ONES);
    ((uint8_t *)&mask)[sizeof(struct lrh) + BTH_VARIANT_BYTE] = UINT8_MAX;
    struct block sums[] = {block_after(0, packet), block_after(UINT16_MAX, packet)};
    sums[0].words[0] = (sums[0].words[0] | mask.words[0]) ^ htole64(UINT32_MAX);
    sums[0].words[1] |= mask.words[1];
    size_t done = BLOCK + absorb(tables, sums, 2, packet + BLOCK, length - BLOCK);
    return (struct link_crcs){~add_rest(&tables->invariant, &sums[0], packet + done, length - done),
                              add_rest(&tables->variant, &sums[1], packet + done, length - done)};
}

struct link_crcs link_crcs_of(const struct crc_tables *tables, const uint8_t *packet, size_t length)
{
    const size_t lrh = sizeof(struct lrh);
    unsigned next = lrh_next_header((const struct lrh *)packet);
    if (next == LRH_NEXT_BTH && length >= lrh + sizeof(struct bth))
        return local_crcs(tables, packet, length);
    struct link_crcs crcs = {0, add(tables, &tables->variant, UINT16_MAX, packet, length)};
    if (next == LRH_NEXT_GRH && length >= lrh + sizeof(struct grh) + sizeof(struct bth))
        crcs.icrc = icrc_of(tables, CRC_FROM_GRH, packet + lrh, sizeof(struct grh), length - lrh);
    return crcs;
}

uint16_t vcrc_finish(const struct crc_tables *tables, struct link_crcs crcs, uint32_t icrc)
{
    uint32_t stored = htole32(icrc);
    return (uint16_t)~add_slices(&tables->variant, crcs.unfinished_vcrc, (const uint8_t *)&stored,
                                 ICRC_SIZE);
}
