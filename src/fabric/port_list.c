#include "fabric/port_list.h"

#include "fabric/label.h"

#define BETWEEN_DESCRIPTIONS "' - '"

struct port_line_end {
    uint8_t type;
    uint32_t lid;
    uint32_t number;
    uint64_t guid;
    const char *guid_text;
};

/* CA 12 1 0x0002c903000a1b21 4x EDR - SW 4 8 0x0002c90400001230 ( 'node7 HCA-1' - 'leaf03' ) */
struct port_line {
    struct port_line_end near, far; /* far.type is 0 without a link */
    struct rate rate;
    struct span descriptions; /* inside the outer quotes */
    struct place place;
};

static bool take_type_and_numbers(const char **cursor, struct port_line_end *end)
{
    for (end->type = NODE_ADAPTER; end->type <= NODE_ROUTER; end->type++)
        if (take_word(cursor, node_words(end->type)->column))
            return take_decimal(cursor, &end->lid) && take_decimal(cursor, &end->number);
    return false;
}

bool port_list_has_line(const char *line)
{
    struct port_line_end end;
    return take_type_and_numbers(&line, &end);
}

bool port_list_has_guid(const char *line)
{
    struct port_line_end end;
    return take_type_and_numbers(&line, &end) && take_word(&line, "0x");
}

static bool take_end(const char **cursor, struct port_line_end *end, struct error *error)
{
    bool taken = take_type_and_numbers(cursor, end);
    end->guid_text = skip_blanks(*cursor);
    if (!taken || !take_hex(cursor, &end->guid) || !is_blank(**cursor))
        return FAIL(error, ERROR_INPUT, "expected a node type, LID, port number and GUID");
    return draft_check_port_number(end->number, error);
}

bool port_list_read_line(struct port_list *list, char *line, struct place place,
                         struct error *error)
{
    struct port_line read = {.place = place};
    const char *at = line;
    if (!take_end(&at, &read.near, error))
        return false;
    if (!take_rate(&at, &read.rate))
        return FAIL(error, ERROR_INPUT, "expected a width and a speed, such as 4x EDR");
    bool linked = take_char(&at, '-');
    if (linked && !take_end(&at, &read.far, error))
        return false;
    char *after_far_guid = line + (at - line);

    bool opened = (!linked || take_char(&at, '(')) && take_char(&at, '\'');
    const char *last_quote = opened ? strrchr(at, '\'') : NULL;
    const char *rest = last_quote ? last_quote + 1 : NULL;
    if (!rest || (linked && !(take_char(&rest, ')') && strstr(at, BETWEEN_DESCRIPTIONS))))
        return FAIL(error, ERROR_INPUT, "expected %s; is the file cut off?",
                    linked ? "( 'description' - 'description' )" : "a 'description'");
    read.descriptions = (struct span){at, (size_t)(last_quote - at)};
    *after_far_guid = '\0';
    ARRAY_PUSH(list->lines, read);
    return true;
}

/* The list has no node GUIDs. Ports whose GUIDs count up with their numbers make one adapter. */
static uint64_t node_key(const struct port_line_end *end)
{
    uint64_t identity[] = {end->type, end->guid - (end->type == NODE_SWITCH ? 0 : end->number)};
    return label_key((const char *)identity, sizeof identity);
}

/* A description may itself hold the separator. The right one is where the line from the link's
 * other end has the same two descriptions, swapped. */
static size_t near_description_length(struct span both, struct span swapped)
{
    const size_t gap = strlen(BETWEEN_DESCRIPTIONS);
    size_t first = both.length;
    for (size_t length = 0; length + gap <= both.length && length <= DESCRIPTION_SIZE; length++) {
        if (memcmp(both.text + length, BETWEEN_DESCRIPTIONS, gap) != 0)
            continue;
        size_t far = both.length - gap - length;
        if (swapped.length == both.length && !memcmp(swapped.text + far + gap, both.text, length) &&
            !memcmp(swapped.text, both.text + length + gap, far))
            return length;
        first = first < length ? first : length;
    }
    return first;
}

