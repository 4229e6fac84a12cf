#include "sm/review.h"

#define GAIN_WORTH_A_YOUNG_PLAN 1.05
#define GAIN_WORTH_ANY_PLAN 1.25

static void measure(void *argument)
{
    struct review *review = argument;
    const struct sweep *sweep = review->subject;
    struct route_options options = route_options_for(sweep);
    quality_gain(&sweep->scan.fabric, &sweep->routing.tables, &options, &review->gain,
                 &review->error);
}

void review_start(struct review *review, struct sweep *subject)
{
    *review = (struct review){.subject = sweep_hold(subject), .serial = subject->serial};
    job_start(&review->job, measure, review, !subject->context->options.single_threaded);
}

void review_stop(struct review *review)
{
    job_wait(&review->job);
    sweep_release(review->subject);
    review->subject = NULL;
}

bool review_has_ended(struct review *review)
{
    if (!review->subject || !job_done(&review->job))
        return false;
    review_stop(review);
    return true;
}

const struct gain *review_gain(const struct review *review, const struct sweep *sweep)
{
    return sweep && !review->subject && review->serial == sweep->serial && !review->error.kind
               ? &review->gain
               : NULL;
}

bool review_calls_for_rebalance(const struct gain *gain, const struct drift *drift,
                                bool plan_is_young)
{
    if (!drift->links_added && !drift->hosts_added)
        return false;
    if (plan_is_young && drift->links_added && !drift->links_lost)
        return true;
    return gain->bisection_fresh >=
           gain->bisection_now * (plan_is_young ? GAIN_WORTH_A_YOUNG_PLAN : GAIN_WORTH_ANY_PLAN);
}
