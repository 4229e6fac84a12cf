#include "policy/applied.h"

static void wish_for_all(struct membership *membership, const struct partitions *partitions,
                         const struct fabric *fabric)
{
    struct pkey_wish wish = {0};
    membership_init(membership, fabric->ports.count);
    for (uint32_t port = 0; port < fabric->ports.count; port++) {
        if (!port_is_end(fabric, &fabric->ports.at[port]))
            continue;
        partitions_wish(partitions, fabric, port, &wish);
        membership_set(membership, port, wish.keys.at, wish.keys.count);
    }
    ARRAY_FREE(wish.keys);
}

/* Nobody said which tenants use IPoIB, and one that does cannot make the group itself. */
static void add_tenant_groups(struct applied_policy *applied)
{
    bool *in_use = NEW_ARRAY(bool, PKEY_BASE + 1);
    const struct key_lists *lists = &applied->membership.lists;
    for (uint32_t name = 0; (name = key_lists_next(lists, name));)
        for (const uint16_t *key = key_lists_get(lists, name).at; *key; key++)
            in_use[*key & PKEY_BASE] = true;
    for (uint16_t key = 1; !(key & PKEY_FULL_MEMBER); key++)
        if (in_use[key] && !partitions_find(&applied->policy->partitions, key))
            ARRAY_PUSH(applied->groups, broadcast_group(key));
    free(in_use);
}

struct applied_policy *applied_policy_create(struct policy *policy, const struct fabric *fabric,
                                             struct membership *held, bool adopted)
{
    struct applied_policy *applied = NEW(struct applied_policy);
    applied->holders = 1;
    applied->policy = policy_hold(policy);
    if (held) {
        applied->membership = *held;
        *held = (struct membership){0};
    } else {
        wish_for_all(&applied->membership, &policy->partitions, fabric);
    }
    FOR_EACH (group, policy->partitions.groups)
        ARRAY_PUSH(applied->groups, *group);
    if (adopted)
        add_tenant_groups(applied);
    qos_ports_init(&applied->qos_ports, &policy->qos, fabric, &applied->membership);
    return applied;
}

struct applied_policy *applied_policy_hold(struct applied_policy *applied)
{
    applied->holders++;
    return applied;
}

void applied_policy_release(struct applied_policy *applied)
{
    if (!applied || --applied->holders)
        return;
    qos_ports_free(&applied->qos_ports);
    ARRAY_FREE(applied->groups);
    membership_free(&applied->membership);
    policy_release(applied->policy);
    free(applied);
}

static bool can_talk(const struct membership *membership, const struct qos_query *query,
                     uint16_t pkey)
{
    if (query->source == query->destination)
        return membership_key(membership, query->source, pkey);
    return membership_allows(membership, query->source, query->destination, pkey);
}

static bool level_allows(const struct qos_level *level, uint16_t pkey)
{
    return !level->pkeys.list.count || ranges_hold(&level->pkeys, pkey & PKEY_BASE);
}

static uint16_t choose_pkey(const struct membership *membership, const struct qos_level *level,
                            const struct qos_query *query)
{
    if (query->pkey) {
        bool allowed = level_allows(level, query->pkey) && can_talk(membership, query, query->pkey);
        return allowed ? query->pkey : 0;
    }
    if (!level->pkeys.list.count && query->source != query->destination)
        return membership_shared(membership, query->source, query->destination);
    for (const uint16_t *key = membership_keys(membership, query->source); *key; key++)
        if (level_allows(level, *key) && can_talk(membership, query, *key))
            return *key;
    return 0;
}

bool applied_policy_path(const struct applied_policy *applied, const struct qos_query *query,
                         struct path_terms *terms)
{
    const struct qos_level no_limits = QOS_NO_LIMITS;
    const struct policy *policy = applied->policy;
    const struct qos_level *level = qos_match(&policy->qos, &applied->qos_ports, query);
    if (!level)
        level = &no_limits;
    *terms = (struct path_terms){
        .pkey = choose_pkey(&applied->membership, level, query),
        .sl = level->sl,
        .sl_is_fixed = level->sl != QOS_UNSET,
        .mtu_limit = level->mtu_limit,
        .rate_limit = level->rate_limit,
        .packet_life = level->packet_life,
    };
    if (!terms->sl_is_fixed) {
        const struct partition *partition = partitions_find(&policy->partitions, terms->pkey);
        terms->sl = partition ? partition->sl : 0;
    }
    return terms->pkey != 0;
}
