#include "fabric/draft.h"

#include <string.h>

#include "base/random.h"
#include "fabric/cursor.h"
#include "fabric/names.h"

enum { MAX_LMC = 7 };

/* The bit that marks an EUI-64 as not assigned by a vendor. */
#define LOCAL_GUID (UINT64_C(2) << 56)

bool draft_check_port_number(uint32_t number, struct error *error)
{
    if (number < 1 || number > MAX_PORTS)
        return FAIL(error, ERROR_INPUT, "ports are numbered from 1 to %d", MAX_PORTS);
    return true;
}

bool draft_add_node(struct draft *draft, const struct node_spec *spec, uint64_t key,
                    struct error *error)
{
    struct fabric *fabric = draft->fabric;
    if (!build_check_size(fabric->nodes.count + 1,
                          fabric->switches.count + (spec->type == NODE_SWITCH),
                          fabric->ports.count + spec->port_count + 1, error))
        return false;
    guid_map_put(&fabric->node_by_label, key, build_node(fabric, spec));
    return true;
}

bool draft_set_lid(struct port *port, uint32_t lid, uint32_t lmc, struct error *error)
{
    if (lid > LID_PERMISSIVE)
        return FAIL(error, ERROR_INPUT, "a LID is at most %d", LID_PERMISSIVE);
    if (lmc > MAX_LMC)
        return FAIL(error, ERROR_INPUT, "an LMC is at most %d", MAX_LMC);
    port->lid = lid <= LID_MAX_UNICAST ? (uint16_t)lid : 0;
    port->lmc = (uint8_t)lmc;
    return true;
}

void draft_claim(struct draft *draft, struct place place, const struct port *port, uint64_t far_key,
                 const char *far_name, uint32_t far_number)
{
    struct claim claim = {
        .far_key = far_key,
        .far_name = far_name,
        .path = place.path,
        .line = place.line,
        .port = port_index(draft->fabric, port),
        .far_number = (uint8_t)far_number,
    };
    ARRAY_PUSH(draft->claims, claim);
}

static bool take_speed(const char **cursor, uint8_t *speed)
{
    const char *name = skip_blanks(*cursor);
    char initial = lower_case(*name);
    for (*speed = SPEED_SDR; *speed < SPEED_COUNT; ++*speed) {
        const char *known = link_speed_name(*speed), *at = name;
        if (lower_case(*known) == initial && take_word(&at, known) && (!*at || is_blank(*at))) {
            *cursor = at;
            return true;
        }
    }
    *speed = SPEED_UNKNOWN;
    return take_word(cursor, "???");
}

bool take_rate(const char **cursor, struct rate *rate)
{
    const char *at = *cursor;
    struct rate taken = {0};
    uint32_t lanes;
    if (take_decimal(&at, &lanes)) {
        taken.width = link_width_of_lanes(lanes);
        if (!taken.width || !take_word(&at, "x"))
            return false;
    } else if (!take_word(&at, "??")) {
        return false;
    }
    if (!take_speed(&at, &taken.speed))
        return false;
    *rate = taken;
    *cursor = at;
    return true;
}

static bool follow_claim(struct fabric *fabric, const struct claim *claim, struct error *error)
{
    struct port *port = &fabric->ports.at[claim->port];
    uint32_t far_index = guid_map_get(&fabric->node_by_label, claim->far_key);
    if (far_index == NONE)
        return FAIL_AT(
            *claim, error, "%s leads to \"%.*s\", which the file never describes; is it cut off?",
            port_name(fabric, port).text, (int)strcspn(claim->far_name, "\""), claim->far_name);
    const struct node *far = &fabric->nodes.at[far_index];
    if (claim->far_number > far->port_count)
        return FAIL_AT(*claim, error, "%s leads to port %d of %s, whose last port is %u",
                       port_name(fabric, port).text, claim->far_number, node_name(far).text,
                       far->port_count);
    uint32_t peer = far->first_port + claim->far_number;
    if (peer == claim->port)
        return FAIL_AT(*claim, error, "%s leads to itself", port_name(fabric, port).text);
    if (port->peer != NONE && port->peer != peer)
        return FAIL_AT(*claim, error, "%s leads to %s here, but to %s on an earlier line",
                       port_name(fabric, port).text,
                       port_name(fabric, &fabric->ports.at[peer]).text,
                       port_name(fabric, port_peer(fabric, port)).text);
    port->peer = peer;
    return true;
}

static bool check_way_back(const struct fabric *fabric, const struct claim *claim,
                           struct error *error)
{
    const struct port *port = &fabric->ports.at[claim->port];
    const struct port *peer = port_peer(fabric, port);
    if (peer->peer == claim->port)
        return true;
    if (peer->peer == NONE)
        return FAIL_AT(*claim, error,
                       "%s leads to %s, but no line leads back; is the file cut off?",
                       port_name(fabric, port).text, port_name(fabric, peer).text);
    return FAIL_AT(*claim, error, "%s leads to %s, but that port leads to %s",
                   port_name(fabric, port).text, port_name(fabric, peer).text,
                   port_name(fabric, port_peer(fabric, peer)).text);
}

/* A link runs at the lower of what its ends state, or like ibsim's at 4xSDR if neither does. */
static void agree_on_rate(struct port *port, struct port *peer)
{
    if (port->width != peer->width &&
        (!port->width || (peer->width && link_lanes(peer->width) < link_lanes(port->width))))
        port->width = peer->width;
    if (!port->speed || (peer->speed && peer->speed < port->speed))
        port->speed = peer->speed;
    peer->width = port->width = port->width ? port->width : WIDTH_4X;
    peer->speed = port->speed = port->speed ? port->speed : SPEED_SDR;
}

/* Files give no GUID for an adapter's unlinked port. By custom it follows the node's. */
static void complete_port_guids(struct fabric *fabric)
{
    FOR_EACH (node, fabric->nodes) {
        for (unsigned number = 1; !node_is_switch(node) && number <= node->port_count; number++) {
            if (node_port(fabric, node, number)->guid)
                continue;
            uint64_t guid = node_guid(node) + number;
            /* Only nodes that share a GUID should share their ports' GUIDs too. */
            uint32_t owner = guid_map_get(&fabric->port_by_guid, guid);
            if (owner != NONE &&
                node_guid(port_node(fabric, &fabric->ports.at[owner])) != node_guid(node))
                guid = hash64(guid) | LOCAL_GUID;
            fabric_set_port_guid(fabric, node->first_port + number, guid);
        }
    }
}

bool draft_finish(struct draft *draft, struct error *error)
{
    struct fabric *fabric = draft->fabric;
    FOR_EACH (claim, draft->claims)
        if (!follow_claim(fabric, claim, error))
            return false;
    FOR_EACH (claim, draft->claims) {
        if (!check_way_back(fabric, claim, error))
            return false;
        struct port *port = &fabric->ports.at[claim->port];
        agree_on_rate(port, port_peer(fabric, port));
        const struct node *node = port_node(fabric, port);
        if (fabric->origin == NONE && node->type == NODE_ADAPTER && !node_is_aggregator(node))
            fabric->origin = claim->port;
    }
    complete_port_guids(fabric);
    return true;
}
