/* Seeded random numbers (SplitMix64), so that a seed replays a run on any machine. */
#pragma once

#include <stdint.h>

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

static inline uint64_t random_next(struct random *random)
{
    return hash64(random->state += UINT64_C(0x9e3779b97f4a7c15));
}

static inline uint32_t random_below(struct random *random, uint32_t limit)
{
    return (uint32_t)((random_next(random) >> 32) * limit >> 32);
}
