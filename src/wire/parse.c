#include "wire/parse.h"

#include <arpa/inet.h>
#include <assert.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/nearest.h"
#include "base/number.h"
#include "wire/sa.h"
#include "wire/words.h"

/* A key that is refused may be nearly right, so it is not repeated. */
static const char *quotable(const struct wire_field *field, const char *text)
{
    return field->format == WIRE_KEY ? "(hidden)" : text;
}

static bool parse_number(const struct wire_field *field, const char *text, uint8_t *bytes,
                         unsigned offset, struct error *error)
{
    uint64_t value;
    uint64_t most = UINT64_MAX >> (64 - field->bits);
    if (format_has_words(field->format)) {
        if (!words_parse(field->format, text, &value, error))
            return false;
    } else if (!number_parse(text, &value)) {
        return FAIL(error, ERROR_INPUT, "'%s' is not a number; hex starts with 0x",
                    quotable(field, text));
    }
    if (value > most)
        return FAIL(error, ERROR_INPUT, "'%s' does not fit: the most is %" PRIu64, text, most);
    wire_put(bytes, offset, field->bits, value);
    return true;
}

/* As one long number: fewer digits fill the last bytes. */
static bool parse_raw(const char *text, uint8_t *bytes, size_t size)
{
    if (strncasecmp(text, "0x", 2) == 0)
        text += 2;
    size_t digits = strlen(text);
    if (!digits || digits > 2 * size || text[strspn(text, "0123456789abcdefABCDEF")])
        return false;
    for (size_t i = 0; i < digits; i++) {
        unsigned long digit = strtoul((char[]){text[i], '\0'}, NULL, 16);
        wire_put(bytes, 4 * (unsigned)(2 * size - digits + i), 4, digit);
    }
    return true;
}

static bool parse_path(const char *text, uint8_t *ports, size_t size)
{
    for (size_t i = 0; i < size && isdigit((unsigned char)*text); i++) {
        char *end;
        unsigned long port = strtoul(text, &end, 10);
        ports[i] = (uint8_t)port;
        if (port > UINT8_MAX || *end != ',')
            return port <= UINT8_MAX && !*end;
        text = end + 1;
    }
    return false;
}

bool wire_parse_value(const struct wire_field *field, const char *text, void *bytes,
                      unsigned offset, struct error *error)
{
    if (wire_is_number(field))
        return parse_number(field, text, bytes, offset, error);
    uint8_t *value = (uint8_t *)bytes + offset / 8;
    size_t size = field->bits / 8;
    memset(value, 0, size);
    switch (field->format) {
    case WIRE_TEXT:
        memcpy(value, text, strnlen(text, size));
        return strlen(text) <= size || FAIL(error, ERROR_INPUT, "the most is %zu bytes", size);
    case WIRE_GID:
        return inet_pton(AF_INET6, text, value) == 1 ||
               FAIL(error, ERROR_INPUT, "'%s' is not a GID, such as fe80::2:c903:0:1491", text);
    case WIRE_IPV4:
        return inet_pton(AF_INET, text, value) == 1 ||
               FAIL(error, ERROR_INPUT, "'%s' is not an IPv4 address", text);
    case WIRE_PATH:
        return parse_path(text, value, size) ||
               FAIL(error, ERROR_INPUT, "'%s' is not up to %zu ports, such as 0,1,7", text, size);
    default:
        return parse_raw(text, value, size) ||
               FAIL(error, ERROR_INPUT, "'%s' is not up to %zu hex digits", quotable(field, text),
                    2 * size);
    }
}

struct search {
    char name[WIRE_NAME_SIZE];
    struct nearest nearest;
    struct wire_place found;
    char found_name[WIRE_NAME_SIZE];
    bool is_exact;
    bool wants_hint; /* which costs far more than the search */
    unsigned ending_count;
};

static void consider(struct search *search, const struct wire_place *place, const char *name)
{
    for (const char *ending = name; ending && !search->is_exact; ending = strchr(ending, '.')) {
        ending += *ending == '.';
        if (isdigit((unsigned char)*ending))
            continue;
        if (search->wants_hint)
            nearest_offer(&search->nearest, ending);
        if (!names_alike(ending, search->name))
            continue;
        search->is_exact = ending == name;
        if (search->is_exact || search->ending_count++ == 0) {
            search->found = *place;
            search->found.outer = NULL;
            snprintf(search->found_name, sizeof search->found_name, "%s", name);
        }
    }
}

