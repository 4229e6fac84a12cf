#include <limits.h>

#include "cli/attributes.h"
#include "cli/connection.h"
#include "query/access.h"
#include "wire/print.h"

struct getting {
    struct connection connection;
    struct access access;
    ARRAY(const char *) fields; /* to show; all if there are none */
    uint64_t key;
    bool shows_keys;
    bool json;
};

/* The name of an array stands for all its items. */
static void out_field(struct out *out, const char *name, const struct wire_place *place,
                      const uint8_t *data, enum wire_keys keys)
{
    const struct wire_field *field = place->field;
    if (!field->count || strpbrk(name, ".[")) {
        wire_print_value(out, field->count ? name : field->name, field, data, place->offset, keys);
        return;
    }
    out_row(out, field->name);
    for (unsigned item = 0; item < field->count; item++)
        wire_print_value(out, NULL, field, data, place->offset + item * field->bits, keys);
    out_end(out);
}

static int report(const struct getting *getting, const uint8_t *data)
{
    const struct wire_layout *layout = getting->access.attribute->layout;
    enum wire_keys keys = getting->shows_keys ? WIRE_SHOW_KEYS : WIRE_HIDE_KEYS;
    struct wire_place place;
    struct error error;
    FOR_EACH (name, getting->fields)
        if (!wire_find(layout, data, *name, &place, &error))
            return complain(&error);

    struct out *out = report_open(getting->json);
    out_object(out, NULL);
    if (!getting->fields.count)
        wire_print(out, layout, data, WIRE_ALL_COMPONENTS, keys);
    FOR_EACH (name, getting->fields)
        if (wire_find(layout, data, *name, &place, &error))
            out_field(out, *name, &place, data, keys);
    out_end(out);
    return report_close(out, 0);
}

static int get(struct getting *getting, const char *target)
{
    struct access *access = &getting->access;
    struct error error;
    uint8_t data[MAD_SIZE];
    if (!access_aim(access, &getting->connection.query, target, getting->key, &error))
        return complain(&error);
    if (access_get(access, data, &error))
        return report(getting, data);
    error_prefix(&error, "%s of %s", access->attribute->layout->name, target);
    return complain(&error);
}

static int parse_and_get(struct getting *getting, struct operands operands)
{
    struct error error;
    if (!access_open(&getting->access, operands.at[0], &error))
        return complain(&error);
    if (operands.count == 1)
        return list_fields(getting->access.attribute, getting->json);
    for (int i = 2; i < operands.count; i++) {
        if (!strchr(operands.at[i], '='))
            ARRAY_PUSH(getting->fields, operands.at[i]);
        else if (!access_take(&getting->access, operands.at[i], &error))
            return complain(&error);
    }
    if (!connection_query(&getting->connection, true, &error))
        return complain(&error);
    int status = get(getting, operands.at[1]);
    connection_close(&getting->connection);
    return status;
}

static int run(int argc, char **argv)
{
    struct getting getting = {0};
    const struct flag flags[] = {
        FLAG_KEY_FILE("holds the key of the attribute's class", &getting.key),
        FLAG_SHOW_KEYS(&getting.shows_keys),
        QUERY_FLAGS(&getting.connection),
        FLAG_JSON(&getting.json),
        FLAGS_END,
    };
    struct operands operands = command_parse(&command_get, flags, argc, argv, 0, INT_MAX);
    if (!operands.count)
        return list_attributes(false, getting.json);
    int status = parse_and_get(&getting, operands);
    access_free(&getting.access);
    ARRAY_FREE(getting.fields);
    return status;
}

const struct command command_get = {
    .name = "get",
    .arguments = "[ATTRIBUTE [TARGET [MODIFIER=VALUE]... [FIELD]...]]",
    .summary = "Read any attribute of any class",
    .details = "Alone it lists the attributes, and with no TARGET an attribute's fields.\n"
               "TARGET is a name, GUID, LID or directed route, with :PORT where that matters;\n"
               "0 is the local port, and @sm the manager's.",
    .example = "ibweave get PortInfo leaf01:3 port_state link_width_active --fabric fattree2:4",
    .offer_operands = offer_attributes,
    .run = run,
};
