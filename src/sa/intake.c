#include "sa/intake.h"

enum {
    MOST_SPARE = 256,
    LONGEST_REQUEST = MAD_SIZE + (MOST_MULTIPATH_GIDS - MULTIPATH_MAX_GIDS) * sizeof(struct gid),
};

static struct recent_count brought_up_to(struct recent_count count, uint64_t now)
{
    uint32_t period = (uint32_t)(now / RATE_PERIOD);
    if (period == count.period)
        return count;
    return (struct recent_count){period, 0, period == count.period + 1 ? count.now : 0};
}

static void count_one(struct recent_count *count, uint64_t now)
{
    *count = brought_up_to(*count, now);
    count->now++;
}

double recent_rate(struct recent_count count, uint64_t now)
{
    count = brought_up_to(count, now);
    return ((double)count.before + count.now) * SECOND / (double)(RATE_PERIOD + now % RATE_PERIOD);
}

void intake_free(struct intake *intake)
{
    FOR_EACH (asker, intake->askers) {
        while (asker->first)
            intake_remove_first(intake, asker);
        free(asker->changed);
    }
    while (intake->spare) {
        struct waiting *spare = intake->spare;
        intake->spare = spare->next;
        free(spare);
    }
    ARRAY_FREE(intake->askers);
    ARRAY_FREE(intake->parked);
}

static struct waiting *copy_request(struct intake *intake, const struct datagram *datagram)
{
    size_t length = datagram->length < LONGEST_REQUEST ? datagram->length : LONGEST_REQUEST;
    struct waiting *waiting = intake->spare;
    if (waiting && length <= MAD_SIZE) {
        intake->spare = waiting->next;
        intake->spare_count--;
    } else {
        waiting = alloc_zeroed(1, sizeof *waiting + (length > MAD_SIZE ? length - MAD_SIZE : 0));
    }
    if (length < MAD_SIZE)
        waiting->mad = (struct sa_mad){0};
    memcpy((char *)waiting + offsetof(struct waiting, mad), datagram->mad, length);
    waiting->next = NULL;
    waiting->address = datagram->address;
    waiting->length = (uint32_t)length;
    return waiting;
}

static void make_ready(struct intake *intake, uint16_t lid)
{
    struct asker *askers = intake->askers.at;
    askers[lid].state = ASKER_READY;
    askers[lid].next_ready = 0;
    *(intake->first_ready ? &askers[intake->last_ready].next_ready : &intake->first_ready) = lid;
    intake->last_ready = lid;
}

void intake_add(struct intake *intake, uint16_t lid, const struct datagram *datagram, uint64_t now)
{
    while (intake->askers.count <= lid)
        ARRAY_PUSH(intake->askers, (struct asker){0});
    struct asker *asker = &intake->askers.at[lid];
    asker->asked++;
    count_one(&asker->recent, now);
    count_one(&intake->recent, now);
    intake_drop_stale(intake, asker, now);
    if (asker->waiting >= (intake->waiting < MOST_WAITING_IN_ALL ? MOST_WAITING : ALWAYS_WAITING)) {
        asker->dropped++;
        intake->dropped++;
        return;
    }

    struct waiting *waiting = copy_request(intake, datagram);
    waiting->arrived = now;
    *(asker->first ? &asker->last->next : &asker->first) = waiting;
    asker->last = waiting;
    asker->waiting++;
    intake->waiting++;
    if (asker->state == ASKER_IDLE)
        make_ready(intake, lid);
}

uint16_t intake_next(struct intake *intake)
{
    uint16_t lid = intake->first_ready;
    if (lid)
        intake->first_ready = intake->askers.at[lid].next_ready;
    return lid;
}

void intake_end_turn(struct intake *intake, uint16_t lid)
{
    intake->askers.at[lid].state = ASKER_IDLE;
    if (intake->askers.at[lid].first)
        make_ready(intake, lid);
}

void intake_park(struct intake *intake, uint16_t lid)
{
    intake->askers.at[lid].state = ASKER_PARKED;
    ARRAY_PUSH(intake->parked, lid);
}

void intake_wake(struct intake *intake)
{
    FOR_EACH (lid, intake->parked)
        intake_end_turn(intake, *lid);
    intake->parked.count = 0;
}

void intake_remove_first(struct intake *intake, struct asker *asker)
{
    struct waiting *waiting = asker->first;
    asker->first = waiting->next;
    asker->waiting--;
    intake->waiting--;
    if (intake->spare_count == MOST_SPARE) {
        free(waiting);
        return;
    }
    waiting->next = intake->spare;
    intake->spare = waiting;
    intake->spare_count++;
}

void intake_drop_stale(struct intake *intake, struct asker *asker, uint64_t now)
{
    while (asker->first && !asker->query && now - asker->first->arrived > LONGEST_WAIT) {
        intake_remove_first(intake, asker);
        asker->dropped++;
        intake->dropped++;
    }
}
