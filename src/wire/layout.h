/* How a wire layout is stated, once. Byte order ends here. docs/wire.md tells more.
 *
 * A layout is a list of rows, with offsets in bits from the first bit on the wire:
 *
 *   F(P, NUM,    name, offset, bits, FORMAT)          a number of up to 64 bits
 *   F(P, ARRAY,  name, offset, bits, FORMAT, count)   `count` numbers in a row
 *   F(P, BYTES,  name, offset, bits, FORMAT)          text or raw bytes
 *   F(P, GID,    name, offset)                        a struct gid; GIDS adds a count
 *   F(P, EMBED,  name, offset, layout)                another layout, whose fields count as ours
 *   F(P, NEST,   name, offset, layout)                the same, shown under `name`
 *   F(P, LIST,   name, offset, layout, count)         `count` of those in a row
 *   F(P, CHOICE, name, offset, bits, function)        bytes whose layout the function picks
 *   F(P, VIEW,   name, offset, layout)                typed access to one case of a CHOICE
 *   F(P, PAD,    name, offset, bits)                  reserved, yet it takes a component mask bit
 *
 * Rows take the bits of an SA component mask in order: one each, an ARRAY one an item, an EMBED
 * those of its layout. WIDE is a NUM that takes two, and JOINED one that shares the bit before it.
 *
 * WIRE_LAYOUT(port_info, "PortInfo", 64, PORT_INFO) then makes these names, which grep cannot find.
 * Search for the row's name instead.
 *
 *   struct port_info                   the bytes as they travel
 *   port_info_layout                   the table that printing, parsing and matching loop over
 *   port_info_field_NAME               the row's index in that table
 *   port_info_NAME(p [, i])            a number's value; for the rest, a const pointer
 *   port_info_set_NAME(p, [i,] value)  numbers
 *   port_info_edit_NAME(p [, i])       the rest: a pointer to write through
 */
#pragma once

#include <endian.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "wire/format.h"

struct wire_field {
    const char *name;
    uint16_t offset;
    uint16_t bits;  /* of one item */
    uint16_t count; /* 0 unless it has items */
    enum wire_format format;
    const struct wire_layout *embedded;
    const struct wire_layout *(*choose)(const void *outer);
    uint16_t component; /* its first mask bit */
    uint16_t last_component;
};

struct wire_layout {
    const char *name;
    const struct wire_field *fields;
    uint16_t field_count;
    uint16_t size; /* in bytes */
};

#define FOR_EACH_FIELD(field, layout)                       \
    for (const struct wire_field *field = (layout)->fields; \
         field < (layout)->fields + (layout)->field_count; field++)

static inline unsigned wire_items(const struct wire_field *field)
{
    return field->count ? field->count : 1;
}

static inline bool wire_is_shown(const struct wire_field *field)
{
    return field->format != WIRE_RESERVED && field->format != WIRE_DATA;
}

/* The mask bits of a row, in a layout whose own start at `first_component`. */
static inline uint64_t wire_components(const struct wire_field *field, unsigned first_component)
{
    unsigned from = first_component + field->component;
    unsigned to = first_component + field->last_component;
    return from > 63 ? 0 : (UINT64_MAX << from) & (UINT64_MAX >> (to > 63 ? 0 : 63 - to));
}

/* Only the items of an ARRAY have a bit each. */
static inline uint64_t wire_item_components(const struct wire_field *field,
                                            unsigned first_component, unsigned item)
{
    uint64_t all = wire_components(field, first_component);
    if (field->last_component - field->component + 1 != field->count)
        return all;
    return item > 63 ? 0 : (all & -all) << item;
}

static inline bool wire_selects(uint64_t mask, const struct wire_field *field,
                                unsigned first_component)
{
    return mask & wire_components(field, first_component);
}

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
    /* The analyzer forgets that a narrower value was widened. */
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult) */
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

#define WIRE_ACCESS_LIST(P, name, offset, inner, count)                        \
    WIRE_INLINE const struct inner *P##_##name(const struct P *p, unsigned i)  \
    {                                                                          \
        return (const struct inner *)(p->bytes + (offset) / 8) + i;            \
    }                                                                          \
    WIRE_INLINE struct inner *P##_edit_##name(struct P *p, unsigned i)         \
    {                                                                          \
        return (struct inner *)(p->bytes + (offset) / 8) + i;                  \
    }

