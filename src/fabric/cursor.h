/* Takes a line apart from left to right. Each take_ function skips blanks first, moves the cursor
 * past what it took, and leaves it alone when it fails. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t';
}

static inline bool is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline char lower_case(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

static inline const char *skip_blanks(const char *at)
{
    while (is_blank(*at))
        at++;
    return at;
}

static inline bool at_end(const char *at)
{
    return *skip_blanks(at) == '\0';
}

static inline bool take_char(const char **cursor, char c)
{
    const char *at = skip_blanks(*cursor);
    if (*at != c)
        return false;
    *cursor = at + 1;
    return true;
}

/* In any letter case. */
static inline bool take_word(const char **cursor, const char *word)
{
    const char *at = skip_blanks(*cursor);
    for (; *word; at++, word++)
        if (lower_case(*at) != lower_case(*word))
            return false;
    *cursor = at;
    return true;
}

/* A number too large for the type becomes its largest value, which no caller's range holds. */
static inline bool take_decimal(const char **cursor, uint32_t *value)
{
    const char *at = skip_blanks(*cursor);
    if (!is_digit(*at))
        return false;
    uint64_t sum = 0;
    for (; is_digit(*at); at++) {
        sum = sum * 10 + (uint64_t)(*at - '0');
        sum = sum > UINT32_MAX ? UINT32_MAX : sum;
    }
    *value = (uint32_t)sum;
    *cursor = at;
    return true;
}

/* -1 for any other character. A table, because the digits of a GUID defeat branch prediction. */
static inline int hex_digit(char c)
{
    static const int8_t plus_one[256] = {
        ['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['a'] = 11,
        12,        13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16,
    };
    return plus_one[(uint8_t)c] - 1;
}

/* With or without "0x". */
static inline bool take_hex(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    take_word(&at, "0x");
    at = skip_blanks(at);
    if (hex_digit(*at) < 0)
        return false;
    uint64_t sum = 0;
    for (; hex_digit(*at) >= 0; at++) {
        if (sum >> 60)
            return false;
        sum = sum << 4 | (uint64_t)hex_digit(*at);
    }
    *value = sum;
    *cursor = at;
    return true;
}

/* Hexadecimal after "0x", else decimal. */
static inline bool take_number(const char **cursor, uint64_t *value)
{
    const char *at = *cursor;
    if (take_word(&at, "0x"))
        return take_hex(cursor, value);
    uint32_t decimal;
    if (!take_decimal(&at, &decimal) || decimal == UINT32_MAX)
        return false;
    *value = decimal;
    *cursor = at;
    return true;
}
