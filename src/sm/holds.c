#include "sm/holds.h"

#include "base/groups.h"

enum { MOST_DOUBLINGS = 16, DRAINED = MOST_DOUBLINGS + 1 };

/* True for one end of each link between two switches, whatever the order of discovery. */
static bool leads_trunk(const struct fabric *fabric, const struct port *port)
{
    const struct port *peer = port_peer(fabric, port);
    if (!peer || port_is_end(fabric, port) || port_is_end(fabric, peer))
        return false;
    return link_end_key(link_end_of(fabric, port)) < link_end_key(link_end_of(fabric, peer));
}

static struct hold *hold_of(const struct holds *holds, struct link_end end)
{
    uint32_t index = guid_map_get(&holds->by_key, link_end_key(end));
    return index == NONE ? NULL : &holds->list.at[index];
}

static void forget_old(struct holds *holds, uint64_t now)
{
    uint32_t kept = 0;
    guid_map_free(&holds->by_key);
    FOR_EACH (hold, holds->list) {
        if (now < hold->until + HOLD_MEMORY) {
            guid_map_put(&holds->by_key, link_end_key(hold->end), kept);
            holds->list.at[kept++] = *hold;
        }
    }
    holds->list.count = kept;
}

void holds_note_returns(struct holds *holds, const struct scan *scan, uint64_t now)
{
    const struct fabric *fabric = &scan->fabric;
    forget_old(holds, now);
    for (uint32_t index = 0; index < fabric->ports.count; index++) {
        if (!scan->ports.at[index].newly_linked || !leads_trunk(fabric, &fabric->ports.at[index]))
            continue;
        struct link_end end = link_end_of(fabric, &fabric->ports.at[index]);
        struct hold *hold = hold_of(holds, end);
        if (hold) {
            hold->flaps++;
            hold->until =
                now + earlier(FIRST_HOLD << earlier(hold->flaps, MOST_DOUBLINGS), LONGEST_HOLD);
        } else {
            guid_map_put(&holds->by_key, link_end_key(end), holds->list.count);
            ARRAY_PUSH(holds->list, (struct hold){.end = end, .until = now + FIRST_HOLD});
        }
    }
}

uint64_t holds_next_end(const struct holds *holds, uint64_t now)
{
    uint64_t next = NEVER;
    FOR_EACH (hold, holds->list)
        if (hold->until > now)
            next = earlier(next, hold->until);
    return next;
}

struct candidate {
    uint32_t port;
    unsigned reluctance; /* its flaps, or DRAINED */
    uint64_t key;
    struct hold *hold;
};

/* The switches, in the parts that the links in use join them into. */
struct parts {
    struct fabric *fabric;
    uint32_t *groups; /* by node */
};

static bool is_a_way_out(const struct parts *parts, uint32_t index)
{
    const struct port *port = &parts->fabric->ports.at[index];
    return groups_leader(parts->groups, port->node) !=
           groups_leader(parts->groups, port_peer(parts->fabric, port)->node);
}

static void join(const struct parts *parts, uint32_t index)
{
    const struct port *port = &parts->fabric->ports.at[index];
    groups_join(parts->groups, port->node, port_peer(parts->fabric, port)->node);
}

static int compare_candidates(const void *left, const void *right)
{
    const struct candidate *a = left;
    const struct candidate *b = right;
    if (a->reluctance != b->reluctance)
        return a->reluctance < b->reluctance ? -1 : 1;
    return (a->key > b->key) - (a->key < b->key);
}

void holds_leave_out(struct holds *holds, const struct drains *drains, struct fabric *fabric,
                     uint64_t now, struct left_out *left_out)
{
    if (!drains->list.count && holds_next_end(holds, now) == NEVER)
        return;
    ARRAY(struct candidate) candidates = {0};
    struct parts parts = {fabric, groups_new(fabric->nodes.count)};
    FOR_EACH (port, fabric->ports) {
        if (port->unrouted || !leads_trunk(fabric, port))
            continue;
        struct link_end end = link_end_of(fabric, port);
        struct candidate candidate = {port_index(fabric, port), DRAINED, link_end_key(end),
                                      hold_of(holds, end)};
        bool is_held = candidate.hold && candidate.hold->until > now;
        bool is_drained = drains_cover(drains, fabric, port);
        if (is_held && !is_drained)
            candidate.reluctance = (unsigned)earlier(candidate.hold->flaps, MOST_DOUBLINGS);
        if (is_held || is_drained)
            ARRAY_PUSH(candidates, candidate);
        else
            join(&parts, candidate.port);
    }

    /* A switch or a rack that comes up for the first time gets all its links at once. */
    FOR_EACH (candidate, candidates)
        if (candidate->reluctance == 0 && is_a_way_out(&parts, candidate->port))
            candidate->hold->until = now;
    if (candidates.count)
        qsort(candidates.at, candidates.count, sizeof *candidates.at, compare_candidates);
    FOR_EACH (candidate, candidates) {
        struct port *port = &fabric->ports.at[candidate->port];
        if (is_a_way_out(&parts, candidate->port) ||
            (candidate->reluctance == 0 && candidate->hold->until == now)) {
            join(&parts, candidate->port);
        } else {
            port->unrouted = port_peer(fabric, port)->unrouted = true;
            ARRAY_PUSH(left_out->ports, candidate->port);
        }
    }
    free(parts.groups);
    ARRAY_FREE(candidates);
}

void holds_free(struct holds *holds)
{
    ARRAY_FREE(holds->list);
    guid_map_free(&holds->by_key);
}