#define WIRE_ACCESS_WIDE WIRE_ACCESS_NUM
#define WIRE_ACCESS_JOINED WIRE_ACCESS_NUM
#define WIRE_ACCESS_BYTES(P, name, offset, ...) WIRE_ACCESS_POINTER(P, name, offset, uint8_t)
#define WIRE_ACCESS_CHOICE WIRE_ACCESS_BYTES
#define WIRE_ACCESS_EMBED(P, name, offset, inner) WIRE_ACCESS_POINTER(P, name, offset, struct inner)
#define WIRE_ACCESS_NEST WIRE_ACCESS_EMBED
#define WIRE_ACCESS_VIEW WIRE_ACCESS_EMBED
#define WIRE_ACCESS_GID(P, name, offset) WIRE_ACCESS_EMBED(P, name, offset, gid)
#define WIRE_ACCESS_GIDS(P, name, offset, count) WIRE_ACCESS_LIST(P, name, offset, gid, count)
#define WIRE_ACCESS_PAD(...)

/* For each kind of row: how many mask bits it takes, then its columns in struct wire_field. */
#define WIRE_KIND_NUM(offset, bits, format)          1, offset, bits, 0, WIRE_##format, NULL, NULL
#define WIRE_KIND_WIDE(offset, bits, format)         2, offset, bits, 0, WIRE_##format, NULL, NULL
#define WIRE_KIND_JOINED(offset, bits, format)       0, offset, bits, 0, WIRE_##format, NULL, NULL
#define WIRE_KIND_BYTES(offset, bits, format)        1, offset, bits, 0, WIRE_##format, NULL, NULL
#define WIRE_KIND_ARRAY(offset, bits, format, count) count, offset, bits, count, WIRE_##format, NULL, NULL
#define WIRE_KIND_GID(offset)                        1, offset, 128, 0, WIRE_GID, NULL, NULL
#define WIRE_KIND_GIDS(offset, count)                1, offset, 128, count, WIRE_GID, NULL, NULL
#define WIRE_KIND_PAD(offset, bits)                  1, offset, bits, 0, WIRE_RESERVED, NULL, NULL
#define WIRE_KIND_CHOICE(offset, bits, function)     1, offset, bits, 0, WIRE_NESTED, NULL, function
#define WIRE_KIND_NEST(offset, inner)                WIRE_INNER(1, offset, inner, 0, WIRE_NESTED)
#define WIRE_KIND_LIST(offset, inner, count)         WIRE_INNER(1, offset, inner, count, WIRE_NESTED)
#define WIRE_KIND_EMBED(offset, inner)               WIRE_INNER(inner##_components, offset, inner, 0, WIRE_EMBEDDED)
#define WIRE_KIND_VIEW(offset, inner)                WIRE_INNER(0, offset, inner, 0, WIRE_RESERVED)
#define WIRE_INNER(taken, offset, inner, count, format) \
    taken, offset, 8 * sizeof(struct inner), count, format, &inner##_layout, NULL

#define WIRE_APPLY(macro, ...) macro(__VA_ARGS__)
#define WIRE_FIRST(first, ...) first
#define WIRE_REST(first, ...) __VA_ARGS__

#define WIRE_INDEX(P, kind, name, ...) P##_field_##name,

/* Each row's `from` follows the `to` of the row before it. */
#define WIRE_BITS(P, kind, name, ...) \
    P##_from_##name,                  \
    P##_to_##name = P##_from_##name + WIRE_APPLY(WIRE_FIRST, WIRE_KIND_##kind(__VA_ARGS__)) - 1,
#define WIRE_FIRST_BIT(P, name) (P##_from_##name > P##_to_##name ? P##_to_##name : P##_from_##name)

#define WIRE_ROW(P, kind, name, ...) \
    {#name, WIRE_APPLY(WIRE_REST, WIRE_KIND_##kind(__VA_ARGS__)), WIRE_FIRST_BIT(P, name), P##_to_##name},

/* Constant component masks: COMPONENT(path_record, dgid), and for a field of an embedded layout,
 * COMPONENT_IN(node_record, info, node_info, port_guid). An ARRAY gives the bits of all its items. */
#define COMPONENT(P, name) ((UINT64_C(2) << P##_to_##name) - (UINT64_C(1) << WIRE_FIRST_BIT(P, name)))
#define COMPONENT_IN(P, row, inner, name) (COMPONENT(inner, name) << P##_from_##row)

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
    enum { ROWS(WIRE_BITS, P) P##_components };                     \
    ROWS(WIRE_ACCESS, P)                                            \
    WIRE_TABLE(P, title, size, ROWS)

/* clang-format on */
