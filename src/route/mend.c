#include "route/mend.h"

#include <assert.h>
#include <string.h>

#include "base/random.h"

#define NO_OFFER UINT64_MAX
enum { OFFER_HOPS_SHIFT = 48 };

struct mender_switch {
    uint64_t offer;    /* of an open switch: hops, then preference; the lowest wins */
    uint32_t channel;  /* the one on offer; for a known switch, the one that it uses */
    uint32_t known_in; /* the epoch in which `hops` and `channel` were found */
    uint16_t hops;
    bool open; /* it has no route yet */
};

/* A step of the search for a way that needs sound entries changed. */
struct step {
    uint32_t channel;
    uint32_t previous;
};

struct mender {
    const struct mesh *mesh;
    struct column column;
    struct mender_switch *switches;
    uint32_t epoch;
    uint16_t *open;
    uint32_t open_count;
    uint16_t *path;
    uint32_t *lowest_arrival;
    ARRAY(struct step) steps;
};

struct mender *mender_new(const struct mesh *mesh)
{
    struct mender *mender = NEW(struct mender);
    mender->mesh = mesh;
    mender->switches = NEW_ARRAY(struct mender_switch, mesh->switches.count);
    mender->open = NEW_ARRAY(uint16_t, mesh->switches.count);
    mender->path = NEW_ARRAY(uint16_t, mesh->switches.count);
    mender->lowest_arrival = NEW_ARRAY(uint32_t, mesh->switches.count);
    return mender;
}

void mender_free(struct mender *mender)
{
    if (!mender)
        return;
    free(mender->switches);
    free(mender->open);
    free(mender->path);
    free(mender->lowest_arrival);
    ARRAY_FREE(mender->steps);
    free(mender);
}

static uint8_t *entry(const struct mender *mender, uint32_t s)
{
    return &mender->column.rows[s][mender->column.index];
}

static uint32_t channel_in_use(const struct mender *mender, uint32_t s)
{
    return mesh_channel(mender->mesh, s, *entry(mender, s));
}

/* Whether a packet on channel c may go on by the entry of the switch that it comes to. */
static bool may_go_on(const struct mender *mender, uint32_t c)
{
    uint32_t to = mender->mesh->channels.at[c].to;
    if (to == mender->column.home)
        return true;
    uint32_t next = channel_in_use(mender, to);
    return next != NONE && mender->mesh->rank[c] < mender->mesh->rank[next];
}

static void open_switch(struct mender *mender, uint16_t s)
{
    if (s == mender->column.home || mender->switches[s].open)
        return;
    mender->switches[s].open = true;
    mender->open[mender->open_count++] = s;
}

static void drop_closed(struct mender *mender)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < mender->open_count; i++)
        if (mender->switches[mender->open[i]].open)
            mender->open[kept++] = mender->open[i];
    mender->open_count = kept;
}

static void open_broken(struct mender *mender, const uint16_t *suspects, uint32_t suspect_count)
{
    const struct mesh *mesh = mender->mesh;
    uint16_t part = mesh->switches.at[mender->column.home].part;
    for (uint32_t i = 0; i < suspect_count; i++) {
        uint16_t s = suspects[i];
        uint32_t c = channel_in_use(mender, s);
        if (mesh->switches.at[s].part != part && *entry(mender, s) == NO_ROUTE)
            continue;
        if (c == NONE || !may_go_on(mender, c))
            open_switch(mender, s);
    }
    for (uint32_t i = 0; i < mender->open_count; i++) {
        FOR_CHANNELS (c, mesh, mender->open[i]) {
            const struct channel *channel = &mesh->channels.at[c];
            if (!mender->switches[channel->to].open &&
                *entry(mender, channel->to) == channel->far_port)
                open_switch(mender, channel->to);
        }
    }
    for (uint32_t i = 0; i < mender->open_count; i++) {
        if (mesh->switches.at[mender->open[i]].part != part) {
            *entry(mender, mender->open[i]) = NO_ROUTE;
            mender->switches[mender->open[i]].open = false;
        }
    }
    drop_closed(mender);
}

/* Follows the route of a switch that is not open. */
static const struct mender_switch *know(struct mender *mender, uint16_t start)
{
    uint32_t length = 0;
    uint16_t s = start;
    while (mender->switches[s].known_in != mender->epoch) {
        mender->path[length++] = s;
        mender->switches[s].channel = channel_in_use(mender, s);
        s = mender->mesh->channels.at[mender->switches[s].channel].to;
    }
    for (uint16_t hops = mender->switches[s].hops; length;) {
        struct mender_switch *passed = &mender->switches[mender->path[--length]];
        passed->hops = ++hops;
        passed->known_in = mender->epoch;
    }
    return &mender->switches[start];
}

