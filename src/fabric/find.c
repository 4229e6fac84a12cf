#include "fabric/find.h"

#include <strings.h>

#include "base/buffer.h"
#include "fabric/label.h"
#include "fabric/names.h"

enum { MAX_CANDIDATES = 8, GUID_DIGITS = 16, LID_DIGITS = 4 };

static const char hex_digits[] = "0123456789abcdefABCDEF";

static bool take_route(const char **cursor, struct locator *locator)
{
    const char *at = *cursor;
    uint32_t number;
    if (!take_decimal(&at, &number) || number != 0 || (*at && !strchr(",:", *at)))
        return false;
    while (take_char(&at, ',')) {
        if (!take_decimal(&at, &number) || number > MAX_PORTS || locator->hops == MAX_HOPS)
            return false;
        locator->route[++locator->hops] = (uint8_t)number;
    }
    *cursor = at;
    return true;
}

/* 0002:c904:0000:1230 */
static bool take_grouped_guid(const char **cursor, uint64_t *guid)
{
    const char *at = *cursor;
    *guid = 0;
    for (int group = 0; group < 4; group++) {
        uint64_t part;
        if ((group && !take_char(&at, ':')) || strspn(at, hex_digits) != 4 || !take_hex(&at, &part))
            return false;
        *guid = *guid << 16 | part;
    }
    *cursor = at;
    return true;
}

static bool take_locator(const char **cursor, struct locator *locator)
{
    const char *digits = *cursor;
    bool is_hex = take_word(&digits, "0x");
    size_t digit_count = strspn(digits, hex_digits);

    locator->kind = LOCATOR_GUID;
    if (take_grouped_guid(cursor, &locator->value))
        return true;
    if (digit_count == GUID_DIGITS || (is_hex && digit_count > LID_DIGITS))
        return take_hex(cursor, &locator->value);
    locator->kind = LOCATOR_ROUTE;
    if (take_route(cursor, locator))
        return true;
    locator->kind = LOCATOR_LID;
    return take_number(cursor, &locator->value) && locator->value <= LID_PERMISSIVE;
}

bool locator_parse(struct locator *locator, const char *name)
{
    *locator = (struct locator){.port = NONE};
    name = skip_blanks(name);
    if (!take_locator(&name, locator))
        return false;
    if (take_char(&name, ':') && (!take_decimal(&name, &locator->port) || locator->port == NONE))
        return false;
    return at_end(name);
}

uint32_t fabric_port_of_lid(const struct fabric *fabric, unsigned lid)
{
    FOR_EACH (port, fabric->ports)
        if (port_has_lid(port, lid))
            return port_index(fabric, port);
    return NONE;
}

static struct found whole_node(const struct fabric *fabric, uint32_t index)
{
    const struct node *node = &fabric->nodes.at[index];
    struct found found = {index, NONE, node->first_port};
    if (node_is_switch(node))
        return found;
    found.end_port++;
    for (unsigned number = node->port_count; number >= 1; number--)
        if (node_port(fabric, node, number)->peer != NONE)
            found.end_port = node->first_port + number;
    return found;
}

/* A switch's LID, GUID and routes belong to all of it; an adapter's belong to one port. */
static struct found reached_through(const struct fabric *fabric, uint32_t index)
{
    const struct port *port = &fabric->ports.at[index];
    if (node_is_switch(port_node(fabric, port)))
        return whole_node(fabric, port->node);
    return (struct found){port->node, index, index};
}

static bool choose_port(const struct fabric *fabric, uint32_t number, struct found *found,
                        struct error *error)
{
    const struct node *node = &fabric->nodes.at[found->node];
    unsigned first = node_is_switch(node) ? 0 : 1;
    if (number == NONE)
        return true;
    if (number < first || number > node->port_count)
        return FAIL(error, ERROR_INPUT, "%s has no port %u: its ports are %u to %u",
                    node_name(node).text, number, first, node->port_count);
    found->port = node->first_port + number;
    found->end_port = port_index(fabric, port_end(fabric, &fabric->ports.at[found->port]));
    return true;
}

