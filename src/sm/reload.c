/* A reloaded policy is on trial until a sweep has planned the fabric under it. If none can, the one
 * before it returns, since repairs must go on. */
#include "sm/state.h"

static bool has_same_roots(const struct engines *a, const struct engines *b)
{
    return a->roots.count == b->roots.count &&
           (!a->roots.count ||
            memcmp(a->roots.at, b->roots.at, a->roots.count * sizeof *a->roots.at) == 0);
}

static void apply(struct manager *manager)
{
    manager->context.election.rules = steward_election_rules(manager->context.steward.policy);
    manager->next_order.replan = manager->next_order.check_all = true;
}

bool manager_reload(struct manager *manager, struct error *error)
{
    struct steward *steward = &manager->context.steward;
    struct tenant_book *tenants = &manager->context.memory.tenants;
    struct policy *before = policy_hold(steward->policy);
    bool is_loaded = steward_reload(steward, error);
    if (is_loaded) {
        if (!manager->proven_policy && manager->installed) {
            manager->proven_policy = policy_hold(before);
            manager->were_partitions_held = tenants->is_held;
        }
        apply(manager);
        manager->next_order.rebalance |=
            !has_same_roots(&before->engines, &steward->policy->engines);
        /* A standby's reload is not yet the word to change the fabric's partitions. */
        if (manager->context.election.state == SM_MASTER)
            tenant_book_hold(tenants, false);
    }
    policy_release(before);
    return is_loaded;
}

void reload_judge(struct manager *manager, const struct sweep *sweep)
{
    struct sweep_context *context = &manager->context;
    bool is_to_blame = sweep->result == SWEEP_FAILED && sweep->has_scan && !sweep->plan_failed;
    if (!manager->proven_policy || sweep->policy != context->steward.policy ||
        (!is_to_blame && sweep->result < SWEEP_INCOMPLETE))
        return;
    if (is_to_blame) {
        manager_log(&context->options, "going back to the policy before the reload");
        steward_revert(&context->steward, manager->proven_policy);
        tenant_book_hold(&context->memory.tenants, manager->were_partitions_held);
        manager->refusal = sweep->error;
        manager->refused_at = sweep->serial;
        apply(manager);
    }
    policy_release(manager->proven_policy);
    manager->proven_policy = NULL;
}
