#include "fabric/records.h"

#include "fabric/label.h"
#include "fabric/names.h"

void records_start(struct records *records, struct draft *draft)
{
    *records = (struct records){.draft = draft, .node = NONE};
    /* Where a file has no GUIDs, its nodes get the ones that ibsim would give them. */
    for (unsigned type = NODE_ADAPTER; type <= NODE_ROUTER; type++)
        records->settings.guid_base[type] = records->settings.next_guid[type] = type << 20;
}

static bool take_label(const char **cursor, struct span *label)
{
    const char *start = *cursor;
    const char *end = take_char(&start, '"') ? strchr(start, '"') : NULL;
    if (!end)
        return false;
    *label = (struct span){start, (size_t)(end - start)};
    *cursor = end + 1;
    return true;
}

/* "(2c903000a1b21)", if it is there. */
static bool take_port_guid(const char **cursor, uint64_t *guid, struct error *error)
{
    if (take_char(cursor, '(') && !(take_hex(cursor, guid) && take_char(cursor, ')')))
        return FAIL(error, ERROR_INPUT, "expected a port GUID between ( and )");
    return true;
}

/* "lid 12 lmc 0", or as much of it as is there. */
static bool take_lid(const char **cursor, struct port *port, struct error *error)
{
    uint32_t lid = 0, lmc = 0;
    if (!take_word(cursor, "lid "))
        return true;
    if (!take_decimal(cursor, &lid) || (take_word(cursor, "lmc ") && !take_decimal(cursor, &lmc)) ||
        (**cursor && !is_blank(**cursor) && **cursor != '"'))
        return FAIL(error, ERROR_INPUT, "expected decimal numbers, as in: lid 12 lmc 0");
    return draft_set_lid(port, lid, lmc, error);
}

/* ibnetdiscover escapes nothing, so a description runs to the last quote of its line. The oldest
 * versions printed no quotes. */
static bool take_description(const char **cursor, struct span *description, struct error *error)
{
    const char *start = skip_blanks(*cursor), *end;
    if (take_char(&start, '"')) {
        end = strrchr(start, '"');
        if (!end)
            return FAIL(error, ERROR_INPUT, "the description lacks its closing quote");
        *cursor = end + 1;
    } else {
        static const char *const followers[] = {"enhanced port 0", "base port 0", "lid "};
        end = NULL;
        for (size_t i = 0; i < COUNT_OF(followers) && !end; i++) {
            end = strstr(start, followers[i]);
            end = end && (end == start || is_blank(end[-1])) ? end : NULL;
        }
        *cursor = end = end ? end : start + strlen(start);
        while (end > start && is_blank(end[-1]))
            end--;
        if (end == start)
            return true;
    }
    *description = (struct span){start, (size_t)(end - start)};
    return true;
}

static bool read_switch_comment(struct fabric *fabric, struct node *node, const char *at,
                                struct error *error)
{
    if (take_word(&at, "enhanced port 0"))
        switch_info_set_enhanced_port0(&node->switch_info, 1);
    else
        take_word(&at, "base port 0");
    return take_lid(&at, node_port(fabric, node, 0), error);
}

static void identify(struct record_settings *settings, struct span label, struct node_spec *spec)
{
    uint64_t in_label = settings->has_guid ? 0 : label_guid(label.text, label.length);
    spec->guid = in_label ? in_label : settings->next_guid[spec->type];
    spec->system_guid =
        settings->system_guid || settings->has_guid ? settings->system_guid : spec->guid;
    spec->port0_guid = settings->port0_guid;
    spec->vendor_id = (uint32_t)settings->vendor_id;
    spec->device_id = (uint16_t)settings->device_id;

    if (!in_label)
        settings->next_guid[spec->type] += spec->type == NODE_SWITCH ? 1 : spec->port_count + 1U;
    settings->has_guid = false;
    settings->system_guid = settings->port0_guid = 0;
}

