#include <limits.h>
#include <strings.h>

#include "cli/attributes.h"
#include "cli/connection.h"
#include "query/change.h"
#include "wire/notice.h"
#include "wire/print.h"

struct setting {
    struct connection connection;
    struct access access;
    struct change change;
    struct out *out;
    uint64_t key;
    bool enables;
    bool force;
    bool shows_keys;
    bool json;
};

static enum wire_keys keys_of(const struct setting *setting)
{
    return setting->shows_keys ? WIRE_SHOW_KEYS : WIRE_HIDE_KEYS;
}

static void out_if_touched(void *context, const struct wire_place *place)
{
    const struct setting *setting = context;
    const struct change *change = &setting->change;
    struct out *out = setting->out;
    if (!wire_get(change->assigned.bits, place->offset, 1) &&
        (!change->has_after || wire_place_equal(place, change->before, change->after)))
        return;
    char name[WIRE_NAME_SIZE];
    wire_place_name(place, name);
    out_object(out, NULL);
    out_string(out, "field", name);
    wire_print_value(out, "before", place->field, change->before, place->offset, keys_of(setting));
    if (change->has_after)
        wire_print_value(out, "after", place->field, change->after, place->offset,
                         keys_of(setting));
    out_end(out);
}

static int report_change(struct setting *setting, bool succeeded)
{
    struct out *out = setting->out = report_open(setting->json);
    out_object(out, NULL);
    out_table(out, "changes");
    wire_walk(setting->access.attribute->layout, setting->change.before, out_if_touched, setting);
    out_end(out);
    if (setting->json)
        out_bool(out, "confirmed", succeeded);
    out_end(out);
    return report_close(out, 0);
}

static int report_trap(const struct setting *setting)
{
    struct out *out = report_open(setting->json);
    out_object(out, NULL);
    out_object(out, "sent");
    wire_print(out, &notice_layout, setting->change.wanted, WIRE_ALL_COMPONENTS, keys_of(setting));
    out_end(out);
    out_bool(out, "repressed", setting->change.has_after);
    out_end(out);
    return report_close(out, 0);
}

static bool is_trap(const struct access *access)
{
    return class_is_smp(access->info->id) && access->attribute->id == ATTR_NOTICE;
}

/* To be told to poll takes a link down, so a port that has one is not told. */
static bool is_enabled_already(struct access *access)
{
    uint8_t data[MAD_SIZE];
    return access_read(access, data, &(struct error){0}) &&
           port_info_port_physical_state((const void *)data) == PHYS_LINK_UP;
}

static int set(struct setting *setting, const char *target)
{
    struct access *access = &setting->access;
    struct error error;
    if (!access_aim(access, &setting->connection.query, target, setting->key, &error))
        return complain(&error);
    if (is_trap(access))
        return change_send_trap(&setting->change, access, &error) ? report_trap(setting)
                                                                  : complain(&error);
    if (setting->enables && is_enabled_already(access)) {
        say("%s is enabled already", target);
        return report_change(setting, true);
    }
    bool succeeded = change_make(&setting->change, access, setting->force, &error);
    int status = setting->change.was_sent ? report_change(setting, succeeded) : 0;
    if (succeeded)
        return status;
    error_prefix(&error, "%s of %s", access->attribute->layout->name, target);
    return complain(&error);
}

static bool take_operand(struct setting *setting, char *word, bool is_alone, struct error *error)
{
    static char disabled[] = "port_physical_state=Disabled",
                polling[] = "port_physical_state=Polling";
    if (!access_is(&setting->access, &port_info_layout) || strchr(word, '='))
        return access_take(&setting->access, word, error);
    setting->enables = strcasecmp(word, "enable") == 0;
    if (setting->enables && !is_alone)
        return FAIL(error, ERROR_INPUT, "enable goes alone; with other changes, use reset");
    if (setting->enables || strcasecmp(word, "reset") == 0)
        return access_take(&setting->access, polling, error);
    if (strcasecmp(word, "disable") == 0)
        return access_take(&setting->access, disabled, error);
    return FAIL(error, ERROR_INPUT, "'%s' is not FIELD=VALUE, disable, enable or reset", word);
}

static bool parse(struct setting *setting, struct operands operands, struct error *error)
{
    struct access *access = &setting->access;
    if (!access_open(access, operands.at[0], error))
        return false;
    if (access->info->id == CLASS_SA)
        return FAIL(error, ERROR_INPUT, "records are changed by `ibweave sa`");
    for (int i = 2; i < operands.count; i++)
        if (!take_operand(setting, operands.at[i], operands.count == 3, error))
            return false;
    if (operands.count == 2 && !is_trap(access))
        return FAIL(error, ERROR_INPUT, "nothing to change: `ibweave get %s` lists the fields",
                    access->attribute->layout->name);
    return true;
}

static int run(int argc, char **argv)
{
    struct setting setting = {0};
    const struct flag flags[] = {
        FLAG_SWITCH("force", 0, "even if that cuts the path to the target", &setting.force),
        FLAG_KEY_FILE("holds the key of the attribute's class", &setting.key),
        FLAG_SHOW_KEYS(&setting.shows_keys),
        QUERY_FLAGS(&setting.connection),
        FLAG_JSON(&setting.json),
        FLAGS_END,
    };
    struct operands operands = command_parse(&command_set, flags, argc, argv, 2, INT_MAX);
    struct error error;
    bool connected =
        parse(&setting, operands, &error) && connection_query(&setting.connection, true, &error);
    int status = connected ? set(&setting, operands.at[1]) : complain(&error);
    if (connected)
        connection_close(&setting.connection);
    access_free(&setting.access);
    return status;
}

const struct command command_set = {
    .name = "set",
    .arguments = "ATTRIBUTE TARGET FIELD=VALUE...",
    .summary = "Change fields of any attribute, and no others",
    .details = "`ibweave get` lists the attributes and their fields. There are short forms:\n"
               "  set port NODE:PORT disable | enable | reset\n"
               "  set trap @sm [FIELD=VALUE]...     send the manager a test trap\n"
               "A manager may undo a change at its next sweep.\n"
               "Exit status: 0 done, 1 not taken or not confirmed, 2 bad input or refused here.",
    .example = "ibweave set port leaf01:1 disable --fabric fattree2:4",
    .offer_operands = offer_attributes,
    .run = run,
};