static void consider_place(void *context, const struct wire_place *place)
{
    struct search *search = context;
    if (search->is_exact)
        return;
    if (!place->outer && !place->field->count) {
        consider(search, place, place->field->name);
        return;
    }
    char name[WIRE_NAME_SIZE];
    wire_place_name(place, name);
    consider(search, place, name);
    if (place->field->count && place->item == 0) {
        name[strlen(name) - strlen(".0")] = '\0';
        consider(search, place, name);
    }
}

bool wire_find(const struct wire_layout *layout, const void *bytes, const char *name,
               struct wire_place *place, struct error *error)
{
    struct search search = {.nearest = nearest_to(search.name)};
    for (size_t from = 0, to = 0; name[from] && to + 1 < sizeof search.name; from++)
        if (name[from] != ']')
            search.name[to++] = (char)(name[from] == '[' ? '.' : name[from]);
    wire_walk(layout, bytes, consider_place, &search);
    *place = search.found;
    if (search.is_exact || search.ending_count == 1)
        return true;
    if (search.ending_count)
        return FAIL(error, ERROR_INPUT, "%s has %u fields '%s'; name one, such as %s", layout->name,
                    search.ending_count, name, search.found_name);
    search.wants_hint = true;
    wire_walk(layout, bytes, consider_place, &search);
    return FAIL(error, ERROR_INPUT, "%s has no field '%s'%s", layout->name, name,
                nearest_hint(&search.nearest));
}

static void mark(struct wire_changes *changes, unsigned offset, unsigned bits, uint64_t components)
{
    changes->components |= components;
    for (unsigned bit = offset; bit < offset + bits; bit++)
        wire_put(changes->bits, bit, 1, 1);
}

/* A selector has the bits just before its value's, both on the wire and in the mask. */
static void imply_selector(const struct wire_place *place, uint8_t *bytes,
                           struct wire_changes *changes)
{
    if (place->field->component == 0)
        return;
    const struct wire_field *selector = place->field - 1;
    if (selector->format != WIRE_SELECTOR || (changes->components & place->components >> 1))
        return;
    wire_put(bytes, place->offset - selector->bits, selector->bits, SELECT_EXACTLY);
    mark(changes, place->offset - selector->bits, selector->bits, place->components >> 1);
}

static bool store(struct wire_place place, char *values, uint8_t *bytes,
                  struct wire_changes *changes, struct error *error)
{
    const struct wire_field *field = place.field;
    bool bit_an_item = wire_item_components(field, 0, 0) != wire_components(field, 0);
    imply_selector(&place, bytes, changes);
    for (unsigned i = 0; values; i++) {
        if (place.item + i == wire_items(field))
            return FAIL(error, ERROR_INPUT, "it has only %u items", field->count);
        const char *value = strsep(&values, field->count ? "," : "");
        unsigned offset = place.offset + i * field->bits;
        if (!wire_parse_value(field, value, bytes, offset, error))
            return false;
        mark(changes, offset, field->bits,
             bit_an_item && i < 64 ? place.components << i : place.components);
    }
    return true;
}

/* `chooser` holds the bytes that decide which fields there are. */
static bool assign(const struct wire_layout *layout, const void *chooser, uint8_t *bytes,
                   const char *assignment, struct wire_changes *changes, struct error *error)
{
    if (!strchr(assignment, '='))
        return FAIL(error, ERROR_INPUT, "'%s' is not FIELD=VALUE", assignment);
    char *values = alloc_printf("%s", assignment);
    char *name = strsep(&values, "=");
    struct wire_place place;
    bool done = wire_find(layout, chooser, name, &place, error);
    if (done && !store(place, values, bytes, changes, error)) {
        error_prefix(error, "%s", name);
        done = false;
    }
    free(name);
    return done;
}

bool wire_assign(const struct wire_layout *layout, void *bytes, char *const *assignments,
                 size_t count, struct wire_changes *changes, struct error *error)
{
    /* A rehearsal settles the trap's number, say, before its details are looked for. */
    uint8_t rehearsal[sizeof changes->bits];
    assert(layout->size <= sizeof rehearsal);
    memcpy(rehearsal, bytes, layout->size);
    *changes = (struct wire_changes){0};
    for (size_t i = 0; i < count; i++)
        assign(layout, bytes, rehearsal, assignments[i], changes, error);

    *changes = (struct wire_changes){0};
    for (size_t i = 0; i < count; i++)
        if (!assign(layout, rehearsal, bytes, assignments[i], changes, error))
            return false;
    return true;
}
