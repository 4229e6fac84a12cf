#include "wire/walk.h"

#include <stdio.h>

struct walk {
    const uint8_t *bytes;
    wire_visitor *visit;
    void *context;
};

static void walk_rows(const struct walk *walk, const struct wire_layout *layout, unsigned base,
                      unsigned first_component, const struct wire_place *outer)
{
    FOR_EACH_FIELD (field, layout) {
        if (field->format == WIRE_EMBEDDED) {
            walk_rows(walk, field->embedded, base + field->offset,
                      first_component + field->component, outer);
            continue;
        }
        for (unsigned item = 0; item < wire_items(field) && wire_is_shown(field); item++) {
            struct wire_place place = {
                .field = field,
                .item = item,
                .offset = base + field->offset + item * field->bits,
                .components =
                    outer ? outer->components : wire_item_components(field, first_component, item),
                .outer = outer,
            };
            if (field->format == WIRE_NESTED)
                walk_rows(walk, wire_inner(field, walk->bytes + base / 8), place.offset, 0, &place);
            else
                walk->visit(walk->context, &place);
        }
    }
}

void wire_walk(const struct wire_layout *layout, const void *bytes, wire_visitor *visit,
               void *context)
{
    walk_rows(&(struct walk){bytes, visit, context}, layout, 0, 0, NULL);
}

void wire_place_name(const struct wire_place *place, char name[WIRE_NAME_SIZE])
{
    name[0] = '\0';
    if (place->outer)
        wire_place_name(place->outer, name);
    size_t at = strlen(name);
    snprintf(name + at, WIRE_NAME_SIZE - at, "%s%s", at ? "." : "", place->field->name);
    at = strlen(name);
    if (place->field->count)
        snprintf(name + at, WIRE_NAME_SIZE - at, ".%u", place->item);
}

bool wire_place_equal(const struct wire_place *place, const void *a, const void *b)
{
    unsigned bits = place->field->bits;
    if (wire_is_number(place->field))
        return wire_get(a, place->offset, bits) == wire_get(b, place->offset, bits);
    unsigned at = place->offset / 8;
    return memcmp((const uint8_t *)a + at, (const uint8_t *)b + at, bits / 8) == 0;
}
