#include "route/schedule.h"

#include <string.h>

#define NO_MOMENT UINT32_MAX
enum { END_OF_FIRST_PHASE = MOMENT_PHASE - 1 };

/* The block of a switch where it differs. */
struct scheduled_row {
    uint32_t switch_index;
    uint64_t urgent_lanes;
    struct table_block now;
    moment withdrawn[LIDS_PER_BLOCK];
    moment installed[LIDS_PER_BLOCK];
};

/* Of a route. A doomed one arrives, but by a turn that the ranks forbid. */
enum health { BROKEN, DOOMED, SOUND };

struct scheduled_switch {
    const uint8_t *now;
    const uint8_t *goal;
    struct scheduled_row *row;
    uint32_t judged_at; /* the stamp for which `health` holds */
    enum health health;
    bool awaits_pause;
    bool is_ready;
};

void scheduler_init(struct scheduler *scheduler, const struct schedule_rules *rules)
{
    uint32_t count = rules->links->switch_count;
    *scheduler = (struct scheduler){
        .rules = rules,
        .switches = NEW_ARRAY(struct scheduled_switch, count),
        .pending = NEW_ARRAY(uint32_t, count),
        .path = NEW_ARRAY(uint32_t, count),
    };
}

void scheduler_free(struct scheduler *scheduler)
{
    ARRAY_FREE(scheduler->writes);
    ARRAY_FREE(scheduler->interims);
    ARRAY_FREE(scheduler->rows);
    free(scheduler->switches);
    free(scheduler->pending);
    free(scheduler->path);
}

static uint32_t channel_now(const struct scheduler *scheduler, uint32_t s)
{
    return turns_channel(scheduler->rules->links, s, scheduler->switches[s].now[scheduler->lane]);
}

static uint32_t channel_to_be(const struct scheduler *scheduler, uint32_t s)
{
    return turns_channel(scheduler->rules->links, s, scheduler->switches[s].goal[scheduler->lane]);
}

static uint32_t far_end(const struct scheduler *scheduler, uint32_t channel)
{
    return scheduler->rules->links->next_switch[channel];
}

static bool rises(const struct scheduler *scheduler, uint32_t in, uint32_t out)
{
    return out == NONE || scheduler->rules->rank[in] < scheduler->rules->rank[out];
}

static bool is_allowed(const struct scheduler *scheduler, uint32_t in, uint32_t out)
{
    const struct turns *only = scheduler->only_turns;
    return rises(scheduler, in, out) &&
           (!only || out == NONE ||
            turns_has(only, in, out - only->first_port[far_end(scheduler, in)]));
}

/* Of the route from a switch, as the entries stand. */
static enum health health_of(struct scheduler *scheduler, uint32_t s)
{
    const struct destination *destination = scheduler->destination;
    uint32_t length = 0;
    while (scheduler->switches[s].judged_at != scheduler->stamp) {
        struct scheduled_switch *at = &scheduler->switches[s];
        bool arrives =
            s == destination->switch_index && at->now[scheduler->lane] == destination->port;
        at->judged_at = scheduler->stamp;
        at->health = arrives ? SOUND : BROKEN;
        uint32_t channel = channel_now(scheduler, s);
        if (channel == NONE)
            break;
        scheduler->path[length++] = s;
        s = far_end(scheduler, channel);
    }
    enum health health = scheduler->switches[s].health;
    while (length) {
        uint32_t before = scheduler->path[--length];
        if (health == SOUND &&
            !rises(scheduler, channel_now(scheduler, before), channel_now(scheduler, s)))
            health = DOOMED;
        scheduler->switches[s = before].health = health;
    }
    return health;
}

static bool works(struct scheduler *scheduler, uint32_t s)
{
    return health_of(scheduler, s) != BROKEN;
}

/* Whether some neighbour sends to `s`; with an `out`, one that may not turn into that channel. */
static bool is_fed(const struct scheduler *scheduler, uint32_t s, uint32_t out)
{
    const struct turns *links = scheduler->rules->links;
    const uint32_t *neighbours = links->next_switch + links->first_port[s];
    for (unsigned number = 1; number <= links->last_number[s]; number++) {
        uint32_t in =
            neighbours[number] == NONE ? NONE : channel_now(scheduler, neighbours[number]);
        if (in != NONE && far_end(scheduler, in) == s &&
            (out == NONE || !is_allowed(scheduler, in, out)))
            return true;
    }
    return false;
}