static bool add_nodes(const struct port_list *list, struct draft *draft, struct error *error)
{
    struct guid_map last_port = {0};
    FOR_EACH (line, list->lines) {
        uint32_t known = guid_map_get(&last_port, node_key(&line->near));
        if (known == NONE || known < line->near.number)
            guid_map_put(&last_port, node_key(&line->near), line->near.number);
    }
    bool added = true;
    FOR_EACH (line, list->lines) {
        uint64_t key = node_key(&line->near);
        if (guid_map_get(&draft->fabric->node_by_label, key) != NONE)
            continue;
        struct node_spec spec = {
            .type = line->near.type,
            .port_count = (uint8_t)guid_map_get(&last_port, key),
            .guid = line->near.guid,
            .system_guid = line->near.guid,
            .description = line->descriptions,
        };
        if (line->far.type)
            spec.description.length = near_description_length(line->descriptions, (struct span){0});
        added = draft_add_node(draft, &spec, key, error);
        if (!added) {
            error_prefix(error, "%s:%u", line->place.path, line->place.line);
            break;
        }
    }
    guid_map_free(&last_port);
    return added;
}

static struct port *port_of(const struct fabric *fabric, const struct port_line_end *end)
{
    uint32_t node = guid_map_get(&fabric->node_by_label, node_key(end));
    return node_port(fabric, &fabric->nodes.at[node], end->number);
}

static bool add_port(const struct port_line *line, struct draft *draft, struct error *error)
{
    struct fabric *fabric = draft->fabric;
    struct port *port = port_of(fabric, &line->near);
    if (!draft_set_lid(port_end(fabric, port), line->near.lid, 0, error)) {
        error_prefix(error, "%s:%u", line->place.path, line->place.line);
        return false;
    }
    if (port_is_end(fabric, port))
        fabric_set_port_guid(fabric, port_index(fabric, port), line->near.guid);
    if (line->far.type) {
        port->width = line->rate.width;
        port->speed = line->rate.speed;
        draft_claim(draft, line->place, port, node_key(&line->far), line->far.guid_text,
                    line->far.number);
    }
    return true;
}

static void describe_nodes(const struct port_list *list, struct fabric *fabric)
{
    struct span *by_port = NEW_ARRAY(struct span, fabric->ports.count);
    FOR_EACH (line, list->lines)
        by_port[port_index(fabric, port_of(fabric, &line->near))] = line->descriptions;
    FOR_EACH (line, list->lines) {
        const struct port *port = port_of(fabric, &line->near);
        if (line->far.type)
            node_describe(port_node(fabric, port), line->descriptions.text,
                          near_description_length(line->descriptions, by_port[port->peer]));
    }
    free(by_port);
}

/* Every port of a switch has a line, linked or not, and port 1 comes last. */
static void note_early_end(const struct port_list *list, const struct draft *draft)
{
    const struct port_line *last = &list->lines.at[list->lines.count - 1];
    if (last->near.type != NODE_SWITCH)
        return;
    FOR_EACH (line, list->lines)
        if (line->near.guid == last->near.guid && line->near.number == 1)
            return;
    build_note(draft->notes,
               "%s:%u: the file ends before this switch's port 1, so it may be cut off",
               last->place.path, last->place.line);
}

bool port_list_finish(const struct port_list *list, struct draft *draft, struct error *error)
{
    if (!add_nodes(list, draft, error))
        return false;
    FOR_EACH (line, list->lines)
        if (!add_port(line, draft, error))
            return false;
    if (!draft_finish(draft, error))
        return false;
    describe_nodes(list, draft->fabric);
    note_early_end(list, draft);
    guid_map_free(&draft->fabric->node_by_label); /* its keys were ours, not the file's */
    return true;
}
