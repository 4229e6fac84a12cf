/* The ledger's multicast groups, their members and their MLIDs. */
#pragma once

#include "sa/ledger.h"

enum { SIGNATURE_IPV4 = 0x401b, SIGNATURE_IPV6 = 0x601b, SIGNATURE_ASSIGNED = 0xa01b };

static inline const struct multicast_gid *as_multicast(const struct gid *gid)
{
    return (const struct multicast_gid *)gid;
}

static inline bool mgid_is_valid(const struct gid *gid)
{
    return multicast_gid_mark(as_multicast(gid)) == GID_MULTICAST_MARK;
}

/* IPv6 neighbour discovery needs one of these for each address, so they outnumber the MLIDs. */
bool mgid_is_solicited_node(const struct gid *mgid);

/* NULL for none. */
struct group *groups_find(const struct ledger *ledger, const struct gid *mgid);
struct member *group_member(const struct group *group, uint64_t guid);

/* These give one of the first `mlid_count` MLIDs, or 0 if none is left. */
uint16_t groups_free_mlid(struct ledger *ledger, uint32_t mlid_count);
uint16_t groups_shared_mlid(struct ledger *ledger, uint16_t pkey, uint32_t mlid_count);

/* For a record from outside: whether its MGID is new and its values are possible. */
bool groups_can_add(const struct ledger *ledger, const struct member_record *record);
/* `creator` may be NULL. */
struct group *groups_add(struct ledger *ledger, const struct member_record *record,
                         struct client *creator, enum group_hold hold);
/* Replaces all parameters but the MGID and the MLID. */
void groups_restate(struct ledger *ledger, struct group *group, const struct member_record *record);
/* May remove the group. */
void groups_hold(struct ledger *ledger, struct group *group, enum group_hold hold);
void groups_clear(struct ledger *ledger);

/* Adds the bits to those that the GUID holds. */
struct member *groups_join(struct ledger *ledger, struct group *group, struct client *client,
                           uint64_t guid, unsigned join_state, bool by_proxy);
/* Takes the bits away, which may remove the member and the group. */
void groups_leave(struct ledger *ledger, struct member *member, unsigned join_state);
/* For one of the port's GUIDs, or for all if `guid` is 0. */
void groups_leave_all(struct ledger *ledger, struct client *client, uint64_t guid);

enum sa_role groups_role(const struct ledger *ledger, uint16_t mlid, uint64_t port_guid);
