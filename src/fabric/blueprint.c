#include "fabric/blueprint.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "fabric/build.h"

enum { VENDOR_MELLANOX = 0x2c9, DEVICE_SWITCH_IB2 = 0xcf08, DEVICE_CONNECTX5 = 0x1017 };

#define HOST_GUIDS UINT64_C(0x0002c90300000000)
#define SWITCH_GUIDS UINT64_C(0x0002c90400000000)

static struct blueprint_end next_port(struct blueprint *blueprint, uint32_t owner)
{
    return (struct blueprint_end){owner, ++blueprint->switches.at[owner].ports_used};
}

__attribute__((format(printf, 3, 4))) static void add_host(struct blueprint *blueprint,
                                                           uint32_t owner, const char *format, ...)
{
    struct blueprint_host host = {.plug = next_port(blueprint, owner)};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(host.name, sizeof host.name, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(blueprint->hosts, host);
}

uint32_t blueprint_add_switch(struct blueprint *blueprint, unsigned hosts, const char *format, ...)
{
    struct blueprint_switch added = {.has_host = hosts > 0};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(added.name, sizeof added.name, format, arguments);
    va_end(arguments);
    uint32_t index = blueprint->switches.count;
    ARRAY_PUSH(blueprint->switches, added);
    for (unsigned i = 0; i < hosts; i++)
        add_host(blueprint, index, "node%05u mlx5_0", blueprint->hosts.count);
    return index;
}

void blueprint_cable(struct blueprint *blueprint, uint32_t a, uint32_t b)
{
    struct blueprint_trunk trunk = {next_port(blueprint, a), next_port(blueprint, b)};
    ARRAY_PUSH(blueprint->trunks, trunk);
}

void blueprint_shuffle(struct blueprint *blueprint, uint32_t *items, uint32_t count)
{
    for (; count > 1; count--) {
        uint32_t pick = random_below(&blueprint->random, count), last = items[count - 1];
        items[count - 1] = items[pick];
        items[pick] = last;
    }
}

bool blueprint_check_size(uint64_t switches, uint64_t hosts, uint64_t radix, struct error *error)
{
    if (radix > MAX_PORTS)
        return FAIL(error, ERROR_INPUT, "needs %" PRIu64 " ports on a switch, and the limit is %d",
                    radix, MAX_PORTS);
    if (switches + hosts > LID_MAX_UNICAST)
        return FAIL(error, ERROR_INPUT, "needs %" PRIu64 " LIDs, and a subnet has %d",
                    switches + hosts, LID_MAX_UNICAST);
    return build_check_size(switches + hosts, switches, switches * (radix + 1) + 2 * hosts, error);
}

/* The switches that are left, in random order. The caller frees them. */
static uint32_t *draw_switches(struct blueprint *blueprint, bool hostless_only, uint32_t *count)
{
    uint32_t *drawn = NEW_ARRAY(uint32_t, blueprint->switches.count);
    *count = 0;
    for (uint32_t i = 0; i < blueprint->switches.count; i++) {
        const struct blueprint_switch *candidate = &blueprint->switches.at[i];
        if (!candidate->removed && !(hostless_only && candidate->has_host))
            drawn[(*count)++] = i;
    }
    blueprint_shuffle(blueprint, drawn, *count);
    return drawn;
}

static bool cut_switches(struct blueprint *blueprint, uint64_t wanted, struct error *error)
{
    uint32_t count, *drawn = draw_switches(blueprint, true, &count);
    for (uint32_t i = 0; i < count && i < wanted; i++)
        blueprint->switches.at[drawn[i]].removed = true;
    free(drawn);
    if (wanted > count)
        return FAIL(error, ERROR_INPUT, "cut-switches: only %u switches carry no host", count);
    if (wanted == blueprint->switches.count)
        return FAIL(error, ERROR_INPUT, "cut-switches: no switch would be left");

    uint32_t kept = 0;
    FOR_EACH (trunk, blueprint->trunks)
        if (!blueprint->switches.at[trunk->a.owner].removed &&
            !blueprint->switches.at[trunk->b.owner].removed)
            blueprint->trunks.at[kept++] = *trunk;
    blueprint->trunks.count = kept;
    return true;
}

static void cut_links(struct blueprint *blueprint, double percent)
{
    for (long left = lrint(blueprint->trunks.count * percent / 100); left > 0; left--) {
        uint32_t pick = random_below(&blueprint->random, blueprint->trunks.count);
        blueprint->trunks.at[pick] = blueprint->trunks.at[--blueprint->trunks.count];
    }
}

static bool add_stray_hosts(struct blueprint *blueprint, uint64_t wanted, struct error *error)
{
    uint32_t count, *drawn = draw_switches(blueprint, false, &count);
    for (uint32_t i = 0; i < count && i < wanted; i++)
        add_host(blueprint, drawn[i], "service%02u mlx5_0", i);
    free(drawn);
    if (wanted > count)
        return FAIL(error, ERROR_INPUT, "stray-hosts: at most one for each of the %u switches",
                    count);
    return true;
}

/* Real GUIDs say nothing of the cabling. Every step here is one-to-one on 20 bits, so no two nodes
 * get the same GUID, and damage changes nobody's. */
static uint64_t scattered_guid(uint64_t base, uint64_t seed, uint32_t index)
{
    struct random keys = {seed ^ base};
    uint64_t x = index;
    for (int round = 0; round < 3; round++) {
        x = (x * 0x9e377 + random_next(&keys)) & 0xfffff;
        x ^= x >> 10;
    }
    return base + 16 * x;
}

static struct node *add_node(struct fabric *fabric, enum node_type type, unsigned port_count,
                             uint64_t guid, const char *name)
{
    struct node_spec spec = {
        .type = (uint8_t)type,
        .port_count = (uint8_t)port_count,
        .device_id = type == NODE_SWITCH ? DEVICE_SWITCH_IB2 : DEVICE_CONNECTX5,
        .vendor_id = VENDOR_MELLANOX,
        .guid = guid,
        .system_guid = guid,
        .description = {name, strlen(name)},
    };
    uint32_t index = build_node(fabric, &spec);
    return &fabric->nodes.at[index];
}

static uint32_t build_host(const struct blueprint *blueprint, uint32_t index, uint64_t seed,
                           struct fabric *fabric)
{
    uint64_t guid = scattered_guid(HOST_GUIDS, seed, index);
    const char *name = blueprint->hosts.at[index].name;
    uint32_t port = add_node(fabric, NODE_ADAPTER, 1, guid, name)->first_port + 1;
    fabric_set_port_guid(fabric, port, guid + 1);
    return port;
}

static uint32_t built_port(const struct blueprint *blueprint, struct blueprint_end end)
{
    return blueprint->switches.at[end.owner].first_port + end.number;
}

static void build_link(struct fabric *fabric, uint32_t port, uint32_t peer)
{
    fabric_connect(fabric, port, peer);
    fabric->ports.at[port].width = fabric->ports.at[peer].width = WIDTH_4X;
    fabric->ports.at[port].speed = fabric->ports.at[peer].speed = SPEED_EDR;
}

/* The first host comes before the switches: ibsim puts its clients on a file's first node. */
static void build_all(struct blueprint *blueprint, unsigned radix, uint64_t seed,
                      struct fabric *fabric)
{
    if (blueprint->hosts.count)
        fabric->origin = build_host(blueprint, 0, seed, fabric);
    for (uint32_t i = 0; i < blueprint->switches.count; i++) {
        struct blueprint_switch *planned = &blueprint->switches.at[i];
        if (planned->removed)
            continue;
        uint64_t guid = scattered_guid(SWITCH_GUIDS, seed, i);
        struct node *node = add_node(fabric, NODE_SWITCH, radix, guid, planned->name);
        switch_info_set_enhanced_port0(&node->switch_info, 1);
        planned->first_port = node->first_port;
    }
    for (uint32_t i = 0; i < blueprint->hosts.count; i++) {
        uint32_t port = i ? build_host(blueprint, i, seed, fabric) : fabric->origin;
        build_link(fabric, port, built_port(blueprint, blueprint->hosts.at[i].plug));
    }
    FOR_EACH (trunk, blueprint->trunks)
        build_link(fabric, built_port(blueprint, trunk->a), built_port(blueprint, trunk->b));
}

bool blueprint_build(struct blueprint *blueprint, const struct shape_options *options,
                     struct fabric *fabric, struct error *error)
{
    if (!cut_switches(blueprint, options->cut_switches, error))
        return false;
    cut_links(blueprint, options->cut_link_percent);
    if (!add_stray_hosts(blueprint, options->stray_hosts, error))
        return false;

    unsigned radix = 1;
    for (uint32_t i = 0; i < blueprint->switches.count; i++) {
        const struct blueprint_switch *planned = &blueprint->switches.at[i];
        if (planned->removed)
            continue;
        if (options->sharp)
            add_host(blueprint, i, "Mellanox Technologies Aggregation Node");
        radix = planned->ports_used > radix ? planned->ports_used : radix;
    }
    if (!blueprint_check_size(blueprint->switches.count - options->cut_switches,
                              blueprint->hosts.count, radix, error))
        return false;
    build_all(blueprint, radix, options->seed, fabric);
    return true;
}

void blueprint_free(struct blueprint *blueprint)
{
    ARRAY_FREE(blueprint->switches);
    ARRAY_FREE(blueprint->hosts);
    ARRAY_FREE(blueprint->trunks);
}
