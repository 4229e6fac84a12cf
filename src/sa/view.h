/* The published snapshot, indexed for queries. */
#pragma once

#include "sa/sa.h"

/* What a link or a path can carry. */
struct capacity {
    uint32_t megabits;
    uint8_t mtu;
};

/* An end port that has a LID. Small, so that a path query touches little memory. */
struct end {
    uint64_t guid;
    uint32_t port;
    uint32_t home;            /* the switch node that it is or hangs on, or NONE */
    struct capacity capacity; /* of the port and its link */
    uint16_t lid;
    uint8_t lmc;
};

/* The links between switches, summed up so that most paths need no walk. */
struct trunk_summary {
    struct capacity best, worst;
    bool *lid_may_suffer; /* some trunk below the best forwards the LID; NULL if any may */
};

/* All zeros while nothing is published. */
struct view {
    const struct fabric *fabric;
    const struct tables *tables;
    const struct applied_policy *policy;
    const struct membership *membership;
    const struct config *config;
    uint64_t prefix;
    ARRAY(struct end) ends; /* in order of LID */
    uint16_t *end_by_lid;   /* one more than the index, or 0 */
    uint16_t top_lid;
    struct guid_map end_by_guid;
    const struct end *own;
    uint16_t default_pkey_index;
    uint32_t mlid_count; /* that every switch can hold */
    struct trunk_summary trunks;
};

void view_init(struct view *view, const struct sa_snapshot *snapshot);
void view_free(struct view *view);

/* These give NULL for none. */
static inline const struct end *view_end_at(const struct view *view, unsigned lid)
{
    unsigned place = lid && lid <= view->top_lid ? view->end_by_lid[lid] : 0;
    return place ? &view->ends.at[place - 1] : NULL;
}

static inline const struct end *view_end_of(const struct view *view, uint64_t port_guid)
{
    uint32_t index = guid_map_get(&view->end_by_guid, port_guid);
    return index == NONE ? NULL : &view->ends.at[index];
}

/* A port may know of itself, and of those that it can talk to. */
static inline bool view_sees(const struct view *view, const struct end *asker,
                             const struct end *other)
{
    return asker == other || membership_shared(view->membership, asker->port, other->port);
}

static inline bool view_in_partition(const struct view *view, const struct end *end, uint16_t pkey)
{
    return membership_key(view->membership, end->port, pkey) != 0;
}

static inline const struct port *end_port(const struct view *view, const struct end *end)
{
    return &view->fabric->ports.at[end->port];
}

static inline const struct node *end_node(const struct view *view, const struct end *end)
{
    return port_node(view->fabric, end_port(view, end));
}

static inline struct gid view_gid(const struct view *view, uint64_t guid)
{
    struct gid gid;
    gid_set_prefix(&gid, view->prefix);
    gid_set_guid(&gid, guid);
    return gid;
}
