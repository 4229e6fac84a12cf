/* A device is known by its GUID, else by its name, else by being where its cables lead. */
#include "health/plan_match.h"

#include <inttypes.h>
#include <stdio.h>

#include "fabric/find.h"
#include "fabric/label.h"

#define SEVERAL (NONE - 1)

struct matching {
    struct findings *findings;
    const struct fabric *fabric;
    const struct cable_plan *plan;
    uint32_t *nodes; /* by device */
    bool *taken;     /* by node */
};

struct name planned_device_name(const struct planned_device *device)
{
    struct name name;
    if (device->guid)
        snprintf(name.text, sizeof name.text, "\"%.80s\" (0x%016" PRIx64 ")", device->name,
                 device->guid);
    else
        snprintf(name.text, sizeof name.text, "\"%.80s\" (line %u)", device->name, device->line);
    return name;
}

static void bind(struct matching *matching, uint32_t device, uint32_t node)
{
    matching->nodes[device] = node;
    if (node != NONE)
        matching->taken[node] = true;
}

static void bind_replacement(struct matching *matching, uint32_t device, uint32_t index)
{
    const struct node *node = &matching->fabric->nodes.at[index];
    uint32_t place = node->first_port;
    for (unsigned number = node->port_count; !node_is_switch(node) && number >= 1; number--)
        if (node_port(matching->fabric, node, number)->peer != NONE)
            place = node->first_port + number;
    bind(matching, device, index);
    struct finding *finding = findings_add(
        matching->findings, FINDING_REPLACED_DEVICE, place, "%s is in the place of %s",
        node_name(node).text, planned_device_name(&matching->plan->devices.at[device]).text);
    if (!matching->plan->devices.at[device].guid)
        finding->fix = alloc_printf("correct its name, or the plan");
}

static uint32_t node_of_guid(const struct fabric *fabric, uint64_t guid)
{
    uint32_t port = guid ? guid_map_get(&fabric->port_by_guid, guid) : NONE;
    if (port != NONE)
        return fabric->ports.at[port].node;
    return guid ? guid_map_get(&fabric->node_by_guid, guid) : NONE;
}

/* A port list knows an adapter only by its ports' GUIDs. */
static void match_by_guid(struct matching *matching)
{
    const struct cable_plan *plan = matching->plan;
    for (uint32_t device = 0; device < plan->devices.count; device++) {
        uint64_t guid = plan->devices.at[device].guid;
        bind(matching, device, guid ? guid_map_get(&matching->fabric->node_by_guid, guid) : NONE);
    }
    FOR_EACH (cable, plan->cables) {
        for (const struct planned_end *end = cable->ends; end < cable->ends + 2; end++) {
            uint64_t guid = end->port_guid ? end->port_guid : plan->devices.at[end->device].guid;
            if (matching->nodes[end->device] == NONE)
                bind(matching, end->device, node_of_guid(matching->fabric, guid));
        }
    }
}

static uint64_t name_key(const char *name)
{
    struct name lower;
    size_t length = 0;
    for (; name[length] && length < sizeof lower.text; length++)
        lower.text[length] = lower_case(name[length]);
    return label_key(lower.text, length);
}

static void enter_name(struct guid_map *index, const char *name, uint32_t node)
{
    uint32_t known = guid_map_get(index, name_key(name));
    guid_map_put(index, name_key(name), known == NONE || known == node ? node : SEVERAL);
}

/* fabric_find reads every name for each that it is asked, which is too slow for a whole plan. It is
 * left the names that several nodes answer to. */
static struct guid_map index_names(const struct fabric *fabric)
{
    struct guid_map index = {0};
    for (uint32_t node = 0; node < fabric->nodes.count; node++) {
        const char *names[] = {node_title(&fabric->nodes.at[node]),
                               fabric->nodes.at[node].description};
        for (size_t i = 0; i < COUNT_OF(names); i++) {
            struct name host = host_name(names[i]);
            enter_name(&index, names[i], node);
            enter_name(&index, host.text, node);
            host.text[strcspn(host.text, ".")] = '\0';
            enter_name(&index, host.text, node);
        }
    }
    return index;
}

static bool match_table_name(struct matching *matching, uint32_t device, uint32_t node,
                             struct error *error)
{
    const struct planned_device *planned = &matching->plan->devices.at[device];
    struct locator locator;
    struct found found;
    if (node == NONE && locator_parse(&locator, planned->name) && locator.kind == LOCATOR_GUID)
        node = node_of_guid(matching->fabric, locator.value);
    if (node == NONE)
        node = node_of_guid(matching->fabric, label_guid(planned->name, strlen(planned->name)));
    if (node == SEVERAL) {
        if (!fabric_find(matching->fabric, planned->name, &found, error)) {
            error_prefix(error, "%s:%u", matching->plan->path, planned->line);
            return false;
        }
        node = found.node;
    }
    bind(matching, device, node);
    return true;
}

static bool may_replace(const struct matching *matching, uint32_t device, uint32_t node)
{
    unsigned type = matching->plan->devices.at[device].type;
    return node < SEVERAL && !matching->taken[node] &&
           (!type || type == matching->fabric->nodes.at[node].type);
}

static bool match_by_name(struct matching *matching, struct error *error)
{
    struct guid_map index = index_names(matching->fabric);
    bool valid = true;
    for (uint32_t device = 0; valid && device < matching->plan->devices.count; device++) {
        const struct planned_device *planned = &matching->plan->devices.at[device];
        uint32_t node = guid_map_get(&index, name_key(planned->name));
        if (!planned->guid)
            valid = match_table_name(matching, device, node, error);
        else if (matching->nodes[device] == NONE && may_replace(matching, device, node))
            bind_replacement(matching, device, node);
    }
    guid_map_free(&index);
    return valid;
}

/* The stranger at the far end of the cable, if it holds it by the planned port; else NONE. */
static uint32_t stranger_beyond(const struct matching *matching, const struct planned_end *known,
                                const struct planned_end *unknown)
{
    const struct fabric *fabric = matching->fabric;
    if (matching->nodes[known->device] == NONE || matching->nodes[unknown->device] != NONE)
        return NONE;
    const struct node *node = &fabric->nodes.at[matching->nodes[known->device]];
    const struct port *peer = known->number <= node->port_count
                                  ? port_peer(fabric, node_port(fabric, node, known->number))
                                  : NULL;
    return peer && peer->number == unknown->number &&
                   may_replace(matching, unknown->device, peer->node)
               ? peer->node
               : NONE;
}

static bool match_by_place(struct matching *matching)
{
    bool matched = false;
    FOR_EACH (cable, matching->plan->cables) {
        for (unsigned side = 0; side < 2; side++) {
            uint32_t node = stranger_beyond(matching, &cable->ends[side], &cable->ends[!side]);
            if (node != NONE)
                bind_replacement(matching, cable->ends[!side].device, node);
            matched |= node != NONE;
        }
    }
    return matched;
}

uint32_t *plan_match(struct findings *findings, const struct fabric *fabric,
                     const struct cable_plan *plan, struct error *error)
{
    struct matching matching = {findings, fabric, plan, NEW_ARRAY(uint32_t, plan->devices.count),
                                NEW_ARRAY(bool, fabric->nodes.count)};
    match_by_guid(&matching);
    bool valid = match_by_name(&matching, error);
    while (valid && match_by_place(&matching))
        continue;
    free(matching.taken);
    if (valid)
        return matching.nodes;
    free(matching.nodes);
    return NULL;
}
