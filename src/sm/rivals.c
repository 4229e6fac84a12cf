/* The phases that find the other managers, and settle whether this one may go on. */
#include "sm/phases.h"

static enum step no_steps(void *context, uint32_t node, uint32_t step)
{
    (void)context, (void)node, (void)step;
    return STEP_END;
}

static void take_sm_info(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    /* A refusal comes from a kernel whose manager has died. */
    if (answer->was_set || answer->outcome == OUTCOME_REFUSED)
        return;
    struct rival rival = {
        .port = answer->port,
        .guid = sweep->scan.fabric.ports.at[answer->port].guid,
        .silent = !answer->data,
    };
    if (answer->data) {
        rival.priority = sm_info_priority(answer->data);
        rival.state = sm_info_sm_state(answer->data);
    }
    ARRAY_PUSH(sweep->rivals, rival);
}

static const struct pass_ops rival_ops = {.step = no_steps, .answer = take_sm_info};

bool ask_rivals(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    /* A repair does not wait for a standby that is slow to answer. */
    if (sweep->earlier && sweep->earlier == sweep->installed && sweep->discovery.lost_trunk)
        return false;
    sweep_start_pass(sweep, &rival_ops);
    bool is_ours = sweep->context->options.mode != MANAGE_DRY_RUN;
    for (uint32_t index = 0; index < fabric->ports.count; index++) {
        const struct port *port = &fabric->ports.at[index];
        if (port->guid && (port_info_capability_mask(&port->info) & CAP_IS_SM) &&
            !(is_ours && index == fabric->origin))
            pass_get(&sweep->pass, index, ATTR_SM_INFO, 0);
    }
    return sweep->pass.pending > 0;
}

static void command(struct sweep *sweep, uint32_t port, enum sm_command what)
{
    struct sm_info ours = {0};
    election_describe(&sweep->context->election, &ours);
    pass_set(&sweep->pass, port, ATTR_SM_INFO, what, &ours, sizeof ours);
}

bool judge_rivals(struct sweep *sweep)
{
    struct election *election = &sweep->context->election;
    sweep_start_pass(sweep, &rival_ops);
    FOR_EACH (rival, sweep->rivals)
        if (rival->guid == election->predecessor && rival->state == SM_STANDBY)
            command(sweep, rival->port, SM_ACKNOWLEDGE);
    election->predecessor = 0;

    sweep->verdict =
        election_judge(election, sweep->rivals.at, sweep->rivals.count, sweep->now, &sweep->rival);
    if (sweep->verdict == VERDICT_HAND_OVER)
        command(sweep, sweep->rival->port, SM_HANDOVER);
    if (sweep->verdict != VERDICT_LEAD && sweep->verdict != VERDICT_PAUSE)
        election->state = SM_STANDBY;
    return false;
}

bool yield_to_rival(struct sweep *sweep)
{
    struct election *election = &sweep->context->election;
    if (sweep->context->options.mode == MANAGE_DRY_RUN)
        return false;
    if (sweep->verdict != VERDICT_LEAD) {
        sweep->result = SWEEP_YIELDED;
    } else if (sweep->earlier && sweep->earlier->verdict != VERDICT_LEAD) {
        /* The master that is gone was clearing the change flags, so this scan is not to be trusted.
         */
        if (election->state != SM_MASTER)
            election->state = SM_DISCOVERING;
        sweep->has_scan = false;
        sweep->repeat = true;
        sweep->result = SWEEP_YIELDED;
    } else {
        election->state = SM_MASTER;
    }
    return false;
}