/* Scans of two subnets both hold an adapter that has a port in each. */
static bool reopen_node(struct records *records, const struct node_spec *spec, struct span label,
                        struct error *error)
{
    const struct node *node = &records->draft->fabric->nodes.at[records->node];
    if (node_guid(node) != spec->guid || node->type != spec->type ||
        node->port_count != spec->port_count)
        return FAIL(error, ERROR_INPUT, "\"%.*s\" already names another node, %s",
                    (int)label.length, label.text, node_name(node).text);
    if (node_is_switch(node) && !records->merged_switch) {
        records->merged_switch = true;
        build_note(records->draft->notes,
                   "%s:%u: switch %s appears again; the links of all its records are in use",
                   records->last.path, records->last.line, node_name(node).text);
    }
    return true;
}

/* Switch 36 "S-0002c90400001230" # "leaf03" enhanced port 0 lid 4 lmc 0 */
static bool read_node(struct records *records, unsigned type, const char *at, struct error *error)
{
    struct fabric *fabric = records->draft->fabric;
    uint32_t port_count;
    struct span label;
    if (!take_decimal(&at, &port_count) || !take_label(&at, &label))
        return FAIL(error, ERROR_INPUT, "expected the number of ports, then a name in quotes");
    if (port_count < 1 || port_count > MAX_PORTS)
        return FAIL(error, ERROR_INPUT, "a node has 1 to %d ports", MAX_PORTS);

    struct node_spec spec = {
        .type = (uint8_t)type, .port_count = (uint8_t)port_count, .description = label};
    if (take_char(&at, '#') && !take_description(&at, &spec.description, error))
        return false;
    identify(&records->settings, label, &spec);

    uint64_t key = label_key(label.text, label.length);
    records->node = guid_map_get(&fabric->node_by_label, key);
    if (records->node == NONE) {
        records->node = fabric->nodes.count;
        if (!draft_add_node(records->draft, &spec, key, error))
            return false;
    } else if (!reopen_node(records, &spec, label, error)) {
        return false;
    }
    records->heading.path = NULL;
    return type != NODE_SWITCH ||
           read_switch_comment(fabric, &fabric->nodes.at[records->node], at, error);
}

/* "[12]", and the "[ext 3]" that a chassis has after it. */
static bool take_port_number(const char **cursor, uint32_t *number, struct error *error)
{
    uint32_t external;
    if (!take_char(cursor, '[') || !take_decimal(cursor, number) || !take_char(cursor, ']') ||
        (take_word(cursor, "[ext") && !(take_decimal(cursor, &external) && take_char(cursor, ']'))))
        return FAIL(error, ERROR_INPUT, "expected a port number between [ and ]");
    return draft_check_port_number(*number, error);
}

static unsigned top_bit(uint64_t mask)
{
    return 63U - (unsigned)__builtin_clzll(mask);
}

/* The best that PortInfo's masks of enabled widths and speeds allow. */
static struct rate rate_of_masks(uint64_t widths, uint64_t speeds, uint64_t extended_speeds)
{
    struct rate rate = {0};
    for (unsigned width = 1; width <= widths; width <<= 1)
        if ((widths & width) && link_lanes(width) > link_lanes(rate.width))
            rate.width = (uint8_t)width;
    if (extended_speeds)
        rate.speed = (uint8_t)(SPEED_FDR + top_bit(extended_speeds));
    else if (speeds)
        rate.speed = (uint8_t)(SPEED_SDR + top_bit(speeds));
    return rate;
}

enum { MAX_WIDTHS = 31, MAX_SPEEDS = 7, MAX_EXTENDED_SPEEDS = 15 };

static bool take_value(const char **cursor, const char *name, uint64_t most, uint64_t *value,
                       struct error *error)
{
    if (!take_number(cursor, value) || *value > most || (**cursor && !strchr(" \t#(", **cursor)))
        return FAIL(error, ERROR_INPUT, "%s takes a number from 0 to %#llx", name,
                    (unsigned long long)most);
    return true;
}

