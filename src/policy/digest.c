#include "policy/digest.h"

#include "base/random.h"
#include "policy/option_table.h"

#define MIX(digest, ...) \
    mix(digest, (const uint64_t[]){__VA_ARGS__}, COUNT_OF(((const uint64_t[]){__VA_ARGS__})))

static void mix(uint64_t *digest, const uint64_t *numbers, size_t count)
{
    *digest = hash64(*digest + count + 1);
    for (size_t i = 0; i < count; i++)
        *digest = hash64(*digest ^ numbers[i]);
}

static void mix_bytes(uint64_t *digest, const void *bytes, size_t size)
{
    for (size_t i = 0; i < size; i++)
        MIX(digest, ((const uint8_t *)bytes)[i]);
}

static void mix_ranges(uint64_t *digest, const struct ranges *ranges)
{
    MIX(digest, ranges->list.count);
    FOR_EACH (range, ranges->list)
        MIX(digest, range->first, range->last);
}

static void mix_groups(uint64_t *digest, const struct qos_group_list *groups)
{
    MIX(digest, groups->list.count);
    FOR_EACH (group, groups->list)
        MIX(digest, *group);
}

uint64_t digest_partitions(const struct policy *policy)
{
    const struct partitions *partitions = &policy->partitions;
    uint64_t digest = 0;
    MIX(&digest, policy->has_partition_file, policy_enforcement(policy));
    FOR_EACH (partition, partitions->list)
        MIX(&digest, partition->key, partition->sl);
    FOR_EACH (rule, partitions->rules)
        MIX(&digest, rule->audience, rule->guid, rule->key, rule->order, rule->member,
            rule->at_index0);
    FOR_EACH (group, partitions->groups)
        MIX(&digest, gid_prefix(&group->mgid), gid_guid(&group->mgid), group->q_key,
            group->flow_label, group->p_key, group->mtu, group->rate, group->sl, group->tclass);
    return digest;
}

static void mix_qos(uint64_t *digest, const struct qos_policy *qos)
{
    MIX(digest, qos->groups.count, qos->levels.count, qos->rules.count, qos->default_level);
    FOR_EACH (group, qos->groups) {
        MIX(digest, group->audiences);
        mix_ranges(digest, &group->guids);
        mix_ranges(digest, &group->pkeys);
        FOR_EACH (name, group->port_names)
            mix_bytes(digest, *name, strlen(*name) + 1);
    }
    FOR_EACH (level, qos->levels) {
        MIX(digest, level->sl, level->mtu_limit, level->rate_limit, level->packet_life);
        mix_ranges(digest, &level->pkeys);
    }
    FOR_EACH (rule, qos->rules) {
        MIX(digest, rule->level);
        mix_groups(digest, &rule->sources);
        mix_groups(digest, &rule->destinations);
        mix_groups(digest, &rule->either_end);
        mix_ranges(digest, &rule->service_ids);
        mix_ranges(digest, &rule->qos_classes);
        mix_ranges(digest, &rule->pkeys);
    }
}

/* Options at their defaults add nothing, so a release with more of them agrees with this one. */
static void mix_options(uint64_t *digest, const struct config *config)
{
    for (const struct config_option *option = config_options; option->name; option++) {
        const struct setting *setting = option_setting(option, config);
        bool matters =
            option->traits & OPTION_AS_FOUND ? setting->given : setting->number != option->preset;
        if (matters && option->kind != OPTION_KEY && !(option->traits & OPTION_LOCAL)) {
            mix_bytes(digest, option->name, strlen(option->name));
            MIX(digest, setting->number);
        }
    }
}

uint64_t digest_policy(const struct policy *policy)
{
    uint64_t digest = digest_partitions(policy);
    mix_options(&digest, &policy->config);
    mix_qos(&digest, &policy->qos);
    /* Both hold only bytes, in the order of the wire. */
    mix_bytes(&digest, policy->lanes, sizeof policy->lanes);
    mix_bytes(&digest, &policy->congestion, sizeof policy->congestion);
    MIX(&digest, policy->engines.own, policy->engines.from_file,
        policy->config.allowed_sm_guids.given);
    mix(&digest, policy->engines.roots.at, policy->engines.roots.count);
    mix(&digest, policy->allowed_managers.at, policy->allowed_managers.count);
    return digest;
}
