/* How a wire layout is stated, once. Byte order ends here.
 *
 * A layout is a list of rows, with offsets in bits from the first bit on the wire:
 *
 *   F(P, NUM,   name, offset, bits, FORMAT)          a number of up to 64 bits
 *   F(P, ARRAY, name, offset, bits, FORMAT, count)   `count` numbers in a row
 *   F(P, BYTES, name, offset, bits, FORMAT)          text, a GID or raw bytes
 *   F(P, EMBED, name, offset, layout)                another layout
 *
 * WIRE_LAYOUT(port_info, "PortInfo", 64, PORT_INFO) then makes these names, which grep cannot find.
 * Search for the row's name instead.
 *
 *   struct port_info                   the bytes as they travel
 *   port_info_layout                   the table that printing, parsing and matching loop over
 *   port_info_field_NAME               the row's index in that table
 *   port_info_NAME(p)                  NUM: the value; BYTES and EMBED: a const pointer
 *   port_info_NAME(p, i)               ARRAY: item i
 *   port_info_set_NAME(p, [i,] value)  NUM and ARRAY
 *   port_info_edit_NAME(p)             BYTES and EMBED: a pointer to write through
 */
#pragma once

#include <endian.h>
#include <stdint.h>
#include <string.h>

#include "wire/format.h"

struct wire_field {
    const char *name;
    uint16_t offset;
    uint16_t bits;  /* of one item */
    uint16_t count; /* 0 unless it is an ARRAY */
    enum wire_format format;
    const struct wire_layout *embedded;
};

struct wire_layout {
    const char *name;
    const struct wire_field *fields;
    uint16_t field_count;
    uint16_t size; /* in bytes */
};

#define WIRE_INLINE static inline __attribute__((always_inline, unused))

/* With constant arguments these compile to a load, a swap and a shift. */
WIRE_INLINE uint64_t wire_get(const uint8_t *bytes, unsigned offset, unsigned bits)
{
    uint64_t word = 0;
    memcpy(&word, bytes + offset / 8, (offset % 8 + bits + 7) / 8);
    return be64toh(word) << offset % 8 >> (64 - bits);
}

WIRE_INLINE void wire_put(uint8_t *bytes, unsigned offset, unsigned bits, uint64_t value)
{
    unsigned span = (offset % 8 + bits + 7) / 8;
    unsigned shift = 64 - offset % 8 - bits;
    uint64_t mask = UINT64_MAX >> (64 - bits) << shift;
    uint64_t word = 0;
    if (bits != 8 * span)
        memcpy(&word, bytes + offset / 8, span);
    word = htobe64((be64toh(word) & ~mask) | (value << shift & mask));
    memcpy(bytes + offset / 8, &word, span);
}

/* clang-format off */

/* The narrowest unsigned type that holds so many bits. */
#define WIRE_UINT(bits)                                       \
    __typeof__(__builtin_choose_expr((bits) <= 8, (uint8_t)0, \
               __builtin_choose_expr((bits) <= 16, (uint16_t)0, \
               __builtin_choose_expr((bits) <= 32, (uint32_t)0, (uint64_t)0))))

#define WIRE_ACCESS(P, kind, ...) WIRE_ACCESS_##kind(P, __VA_ARGS__)

#define WIRE_ACCESS_NUM(P, name, offset, bits, format)                    \
    _Static_assert((offset) % 8 + (bits) <= 64, #P "." #name);            \
    WIRE_INLINE WIRE_UINT(bits) P##_##name(const struct P *p)             \
    {                                                                     \
        return (WIRE_UINT(bits))wire_get(p->bytes, offset, bits);         \
    }                                                                     \
    WIRE_INLINE void P##_set_##name(struct P *p, uint64_t value)          \
    {                                                                     \
        wire_put(p->bytes, offset, bits, value);                          \
    }

#define WIRE_ACCESS_ARRAY(P, name, offset, bits, format, count)                  \
    WIRE_INLINE WIRE_UINT(bits) P##_##name(const struct P *p, unsigned i)        \
    {                                                                            \
        return (WIRE_UINT(bits))wire_get(p->bytes, (offset) + i * (bits), bits); \
    }                                                                            \
    WIRE_INLINE void P##_set_##name(struct P *p, unsigned i, uint64_t value)     \
    {                                                                            \
        wire_put(p->bytes, (offset) + i * (bits), bits, value);                  \
    }

#define WIRE_ACCESS_POINTER(P, name, offset, type)         \
    _Static_assert((offset) % 8 == 0, #P "." #name);       \
    WIRE_INLINE const type *P##_##name(const struct P *p)  \
    {                                                      \
        return (const type *)(p->bytes + (offset) / 8);    \
    }                                                      \
    WIRE_INLINE type *P##_edit_##name(struct P *p)         \
    {                                                      \
        return (type *)(p->bytes + (offset) / 8);          \
    }

#define WIRE_ACCESS_BYTES(P, name, offset, bits, format) WIRE_ACCESS_POINTER(P, name, offset, uint8_t)
#define WIRE_ACCESS_EMBED(P, name, offset, inner) WIRE_ACCESS_POINTER(P, name, offset, struct inner)

#define WIRE_INDEX(P, kind, name, ...) P##_field_##name,

#define WIRE_ROW(P, kind, ...) WIRE_ROW_##kind(__VA_ARGS__),
#define WIRE_ROW_NUM(name, offset, bits, format) {#name, offset, bits, 0, WIRE_##format, NULL}
#define WIRE_ROW_BYTES WIRE_ROW_NUM
#define WIRE_ROW_ARRAY(name, offset, bits, format, count) {#name, offset, bits, count, WIRE_##format, NULL}
#define WIRE_ROW_EMBED(name, offset, inner) \
    {#name, offset, 8 * sizeof(struct inner), 0, WIRE_EMBEDDED, &inner##_layout}

/* layouts.c alone defines WIRE_DEFINE_TABLES, and so holds every table. */
#ifdef WIRE_DEFINE_TABLES
#define WIRE_TABLE(P, title, size, ROWS)                              \
    static const struct wire_field P##_rows[] = {ROWS(WIRE_ROW, P)};  \
    const struct wire_layout P##_layout = {title, P##_rows, P##_fields, size}
#else
#define WIRE_TABLE(P, title, size, ROWS) extern const struct wire_layout P##_layout
#endif

/* may_alias: a layout is a view, and several may look at the same bytes. */
#define WIRE_LAYOUT(P, title, size, ROWS)                           \
    struct __attribute__((may_alias)) P { uint8_t bytes[size]; };   \
    enum { ROWS(WIRE_INDEX, P) P##_fields };                        \
    ROWS(WIRE_ACCESS, P)                                            \
    WIRE_TABLE(P, title, size, ROWS)

/* clang-format on */
