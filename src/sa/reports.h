/* Tells subscribers of events, in order, with one Report in flight for each port. */
#pragma once

#include "sa/state.h"

enum { REPORT_WINDOW = 256 };

static inline bool trap_shows_keys(unsigned number)
{
    return number >= TRAP_BAD_M_KEY && number <= TRAP_SWITCH_BAD_P_KEY;
}

static inline uint64_t reports_next_event(const struct reports *reports)
{
    return reports->first_event + reports->events.count;
}

void reports_note_interest(struct reports *reports, const struct inform_info *info);

/* `view` is the one that has the port, which for a port that has gone is not the published one. */
void reports_post_port(struct sa *sa, const struct view *view, const struct end *end,
                       enum trap_number what);
void reports_post_group(struct sa *sa, const struct group *group, enum trap_number what);

/* True if there is more to do at once. */
bool reports_run(struct sa *sa, uint32_t effort);
/* Has every client looked at again, as after their order has changed. */
void reports_start_round(struct sa *sa);
/* Forgets the events. No Report may be in flight. */
void reports_clear(struct reports *reports);
