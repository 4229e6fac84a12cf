#include "sm/election.h"

static bool outranks(const struct rival *rival, unsigned priority, uint64_t guid)
{
    return rival->priority != priority ? rival->priority > priority : rival->guid < guid;
}

static const struct rival *better_of(const struct rival *best, const struct rival *other)
{
    return !best || outranks(other, best->priority, best->guid) ? other : best;
}

bool election_is_outranked_by(const struct election *election, const struct rival *rival)
{
    return outranks(rival, election->rules.priority, election->guid);
}

bool election_allows(const struct election *election, uint64_t guid)
{
    for (uint32_t i = 0; i < election->rules.allowed_count; i++)
        if (election->rules.allowed[i] == guid)
            return true;
    return !election->rules.has_allowed;
}

bool election_heeds(const struct election *election, uint64_t guid, const struct sm_info *info)
{
    return election_allows(election, guid) &&
           (!election->rules.key_is_required || sm_info_sm_key(info) == election->rules.key);
}

void election_start_over(struct election *election)
{
    if (election->state != SM_NOT_ACTIVE)
        election->state = SM_DISCOVERING;
    election->is_shy = true;
}

static bool still_awaited(struct election *election, const struct rival *silent, uint64_t now)
{
    uint64_t guid = silent ? silent->guid : 0;
    if (guid != election->silent_guid) {
        election->silent_guid = guid;
        election->silent_since = now;
    }
    return silent && now - election->silent_since < election->rules.patience;
}

enum verdict election_judge(struct election *election, const struct rival *rivals, uint32_t count,
                            uint64_t now, const struct rival **rival)
{
    const struct rival *master = NULL;
    const struct rival *better = NULL;
    const struct rival *silent = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const struct rival *other = &rivals[i];
        if (other->guid == election->dead_guid && !other->silent)
            election->dead_guid = 0;
        if (other->is_stranger || other->guid == election->dead_guid)
            continue;
        if (other->silent)
            silent = better_of(silent, other);
        else if (other->state == SM_MASTER)
            master = better_of(master, other);
        if (!other->silent && other->state != SM_NOT_ACTIVE && !election->is_passing &&
            election_is_outranked_by(election, other))
            better = better_of(better, other);
    }

    bool awaited = still_awaited(election, master ? NULL : silent, now);
    if (election->state == SM_MASTER && !election->is_passing) {
        *rival = better ? better : master;
        return better ? VERDICT_HAND_OVER : master ? VERDICT_PAUSE : VERDICT_LEAD;
    }
    *rival = master ? master : better ? better : awaited ? silent : NULL;
    return master || better ? VERDICT_FOLLOW : awaited ? VERDICT_WAIT : VERDICT_LEAD;
}

void election_describe(const struct election *election, struct sm_info *info)
{
    sm_info_set_guid(info, election->guid);
    sm_info_set_sm_key(info, election->rules.key);
    sm_info_set_act_count(info, election->activity);
    sm_info_set_priority(info, election->rules.priority);
    bool hides = (election->is_shy || election->is_passing) && election->state != SM_MASTER;
    sm_info_set_sm_state(info, hides ? SM_NOT_ACTIVE : election->state);
}

bool election_obey(struct election *election, uint32_t command, const struct sm_info *sender)
{
    if (!election_heeds(election, sm_info_guid(sender), sender) || election->is_passing)
        return false;
    if (command == SM_ACKNOWLEDGE)
        return election->state == SM_STANDBY;
    if (sm_info_sm_state(sender) != SM_MASTER)
        return false;

    if (command == SM_HANDOVER && election->state != SM_NOT_ACTIVE) {
        election->state = SM_MASTER;
        election->predecessor = sm_info_guid(sender);
    } else if (command == SM_DISABLE && election->state == SM_STANDBY) {
        election->state = SM_NOT_ACTIVE;
    } else if (command == SM_GO_STANDBY && election->state == SM_NOT_ACTIVE) {
        election->state = SM_STANDBY;
    } else if (command == SM_GO_DISCOVER && election->state == SM_STANDBY) {
        election->state = SM_DISCOVERING;
    } else {
        return false;
    }
    return true;
}
