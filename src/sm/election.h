/* Who is master, by the SMInfo protocol: the higher priority wins, then the lower GUID, and a
 * newcomer never displaces a master. */
#pragma once

#include "base/clock.h"
#include "fabric/fabric.h"

/* OpenSM ignores a manager that shows any other key. */
enum { SM_KEY = 1 };

/* A healthy OpenSM is silent while it routes, so silence counts only after its own polling time. */
#define SILENT_MANAGER_PATIENCE (60 * SECOND)

/* Another port that shows IsSM. */
struct rival {
    uint32_t port;
    uint64_t guid;
    uint8_t priority;
    uint8_t state;
    bool silent;
};

struct election {
    uint64_t guid;
    uint8_t priority;
    enum sm_state state;
    uint32_t activity;
    bool is_passing; /* a single run, which yields only to a master and hands nothing over */
    uint64_t silent_guid;
    uint64_t silent_since;
    uint64_t predecessor; /* handed over to us, and awaits our acknowledgement */
};

enum verdict {
    VERDICT_LEAD,
    VERDICT_FOLLOW,    /* the rival is master, or is about to be */
    VERDICT_WAIT,      /* the rival is silent, and may be a master */
    VERDICT_HAND_OVER, /* we are master and the rival is better */
    VERDICT_PAUSE,     /* the rival is a second master, and is to hand over to us */
};

/* Points `rival` at the one that the verdict is about. */
enum verdict election_judge(struct election *election, const struct rival *rivals, uint32_t count,
                            uint64_t now, const struct rival **rival);

void election_describe(const struct election *election, struct sm_info *info);

/* Carries out another manager's Set(SMInfo). False if it is not allowed. */
bool election_obey(struct election *election, uint32_t command, const struct sm_info *sender);
