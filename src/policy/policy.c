#include "policy/policy.h"

struct policy *policy_defaults(void)
{
    struct policy *policy = NEW(struct policy);
    policy->holders = 1;
    policy->config.sa_key.number = policy->config.sm_key.number = 1;
    policy->config.subnet_timeout.number = 18;
    policy->config.use_mfttop.number = policy->config.consolidate_ipv6_snm_req.number = true;
    policy->config.ipoib_mcgroup_creation_validation.number = true;
    policy->config.mcgroup_join_validation.number = true;
    partitions_open_to_all(&policy->partitions);
    return policy;
}

struct policy *policy_hold(struct policy *policy)
{
    policy->holders++;
    return policy;
}

void policy_release(struct policy *policy)
{
    if (!policy || --policy->holders)
        return;
    partitions_free(&policy->partitions);
    qos_policy_free(&policy->qos);
    free(policy);
}
