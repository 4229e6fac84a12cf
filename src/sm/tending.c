/* What a master does between faults: it takes held links back, and mends a lopsided plan. */
#include "sm/state.h"

/* A fabric that is still changing is not worth a review. */
#define QUIET_BEFORE_REVIEW (10 * SECOND)
#define YOUTH_OF_A_PLAN (1800 * SECOND)

void tending_after(struct manager *manager, const struct sweep *sweep, uint64_t now)
{
    const struct drift *drift = &sweep->routing.drift;
    manager->next_release = holds_next_end(&manager->context.holds, sweep->planned_at);
    bool has_drifted = drift->links_added || drift->links_lost || drift->hosts_added;
    manager->next_review = has_drifted ? now + QUIET_BEFORE_REVIEW : NEVER;
    if (sweep->has_fresh_plan)
        manager->fresh_plan_serial = sweep->serial;
    if (sweep->has_fresh_plan || !sweep->carries_traffic)
        manager->plan_is_young_until = now + YOUTH_OF_A_PLAN;
}

static void act_on_review(struct manager *manager, uint64_t now)
{
    const struct gain *gain = review_gain(&manager->review, manager->installed);
    if (!gain || manager->review_is_asked_for ||
        !review_calls_for_rebalance(gain, &manager->installed->routing.drift,
                                    now < manager->plan_is_young_until))
        return;
    manager_log(&manager->context.options,
                "the fabric has outgrown its plan: rebalancing, from a bisection of %.3f to %.3f",
                gain->bisection_now, gain->bisection_fresh);
    manager->next_order.rebalance = true;
}

uint64_t tending_run(struct manager *manager, uint64_t now)
{
    if (review_has_ended(&manager->review)) {
        act_on_review(manager, now);
        manager->review_is_asked_for = false;
    }
    if (!manager->installed || manager->context.options.mode != MANAGE_ALWAYS)
        return NEVER;
    if (now >= manager->next_release) {
        manager->next_order.replan = true;
        manager->next_release = NEVER;
    }
    if (!manager->review.subject && (now >= manager->next_review || manager->review_is_asked_for)) {
        review_start(&manager->review, manager->installed);
        if (now >= manager->next_review)
            manager->next_review = NEVER;
    }
    return earlier(manager->next_release,
                   manager->review.subject ? now + JOB_POLL_INTERVAL : manager->next_review);
}
