/* A set of one switch's port numbers. All zeros is an empty one. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct port_set {
    uint64_t words[4];
};

static inline bool port_set_has(const struct port_set *set, unsigned number)
{
    return set->words[number / 64] >> number % 64 & 1;
}

static inline void port_set_put(struct port_set *set, unsigned number, bool present)
{
    uint64_t bit = UINT64_C(1) << number % 64;
    set->words[number / 64] =
        present ? set->words[number / 64] | bit : set->words[number / 64] & ~bit;
}

/* Advances `number` to the first member that is not below it. False if there is none. */
static inline bool port_set_next(const struct port_set *set, unsigned *number)
{
    for (unsigned at = *number; at < 256; at = at / 64 * 64 + 64) {
        uint64_t rest = set->words[at / 64] >> at % 64;
        if (rest) {
            *number = at + (unsigned)__builtin_ctzll(rest);
            return true;
        }
    }
    return false;
}
