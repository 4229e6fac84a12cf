/* The phases that find the other managers, and settle whether this one may go on. */
#include "fabric/names.h"
#include "sm/phases.h"

static enum step no_steps(void *context, uint32_t node, uint32_t step)
{
    (void)context, (void)node, (void)step;
    return STEP_END;
}

static const struct rival *known_before(const struct sweep *sweep, uint64_t guid)
{
    if (sweep->earlier)
        FOR_EACH (rival, sweep->earlier->rivals)
            if (rival->guid == guid)
                return rival;
    return NULL;
}

static void take_sm_info(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    const struct election *election = &sweep->context->election;
    /* A refusal comes from a kernel whose manager has died. */
    if (answer->was_set || answer->outcome == OUTCOME_REFUSED)
        return;
    struct rival rival = {
        .port = answer->port,
        .guid = sweep->scan.fabric.ports.at[answer->port].guid,
        .silent = !answer->data,
    };
    rival.is_stranger = !election_allows(election, rival.guid);
    if (answer->data) {
        rival.priority = sm_info_priority(answer->data);
        rival.state = sm_info_sm_state(answer->data);
        rival.is_stranger = !election_heeds(election, rival.guid, answer->data);
    }
    ARRAY_PUSH(sweep->rivals, rival);
}

/* A manager whose silence would change nothing is not waited for a second time. */
static bool is_worth_waiting_for(void *context, const struct answer *answer)
{
    const struct sweep *sweep = context;
    const struct election *election = &sweep->context->election;
    uint64_t guid = sweep->scan.fabric.ports.at[answer->port].guid;
    const struct rival *before = known_before(sweep, guid);
    if (answer->was_set || engine_sees_loss(sweep->context->engine))
        return true;
    return guid != election->dead_guid && election_allows(election, guid) &&
           !(election->state == SM_MASTER && before && before->silent);
}

static const struct pass_ops rival_ops = {no_steps, take_sm_info, is_worth_waiting_for};

static const struct rival *first_master(const struct sweep *sweep)
{
    FOR_EACH (rival, sweep->rivals)
        if (!rival->silent && !rival->is_stranger && rival->state == SM_MASTER)
            return rival;
    return NULL;
}

static void ask(struct sweep *sweep, uint32_t port)
{
    /* A repair does not wait for a standby that is slow to answer. */
    const struct rival *before = known_before(sweep, sweep->scan.fabric.ports.at[port].guid);
    if (!before || sweep->earlier != sweep->installed || !sweep->discovery.lost_trunk) {
        pass_get(&sweep->pass, port, ATTR_SM_INFO, 0);
        return;
    }
    struct rival rival = *before;
    rival.port = port;
    ARRAY_PUSH(sweep->rivals, rival);
}

/* Where there is no master, a shy manager steps forward and asks again, so that of two that start
 * together at least one sees the other as it is. */
bool ask_rivals(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    struct election *election = &sweep->context->election;
    if (sweep->phase_turn > 0 && first_master(sweep))
        return false;
    sweep->phase_returns = sweep->phase_turn == 0 && election->is_shy && !election->is_passing;
    election->is_shy &= sweep->phase_turn == 0;

    sweep->rivals.count = 0;
    sweep_start_pass(sweep, &rival_ops);
    bool is_ours = sweep->context->options.mode != MANAGE_DRY_RUN;
    for (uint32_t index = 0; index < fabric->ports.count; index++) {
        const struct port *port = &fabric->ports.at[index];
        if (port->guid && (port_info_capability_mask(&port->info) & CAP_IS_SM) &&
            !(is_ours && index == fabric->origin))
            ask(sweep, index);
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
    const struct fabric *fabric = &sweep->scan.fabric;
    FOR_EACH (rival, sweep->rivals)
        if (rival->is_stranger)
            faults_add(&sweep->faults, "stranger", false,
                       "the manager on %s is not heeded: it is not in allowed_sm_guids, or has "
                       "another sm_key",
                       port_name(fabric, &fabric->ports.at[rival->port]).text);

    sweep->verdict =
        election_judge(election, sweep->rivals.at, sweep->rivals.count, sweep->now, &sweep->rival);
    if (sweep->verdict == VERDICT_HAND_OVER)
        command(sweep, sweep->rival->port, SM_HANDOVER);
    FOR_EACH (rival, sweep->rivals)
        if (rival->guid == election->predecessor && sweep->verdict == VERDICT_LEAD)
            command(sweep, rival->port, SM_ACKNOWLEDGE);
    election->predecessor = 0;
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