static bool is_fed_badly(const struct scheduler *scheduler, uint32_t s, uint32_t out)
{
    return out != NONE && is_fed(scheduler, s, out);
}

static bool turns_badly(const struct scheduler *scheduler, uint32_t in)
{
    return in != NONE && !is_allowed(scheduler, in, channel_now(scheduler, far_end(scheduler, in)));
}

static bool will_turn_badly(const struct scheduler *scheduler, uint32_t in)
{
    return in != NONE &&
           !is_allowed(scheduler, in, channel_to_be(scheduler, far_end(scheduler, in)));
}

static bool may_install(struct scheduler *scheduler, uint32_t s)
{
    uint32_t out = channel_to_be(scheduler, s);
    if (out == NONE)
        return s == scheduler->destination->switch_index || !works(scheduler, s) ||
               !is_fed(scheduler, s, NONE);
    return !turns_badly(scheduler, out) && !will_turn_badly(scheduler, out) &&
           health_of(scheduler, far_end(scheduler, out)) >= health_of(scheduler, s);
}

static bool take_step(struct scheduler *scheduler, moment now)
{
    scheduler->stamp++;
    for (uint32_t i = 0; i < scheduler->pending_count; i++) {
        struct scheduled_switch *at = &scheduler->switches[scheduler->pending[i]];
        at->is_ready = !at->awaits_pause && may_install(scheduler, scheduler->pending[i]);
    }
    uint32_t left = 0;
    for (uint32_t i = 0; i < scheduler->pending_count; i++) {
        struct scheduled_switch *at = &scheduler->switches[scheduler->pending[i]];
        if (at->is_ready) {
            at->row->now.ports[scheduler->lane] = at->goal[scheduler->lane];
            at->row->installed[scheduler->lane] = now;
        } else {
            scheduler->pending[left++] = scheduler->pending[i];
        }
    }
    bool progressed = left < scheduler->pending_count;
    scheduler->pending_count = left;
    return progressed;
}

static bool run_phase(struct scheduler *scheduler, moment start)
{
    for (uint32_t i = 0; i < scheduler->pending_count; i++) {
        uint32_t s = scheduler->pending[i];
        scheduler->switches[s].awaits_pause =
            is_fed_badly(scheduler, s, channel_to_be(scheduler, s));
    }
    moment now = start;
    while (take_step(scheduler, now))
        now++;
    return now > start;
}

static bool leaves_badly(struct scheduler *scheduler, uint32_t s)
{
    return turns_badly(scheduler, channel_now(scheduler, s));
}

static bool is_entered_badly(struct scheduler *scheduler, uint32_t s)
{
    return is_fed_badly(scheduler, s, channel_now(scheduler, s));
}

/* With these gone, every broken route is mended after a single pause. */
static bool is_broken_and_in_the_way(struct scheduler *scheduler, uint32_t s)
{
    return will_turn_badly(scheduler, channel_now(scheduler, s)) && !works(scheduler, s);
}

static void withdraw_each(struct scheduler *scheduler,
                          bool (*is_due)(struct scheduler *, uint32_t s))
{
    scheduler->stamp++;
    for (uint32_t i = 0; i < scheduler->pending_count; i++) {
        uint32_t s = scheduler->pending[i];
        scheduler->switches[s].is_ready = is_due(scheduler, s);
        scheduler->interrupted += scheduler->switches[s].is_ready && works(scheduler, s);
    }
    for (uint32_t i = 0; i < scheduler->pending_count; i++) {
        struct scheduled_switch *at = &scheduler->switches[scheduler->pending[i]];
        if (at->is_ready) {
            at->row->now.ports[scheduler->lane] = NO_ROUTE;
            at->row->withdrawn[scheduler->lane] = END_OF_FIRST_PHASE;
        }
    }
}

