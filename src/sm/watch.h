/* A standby's watch on the master.
 *
 * Silence alone proves nothing, as the path may be losing packets. So while the master is silent
 * the switch that it hangs on is asked too, as a witness: it shares the path, and sees the link. */
#pragma once

#include "sm/sweep.h"

enum sighting {
    MASTER_ALIVE,
    MASTER_GONE,     /* it refused, or stepped down, or its link went down */
    MASTER_DEAD,     /* silent for too long, while the witness answered */
    MASTER_UNSIGHTED /* the witness is silent too, so the path may be what broke */
};

/* All zeros is a watch that is not running. It must not move while it is. */
struct watch {
    struct engine *engine;
    struct sweep *sweep; /* which found the master */
    bool always_answers; /* as an ibweave manager does, even while it routes */
    uint64_t patience;   /* with any other */

    enum sighting sighting;
    uint64_t now;
    uint64_t next_poll;
    uint64_t next_look; /* at our own port */
    uint64_t last_answer;
    uint64_t last_witness;
    unsigned polls;     /* since the last answer */
    unsigned witnesses; /* the same */
    uint64_t lost_at;   /* when a witness last went unanswered, or 0 */
};

void watch_start(struct watch *watch, struct engine *engine, struct sweep *sweep, uint64_t patience,
                 uint64_t now);
void watch_stop(struct watch *watch);

/* Returns when to call again. Stop it once `sighting` has changed. */
uint64_t watch_run(struct watch *watch, uint64_t now);