/* ibsim's "w=2 s=4 e=2". */
static bool take_link_options(const char **cursor, struct record_settings settings,
                              struct rate *rate, struct error *error)
{
    bool valid = true;
    while (valid) {
        if (take_word(cursor, "w="))
            valid = take_value(cursor, "w", MAX_WIDTHS, &settings.widths, error);
        else if (take_word(cursor, "s="))
            valid = take_value(cursor, "s", MAX_SPEEDS, &settings.speeds, error);
        else if (take_word(cursor, "e="))
            valid = take_value(cursor, "e", MAX_EXTENDED_SPEEDS, &settings.extended_speeds, error);
        else
            break;
    }
    *rate = rate_of_masks(settings.widths, settings.speeds, settings.extended_speeds);
    return valid;
}

/* lid 12 lmc 0 "leaf03" lid 4 4xEDR. The far end's description and LID are in its own record. */
static bool read_port_comment(struct records *records, struct port *port, const char *at,
                              struct rate *rate, struct error *error)
{
    if (port_is_end(records->draft->fabric, port) && !take_lid(&at, port, error))
        return false;
    const char *quote = strrchr(at, '"');
    at = quote ? quote + 1 : at;
    uint32_t far_lid;
    bool has_far_lid = take_word(&at, "lid") && take_decimal(&at, &far_lid);
    records->last_has_rate = take_rate(&at, rate);
    records->any_has_rate |= records->last_has_rate;
    if (has_far_lid && !records->last_has_rate && is_digit(*skip_blanks(at)))
        return FAIL(error, ERROR_INPUT, "\"%s\" is no known width and speed, such as 4xEDR",
                    skip_blanks(at));
    return true;
}

/* [1](2c903000a1b21) "S-0002c90400001230"[8] # comment */
static bool read_port(struct records *records, const char *at, struct error *error)
{
    struct fabric *fabric = records->draft->fabric;
    uint32_t number, far_number = 1;
    uint64_t guid = 0, far_guid;
    struct span far;
    if (!take_port_number(&at, &number, error) || !take_port_guid(&at, &guid, error))
        return false;
    if (records->node == NONE)
        return FAIL(error, ERROR_INPUT, "a port line with no Switch, Ca, Hca or Rt line above it");
    const struct node *node = &fabric->nodes.at[records->node];
    if (number > node->port_count)
        return FAIL(error, ERROR_INPUT, "%s has no port %u: its last is %u", node_name(node).text,
                    number, node->port_count);
    if (!take_label(&at, &far))
        return FAIL(error, ERROR_INPUT, "expected the name of the far node, in quotes");

    struct port *port = node_port(fabric, node, number);
    struct rate rate;
    if ((*skip_blanks(at) == '[' && !take_port_number(&at, &far_number, error)) ||
        !take_port_guid(&at, &far_guid, error) ||
        !take_link_options(&at, records->settings, &rate, error))
        return false;
    if (take_char(&at, '#')) {
        if (!read_port_comment(records, port, at, &rate, error))
            return false;
    } else if (!take_rate(&at, &rate) && !at_end(at)) {
        return FAIL(error, ERROR_INPUT, "unexpected \"%s\" after the far port", skip_blanks(at));
    }

    port->width = rate.width;
    port->speed = rate.speed;
    if (guid && !node_is_switch(node))
        fabric_set_port_guid(fabric, port_index(fabric, port), guid);
    draft_claim(records->draft, records->last, port, label_key(far.text, far.length), far.text,
                far_number);
    return true;
}

/* caguid=0x2c903000a1b20, or ibsim's caguid+0x100, which counts from the last GUID given. */
static bool read_guid(struct record_settings *settings, unsigned type, const char *at,
                      struct error *error)
{
    bool relative = take_char(&at, '+');
    uint64_t value;
    take_char(&at, '=');
    if (!take_value(&at, node_words(type)->guid_key, UINT64_MAX, &value, error))
        return false;
    if (!relative)
        settings->guid_base[type] = value;
    settings->next_guid[type] = settings->guid_base[type] + (relative ? value : 0);
    settings->has_guid = true;
    return take_port_guid(&at, &settings->port0_guid, error);
}

