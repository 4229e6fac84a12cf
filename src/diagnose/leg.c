#include "diagnose/leg.h"

#include <stdio.h>

#include "diagnose/explorer.h"
#include "fabric/walk.h"
#include "health/checks.h"
#include "query/target.h"

__attribute__((format(printf, 3, 4))) static void conclude(struct leg *leg, bool arrives,
                                                           const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(leg->outcome.text, sizeof leg->outcome.text, format, arguments);
    va_end(arguments);
    leg->arrives = arrives;
}

/* False if the switch does not answer. It drops all that lies above its top. */
static bool read_entry(struct query *query, const struct node *node, uint16_t lid, uint8_t *entry)
{
    struct target target = target_of_port(query, node->first_port);
    struct linear_table block;
    *entry = NO_ROUTE;
    if (query->scan.ports.at[node->first_port].silent)
        return false;
    if (lid > switch_info_linear_fdb_top(&node->switch_info))
        return true;
    if (!target_get(query, &target, ATTR_LINEAR_TABLE, lid / LIDS_PER_BLOCK, &block, sizeof block,
                    &(struct error){0}))
        return false;
    *entry = linear_table_port(&block, lid % LIDS_PER_BLOCK);
    return true;
}

uint32_t leg_follow(struct leg *leg, struct query *query, uint32_t source, uint16_t lid)
{
    const struct fabric *fabric = &query->scan.fabric;
    struct walk walk;
    uint8_t entry;
    if (fabric->ports.at[source].number && !port_has_lid(&fabric->ports.at[source], lid))
        explore_link(query, source);
    for (uint32_t exit = walk_start(&walk, fabric, source, lid);; exit = walk_step(&walk, entry)) {
        if (exit != NONE)
            ARRAY_PUSH(leg->exits, exit);
        if (walk.state != WALK_AT_SWITCH)
            break;
        if (!read_entry(query, walk_switch(&walk), lid, &entry)) {
            conclude(leg, false, "LID %u reaches %s, which does not answer", lid,
                     node_name(walk_switch(&walk)).text);
            return NONE;
        }
        if (entry && entry <= walk_switch(&walk)->port_count)
            explore_link(query, walk_switch(&walk)->first_port + entry);
    }

    conclude(leg, walk.state == WALK_ARRIVED, "%s", walk_outcome(&walk).text);
    if (walk.state == WALK_NO_LINK && query->scan.ports.at[walk.at].beyond != BEYOND_KNOWN)
        conclude(leg, false, "LID %u is sent out of %s, beyond which nothing answers", lid,
                 port_name(fabric, &fabric->ports.at[walk.at]).text);
    FOR_EACH (exit, leg->exits) {
        if (!link_is_active(fabric, &fabric->ports.at[*exit])) {
            conclude(leg, false, "LID %u is dropped at %s, whose link is not Active", lid,
                     port_name(fabric, &fabric->ports.at[*exit]).text);
            break;
        }
    }
    return walk.state == WALK_ARRIVED ? walk.at : NONE;
}

/* Lists every link that a packet from `source` crosses, and notes in `came_by` the exit that first
 * leads to each node. */
static void flood(const struct fabric *fabric, const struct multicast_block *block, unsigned mlid,
                  uint32_t source, struct leg *leg, uint32_t *came_by)
{
    ARRAY(uint32_t) arrivals = {0};
    const struct port *first = &fabric->ports.at[source];
    memset(came_by, 0xff, fabric->nodes.count * sizeof *came_by);
    if (!first->number) {
        ARRAY_PUSH(arrivals, source);
    } else if (link_is_active(fabric, first)) {
        ARRAY_PUSH(leg->exits, source);
        ARRAY_PUSH(arrivals, first->peer);
        came_by[fabric->ports.at[first->peer].node] = source;
    }
    for (uint32_t next = 0; next < arrivals.count; next++) {
        const struct port *arrival = &fabric->ports.at[arrivals.at[next]];
        FOR_PORTS (port, fabric, port_node(fabric, arrival)) {
            uint32_t index = port_index(fabric, port);
            if (port == arrival || !multicast_leaves_by(block, index, mlid) ||
                !link_is_active(fabric, port))
                continue;
            uint32_t far = fabric->ports.at[port->peer].node;
            ARRAY_PUSH(leg->exits, index);
            if (came_by[far] == NONE && far != first->node) {
                came_by[far] = index;
                ARRAY_PUSH(arrivals, port->peer);
            }
        }
    }
    ARRAY_FREE(arrivals);
}

/* Keeps only the links on the way to one end port, or none if it is not reached. */
static bool keep_branch(const struct fabric *fabric, struct leg *leg, const uint32_t *came_by,
                        uint32_t source, uint32_t end)
{
    const struct port *ports = fabric->ports.at;
    uint32_t last = NONE, count = 0;
    FOR_EACH (exit, leg->exits)
        if (last == NONE && port_end(fabric, &ports[ports[*exit].peer]) == &ports[end])
            last = *exit;
    for (uint32_t exit = last; exit != NONE;
         exit = exit == source ? NONE : came_by[ports[exit].node])
        count++;
    leg->exits.count = count;
    for (uint32_t exit = last; count; exit = came_by[ports[exit].node])
        leg->exits.at[--count] = exit;
    return last != NONE;
}

void leg_follow_group(struct leg *leg, const struct fabric *fabric,
                      const struct multicast_block *block, unsigned mlid, uint32_t source,
                      uint32_t end)
{
    uint32_t *came_by = NEW_ARRAY(uint32_t, fabric->nodes.count);
    flood(fabric, block, mlid, source, leg, came_by);
    uint32_t receivers = 0;
    FOR_EACH (exit, leg->exits)
        receivers += port_far_switch(fabric, &fabric->ports.at[*exit]) == NONE;
    if (end == NONE) {
        conclude(leg, receivers, "MLID 0x%x reaches %u receiver%s", mlid, receivers,
                 receivers == 1 ? "" : "s");
    } else {
        const struct port *port = &fabric->ports.at[end];
        bool arrives = keep_branch(fabric, leg, came_by, source, end) &&
                       (port->number || multicast_leaves_by(block, end, mlid));
        conclude(leg, arrives, "MLID 0x%x %s %s", mlid,
                 arrives ? "arrives at" : "is not forwarded to", port_name(fabric, port).text);
    }
    free(came_by);
}
