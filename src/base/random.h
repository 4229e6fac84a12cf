/* Seeded random numbers (SplitMix64), so that a seed replays a run on any machine. */
#pragma once

#include <stdint.h>
#include <string.h>

struct random {
    uint64_t state; /* the seed, at first */
};

/* Scrambles a number; also the hash function for GUIDs. */
static inline uint64_t hash64(uint64_t x)
{
    x = (x ^ x >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    x = (x ^ x >> 27) * UINT64_C(0x94d049bb133111eb);
    return x ^ x >> 31;
}

/* Never 0, so that it can be the key of a guid_map. */
static inline uint64_t hash_text(const char *text, size_t length)
{
    uint64_t key = hash64(length);
    for (; length >= sizeof key; text += sizeof key, length -= sizeof key) {
        uint64_t word;
        memcpy(&word, text, sizeof word);
        key = hash64(key ^ word);
    }
    uint64_t rest = 0;
    while (length)
        rest = rest << 8 | (uint8_t)text[--length];
    return hash64(key ^ rest) | 1;
}

static inline uint64_t random_next(struct random *random)
{
    return hash64(random->state += UINT64_C(0x9e3779b97f4a7c15));
}

static inline uint32_t random_below(struct random *random, uint32_t limit)
{
    return (uint32_t)((random_next(random) >> 32) * limit >> 32);
}
