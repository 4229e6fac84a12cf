#include "cli/attributes.h"

#include "base/buffer.h"
#include "base/line.h"
#include "cli/help.h"
#include "wire/walk.h"
#include "wire/words.h"

static void out_attribute(struct out *out, const char *class_name, const struct attribute *each)
{
    struct buffer selectors = {0};
    for (unsigned row = 0; each->modifier && row < each->modifier->field_count; row++)
        buffer_printf(&selectors, "%s%s", row ? " " : "", each->modifier->fields[row].name);
    out_object(out, NULL);
    out_string(out, "class", class_name);
    out_hex(out, "id", each->id, 4);
    out_string(out, "name", each->layout->name);
    out_string(out, "alias", each->alias ? each->alias : "");
    out_string(out, "modifier", buffer_string(&selectors));
    out_end(out);
    buffer_free(&selectors);
}

int list_attributes(bool of_sa, bool json)
{
    struct out *out = report_open(json);
    out_object(out, NULL);
    out_table(out, "attributes");
    FOR_EACH_CLASS (info) {
        const char *class_name = words_name(WIRE_CLASS, info->id);
        if (!class_name || info->id == CLASS_SMP_DIRECTED || (of_sa && info->id != CLASS_SA))
            continue;
        FOR_EACH_ATTRIBUTE (each, info)
            if (info->id != CLASS_CM || each->id == ATTR_CLASS_PORT_INFO)
                out_attribute(out, class_name, each);
    }
    out_end(out);
    out_end(out);
    return report_close(out, 0);
}

static void offer_class(const struct class_info *info)
{
    FOR_EACH_ATTRIBUTE (each, info) {
        help_offer(each->layout->name, "");
        if (each->alias)
            help_offer(each->alias, each->layout->name);
    }
}

void offer_attributes(void)
{
    FOR_EACH_CLASS (info)
        if (info->id != CLASS_SA && info->id != CLASS_CM && info->id != CLASS_SMP_DIRECTED)
            offer_class(info);
}

void offer_records(void)
{
    offer_class(catalog_class(CLASS_SA));
}

/* The first item of an array or a list stands for all. */
static void out_field(void *out, const struct wire_place *place)
{
    unsigned items = 1, bits = place->field->bits;
    for (const struct wire_place *at = place; at; at = at->outer) {
        if (at->item)
            return;
        items *= wire_items(at->field);
    }
    char name[WIRE_NAME_SIZE];
    wire_place_name(place, name);
    out_object(out, NULL);
    out_string(out, "name", name);
    out_uint(out, "bits", bits);
    out_uint(out, "items", items);
    out_end(out);
}

static void out_fields(struct out *out, const char *key, const struct wire_layout *layout)
{
    static const uint8_t zeros[MAD_SIZE];
    out_table(out, key);
    if (layout)
        wire_walk(layout, zeros, out_field, out);
    out_end(out);
}

int list_fields(const struct attribute *attribute, bool json)
{
    struct out *out = report_open(json);
    out_object(out, NULL);
    out_string(out, "attribute", attribute->layout->name);
    out_fields(out, "modifier", attribute->modifier);
    out_fields(out, "fields", attribute->layout);
    out_end(out);
    return report_close(out, 0);
}

struct key_reading {
    uint64_t *key;
    bool has_one;
};

static bool take_key(void *context, char *line, struct error *error)
{
    struct key_reading *reading = context;
    if (reading->has_one)
        return FAIL(error, ERROR_INPUT, "expected one key, and nothing after it");
    reading->has_one = true;
    return word_key(line, reading->key, error);
}

bool flag_key_file(const struct flag *flag, const char *text, struct error *error)
{
    return line_read_file(text, false, take_key, &(struct key_reading){flag->target, false}, error);
}
