#include "wire/print.h"

#include "base/digits.h"
#include "wire/mad.h"
#include "wire/spell.h"
#include "wire/words.h"

struct printer {
    struct out *out;
    enum wire_keys keys;
};

static void print_raw(struct out *out, const char *key, const uint8_t *bytes, size_t size)
{
    char text[2 + 2 * MAD_SIZE];
    char *end = stpcpy(text, "0x");
    for (size_t i = 0; i < size; i++)
        end = digits_hex(end, bytes[i], 2);
    out_word(out, key, text, (size_t)(end - text));
}

static void print_bytes(struct out *out, const char *key, enum wire_format format,
                        const uint8_t *bytes, size_t size)
{
    char text[SPELLING_SIZE];
    switch (format) {
    case WIRE_TEXT:
        out_text(out, key, (const char *)bytes, strnlen((const char *)bytes, size));
        break;
    case WIRE_GID:
        out_word(out, key, text, (size_t)(spell_gid(text, bytes) - text));
        break;
    case WIRE_IPV4:
        out_word(out, key, text, (size_t)(spell_ipv4(text, bytes) - text));
        break;
    case WIRE_PATH:
        while (size > 1 && !bytes[size - 1])
            size--;
        out_word(out, key, text, (size_t)(spell_route(text, bytes, size) - text));
        break;
    default:
        print_raw(out, key, bytes, size);
    }
}

static void print_number(struct out *out, const char *key, const struct wire_field *field,
                         uint64_t value)
{
    char words[WORDS_SIZE];
    if (field->format == WIRE_DEC || field->format == WIRE_LID)
        out_uint(out, key, value);
    else if (format_has_words(field->format))
        out_word(out, key, words, words_of(field->format, value, words));
    else
        out_hex(out, key, value, (field->bits + 3U) / 4);
}

/* wire_get, without the call to memcpy that a width unknown when compiling would cost. */
static uint64_t read_number(const uint8_t *bytes, unsigned offset, unsigned bits)
{
    uint64_t word = 0;
    unsigned end = offset + bits;
    for (unsigned at = offset / 8; at < (end + 7) / 8; at++)
        word = word << 8 | bytes[at];
    return word >> (-end % 8) & UINT64_MAX >> (64 - bits);
}

void wire_print_value(struct out *out, const char *key, const struct wire_field *field,
                      const void *bytes, unsigned offset, enum wire_keys keys)
{
    if (field->format == WIRE_KEY && keys == WIRE_HIDE_KEYS)
        out_word(out, key, "hidden", strlen("hidden"));
    else if (wire_is_number(field))
        print_number(out, key, field, read_number(bytes, offset, field->bits));
    else
        print_bytes(out, key, field->format, (const uint8_t *)bytes + offset / 8, field->bits / 8);
}

static void print_rows(const struct printer *printer, const struct wire_layout *layout,
                       const uint8_t *bytes, uint64_t components);

static void print_list(const struct printer *printer, const struct wire_field *field,
                       const uint8_t *bytes)
{
    out_table(printer->out, field->name);
    for (unsigned item = 0; item < field->count; item++) {
        out_object(printer->out, NULL);
        out_uint(printer->out, "index", item);
        print_rows(printer, field->embedded, bytes + (field->offset + item * field->bits) / 8,
                   WIRE_ALL_COMPONENTS);
        out_end(printer->out);
    }
    out_end(printer->out);
}

/* Whole, as a row; but where a mask picks some of its items, those under their numbers. */
static void print_array(const struct printer *printer, const struct wire_field *field,
                        const uint8_t *bytes, uint64_t components)
{
    bool whole = !(wire_components(field, 0) & ~components);
    if (whole)
        out_row(printer->out, field->name);
    for (unsigned item = 0; item < field->count; item++) {
        char name[WIRE_NAME_SIZE];
        if (!whole && !(components & wire_item_components(field, 0, item)))
            continue;
        if (!whole)
            wire_place_name(&(struct wire_place){.field = field, .item = item}, name);
        wire_print_value(printer->out, whole ? NULL : name, field, bytes,
                         field->offset + item * field->bits, printer->keys);
    }
    if (whole)
        out_end(printer->out);
}

static void print_rows(const struct printer *printer, const struct wire_layout *layout,
                       const uint8_t *bytes, uint64_t components)
{
    bool all = components == WIRE_ALL_COMPONENTS;
    FOR_EACH_FIELD (field, layout) {
        if (!wire_is_shown(field) || (!all && !wire_selects(components, field, 0)))
            continue;
        if (field->format == WIRE_EMBEDDED) {
            print_rows(printer, field->embedded, bytes + field->offset / 8,
                       all ? components : components >> field->component);
        } else if (field->format == WIRE_NESTED && field->count) {
            print_list(printer, field, bytes);
        } else if (field->format == WIRE_NESTED) {
            out_object(printer->out, field->name);
            print_rows(printer, wire_inner(field, bytes), bytes + field->offset / 8,
                       WIRE_ALL_COMPONENTS);
            out_end(printer->out);
        } else if (field->count) {
            print_array(printer, field, bytes, components);
        } else {
            wire_print_value(printer->out, field->name, field, bytes, field->offset, printer->keys);
        }
    }
}

void wire_print(struct out *out, const struct wire_layout *layout, const void *bytes,
                uint64_t components, enum wire_keys keys)
{
    print_rows(&(struct printer){out, keys}, layout, bytes, components);
}
