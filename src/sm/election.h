/* Who is master, by the SMInfo protocol: the higher priority wins, then the lower GUID, and a
 * newcomer never displaces a master. */
#pragma once

#include "base/clock.h"
#include "fabric/fabric.h"

/* An ibweave master that has been silent for longer is dead or stalled, and knows it if it wakes.
 */
#define MASTER_ANSWERS_WITHIN (1500 * MILLISECOND)

/* Another port that shows IsSM. */
struct rival {
    uint32_t port;
    uint64_t guid;
    uint8_t priority;
    uint8_t state;
    bool silent;
    bool is_stranger; /* not among the allowed managers, or with another key: it is not heeded */
};

struct election_rules {
    uint8_t priority;
    uint64_t key; /* OpenSM ignores a manager that shows another than its own */
    bool key_is_required;
    bool has_allowed;
    const uint64_t *allowed;
    uint32_t allowed_count;
    /* A healthy OpenSM is silent while it routes, so silence counts only after its polling time. */
    uint64_t patience;
};

struct election {
    struct election_rules rules;
    uint64_t guid;
    enum sm_state state;
    uint32_t activity;
    bool is_passing; /* a single run, which yields only to a master and hands nothing over */
    /* It shows itself as not active, so that no master hands over before it has caught up. */
    bool is_shy;
    uint64_t silent_guid;
    uint64_t silent_since;
    uint64_t dead_guid;   /* its silence is not waited for */
    uint64_t predecessor; /* handed over to us, and awaits our acknowledgement */
};

enum verdict {
    VERDICT_LEAD,
    VERDICT_FOLLOW,    /* the rival is master, or is about to be */
    VERDICT_WAIT,      /* the rival is silent, and may be a master */
    VERDICT_HAND_OVER, /* we are master and the rival is better */
    VERDICT_PAUSE,     /* the rival is a second master, and is to hand over to us */
    VERDICT_ALONE,     /* our own port has no link */
    VERDICT_OVERRULED, /* another has been at work unseen, so nothing that we read still holds */
};

/* Points `rival` at the one that the verdict is about. */
enum verdict election_judge(struct election *election, const struct rival *rivals, uint32_t count,
                            uint64_t now, const struct rival **rival);

/* For a manager that can no longer tell who leads. */
void election_start_over(struct election *election);

bool election_is_outranked_by(const struct election *election, const struct rival *rival);
bool election_allows(const struct election *election, uint64_t guid);
bool election_heeds(const struct election *election, uint64_t guid, const struct sm_info *info);

void election_describe(const struct election *election, struct sm_info *info);

/* Carries out another manager's Set(SMInfo). False if it is not allowed. */
bool election_obey(struct election *election, uint32_t command, const struct sm_info *sender);