static bool follow_route(const struct fabric *fabric, const struct locator *locator,
                         struct found *found, struct error *error)
{
    if (fabric->origin == NONE)
        return FAIL(error, ERROR_INPUT, "a directed route has no port to start from");
    const struct port *at = &fabric->ports.at[fabric->origin];
    for (unsigned hop = 1; hop <= locator->hops; hop++) {
        const struct node *node = port_node(fabric, at);
        unsigned number = locator->route[hop];
        if (!node_is_switch(node) && (hop > 1 || number != at->number))
            return FAIL(error, ERROR_INPUT, "hop %u of the route: %s forwards nothing to port %u",
                        hop, port_name(fabric, at).text, number);
        if (number > node->port_count || node_port(fabric, node, number)->peer == NONE)
            return FAIL(error, ERROR_INPUT, "hop %u of the route: %s has no link on port %u", hop,
                        node_name(node).text, number);
        at = port_peer(fabric, node_port(fabric, node, number));
    }
    *found = reached_through(fabric, port_index(fabric, at));
    return true;
}

static bool find_guid(const struct fabric *fabric, uint64_t guid, struct found *found,
                      struct error *error)
{
    uint32_t port = guid ? guid_map_get(&fabric->port_by_guid, guid) : NONE;
    uint32_t node = guid ? guid_map_get(&fabric->node_by_guid, guid) : NONE;
    if (port == NONE && node == NONE)
        return FAIL(error, ERROR_INPUT, "no node or port has the GUID 0x%016llx",
                    (unsigned long long)guid);
    *found = port != NONE ? reached_through(fabric, port) : whole_node(fabric, node);
    return true;
}

static bool find_lid(const struct fabric *fabric, unsigned lid, struct found *found,
                     struct error *error)
{
    uint32_t first = fabric_port_of_lid(fabric, lid);
    if (first == NONE)
        return FAIL(error, ERROR_INPUT, "no port has LID %u", lid);
    for (uint32_t other = first + 1; other < fabric->ports.count; other++)
        if (port_has_lid(&fabric->ports.at[other], lid))
            return FAIL(error, ERROR_INPUT, "LID %u is ambiguous: both %s and %s have it", lid,
                        port_name(fabric, &fabric->ports.at[first]).text,
                        port_name(fabric, &fabric->ports.at[other]).text);
    *found = reached_through(fabric, first);
    return true;
}

static bool find_located(const struct fabric *fabric, const struct locator *locator,
                         struct found *found, struct error *error)
{
    if (locator->kind == LOCATOR_ROUTE)
        return follow_route(fabric, locator, found, error);
    if (locator->kind == LOCATOR_GUID)
        return find_guid(fabric, locator->value, found, error);
    return find_lid(fabric, (unsigned)locator->value, found, error);
}

/* Best first. A name stands for the nodes that it matches best. */
enum match { MATCH_TITLE, MATCH_DESCRIPTION, MATCH_ANY_CASE, MATCH_HOST, MATCH_PART, MATCH_NONE };

static enum match match_node(const struct node *node, const char *text)
{
    if (strcmp(node_title(node), text) == 0)
        return MATCH_TITLE;
    if (strcmp(node->description, text) == 0)
        return MATCH_DESCRIPTION;
    if (strcasecmp(node_title(node), text) == 0 || strcasecmp(node->description, text) == 0)
        return MATCH_ANY_CASE;
    if (!strcasestr(node_title(node), text) && !strcasestr(node->description, text))
        return MATCH_NONE;
    size_t length = strlen(text);
    struct name hosts[] = {host_name(node_title(node)), host_name(node->description)};
    for (size_t i = 0; i < COUNT_OF(hosts); i++)
        if (strncasecmp(hosts[i].text, text, length) == 0 && strchr(".", hosts[i].text[length]))
            return MATCH_HOST;
    return MATCH_PART;
}

struct candidates {
    enum match match;
    uint32_t count;
    uint32_t nodes[MAX_CANDIDATES];
};

