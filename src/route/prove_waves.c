#include "route/prove_waves.h"

#include <string.h>

#include "fabric/names.h"

/* One block of LIDs on one switch, before and after the wave in hand. */
struct versions {
    const uint8_t *ports[2];
    uint32_t block; /* plus one; stale if it is not the one in hand */
    uint32_t gathered_in;
};

struct replay {
    const struct wave_claim *claim;
    struct versions *switches;
    uint32_t block;
    uint32_t stamp;
};

/* A write, in the list of those to the same block. */
struct listed_write {
    const struct block_write *write;
    uint32_t wave;
};

static struct versions *versions_of(struct replay *replay, uint32_t s)
{
    struct versions *versions = &replay->switches[s];
    if (versions->block != replay->block + 1) {
        versions->block = replay->block + 1;
        versions->ports[0] = versions->ports[1] = held_block(replay->claim->held, s, replay->block);
    }
    return versions;
}

/* Adds the turns out of a switch, for every mixture of versions. */
static void gather(struct replay *replay, uint32_t s, struct turns *turns)
{
    struct versions *own = versions_of(replay, s);
    if (own->gathered_in == replay->stamp)
        return;
    own->gathered_in = replay->stamp;
    unsigned first_lane = replay->block ? 0 : 1;
    unsigned lanes = replay->claim->goal->top_lid + 1U - replay->block * LIDS_PER_BLOCK;
    for (unsigned version = own->ports[0] == own->ports[1]; version < 2; version++) {
        for (unsigned lane = first_lane; lane < lanes && lane < LIDS_PER_BLOCK; lane++) {
            uint32_t channel = turns_channel(turns, s, own->ports[version][lane]);
            if (channel == NONE)
                continue;
            uint32_t next = turns->next_switch[channel];
            const struct versions *far = versions_of(replay, next);
            for (unsigned other = far->ports[0] == far->ports[1]; other < 2; other++)
                if (turns_channel(turns, next, far->ports[other][lane]) != NONE)
                    turns_add(turns, channel, far->ports[other][lane]);
        }
    }
}

static void replay_wave(struct replay *replay, const struct listed_write *first,
                        const struct listed_write *end, struct turns *turns)
{
    replay->stamp++;
    for (const struct listed_write *at = first; at < end; at++)
        versions_of(replay, at->write->switch_index)->ports[1] = at->write->ports;
    for (const struct listed_write *at = first; at < end; at++) {
        uint32_t s = at->write->switch_index;
        gather(replay, s, turns);
        for (unsigned number = 1; number <= turns->last_number[s]; number++)
            if (turns_channel(turns, s, number) != NONE)
                gather(replay, turns->next_switch[turns->first_port[s] + number], turns);
    }
    for (const struct listed_write *at = first; at < end; at++)
        versions_of(replay, at->write->switch_index)->ports[0] = at->write->ports;
}

/* Blocks of LIDs do not affect each other, so each is replayed by itself. Fills `ends`, by block.
 */
static struct listed_write *list_by_block(const struct wave_claim *claim, uint32_t *ends)
{
    const struct wave *waves = claim->waves;
    for (uint32_t w = 0; w < claim->wave_count; w++)
        for (uint32_t i = 0; i < waves[w].count; i++)
            ends[waves[w].writes[i].block + 1]++;
    for (uint32_t block = 0; block < claim->goal->block_count; block++)
        ends[block + 1] += ends[block];
    struct listed_write *list = NEW_ARRAY(struct listed_write, ends[claim->goal->block_count]);
    for (uint32_t w = 0; w < claim->wave_count; w++)
        for (uint32_t i = 0; i < waves[w].count; i++)
            list[ends[waves[w].writes[i].block]++] = (struct listed_write){&waves[w].writes[i], w};
    return list;
}

static void replay_all(const struct wave_claim *claim, struct turns *clearing, struct turns *later)
{
    uint32_t *ends = NEW_ARRAY(uint32_t, claim->goal->block_count + 1);
    struct listed_write *list = list_by_block(claim, ends);
    struct replay replay = {.claim = claim,
                            .switches = NEW_ARRAY(struct versions, later->switch_count)};
    for (const struct listed_write *at = list; replay.block < claim->goal->block_count;
         replay.block++) {
        while (at < list + ends[replay.block]) {
            const struct listed_write *first = at;
            while (at < list + ends[replay.block] && at->wave == first->wave)
                at++;
            replay_wave(&replay, first, at, first->wave < claim->clearing_count ? clearing : later);
        }
    }
    free(replay.switches);
    free(list);
    free(ends);
}

bool prove_waves(const struct fabric *fabric, const struct wave_claim *claim,
                 const struct turns *old_turns, const struct proof *proof, struct error *error)
{
    struct turns clearing = {0};
    struct turns later;
    struct port_indices loop = {0};
    if (claim->clearing_count) {
        turns_init(&clearing, fabric, true);
        turns_add_all(&clearing, old_turns);
    }
    turns_init(&later, fabric, true);
    turns_add_all(&later, &proof->graph);
    replay_all(claim, &clearing, &later);

    bool proved = true;
    if (claim->clearing_count && turns_count(&clearing) != turns_count(old_turns))
        proved = FAIL(error, ERROR_FAULT, "the first writes would add turns to the old tables");
    else if (turns_find_loop(&later, &loop))
        proved =
            FAIL(error, ERROR_FAULT, "the order of writes could close a credit loop through %s",
                 link_name(fabric, &fabric->ports.at[loop.at[0]]).text);
    free(loop.at);
    turns_free(&clearing);
    turns_free(&later);
    return proved;
}
