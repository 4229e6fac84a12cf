#include "capture/filter.h"

#include <ctype.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/nearest.h"
#include "capture/facts.h"
#include "wire/parse.h"
#include "wire/print.h"

/* The case of a CHOICE that a place belongs to. */
struct guard {
    const struct wire_field *choice; /* or NULL */
    unsigned offset;                 /* of the layout that has that row, in bytes */
    const struct wire_layout *layout;
};

/* One value that is wanted in one place. */
struct probe {
    const struct wire_layout *layout;
    const struct wire_field *field;
    unsigned offset;
    uint64_t components;
    struct guard guard;
    uint8_t *wanted; /* the value, at offset 0 */
};

struct term {
    char *name;
    bool is_negated;
    ARRAY(const char *) texts;

    const struct fact *fact; /* with its values, or else probes: */
    ARRAY(uint64_t) values;
    ARRAY(struct probe) probes;
    struct guid_map first_probe; /* by the layout's address */
};

struct filter {
    ARRAY(struct term) terms;
};

struct search {
    struct term *term;
    const char *name; /* without that of the layer */
    const struct wire_layout *layout;
    struct nearest nearest;
    bool is_known;
    bool *fits; /* for each text: whether some field of that name can hold it */
    struct error *error;
};

/* Where the search stands in a layout. */
struct position {
    unsigned offset;
    unsigned first_component;
    uint64_t components; /* set inside a nested layout, which takes its row's */
    struct guard guard;
    char name[WIRE_NAME_SIZE];     /* "entry.3.weight" */
    char any_item[WIRE_NAME_SIZE]; /* "entry.weight" */
};

static bool ends_alike(const char *whole, const char *ending)
{
    for (const char *rest = whole; rest; rest = strchr(rest, '.')) {
        rest += *rest == '.';
        if (!isdigit((unsigned char)*rest) && names_alike(rest, ending))
            return true;
    }
    return false;
}

static void consider(struct search *search, const struct wire_field *field,
                     const struct position *at)
{
    struct term *term = search->term;
    if (!ends_alike(at->name, search->name) && !ends_alike(at->any_item, search->name))
        return;
    search->is_known = true;
    for (uint32_t i = 0; i < term->texts.count; i++) {
        uint8_t wanted[MAD_SIZE] = {0};
        struct error error;
        if (!wire_parse_value(field, term->texts.at[i], wanted, 0, &error)) {
            if (!search->fits[i] && !search->error[i].kind)
                search->error[i] = error;
            continue;
        }
        search->fits[i] = true;
        ARRAY_PUSH(term->probes,
                   (struct probe){search->layout, field, at->offset, at->components, at->guard,
                                  alloc_copy(wanted, (field->bits + 7U) / 8)});
    }
}

static void extend(char name[WIRE_NAME_SIZE], const char *part)
{
    size_t length = strlen(name);
    snprintf(name + length, WIRE_NAME_SIZE - length, "%s%s", length ? "." : "", part);
}

static struct position enter(const struct position *outer, const struct wire_field *row,
                             unsigned item)
{
    struct position at = *outer;
    at.offset += row->offset + item * row->bits;
    if (row->format == WIRE_EMBEDDED) {
        at.first_component += row->component;
        return at;
    }
    if (!at.components)
        at.components = wire_item_components(row, at.first_component, item);
    extend(at.name, row->name);
    extend(at.any_item, row->name);
    if (row->count) {
        char number[sizeof "4294967295"];
        snprintf(number, sizeof number, "%u", item);
        extend(at.name, number);
    }
    return at;
}

/* Unlike wire_walk it has no bytes to go by, so it visits each case of a CHOICE: the VIEWs after
 * it. */
