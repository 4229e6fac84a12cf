#include "wire/match.h"

#include <assert.h>

#include "wire/link.h"

struct compiler {
    struct wire_match *match;
    uint64_t mask;
    uint64_t subsets;
};

static void care_for(struct wire_match *match, unsigned offset, unsigned bits, bool ones_only)
{
    for (unsigned bit = offset; bit < offset + bits; bit++) {
        uint8_t one = (uint8_t)(0x80 >> bit % 8);
        match->care[bit / 8] |= ones_only ? one & match->want[bit / 8] : one;
    }
}

/* The selector's row stands just before the value's. Left out of the mask, it means "exactly". */
static void add_comparison(const struct compiler *compiler, const struct wire_field *field,
                           unsigned base, unsigned first_component)
{
    struct wire_match *match = compiler->match;
    const struct wire_field *selector = field - 1;
    bool stated = wire_selects(compiler->mask, selector, first_component);
    assert(match->comparison_count < WIRE_MAX_COMPARISONS);
    match->comparisons[match->comparison_count++] = (struct wire_comparison){
        .offset = (uint16_t)(base + field->offset),
        .bits = field->bits,
        .format = field->format,
        .selector =
            stated ? (enum selector)wire_get(match->want, base + selector->offset, selector->bits)
                   : SELECT_EXACTLY,
        .wanted = (uint8_t)wire_get(match->want, base + field->offset, field->bits),
    };
}

static void add_row(const struct compiler *compiler, const struct wire_field *field, unsigned base,
                    unsigned first_component)
{
    struct wire_match *match = compiler->match;
    unsigned offset = base + field->offset;
    unsigned bits = field->bits;
    if (field->format == WIRE_TEXT) {
        unsigned length = (unsigned)strnlen((const char *)match->want + offset / 8, bits / 8 - 1);
        bits = 8 * (length + 1);
    }
    for (unsigned item = 0; item < wire_items(field); item++)
        if (compiler->mask & wire_item_components(field, first_component, item))
            care_for(match, offset + item * field->bits, bits,
                     wire_selects(compiler->subsets, field, first_component));
}

static void add_rows(const struct compiler *compiler, const struct wire_layout *layout,
                     unsigned base, unsigned first_component)
{
    FOR_EACH_FIELD (field, layout) {
        if (!wire_selects(compiler->mask, field, first_component) || !wire_is_shown(field) ||
            field->format == WIRE_SELECTOR)
            continue;
        if (field->format == WIRE_EMBEDDED)
            add_rows(compiler, field->embedded, base + field->offset,
                     first_component + field->component);
        else if (field > layout->fields && field[-1].format == WIRE_SELECTOR)
            add_comparison(compiler, field, base, first_component);
        else
            add_row(compiler, field, base, first_component);
    }
}

void wire_match_compile(struct wire_match *match, const struct wire_layout *layout,
                        const void *query, uint64_t mask, uint64_t subsets)
{
    assert(layout->size <= sizeof match->want);
    *match = (struct wire_match){.end = layout->size};
    memcpy(match->want, query, layout->size);
    add_rows(&(struct compiler){match, mask, subsets}, layout, 0, 0);
    while (match->end > 0 && !match->care[match->end - 1])
        match->end--;
    while (match->first < match->end && !match->care[match->first])
        match->first++;
}

bool wire_matches(const struct wire_match *match, const void *record)
{
    const uint8_t *bytes = record;
    for (unsigned i = match->first; i < match->end; i++)
        if ((bytes[i] ^ match->want[i]) & match->care[i])
            return false;
    for (unsigned i = 0; i < match->comparison_count; i++) {
        const struct wire_comparison *row = &match->comparisons[i];
        unsigned value = (unsigned)wire_get(bytes, row->offset, row->bits);
        if (!selector_accepts(row->format, row->selector, row->wanted, value))
            return false;
    }
    return true;
}

bool selector_accepts(enum wire_format format, enum selector selector, unsigned wanted,
                      unsigned value)
{
    if (selector == SELECT_EXACTLY || selector == SELECT_BEST)
        return selector == SELECT_BEST || value == wanted;
    if (format == WIRE_RATE) {
        wanted = rate_megabits(wanted);
        value = rate_megabits(value);
    }
    return selector == SELECT_GREATER ? value > wanted : value < wanted;
}
