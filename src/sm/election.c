#include "sm/election.h"

static bool outranks(const struct rival *rival, unsigned priority, uint64_t guid)
{
    return rival->priority != priority ? rival->priority > priority : rival->guid < guid;
}

static const struct rival *better_of(const struct rival *best, const struct rival *other)
{
    return !best || outranks(other, best->priority, best->guid) ? other : best;
}

static bool still_awaited(struct election *election, const struct rival *silent, uint64_t now)
{
    uint64_t guid = silent ? silent->guid : 0;
    if (guid != election->silent_guid) {
        election->silent_guid = guid;
        election->silent_since = now;
    }
    return silent && now - election->silent_since < SILENT_MANAGER_PATIENCE;
}

enum verdict election_judge(struct election *election, const struct rival *rivals, uint32_t count,
                            uint64_t now, const struct rival **rival)
{
    const struct rival *master = NULL;
    const struct rival *better = NULL;
    const struct rival *silent = NULL;
    for (uint32_t i = 0; i < count; i++) {
        const struct rival *other = &rivals[i];
        if (other->silent)
            silent = better_of(silent, other);
        else if (other->state == SM_MASTER)
            master = better_of(master, other);
        if (!other->silent && other->state != SM_NOT_ACTIVE && !election->is_passing &&
            outranks(other, election->priority, election->guid))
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
    sm_info_set_sm_key(info, SM_KEY);
    sm_info_set_act_count(info, election->activity);
    sm_info_set_priority(info, election->priority);
    /* A master would hand over to a single run, which is about to exit. */
    bool hides = election->is_passing && election->state != SM_MASTER;
    sm_info_set_sm_state(info, hides ? SM_NOT_ACTIVE : election->state);
}

bool election_obey(struct election *election, uint32_t command, const struct sm_info *sender)
{
    if (sm_info_sm_key(sender) != SM_KEY || election->is_passing)
        return false;
    if (command == SM_ACKNOWLEDGE)
        return sm_info_sm_state(sender) == SM_STANDBY;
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
