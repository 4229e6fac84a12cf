#include "query/own_path.h"

#include "wire/all.h"

/* A directed route may pass through its own target on the way there. */
static bool route_uses(struct access *access, const struct node_info *node, unsigned port,
                       bool *uses, struct error *error)
{
    struct target earlier = access->target;
    for (earlier.hops = 0; earlier.hops < access->target.hops && !*uses; earlier.hops++) {
        struct node_info passed;
        if (!target_get(access->query, &earlier, ATTR_NODE_INFO, 0, &passed, sizeof passed, error))
            return false;
        *uses =
            node_info_node_guid(&passed) == node_info_node_guid(node) &&
            (node_info_local_port_num(&passed) == port || earlier.route[earlier.hops + 1] == port);
    }
    return true;
}

/* By LID, the answer leaves by whichever port the switch's table has for us. */
static bool answer_uses(struct access *access, unsigned port, bool *uses, struct error *error)
{
    unsigned lid = access->query->local.lid;
    struct linear_table block;
    if (!target_get(access->query, &access->target, ATTR_LINEAR_TABLE, lid / LIDS_PER_BLOCK, &block,
                    sizeof block, error))
        return false;
    *uses = linear_table_port(&block, lid % LIDS_PER_BLOCK) == port;
    return true;
}

static bool takes_link_down(const struct port_info *wanted)
{
    return port_info_port_state(wanted) == PORT_DOWN ||
           port_info_port_physical_state(wanted) != PHYS_KEEP;
}

static bool port_harm(struct access *access, const struct port_info *before,
                      const struct port_info *wanted, const char **harm, struct error *error)
{
    struct target *target = &access->target;
    if (port_info_m_key(wanted) != port_info_m_key(before))
        *harm = "a new M_Key shuts out whoever lacks it, the manager too";
    else if (!target->has_route && (port_info_lid(wanted) != port_info_lid(before) ||
                                    port_info_lmc(wanted) != port_info_lmc(before)))
        *harm = "this request came by the port's LID";
    if (*harm || !takes_link_down(wanted))
        return true;

    struct node_info node;
    if (!target_get(access->query, target, ATTR_NODE_INFO, 0, &node, sizeof node, error))
        return false;
    unsigned port = port_info_modifier_port_num((const void *)access->modifier);
    bool uses = port == 0 || port == node_info_local_port_num(&node);
    if (!uses && target->has_route && !route_uses(access, &node, port, &uses, error))
        return false;
    if (!uses && !target->has_route && node_info_node_type(&node) == NODE_SWITCH &&
        !answer_uses(access, port, &uses, error))
        return false;
    if (uses)
        *harm = "this request came through that port (between switches, name the nearer end)";
    return true;
}

static bool moves_lid(const struct access *access, const struct linear_table *before,
                      const struct linear_table *wanted, unsigned lid)
{
    return lid / LIDS_PER_BLOCK == access_modifier(access) &&
           linear_table_port(before, lid % LIDS_PER_BLOCK) !=
               linear_table_port(wanted, lid % LIDS_PER_BLOCK);
}

bool own_path_harm(struct access *access, const void *before, const void *wanted, const char **harm,
                   struct error *error)
{
    unsigned ours = access->query->local.lid, theirs = access->target.lid;
    *harm = NULL;
    if (access_is(access, &port_info_layout))
        return port_harm(access, before, wanted, harm, error);
    if (access->target.has_route)
        return true;
    if (access_is(access, &linear_table_layout) &&
        (moves_lid(access, before, wanted, ours) || moves_lid(access, before, wanted, theirs)))
        *harm = "this request and its answer travel by that entry";
    if (access_is(access, &switch_info_layout) &&
        switch_info_linear_fdb_top(wanted) < (ours > theirs ? ours : theirs))
        *harm = "this request and its answer travel by LIDs above that top";
    return true;
}
