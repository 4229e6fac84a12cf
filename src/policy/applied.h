/* A policy as it applies to the ports of one snapshot: all that the subnet administrator needs of
 * it. Like the policy it never changes, and is shared by counting its holders. */
#pragma once

#include "policy/policy.h"

struct applied_policy {
    atomic_uint holders;
    struct policy *policy;
    struct membership membership;
    ARRAY(struct preset_group) groups; /* in the order that they are to be made */
    struct qos_ports qos_ports;
};

/* `held` is what the ports' tables hold, and is taken over. With NULL they hold what the policy
 * asks. A partition that only `held` knows gets an IPoIB broadcast group if it was adopted. */
struct applied_policy *applied_policy_create(struct policy *policy, const struct fabric *fabric,
                                             struct membership *held, bool adopted);
struct applied_policy *applied_policy_hold(struct applied_policy *applied);
/* Takes NULL too. */
void applied_policy_release(struct applied_policy *applied);

struct path_terms {
    uint16_t pkey; /* the query's own, or else the source's key for the partition chosen */
    uint8_t sl;
    bool sl_is_fixed;  /* by the QoS policy: a query for another SL has no path */
    uint8_t mtu_limit; /* these three are as in struct qos_level, and may be QOS_UNSET */
    uint8_t rate_limit;
    uint8_t packet_life;
};

/* False if the two ports share no partition that the query and the QoS policy allow. A port has a
 * path to itself in any partition that it belongs to. */
bool applied_policy_path(const struct applied_policy *applied, const struct qos_query *query,
                         struct path_terms *terms);
