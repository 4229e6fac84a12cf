/* Requests wait here, in one bounded queue for each port, and the ports take turns. So a flood
 * costs the others one turn in each round, and its excess is dropped at the price of a comparison.
 */
#pragma once

#include "base/clock.h"
#include "sa/sa.h"

enum {
    MOST_WAITING = 1024,
    MOST_WAITING_IN_ALL = 65536,
    ALWAYS_WAITING = 8, /* a port may queue so many even when the total is reached */
    MOST_MULTIPATH_GIDS = 64,
};

/* The kernel has given a request up by then. */
#define LONGEST_WAIT (3 * SECOND)
#define RATE_PERIOD (10 * SECOND)

struct waiting {
    struct waiting *next;
    uint64_t arrived;
    struct mad_address address;
    uint32_t length;
    struct sa_mad mad; /* zero-filled; what goes past it follows in the same allocation */
};

/* Counts what happened in this period and the one before it. */
struct recent_count {
    uint32_t period;
    uint32_t now, before;
};

enum asker_state { ASKER_IDLE, ASKER_READY, ASKER_PARKED };

struct asker {
    struct waiting *first, *last;
    struct query *query;      /* the first request's, between its turns */
    struct exchange *changed; /* its last change, if a repeat of it would go wrong */
    uint64_t paid_until;      /* of its allowance for tables */
    uint64_t asked;
    struct recent_count recent;
    uint32_t dropped;
    uint16_t waiting;
    uint16_t next_ready;
    uint8_t state;
};

/* All zeros is an empty one. An asker goes by its LID, and moves when one with a higher LID comes.
 */
struct intake {
    ARRAY(struct asker) askers;
    uint16_t first_ready, last_ready; /* 0 for none */
    ARRAY(uint16_t) parked;
    struct waiting *spare;
    uint32_t spare_count;
    uint32_t waiting;
    uint64_t dropped;
    struct recent_count recent;
};

/* The askers' queries are the caller's to free first. */
void intake_free(struct intake *intake);

void intake_add(struct intake *intake, uint16_t lid, const struct datagram *datagram, uint64_t now);

/* The LID of the asker whose turn it is, or 0. The turn ends with one of the next two. */
uint16_t intake_next(struct intake *intake);
void intake_end_turn(struct intake *intake, uint16_t lid);
/* The asker gets no turn until intake_wake. */
void intake_park(struct intake *intake, uint16_t lid);
void intake_wake(struct intake *intake);

void intake_remove_first(struct intake *intake, struct asker *asker);
/* Drops the requests at the front that have waited too long and have not been begun. */
void intake_drop_stale(struct intake *intake, struct asker *asker, uint64_t now);

/* Per second, over the last one to two periods. */
double recent_rate(struct recent_count count, uint64_t now);
