#include "sim/fault_operands.h"

#include <inttypes.h>
#include <stdio.h>
#include <strings.h>

#include "base/nearest.h"
#include "base/number.h"
#include "fabric/find.h"
#include "fabric/names.h"

static uint32_t port_holding(const struct sim *sim, uint64_t lid)
{
    for (uint32_t port = 0; lid <= LID_MAX_UNICAST && port < sim->fabric->ports.count; port++)
        if (answers_to(&sim->ports[port], (unsigned)lid))
            return port;
    return NONE;
}

/* The fabric knows only the LIDs that its file had, so a LID is first turned into a GUID. */
static bool find(const struct order *order, const char *name, struct found *found)
{
    const struct fabric *fabric = order->sim->fabric;
    struct locator locator;
    if (!locator_parse(&locator, name) || locator.kind != LOCATOR_LID)
        return fabric_find(fabric, name, found, order->error);

    uint32_t port = port_holding(order->sim, locator.value);
    if (port == NONE && fabric_port_of_lid(fabric, (unsigned)locator.value) != NONE)
        return FAIL(order->error, ERROR_INPUT, "no port has LID %" PRIu64 " now", locator.value);
    if (port == NONE)
        return fabric_find(fabric, name, found, order->error);
    const char *number = strchr(name, ':');
    struct name by_guid;
    snprintf(by_guid.text, sizeof by_guid.text, "0x%016" PRIx64 "%s", fabric->ports.at[port].guid,
             number ? number : "");
    return fabric_find(fabric, by_guid.text, found, order->error);
}

bool order_node(const struct order *order, const char *name, uint32_t *node)
{
    struct found found;
    if (!find(order, name, &found))
        return false;
    *node = found.node;
    return true;
}

bool order_port(const struct order *order, const char *name, uint32_t *port)
{
    struct found found;
    if (!find(order, name, &found))
        return false;
    *port = found.port != NONE ? found.port : found.end_port;
    const struct node *node = &order->sim->fabric->nodes.at[found.node];
    if (*port == NONE || order->sim->ports[*port].number == 0)
        return FAIL(order->error, ERROR_INPUT, "name one of the ports of %s, from :1 to :%u",
                    node_name(node).text, node->port_count);
    return true;
}

bool order_cabled_port(const struct order *order, const char *name, uint32_t *port)
{
    const struct fabric *fabric = order->sim->fabric;
    if (!order_port(order, name, port))
        return false;
    if (order->sim->ports[*port].cable == NONE)
        return FAIL(order->error, ERROR_INPUT, "%s has no cable",
                    port_name(fabric, &fabric->ports.at[*port]).text);
    return true;
}

const char *order_real(const char *text, double *value)
{
    char *end;
    *value = strtod(text, &end);
    bool is_decimal = strspn(text, "0123456789.eE-+") >= (size_t)(end - text);
    return end > text && is_decimal && text[0] != '-' && *value < 0x1p64 ? end : NULL;
}

bool sim_parse_time(const char *text, uint64_t *time, struct error *error)
{
    static const struct {
        const char *name;
        uint64_t length;
    } units[] = {{"ns", 1},    {"us", MICROSECOND}, {"ms", MILLISECOND}, {"s", SECOND},
                 {"", SECOND}, {"m", 60 * SECOND},  {"h", 3600 * SECOND}};
    double count;
    const char *unit = order_real(text, &count);
    for (size_t i = 0; unit && i < COUNT_OF(units); i++) {
        double length = count * (double)units[i].length;
        if (strcasecmp(unit, units[i].name) == 0 && length <= 86400.0 * SECOND) {
            *time = (uint64_t)(length + 0.5);
            return true;
        }
    }
    return FAIL(error, ERROR_INPUT, "'%s' is no time of up to a day, such as 2us, 250ms or 1.5s",
                text);
}

bool sim_parse_percent(const char *text, double *percent, struct error *error)
{
    const char *rest = order_real(text, percent);
    if (!rest || (*rest && strcmp(rest, "%") != 0) || *percent > 100)
        return FAIL(error, ERROR_INPUT, "'%s' is no percentage from 0 to 100", text);
    return true;
}

const char *order_split(const struct order *order, const char *word, char *name, size_t room)
{
    const char *sign = strchr(word, '=');
    if (!sign) {
        error_set(order->error, ERROR_INPUT, "'%s' is not of the form NAME=VALUE", word);
        return NULL;
    }
    snprintf(name, room, "%.*s", (int)(sign - word), word);
    return sign + 1;
}

static bool take(const struct order_setting *setting, const char *value, struct error *error)
{
    if (setting->kind == SETTING_TIME)
        return sim_parse_time(value, setting->target, error);
    if (setting->kind == SETTING_PERCENT)
        return sim_parse_percent(value, setting->target, error);
    if (!number_parse(value, setting->target) || *(uint64_t *)setting->target > setting->most)
        return FAIL(error, ERROR_INPUT, "%s takes a number from 0 to %" PRIu64 ", not '%s'",
                    setting->name, setting->most, value);
    return true;
}

static bool take_word(const struct order *order, const char *word,
                      const struct order_setting *settings)
{
    char name[NEAREST_MAX_NAME];
    const char *value = order_split(order, word, name, sizeof name);
    if (!value)
        return false;
    struct nearest nearest = nearest_to(name);
    for (const struct order_setting *setting = settings; setting->name; setting++) {
        if (names_alike(name, setting->name))
            return take(setting, value, order->error);
        nearest_offer(&nearest, setting->name);
    }
    return FAIL(order->error, ERROR_INPUT, "%s has no setting '%s'%s", order->verb, name,
                nearest_hint(&nearest));
}

bool order_settings(const struct order *order, unsigned first, const struct order_setting *settings)
{
    for (unsigned i = first; i < order->count; i++)
        if (!take_word(order, order->words[i], settings))
            return false;
    return true;
}
