/* Who belongs to which partition, and the multicast groups that exist before anyone joins. */
#pragma once

#include "policy/membership.h"
#include "wire/gid.h"

/* A group that is never deleted: an IPoIB broadcast group, or one that the file names. */
struct preset_group {
    struct gid mgid; /* its scope is the group's */
    uint32_t q_key;
    uint32_t flow_label;
    uint16_t p_key; /* with the full membership bit */
    uint8_t mtu;    /* codes, without a selector */
    uint8_t rate;
    uint8_t sl;
    uint8_t tclass;
    uint8_t hop_limit;
};

struct partition {
    char *name;
    uint16_t key; /* the low 15 bits */
    uint8_t sl;
};

/* The first three are enum node_type's. */
enum audience { FOR_CAS = NODE_ADAPTER, FOR_SWITCHES, FOR_ROUTERS, FOR_ALL, FOR_SELF, FOR_GUID };

enum { MEMBER_LIMITED = 1, MEMBER_FULL = 2, MEMBER_BOTH = 3 };

/* Of the rules that name a port in one partition, the last in the file holds. */
struct partition_rule {
    uint64_t guid;
    uint32_t order;
    uint16_t key;
    uint8_t audience;
    uint8_t member;
    bool at_index0;
};

struct partitions {
    ARRAY(struct partition) list;
    struct guid_map by_key;
    ARRAY(struct preset_group) groups;
    struct guid_map group_by_hash;
    ARRAY(struct partition_rule) rules; /* by audience, GUID and key */
    uint32_t first_rule_for[FOR_GUID + 1];
    struct guid_map first_rule_by_guid;
};

/* What the rules give one port. */
struct pkey_wish {
    ARRAY(uint16_t) keys; /* in order of their low 15 bits */
    uint16_t at_index0;   /* the one of them that `indx0` asks for, or 0 */
};

/* The partition with this key, which is made if it is new. It moves when another is made. */
struct partition *partitions_add(struct partitions *partitions, uint16_t key, const char *name);
void partitions_add_rule(struct partitions *partitions, struct partition_rule rule);
/* With the default parameters, and on the link's scope. */
struct preset_group broadcast_group(uint16_t key);
/* Ends the adding of rules. The manager's own port becomes a full member of the default partition.
 */
void partitions_finish(struct partitions *partitions);
void partitions_free(struct partitions *partitions);

/* One partition, with IPoIB, of which every port is a full member. */
void partitions_open_to_all(struct partitions *partitions);

/* Overwrites the wish, whose array can serve for many ports in turn. */
void partitions_wish(const struct partitions *partitions, const struct fabric *fabric,
                     uint32_t end_port, struct pkey_wish *wish);

static inline const struct partition *partitions_find(const struct partitions *partitions,
                                                      uint16_t pkey)
{
    uint32_t index = pkey & PKEY_BASE ? guid_map_get(&partitions->by_key, pkey & PKEY_BASE) : NONE;
    return index == NONE ? NULL : &partitions->list.at[index];
}