static void expect_record(struct records *records, struct place place)
{
    records->node = NONE;
    if (!records->heading.path)
        records->heading = place;
}

static bool read_setting(struct records *records, const char *line, struct place place,
                         struct error *error)
{
    struct record_settings *settings = &records->settings;
    const struct {
        const char *name;
        uint64_t most;
        uint64_t *value;
    } numbers[] = {
        {"vendid", 0xffffff, &settings->vendor_id},
        {"devid", 0xffff, &settings->device_id},
        {"sysimgguid", UINT64_MAX, &settings->system_guid},
        {"width", MAX_WIDTHS, &settings->widths},
        {"speed", MAX_SPEEDS, &settings->speeds},
        {"extspeed", MAX_EXTENDED_SPEEDS, &settings->extended_speeds},
    };
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        const char *at = line;
        if (take_word(&at, numbers[i].name) && take_char(&at, '=')) {
            expect_record(records, place);
            return take_value(&at, numbers[i].name, numbers[i].most, numbers[i].value, error);
        }
    }
    for (unsigned type = NODE_ADAPTER; type <= NODE_ROUTER; type++) {
        const char *at = line;
        if ((take_word(&at, node_words(type)->guid_key) ||
             (type == NODE_ADAPTER && take_word(&at, "hcaguids"))) &&
            (*skip_blanks(at) == '=' || *skip_blanks(at) == '+')) {
            expect_record(records, place);
            return read_guid(settings, type, at, error);
        }
    }
    if (take_word(&line, "# Topology file:"))
        expect_record(records, place);
    return true;
}

/* A shell's prompt, "[root@head ~]#", and its word on a job, "[1]+ Done" or "[1] 4242", are not. */
static bool is_port_line(const char *at)
{
    uint32_t number;
    if (!take_char(&at, '[') || !take_decimal(&at, &number))
        return false;
    if (!take_char(&at, ']'))
        return !*at || at[strspn(at, " \t")] == '"';
    return *at != '+' && *at != '-' && !(take_decimal(&at, &number) && at_end(at));
}

/* 0 for any other line. A terminal log may have lost the tab, as in "Switch41". */
static unsigned take_record_type(const char **cursor)
{
    for (unsigned type = NODE_ADAPTER; type <= NODE_ROUTER; type++) {
        const char *at = *cursor;
        if (take_word(&at, node_words(type)->record) ||
            (type == NODE_ADAPTER && take_word(&at, "Hca"))) {
            const char *rest = at + strspn(at, " \t0123456789-");
            if (*rest != '"' && !(is_blank(*at) && is_digit(*skip_blanks(at)) && !*rest))
                return 0;
            *cursor = at;
            return type;
        }
    }
    return 0;
}

bool records_starts_node(const char *line)
{
    return take_record_type(&line) != 0;
}

bool records_read_line(struct records *records, const char *line, struct place place,
                       struct error *error)
{
    bool is_port = is_port_line(line);
    unsigned type = is_port ? 0 : take_record_type(&line);
    if (!is_port && !type)
        return !*line || read_setting(records, line, place, error);
    records->last = place;
    records->last_has_rate = false;
    return is_port ? read_port(records, line, error) : read_node(records, type, line, error);
}

bool records_check_end(const struct records *records, bool ends_in_record, struct error *error)
{
    const struct fabric *fabric = records->draft->fabric;
    if (records->heading.path)
        return FAIL_AT(records->heading, error, "no node follows this line; is the file cut off?");
    if (ends_in_record && records->any_has_rate && !records->last_has_rate)
        return FAIL_AT(records->last, error, "the file ends in the middle of this line");
    /* Whole output of ibnetdiscover ends with the hosts, or at least holds a link. */
    const struct node *last = &fabric->nodes.at[records->node];
    if (!records->draft->claims.count || (records->any_has_rate && node_is_switch(last)) ||
        fabric->nodes.count == 1)
        build_note(records->draft->notes, "%s:%u: the file ends with %s, so it may be cut off",
                   records->last.path, records->last.line,
                   records->draft->claims.count ? "a switch" : "no link in it");
    return true;
}