static void search_rows(struct search *search, const struct wire_layout *layout,
                        const struct position *outer)
{
    const struct wire_field *choice = NULL;
    FOR_EACH_FIELD (field, layout) {
        if (field->choose) {
            choice = field;
        } else if (choice && field->embedded && !wire_is_shown(field)) {
            struct position at = enter(outer, choice, 0);
            at.guard = (struct guard){choice, outer->offset / 8, field->embedded};
            search_rows(search, field->embedded, &at);
        } else if (wire_is_shown(field)) {
            nearest_offer(&search->nearest, field->name);
            for (unsigned item = 0; item < wire_items(field); item++) {
                struct position at = enter(outer, field, item);
                if (field->embedded)
                    search_rows(search, field->embedded, &at);
                else
                    consider(search, field, &at);
            }
        }
    }
}

static void search_layout(void *context, const char *layer, const struct wire_layout *layout)
{
    struct search *search = context;
    struct term *term = search->term;
    if (guid_map_get(&term->first_probe, (uintptr_t)layout) != NONE)
        return;
    size_t length = strcspn(term->name, ".");
    char prefix[WIRE_NAME_SIZE];
    snprintf(prefix, sizeof prefix, "%.*s", (int)length, term->name);
    bool names_layer = names_alike(prefix, layer) || names_alike(prefix, layout->name) ||
                       (names_alike(prefix, "records") && strcmp(layer, "data") == 0);
    search->name = term->name[length] && names_layer ? term->name + length + 1 : term->name;
    search->layout = layout;
    uint32_t first = term->probes.count;
    search_rows(search, layout, &(struct position){0});
    if (term->probes.count > first)
        guid_map_put(&term->first_probe, (uintptr_t)layout, first);
}

static bool compile_probes(struct term *term, struct error *error)
{
    struct search search = {
        .term = term,
        .nearest = nearest_to(term->name),
        .fits = NEW_ARRAY(bool, term->texts.count),
        .error = NEW_ARRAY(struct error, term->texts.count),
    };
    for (const struct fact *fact = packet_facts; fact->name; fact++)
        nearest_offer(&search.nearest, fact->name);
    explain_each_layout(search_layout, &search);
    bool is_sound = search.is_known || FAIL(error, ERROR_INPUT, "no packet has such a field%s",
                                            nearest_hint(&search.nearest));
    for (uint32_t i = 0; is_sound && i < term->texts.count; i++) {
        is_sound = search.fits[i];
        *error = search.error[i];
    }
    free(search.fits);
    free(search.error);
    return is_sound;
}

static bool compile(struct term *term, struct error *error)
{
    for (const struct fact *fact = packet_facts; fact->name; fact++)
        if (names_alike(fact->name, term->name))
            term->fact = fact;
    if (!term->fact)
        return compile_probes(term, error);
    FOR_EACH (text, term->texts) {
        uint64_t value;
        if (!term->fact->parse(*text, &value, error))
            return false;
        ARRAY_PUSH(term->values, value);
    }
    return true;
}

static bool add_condition(struct filter *filter, const char *condition, struct error *error)
{
    const char *sign = strchr(condition, '=');
    if (!sign || sign == condition)
        return FAIL(error, ERROR_INPUT, "'%s' is not FIELD=VALUE", condition);
    struct term added = {.is_negated = sign[-1] == '!'};
    added.name = alloc_printf("%.*s", (int)(sign - condition) - added.is_negated, condition);
    const char *text = sign[1] == '=' ? sign + 2 : sign + 1;
    FOR_EACH (term, filter->terms)
        if (term->is_negated == added.is_negated && names_alike(term->name, added.name)) {
            ARRAY_PUSH(term->texts, text);
            free(added.name);
            return true;
        }
    ARRAY_PUSH(added.texts, text);
    ARRAY_PUSH(filter->terms, added);
    return true;
}

