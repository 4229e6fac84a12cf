#include <limits.h>
#include <strings.h>

#include "cli/attributes.h"
#include "cli/connection.h"
#include "cli/sa_follow.h"
#include "wire/print.h"
#include "wire/words.h"

enum { MOST_DEFAULTS = 8, MOST_COLUMNS = 8 };

/* A record and a method under a shorter name, with the fields that the user need not give. */
struct verb {
    const char *name;
    const char *record;
    unsigned method;
    char *defaults[MOST_DEFAULTS];
};

#define AS_MEMBER "port_gid=0", "join_state=1"
#define AS_PROVIDER "service_gid=0", "service_p_key=0xffff"

static const struct verb verbs[] = {
    {"join", "member", METHOD_SET, {AS_MEMBER}},
    {"create",
     "member",
     METHOD_SET,
     {AS_MEMBER, "mgid=::", "q_key=0x0b1b", "p_key=0xffff", "sl=0", "flow_label=0", "tclass=0"}},
    {"leave", "member", METHOD_DELETE, {AS_MEMBER}},
    {"register", "service", METHOD_SET, {AS_PROVIDER, "service_lease=0xffffffff"}},
    {"unregister", "service", METHOD_DELETE, {AS_PROVIDER}},
    {"follow",
     "InformInfo",
     METHOD_SET,
     {"subscribe=1", "is_generic=1", "lid_range_begin=0xffff", "type=0xffff", "trap_number=0xffff",
      "producer_type=0xffffff", "qp=1", "resp_time_value=18"}},
};

struct asking {
    struct connection connection;
    struct record_request request;
    ARRAY(char *) assignments;
    struct follow_options options;
    bool follows;
    bool lists_fields;
};

static bool flag_method(const struct flag *flag, const char *text, struct error *error)
{
    uint64_t method;
    if (!words_parse(WIRE_METHOD, text, &method, error) ||
        (method != METHOD_GET && method != METHOD_GET_TABLE && method != METHOD_SET &&
         method != METHOD_DELETE))
        return FAIL(error, ERROR_INPUT, "the methods are Get, GetTable, Set and Delete");
    *(unsigned *)flag->target = (unsigned)method;
    return true;
}

static bool fits_a_table(const struct wire_layout *layout)
{
    FOR_EACH_FIELD (field, layout)
        if (field->embedded || field->count)
            return false;
    return layout->field_count <= MOST_COLUMNS;
}

static int report(const struct asking *asking, struct record_span span)
{
    const struct record_request *request = &asking->request;
    const struct wire_layout *layout =
        request->method == METHOD_GET_MULTI ? &path_record_layout : request->attribute->layout;
    struct out *out = report_open(asking->options.json);
    out_object(out, NULL);
    (fits_a_table(layout) ? out_table : out_list)(out, "records");
    for (size_t i = 0; i < span.count; i++) {
        out_object(out, NULL);
        wire_print(out, layout, span.first + i * span.stride, WIRE_ALL_COMPONENTS,
                   asking->options.shows_keys ? WIRE_SHOW_KEYS : WIRE_HIDE_KEYS);
        out_end(out);
    }
    out_end(out);
    out_uint(out, "count", span.count);
    out_end(out);
    return report_close(out, 0);
}

static int ask(struct asking *asking)
{
    struct query *query = &asking->connection.query;
    struct error error;
    if (!records_use(query, asking->follows, &error) ||
        !records_assign(&asking->request, query, asking->assignments.at, asking->assignments.count,
                        &error))
        return complain(&error);
    if (asking->follows)
        return sa_follow(query, &asking->request, &asking->options);
    struct buffer reply = {0};
    struct record_span span;
    int status = records_ask(&asking->request, query, &reply, &span, &error) ? report(asking, span)
                                                                             : complain(&error);
    buffer_free(&reply);
    return status;
}

static const char *take_verb(struct asking *asking, const char *word)
{
    for (const struct verb *verb = verbs; verb < verbs + COUNT_OF(verbs); verb++) {
        if (strcasecmp(word, verb->name) != 0)
            continue;
        for (size_t i = 0; i < MOST_DEFAULTS && verb->defaults[i]; i++)
            ARRAY_PUSH(asking->assignments, verb->defaults[i]);
        asking->request.method = verb->method;
        asking->follows = strcmp(verb->name, "follow") == 0;
        return verb->record;
    }
    return word;
}

static bool parse(struct asking *asking, struct operands operands, struct error *error)
{
    const struct class_info *info;
    const char *record = take_verb(asking, operands.at[0]);
    asking->request.attribute = catalog_named(record, CLASS_SA, &info, error);
    if (!asking->request.attribute)
        return false;
    if (info->id != CLASS_SA)
        return FAIL(error, ERROR_INPUT,
                    "%s is a device's attribute, which `ibweave get` reads; "
                    "`ibweave sa` lists the records",
                    asking->request.attribute->layout->name);
    if (!asking->follows && (asking->options.count || asking->options.duration))
        return FAIL(error, ERROR_INPUT, "--count and --for go with follow");
    if (!asking->request.method)
        asking->request.method = records_reading_method(asking->request.attribute);
    for (int i = 1; i < operands.count; i++)
        ARRAY_PUSH(asking->assignments, operands.at[i]);
    return true;
}

static int parse_and_ask(struct asking *asking, struct operands operands)
{
    struct error error;
    if (!parse(asking, operands, &error))
        return complain(&error);
    if (asking->lists_fields)
        return list_fields(asking->request.attribute, asking->options.json);
    if (!connection_query(&asking->connection, true, &error))
        return complain(&error);
    int status = ask(asking);
    connection_close(&asking->connection);
    return status;
}

static int run(int argc, char **argv)
{
    struct asking asking = {0};
    const struct flag flags[] = {
        FLAG_SWITCH("fields", 0, "list the record's fields", &asking.lists_fields),
        {"method", 0, "METHOD", "Get, GetTable, Set or Delete", flag_method, &asking.request.method,
         0, 0},
        FLAG_NUMBER("count", 'n', "N", "follow: end after so many events", &asking.options.count, 1,
                    UINT32_MAX),
        FLAG_SECONDS("for", 0, "follow: end after so long", &asking.options.duration, MILLISECOND,
                     1000000 * SECOND),
        FLAG_KEY_FILE("holds the SA_Key, to be trusted", &asking.request.key),
        FLAG_SHOW_KEYS(&asking.options.shows_keys),
        QUERY_FLAGS(&asking.connection),
        FLAG_JSON(&asking.options.json),
        FLAGS_END,
    };
    struct operands operands = command_parse(&command_sa, flags, argc, argv, 0, INT_MAX);
    if (!operands.count)
        return list_attributes(true, asking.options.json);
    int status = parse_and_ask(&asking, operands);
    ARRAY_FREE(asking.assignments);
    return status;
}

const struct command command_sa = {
    .name = "sa",
    .arguments = "[RECORD [FIELD=VALUE]...]",
    .summary = "Ask the subnet administrator for any record",
    .details = "Alone it lists the records. A LID or GID may be given as a port's name.\n"
               "In place of RECORD:\n"
               "  join | leave mgid=MGID          a multicast group, for the local port\n"
               "  create [mgid=MGID]              the same, making the group\n"
               "  register | unregister service_id=ID [service_name=TEXT]\n"
               "  follow [trap_number=N]          print events as they are reported",
    .example = "ibweave sa path dlid=node00005 --fabric fattree2:4",
    .offer_operands = offer_records,
    .run = run,
};
