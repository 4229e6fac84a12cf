#include "health/cabling.h"

#include <stdio.h>

#include "health/plan_match.h"

struct comparison {
    struct findings *findings;
    const struct scan *scan;
    const struct fabric *fabric;
    const struct cable_plan *plan;
    const uint32_t *nodes; /* by device */
    uint32_t *wanted;      /* by port: the port that it should lead to, or NONE */
    bool *told;            /* by port: its planned cable has been accounted for */
    bool *explained;       /* by port: so has the cable that is in it */
};

/* NONE if the device is absent, or lacks the port. */
static uint32_t port_of(const struct comparison *comparison, const struct planned_end *end)
{
    uint32_t index = comparison->nodes[end->device];
    if (index == NONE || end->number > comparison->fabric->nodes.at[index].port_count)
        return NONE;
    return comparison->fabric->nodes.at[index].first_port + end->number;
}

static struct name name_of(const struct comparison *comparison, uint32_t port)
{
    return port_name(comparison->fabric, &comparison->fabric->ports.at[port]);
}

/* For instructions, where a GUID is in the way. */
static struct name short_name(const struct comparison *comparison, uint32_t index)
{
    const struct port *port = &comparison->fabric->ports.at[index];
    struct name name;
    snprintf(name.text, sizeof name.text, "\"%.80s\":%u",
             node_title(port_node(comparison->fabric, port)), port->number);
    return name;
}

/* Tells a port of the plan from every other, whether or not its device was found. */
static uint64_t end_key(const struct comparison *comparison, const struct planned_end *end)
{
    uint32_t node = comparison->nodes[end->device];
    return (node == NONE ? (uint64_t)FABRIC_MAX_NODES + end->device : node) << 8 | end->number;
}

static bool check_plan_end(const struct comparison *comparison, struct guid_map *uses,
                           const struct planned_cable *cable, unsigned side, struct error *error)
{
    const struct cable_plan *plan = comparison->plan;
    const struct planned_end *end = &cable->ends[side];
    const char *name = plan->devices.at[end->device].name;
    uint64_t key = end_key(comparison, end), far_key = end_key(comparison, &cable->ends[!side]);
    if (key == far_key)
        return FAIL(error, ERROR_INPUT, "\"%s\":%u leads to itself", name, end->number);
    if (comparison->nodes[end->device] != NONE && port_of(comparison, end) == NONE)
        return FAIL(error, ERROR_INPUT, "\"%s\" has no port %u: its last is %u", name, end->number,
                    comparison->fabric->nodes.at[comparison->nodes[end->device]].port_count);
    uint32_t use = guid_map_get(uses, key);
    if (use != NONE && end_key(comparison, &plan->cables.at[use / 2].ends[!(use % 2)]) != far_key)
        return FAIL(error, ERROR_INPUT, "\"%s\":%u already has another cable, on line %u", name,
                    end->number, plan->cables.at[use / 2].line);
    guid_map_put(uses, key, 2 * (uint32_t)(cable - plan->cables.at) + side);
    return true;
}

static bool check_plan(const struct comparison *comparison, struct error *error)
{
    struct guid_map uses = {0};
    bool valid = true;
    FOR_EACH (cable, comparison->plan->cables) {
        valid = !cable->line || (check_plan_end(comparison, &uses, cable, 0, error) &&
                                 check_plan_end(comparison, &uses, cable, 1, error));
        if (!valid) {
            error_prefix(error, "%s:%u", comparison->plan->path, cable->line);
            break;
        }
    }
    guid_map_free(&uses);
    return valid;
}

static uint32_t peer_of(const struct comparison *comparison, uint32_t port)
{
    return comparison->fabric->ports.at[port].peer;
}

static bool on_one_node(const struct comparison *comparison, uint32_t a, uint32_t b)
{
    return comparison->fabric->ports.at[a].node == comparison->fabric->ports.at[b].node;
}