/* Offers channel c to the open switch that it leaves; `next` is the known one that it comes to. */
static void offer(struct mender *mender, uint32_t c, const struct mender_switch *next)
{
    const struct mesh *mesh = mender->mesh;
    const struct channel *channel = &mesh->channels.at[c];
    struct mender_switch *from = &mender->switches[channel->from];
    uint64_t value = (next->hops + UINT64_C(1)) << OFFER_HOPS_SHIFT;
    if (value > from->offer || (next->hops && mesh->rank[c] >= mesh->rank[next->channel]))
        return;
    if (*entry(mender, channel->from) != channel->port) {
        uint64_t cable = mesh->switches.at[channel->from].guid * 256 + channel->port;
        value |= hash64(mender->column.key ^ cable) >> (64 - OFFER_HOPS_SHIFT) | 1;
    }
    if (value < from->offer) {
        from->offer = value;
        from->channel = c;
    }
}

static void collect_offers(struct mender *mender)
{
    struct mender_switch *home = &mender->switches[mender->column.home];
    home->known_in = ++mender->epoch;
    home->hops = 0;
    for (uint32_t i = 0; i < mender->open_count; i++) {
        mender->switches[mender->open[i]].offer = NO_OFFER;
        FOR_CHANNELS (c, mender->mesh, mender->open[i]) {
            uint16_t to = mender->mesh->channels.at[c].to;
            if (!mender->switches[to].open)
                offer(mender, c, know(mender, to));
        }
    }
}

/* Routes the open switches that are nearest to the destination. False if none has an offer. */
static bool accept_nearest(struct mender *mender)
{
    const struct mesh *mesh = mender->mesh;
    uint64_t best = NO_OFFER;
    for (uint32_t i = 0; i < mender->open_count; i++)
        if (mender->switches[mender->open[i]].offer < best)
            best = mender->switches[mender->open[i]].offer;
    if (best == NO_OFFER)
        return false;
    for (uint32_t i = 0; i < mender->open_count; i++) {
        struct mender_switch *at = &mender->switches[mender->open[i]];
        if (at->offer >> OFFER_HOPS_SHIFT != best >> OFFER_HOPS_SHIFT)
            continue;
        *entry(mender, mender->open[i]) = mesh->channels.at[at->channel].port;
        at->open = false;
        at->hops = (uint16_t)(best >> OFFER_HOPS_SHIFT);
        at->known_in = mender->epoch;
        FOR_CHANNELS (c, mesh, mender->open[i])
            if (mender->switches[mesh->channels.at[c].to].open)
                offer(mender, mesh->channels.at[c].back, at);
    }
    drop_closed(mender);
    return true;
}

static void extend_search(struct mender *mender, uint32_t s, uint32_t previous)
{
    const struct mesh *mesh = mender->mesh;
    FOR_CHANNELS (c, mesh, s) {
        uint32_t *lowest = &mender->lowest_arrival[mesh->channels.at[c].to];
        bool rises =
            previous == NONE || mesh->rank[mender->steps.at[previous].channel] < mesh->rank[c];
        if (rises && mesh->rank[c] < *lowest) {
            *lowest = mesh->rank[c];
            ARRAY_PUSH(mender->steps, (struct step){c, previous});
        }
    }
}

/* When every neighbour's route starts too low in rank, some must change. This finds the shortest
 * way from an open switch to one that need not. Each sound entry on it rises in rank, so whatever
 * led into that entry may still do so. */
static void force_way(struct mender *mender)
{
    const struct mesh *mesh = mender->mesh;
    memset(mender->lowest_arrival, 0xff, mesh->switches.count * sizeof *mender->lowest_arrival);
    for (uint32_t i = 0; i < mender->open_count; i++)
        mender->lowest_arrival[mender->open[i]] = 0;
    mender->steps.count = 0;
    for (uint32_t i = 0; i < mender->open_count; i++)
        extend_search(mender, mender->open[i], NONE);
    uint32_t last = 0;
    for (;; last++) {
        assert(last < mender->steps.count); /* the ranks join every pair of a part */
        uint32_t c = mender->steps.at[last].channel;
        if (may_go_on(mender, c))
            break;
        extend_search(mender, mesh->channels.at[c].to, last);
    }
    for (; last != NONE; last = mender->steps.at[last].previous) {
        const struct channel *channel = &mesh->channels.at[mender->steps.at[last].channel];
        *entry(mender, channel->from) = channel->port;
        mender->switches[channel->from].open = false;
    }
    drop_closed(mender);
}

void mend_column(struct mender *mender, const struct column *column, const uint16_t *suspects,
                 uint32_t suspect_count)
{
    mender->column = *column;
    open_broken(mender, suspects, suspect_count);
    while (mender->open_count) {
        collect_offers(mender);
        while (accept_nearest(mender))
            continue;
        if (mender->open_count)
            force_way(mender);
    }
}