struct filter *filter_create(char *const *conditions, size_t count, struct error *error)
{
    struct filter *filter = NEW(struct filter);
    bool is_sound = count <= MOST_CONDITIONS ||
                    FAIL(error, ERROR_INPUT, "a filter has at most %d conditions", MOST_CONDITIONS);
    for (size_t i = 0; is_sound && i < count; i++)
        is_sound = add_condition(filter, conditions[i], error);
    FOR_EACH (term, filter->terms)
        if (is_sound && !(is_sound = compile(term, error)))
            error_prefix(error, "%s", term->name);
    if (is_sound)
        return filter;
    filter_destroy(filter);
    return NULL;
}

void filter_destroy(struct filter *filter)
{
    FOR_EACH (term, filter->terms) {
        FOR_EACH (probe, term->probes)
            free(probe->wanted);
        ARRAY_FREE(term->probes);
        ARRAY_FREE(term->values);
        ARRAY_FREE(term->texts);
        guid_map_free(&term->first_probe);
        free(term->name);
    }
    ARRAY_FREE(filter->terms);
    free(filter);
}

enum finding { FOUND_FIELD = 1, FOUND_VALUE = 2 };

static bool holds_value(const struct probe *probe, const uint8_t *bytes)
{
    unsigned bits = probe->field->bits;
    if (wire_is_number(probe->field))
        return wire_get(bytes, probe->offset, bits) == wire_get(probe->wanted, 0, bits);
    bytes += probe->offset / 8;
    if (probe->field->format == WIRE_TEXT)
        return strncmp((const char *)bytes, (const char *)probe->wanted, bits / 8) == 0;
    return memcmp(bytes, probe->wanted, bits / 8) == 0;
}

static unsigned look_in_layer(const struct term *term, const struct layer *layer,
                              uint64_t components)
{
    const uint8_t *bytes = layer->bytes;
    unsigned found = 0;
    for (uint32_t i = guid_map_get(&term->first_probe, (uintptr_t)layer->layout);
         i < term->probes.count && term->probes.at[i].layout == layer->layout; i++) {
        const struct probe *probe = &term->probes.at[i];
        const struct guard *guard = &probe->guard;
        if ((components == WIRE_ALL_COMPONENTS || (components & probe->components)) &&
            (!guard->choice || guard->choice->choose(bytes + guard->offset) == guard->layout))
            found |= FOUND_FIELD | (holds_value(probe, bytes) ? FOUND_VALUE : 0U);
    }
    return found;
}

static unsigned look(const struct term *term, const struct packet *packet,
                     const struct layer *record)
{
    unsigned found = 0;
    if (term->fact) {
        uint64_t own[2];
        if (!term->fact->find(packet, own))
            return 0;
        FOR_EACH (value, term->values)
            found |= *value == own[0] || *value == own[1] ? FOUND_VALUE : 0U;
        return found | FOUND_FIELD;
    }
    for (unsigned i = 0; i < packet->wire.header_count; i++)
        found |= look_in_layer(term, &packet->wire.headers[i], WIRE_ALL_COMPONENTS);
    if (!packet->wire.mad)
        return found;
    const struct message *message = &packet->message;
    return found | look_in_layer(term, &message->header, WIRE_ALL_COMPONENTS) |
           look_in_layer(term, &message->modifier, WIRE_ALL_COMPONENTS) |
           (record ? look_in_layer(term, record, WIRE_ALL_COMPONENTS)
                   : look_in_layer(term, &message->data, message->components));
}

static bool fits_all(const struct filter *filter, const struct packet *packet,
                     const struct layer *record)
{
    FOR_EACH (term, filter->terms)
        if (look(term, packet, record) !=
            (term->is_negated ? FOUND_FIELD : FOUND_FIELD | FOUND_VALUE))
            return false;
    return true;
}

/* Of a table, one record must fit them all. */
bool filter_takes(const struct filter *filter, const struct packet *packet)
{
    unsigned count = packet->wire.mad ? packet->message.records.count : 0;
    for (unsigned i = 0; i < count; i++) {
        struct layer record = message_record(&packet->message, i);
        if (fits_all(filter, packet, &record))
            return true;
    }
    return !count && fits_all(filter, packet, NULL);
}