static void account_for(struct comparison *comparison, uint32_t port)
{
    comparison->told[port] = comparison->told[comparison->wanted[port]] = true;
    if (peer_of(comparison, port) != NONE)
        comparison->explained[port] = comparison->explained[peer_of(comparison, port)] = true;
}

/* The cable in `port` is taken to be the planned one, with its far plug in the wrong place. */
static void report_misplugged(struct comparison *comparison, uint32_t port)
{
    uint32_t right = comparison->wanted[port], wrong = peer_of(comparison, port);
    uint32_t other = peer_of(comparison, right);
    bool is_swap = other != NONE && comparison->wanted[other] == wrong;
    account_for(comparison, port);
    struct name wrong_name = short_name(comparison, wrong),
                right_name = short_name(comparison, right);
    if (is_swap) {
        account_for(comparison, other);
        findings_add(comparison->findings, FINDING_SWAPPED_CABLES, port,
                     "%s leads to %s and %s to %s, each to the other's place",
                     name_of(comparison, port).text, name_of(comparison, wrong).text,
                     name_of(comparison, other).text, name_of(comparison, right).text)
            ->fix = alloc_printf("swap the cables in %s and %s", wrong_name.text, right_name.text);
    } else {
        findings_add(comparison->findings, FINDING_MOVED_CABLE, port,
                     "%s leads to %s, and should lead to %s", name_of(comparison, port).text,
                     name_of(comparison, wrong).text, name_of(comparison, right).text)
            ->fix = alloc_printf("move the cable from %s to %s%s", wrong_name.text, right_name.text,
                                 other == NONE ? "" : ", once that is free");
    }
}

/* Likeliest first: a plug is in the wrong port of the right device, or a host is on the wrong
 * switch. */
enum guess { GUESS_SAME_DEVICE, GUESS_HOST_IS_RIGHT, GUESS_ANY };

static void find_misplugged(struct comparison *comparison, enum guess guess)
{
    const struct fabric *fabric = comparison->fabric;
    for (uint32_t port = 0; port < fabric->ports.count; port++) {
        uint32_t right = comparison->wanted[port], wrong = peer_of(comparison, port);
        if (right == NONE || wrong == NONE || comparison->told[port] || comparison->explained[port])
            continue;
        bool is_host = port_is_end(fabric, &fabric->ports.at[port]);
        if (guess == GUESS_ANY ||
            (guess == GUESS_SAME_DEVICE ? on_one_node(comparison, right, wrong) : is_host))
            report_misplugged(comparison, port);
    }
}

static const char *port_condition(const struct comparison *comparison, uint32_t index)
{
    const struct port *port = &comparison->fabric->ports.at[index];
    if (port->peer != NONE)
        return "has another cable";
    if (comparison->scan->ports.at[index].beyond != BEYOND_KNOWN)
        return "has a link to something that could not be read";
    return port_info_port_physical_state(&port->info) == PHYS_DISABLED ? "is disabled"
                                                                       : "has no link";
}

static void report_missing_cables(struct comparison *comparison)
{
    for (uint32_t port = 0; port < comparison->fabric->ports.count; port++) {
        uint32_t right = comparison->wanted[port];
        if (right == NONE || right < port || comparison->told[port])
            continue;
        findings_add(comparison->findings, FINDING_MISSING_CABLE, port,
                     "%s %s, and should lead to %s, which %s", name_of(comparison, port).text,
                     port_condition(comparison, port), name_of(comparison, right).text,
                     port_condition(comparison, right))
            ->fix = alloc_printf("plug a cable into %s and %s", short_name(comparison, port).text,
                                 short_name(comparison, right).text);
    }
}

static void report_missing_end(struct comparison *comparison, const struct planned_end *end,
                               uint32_t port)
{
    const struct planned_device *device = &comparison->plan->devices.at[end->device];
    bool is_absent = comparison->nodes[end->device] == NONE;
    findings_add(comparison->findings, is_absent ? FINDING_MISSING_DEVICE : FINDING_MISSING_CABLE,
                 port, "%s %s; its port %u should lead to %s, which %s",
                 planned_device_name(device).text,
                 is_absent ? "was not found" : "has too few ports", end->number,
                 name_of(comparison, port).text, port_condition(comparison, port))
        ->fix = alloc_printf("power \"%s\" on, and plug a cable into its port %u and %s",
                             device->name, end->number, short_name(comparison, port).text);
}

