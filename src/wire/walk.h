/* Visits every value of a layout, down through its embedded layouts, lists and arrays. */
#pragma once

#include "wire/layout.h"

enum { WIRE_NAME_SIZE = 96 };

/* One value: a row, or one item of it. */
struct wire_place {
    const struct wire_field *field;
    unsigned item;
    unsigned offset;                /* in bits from the start of the outermost layout */
    uint64_t components;            /* the SA mask bits that select it */
    const struct wire_place *outer; /* the NEST, LIST or CHOICE that holds it; only while visited */
};

typedef void wire_visitor(void *context, const struct wire_place *place);

/* `bytes` decide each CHOICE. */
void wire_walk(const struct wire_layout *layout, const void *bytes, wire_visitor *visit,
               void *context);

/* As it is typed: "port_state", "p_key.3", "entry.0.weight", "details.lid". */
void wire_place_name(const struct wire_place *place, char name[WIRE_NAME_SIZE]);

/* Whether two copies of the layout hold the same value there. */
bool wire_place_equal(const struct wire_place *place, const void *a, const void *b);

/* The layout inside a NEST, LIST, EMBED or CHOICE row of the layout at `outer`. */
static inline const struct wire_layout *wire_inner(const struct wire_field *field,
                                                   const void *outer)
{
    return field->choose ? field->choose(outer) : field->embedded;
}

/* Otherwise it is whole bytes: text, a GID, a long key. */
static inline bool wire_is_number(const struct wire_field *field)
{
    return field->bits <= 64 && field->format != WIRE_RAW && field->format != WIRE_IPV4;
}
