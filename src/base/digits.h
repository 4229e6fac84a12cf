/* Numbers as text, where printf is too slow. Each returns the end, and writes no zero there. */
#pragma once

#include <stdint.h>

enum { DECIMAL_SIZE = 20 };

/* The last `count` digits, with zeros in front. */
static inline char *digits_padded(char *text, uint64_t number, unsigned count)
{
    for (unsigned i = count; i > 0; i--, number /= 10)
        text[i - 1] = (char)('0' + number % 10);
    return text + count;
}

static inline char *digits_decimal(char *text, uint64_t number)
{
    unsigned count = 1;
    for (uint64_t rest = number; rest >= 10; rest /= 10)
        count++;
    return digits_padded(text, number, count);
}

static inline char *digits_hex(char *text, uint64_t number, unsigned count)
{
    for (unsigned i = count; i > 0; i--, number >>= 4)
        text[i - 1] = "0123456789abcdef"[number & 0xf];
    return text + count;
}