/* An absent device is told once, by one of its cables. */
static void report_missing_devices(struct comparison *comparison)
{
    const struct cable_plan *plan = comparison->plan;
    enum { UNCABLED, CABLED, TOLD };
    uint8_t *states = NEW_ARRAY(uint8_t, plan->devices.count);
    FOR_EACH (cable, plan->cables) {
        for (unsigned side = 0; side < 2; side++) {
            const struct planned_end *end = &cable->ends[side];
            uint32_t far = port_of(comparison, &cable->ends[!side]);
            if (port_of(comparison, end) != NONE || states[end->device] == TOLD)
                continue;
            states[end->device] = far == NONE ? CABLED : TOLD;
            if (far != NONE)
                report_missing_end(comparison, end, far);
        }
    }
    for (uint32_t device = 0; device < plan->devices.count; device++)
        if (states[device] == CABLED && comparison->nodes[device] == NONE)
            findings_add(comparison->findings, FINDING_MISSING_DEVICE, NONE,
                         "%s was not found, nor anything that it should lead to",
                         planned_device_name(&plan->devices.at[device]).text);
    free(states);
}

static void report_extra_cables(struct comparison *comparison)
{
    const struct fabric *fabric = comparison->fabric;
    FOR_EACH (port, fabric->ports) {
        const struct port *peer = port_peer(fabric, port);
        uint32_t index = port_index(fabric, port);
        if (!peer || peer < port || comparison->explained[index] ||
            node_is_aggregator(port_node(fabric, port)) ||
            node_is_aggregator(port_node(fabric, peer)))
            continue;
        findings_add(comparison->findings, FINDING_EXTRA_CABLE, index, "%s is not in the plan",
                     link_name(fabric, port).text)
            ->fix = alloc_printf("unplug the cable from %s and %s, or add it to the plan",
                                 short_name(comparison, index).text,
                                 short_name(comparison, port->peer).text);
    }
}

static void compare(struct comparison *comparison)
{
    memset(comparison->wanted, 0xff, comparison->fabric->ports.count * sizeof *comparison->wanted);
    FOR_EACH (cable, comparison->plan->cables) {
        uint32_t a = port_of(comparison, &cable->ends[0]), b = port_of(comparison, &cable->ends[1]);
        if (a == NONE || b == NONE)
            continue;
        comparison->wanted[a] = b;
        comparison->wanted[b] = a;
        if (peer_of(comparison, a) == b)
            account_for(comparison, a);
    }
    for (enum guess guess = GUESS_SAME_DEVICE; guess <= GUESS_ANY; guess++)
        find_misplugged(comparison, guess);
    report_missing_cables(comparison);
    report_missing_devices(comparison);
    report_extra_cables(comparison);
}

bool check_cabling(struct findings *findings, const struct scan *scan,
                   const struct cable_plan *plan, struct error *error)
{
    const struct fabric *fabric = &scan->fabric;
    uint32_t *nodes = plan_match(findings, fabric, plan, error);
    if (!nodes)
        return false;
    struct comparison comparison = {
        .findings = findings,
        .scan = scan,
        .fabric = fabric,
        .plan = plan,
        .nodes = nodes,
        .wanted = NEW_ARRAY(uint32_t, fabric->ports.count),
        .told = NEW_ARRAY(bool, fabric->ports.count),
        .explained = NEW_ARRAY(bool, fabric->ports.count),
    };
    bool valid = check_plan(&comparison, error);
    if (valid)
        compare(&comparison);
    free(comparison.wanted);
    free(comparison.told);
    free(comparison.explained);
    free(nodes);
    return valid;
}