static struct candidates gather(const struct fabric *fabric, const char *text)
{
    struct candidates best = {.match = MATCH_NONE};
    for (uint32_t index = 0; *text && index < fabric->nodes.count; index++) {
        enum match match = match_node(&fabric->nodes.at[index], text);
        if (match < best.match)
            best = (struct candidates){.match = match};
        if (match == best.match && match != MATCH_NONE && best.count++ < MAX_CANDIDATES)
            best.nodes[best.count - 1] = index;
    }
    if (best.match == MATCH_TITLE && best.count == 1)
        return best;
    size_t length = strlen(text);
    uint32_t labelled = guid_map_get(&fabric->node_by_label, label_key(text, length));
    if (labelled == NONE && label_guid(text, length))
        labelled = guid_map_get(&fabric->node_by_guid, label_guid(text, length));
    return labelled == NONE ? best : (struct candidates){MATCH_TITLE, 1, {labelled}};
}

/* Shortens the text until some names hold it. */
static struct candidates gather_similar(const struct fabric *fabric, char *text)
{
    size_t whole = strlen(text);
    struct candidates similar = gather(fabric, text);
    for (size_t length = whole < DESCRIPTION_SIZE ? whole : DESCRIPTION_SIZE;
         !similar.count && length > 2; length--) {
        text[length - 1] = '\0';
        similar = gather(fabric, text);
    }
    return similar;
}

static void refuse(const struct fabric *fabric, char *text, struct candidates candidates,
                   struct error *error)
{
    struct buffer message = {0};
    if (candidates.match < MATCH_PART) {
        buffer_printf(&message, "\"%.80s\" is ambiguous. It may be", text);
    } else {
        buffer_printf(&message, "no node is named \"%.80s\"", text);
        candidates = gather_similar(fabric, text);
        buffer_add_string(&message, candidates.count ? ". Similar:" : "");
    }
    for (uint32_t i = 0; i < candidates.count && i < MAX_CANDIDATES; i++)
        buffer_printf(&message, "%s %s", i ? "," : "",
                      node_name(&fabric->nodes.at[candidates.nodes[i]]).text);
    if (candidates.count > MAX_CANDIDATES)
        buffer_printf(&message, ", and %u more", candidates.count - MAX_CANDIDATES);
    error_set(error, ERROR_INPUT, "%s", buffer_string(&message));
    buffer_free(&message);
}

/* Cuts ":PORT" off the text. NONE if it has no such end. */
static uint32_t cut_port_number(char *text)
{
    char *colon = strrchr(text, ':');
    const char *at = colon ? colon + 1 : "";
    uint32_t number;
    if (!colon || !take_decimal(&at, &number) || !at_end(at) || number == NONE)
        return NONE;
    *colon = '\0';
    return number;
}

/* Messages put names in quotes, and people paste them back. */
static char *without_quotes(char *text)
{
    size_t length = strlen(text);
    if (length < 2 || text[0] != '"' || text[length - 1] != '"')
        return text;
    text[length - 1] = '\0';
    return text + 1;
}

static bool find_named(const struct fabric *fabric, const char *name, struct found *found,
                       struct error *error)
{
    char *copy = alloc_printf("%s", name), *text = copy;
    uint32_t number = NONE;
    /* A description may itself end in a colon and a number. */
    struct candidates candidates = gather(fabric, text);
    if (candidates.match >= MATCH_PART) {
        number = cut_port_number(text);
        text = without_quotes(text);
        candidates = gather(fabric, text);
    }
    bool is_one = candidates.match < MATCH_PART && candidates.count == 1;
    if (is_one)
        *found = whole_node(fabric, candidates.nodes[0]);
    else
        refuse(fabric, text, candidates, error);
    free(copy);
    return is_one && choose_port(fabric, number, found, error);
}

bool fabric_find(const struct fabric *fabric, const char *name, struct found *found,
                 struct error *error)
{
    struct locator locator;
    if (!locator_parse(&locator, name))
        return find_named(fabric, name, found, error);
    if (find_located(fabric, &locator, found, error))
        return choose_port(fabric, locator.port, found, error);
    /* A host may be called "17". */
    struct error ignored;
    return find_named(fabric, name, found, &ignored);
}

uint32_t fabric_find_end_port(const struct fabric *fabric, const char *name, struct error *error)
{
    struct found found;
    return fabric_find(fabric, name, &found, error) ? found.end_port : NONE;
}