static void find_pending(struct scheduler *scheduler)
{
    scheduler->stamp++;
    scheduler->pending_count = 0;
    FOR_EACH (row, scheduler->rows) {
        uint32_t s = row->switch_index;
        if (row->now.ports[scheduler->lane] == scheduler->switches[s].goal[scheduler->lane])
            continue;
        scheduler->pending[scheduler->pending_count++] = s;
        if (scheduler->destination->is_host && !works(scheduler, s))
            row->urgent_lanes |= UINT64_C(1) << scheduler->lane;
        if (!scheduler->rules->clears_first)
            scheduler->has_failed |= leaves_badly(scheduler, s) || is_entered_badly(scheduler, s);
    }
}

static void schedule_lid(struct scheduler *scheduler)
{
    const struct schedule_rules *rules = scheduler->rules;
    find_pending(scheduler);
    scheduler->only_turns = rules->old_turns;
    if (!rules->clears_first || rules->old_turns)
        run_phase(scheduler, 0);
    scheduler->only_turns = NULL;
    if (rules->clears_first) {
        withdraw_each(scheduler, leaves_badly);
        withdraw_each(scheduler, is_entered_badly);
    }
    withdraw_each(scheduler, is_broken_and_in_the_way);
    for (moment start = MOMENT_PHASE; scheduler->pending_count && !scheduler->has_failed;
         start += MOMENT_PHASE)
        scheduler->has_failed = !run_phase(scheduler, start);
}

/* The first moment, not before `from`, at which the row changes. */
static moment next_change(const struct scheduled_row *row, moment from)
{
    moment next = NO_MOMENT;
    for (unsigned lane = 0; lane < LIDS_PER_BLOCK; lane++) {
        next = row->withdrawn[lane] >= from && row->withdrawn[lane] < next ? row->withdrawn[lane]
                                                                           : next;
        next = row->installed[lane] >= from && row->installed[lane] < next ? row->installed[lane]
                                                                           : next;
    }
    return next;
}

static void add_writes(struct scheduler *scheduler, const struct scheduled_row *row, uint32_t block)
{
    const uint8_t *goal = scheduler->switches[row->switch_index].goal;
    struct table_block contents;
    memcpy(&contents, held_block(scheduler->rules->held, row->switch_index, block),
           sizeof contents);
    moment next = next_change(row, 0);
    /* An unknown block is written even if it is to be empty. */
    for (next = next == NO_MOMENT ? 0 : next; next != NO_MOMENT;) {
        struct scheduled_write write = {
            .at = next,
            .switch_index = row->switch_index,
            .block = block,
            .interim = scheduler->interims.count,
        };
        for (unsigned lane = 0; lane < LIDS_PER_BLOCK; lane++) {
            if (row->withdrawn[lane] == write.at)
                contents.ports[lane] = NO_ROUTE;
            if (row->installed[lane] == write.at) {
                contents.ports[lane] = goal[lane];
                write.is_urgent |= row->urgent_lanes >> lane & 1;
            }
        }
        write.is_final = memcmp(contents.ports, goal, sizeof contents) == 0;
        next = write.is_final ? NO_MOMENT : next_change(row, write.at + 1);
        ARRAY_PUSH(scheduler->writes, write);
        if (!write.is_final)
            ARRAY_PUSH(scheduler->interims, contents);
    }
}

void schedule_block(struct scheduler *scheduler, uint32_t block, const bool *differs)
{
    const struct schedule_rules *rules = scheduler->rules;
    ARRAY_RESERVE(scheduler->rows, rules->links->switch_count);
    scheduler->rows.count = 0;
    for (uint32_t s = 0; s < rules->links->switch_count; s++) {
        struct scheduled_switch *at = &scheduler->switches[s];
        at->now = at->goal = tables_block(rules->goal, s, block);
        if (!differs[s])
            continue;
        at->row = &scheduler->rows.at[scheduler->rows.count++];
        memset(at->row, 0xff, sizeof *at->row);
        at->row->switch_index = s;
        at->row->urgent_lanes = 0;
        at->now = memcpy(&at->row->now, held_block(rules->held, s, block), LIDS_PER_BLOCK);
    }
    for (unsigned lane = 0; lane < LIDS_PER_BLOCK && !scheduler->has_failed; lane++) {
        scheduler->lane = lane;
        scheduler->destination = &rules->destinations[block * LIDS_PER_BLOCK + lane];
        schedule_lid(scheduler);
    }
    FOR_EACH (row, scheduler->rows)
        add_writes(scheduler, row, block);
}
