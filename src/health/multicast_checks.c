/* A packet leaves a switch by every marked port but the one that it came in by. So the switches
 * that have receivers must be joined by links that are marked at both ends, in just one way. A link
 * that is marked at one end serves a sender that does not listen. */
#include "health/multicast_checks.h"

#include "base/groups.h"
#include "fabric/names.h"
#include "health/checks.h"

struct tree {
    const struct scan *scan;
    const struct multicast_block *block;
    unsigned mlid;
    uint32_t *parts;           /* by switch index */
    ARRAY(uint32_t) receivers; /* switch ports that deliver */
    ARRAY(uint32_t) one_way;   /* the marked ends of links marked at one end only */
    ARRAY(uint32_t) dead_ends; /* marked ports with no Active link */
    const struct port *closes_ring;
    bool leaves_sight;
};

static uint32_t part_of(struct tree *tree, uint32_t port)
{
    const struct fabric *fabric = &tree->scan->fabric;
    return groups_leader(tree->parts, port_node(fabric, &fabric->ports.at[port])->switch_index);
}

static void add_marked_port(struct tree *tree, uint32_t index)
{
    const struct fabric *fabric = &tree->scan->fabric;
    const struct port *port = &fabric->ports.at[index];
    uint32_t far = port_far_switch(fabric, port);
    if ((port->peer == NONE && tree->scan->ports.at[index].beyond != BEYOND_KNOWN) ||
        (far != NONE && tree->block->unread[far]))
        tree->leaves_sight = true;
    else if (port->number && !link_is_active(fabric, port))
        ARRAY_PUSH(tree->dead_ends, index);
    else if (far == NONE)
        ARRAY_PUSH(tree->receivers, index);
    else if (!multicast_leaves_by(tree->block, port->peer, tree->mlid))
        ARRAY_PUSH(tree->one_way, index);
    else if (index < port->peer &&
             !groups_join(tree->parts, port_node(fabric, port)->switch_index, far))
        tree->closes_ring = port;
}

static void survey(struct tree *tree)
{
    const struct fabric *fabric = &tree->scan->fabric;
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        if (!(tree->block->in_use[index] >> (tree->mlid - tree->block->first_mlid) & 1))
            continue;
        const struct node *node = fabric_switch(fabric, index);
        for (uint32_t port = node->first_port; port <= node->first_port + node->port_count; port++)
            if (multicast_leaves_by(tree->block, port, tree->mlid))
                add_marked_port(tree, port);
    }
    FOR_EACH (port, tree->one_way)
        if (part_of(tree, *port) == part_of(tree, fabric->ports.at[*port].peer))
            tree->closes_ring = &fabric->ports.at[*port];
}

static struct name receiver_name(const struct fabric *fabric, uint32_t index)
{
    const struct port *port = &fabric->ports.at[index];
    return port_name(fabric, port->number ? port_peer(fabric, port) : port);
}

static void report_split(struct findings *findings, struct tree *tree, uint32_t a, uint32_t b)
{
    const struct fabric *fabric = &tree->scan->fabric;
    uint32_t place = b;
    const char *cause = NULL;
    FOR_EACH (port, tree->dead_ends) {
        if (part_of(tree, *port) == part_of(tree, a) || part_of(tree, *port) == part_of(tree, b)) {
            place = *port;
            cause = "is in the tree, but has no Active link";
        }
    }
    FOR_EACH (port, tree->one_way) {
        uint32_t from = part_of(tree, *port), to = part_of(tree, fabric->ports.at[*port].peer);
        bool touches = from == part_of(tree, a) || from == part_of(tree, b);
        if (touches || (!cause && (to == part_of(tree, a) || to == part_of(tree, b)))) {
            place = *port;
            cause = "is in the tree at its first end only";
        }
    }
    findings_add(findings, FINDING_BROKEN_MULTICAST, place,
                 "MLID 0x%x does not join %s and %s%s%s%s%s", tree->mlid,
                 receiver_name(fabric, a).text, receiver_name(fabric, b).text, cause ? ": " : "",
                 cause ? link_name(fabric, &fabric->ports.at[place]).text : "", cause ? " " : "",
                 cause ? cause : "");
}

static void check_members(struct findings *findings, const struct tree *tree,
                          const uint32_t *members, uint32_t count)
{
    const struct fabric *fabric = &tree->scan->fabric;
    const struct port *example = NULL;
    uint32_t missed = 0;
    /* A manager need build no tree for a group of one. */
    for (uint32_t i = 0; count > 1 && i < count; i++) {
        const struct port *member = &fabric->ports.at[members[i]];
        uint32_t far = port_far_switch(fabric, member);
        if (far != NONE && !tree->block->unread[far] &&
            !multicast_leaves_by(tree->block, member->peer, tree->mlid) && !missed++)
            example = member;
    }
    if (example)
        findings_add(findings, FINDING_BROKEN_MULTICAST, port_index(fabric, example),
                     "MLID 0x%x is not forwarded to %u of its %u members, such as %s", tree->mlid,
                     missed, count, link_name(fabric, example).text)
            ->weight = missed;
}

void check_multicast_tree(struct findings *findings, const struct scan *scan,
                          const struct multicast_block *block, unsigned mlid,
                          const uint32_t *members, uint32_t member_count)
{
    const struct fabric *fabric = &scan->fabric;
    struct tree tree = {scan, block, mlid, .parts = groups_new(fabric->switches.count)};
    survey(&tree);
    if (tree.closes_ring)
        findings_add(findings, FINDING_BROKEN_MULTICAST, port_index(fabric, tree.closes_ring),
                     "MLID 0x%x goes round in a ring, which %s closes", mlid,
                     link_name(fabric, tree.closes_ring).text);
    for (uint32_t i = 1; !tree.leaves_sight && i < tree.receivers.count; i++) {
        if (part_of(&tree, tree.receivers.at[i]) != part_of(&tree, tree.receivers.at[0])) {
            report_split(findings, &tree, tree.receivers.at[0], tree.receivers.at[i]);
            break;
        }
    }
    check_members(findings, &tree, members, member_count);
    free(tree.parts);
    ARRAY_FREE(tree.receivers);
    ARRAY_FREE(tree.one_way);
    ARRAY_FREE(tree.dead_ends);
}
