#include <inttypes.h>

#include "api/objects.h"
#include "wire/parse.h"
#include "wire/print.h"
#include "wire/words.h"

char *ibw_attr_list(size_t index)
{
    FOR_EACH_CLASS (info) {
        const char *class_name = words_name(WIRE_CLASS, info->id);
        if (!class_name || info->id == CLASS_SMP_DIRECTED)
            continue;
        if (index < info->attribute_count)
            return alloc_printf("%s.%s", class_name, info->attributes[index].layout->name);
        index -= info->attribute_count;
    }
    return NULL;
}

ibw_attr *public_attr(const struct wire_layout *layout, const void *bytes)
{
    ibw_attr *attr = NEW(ibw_attr);
    attr->layout = layout;
    memcpy(attr->bytes, bytes, layout->size);
    return attr;
}

ibw_attr *ibw_attr_decode(const char *name, const void *bytes, size_t size, ibw_error *error)
{
    struct error cause;
    const struct class_info *info;
    const struct attribute *attribute = catalog_named(name, CLASS_SMP_LID, &info, &cause);
    if (attribute && size >= attribute->layout->size)
        return public_attr(attribute->layout, bytes);
    if (attribute)
        error_set(&cause, ERROR_INPUT, "%s takes %u bytes, not %zu", attribute->layout->name,
                  attribute->layout->size, size);
    public_fail(error, &cause);
    return NULL;
}

ibw_attr *ibw_attr_new(const char *name, ibw_error *error)
{
    static const uint8_t zeros[MAD_SIZE];
    return ibw_attr_decode(name, zeros, sizeof zeros, error);
}

void ibw_attr_free(ibw_attr *attr)
{
    free(attr);
}

const void *ibw_attr_encode(const ibw_attr *attr, size_t *size)
{
    *size = attr->layout->size;
    return attr->bytes;
}

static bool find_number(const ibw_attr *attr, const char *field, struct wire_place *place,
                        struct error *error)
{
    return wire_find(attr->layout, attr->bytes, field, place, error) &&
           (wire_is_number(place->field) ||
            FAIL(error, ERROR_INPUT, "%s is not a number: use ibw_attr_format or ibw_attr_assign",
                 field));
}

bool ibw_attr_get(const ibw_attr *attr, const char *field, uint64_t *value, ibw_error *error)
{
    struct error cause;
    struct wire_place place;
    if (!find_number(attr, field, &place, &cause))
        return public_fail(error, &cause);
    *value = wire_get(attr->bytes, place.offset, place.field->bits);
    return true;
}

bool ibw_attr_set(ibw_attr *attr, const char *field, uint64_t value, ibw_error *error)
{
    struct error cause;
    struct wire_place place;
    if (!find_number(attr, field, &place, &cause))
        return public_fail(error, &cause);
    uint64_t most = UINT64_MAX >> (64 - place.field->bits);
    if (value > most) {
        error_set(&cause, ERROR_INPUT, "%s holds at most %" PRIu64, field, most);
        return public_fail(error, &cause);
    }
    wire_put(attr->bytes, place.offset, place.field->bits, value);
    return true;
}

bool ibw_attr_assign(ibw_attr *attr, const char *assignment, ibw_error *error)
{
    struct error cause;
    struct wire_changes changes;
    ibw_attr changed = *attr;
    if (!wire_assign(attr->layout, changed.bytes, (char *const *)&assignment, 1, &changes, &cause))
        return public_fail(error, &cause);
    *attr = changed;
    return true;
}

char *ibw_attr_format(const ibw_attr *attr, const char *field, unsigned flags, ibw_error *error)
{
    struct error cause;
    struct wire_place place;
    if (field && !wire_find(attr->layout, attr->bytes, field, &place, &cause)) {
        public_fail(error, &cause);
        return NULL;
    }
    enum wire_keys keys = flags & IBW_SHOW_KEYS ? WIRE_SHOW_KEYS : WIRE_HIDE_KEYS;
    struct out *out = out_open(NULL, flags & IBW_JSON ? OUT_JSON : OUT_TEXT);
    if (field) {
        wire_print_value(out, NULL, place.field, attr->bytes, place.offset, keys);
    } else {
        out_object(out, NULL);
        wire_print(out, attr->layout, attr->bytes, WIRE_ALL_COMPONENTS, keys);
        out_end(out);
    }
    return out_close_string(out);
}
