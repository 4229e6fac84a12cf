#include "route/turns.h"

#include <endian.h>
#include <string.h>

#include "base/parallel.h"

/* A job reads one stretch of LIDs in the rows of a few switches and their neighbours, so that the
 * stretch stays in the cache from job to job. */
enum { LIDS_PER_JOB = 4096, SWITCHES_PER_JOB = 32 };
/* Not a power of two, which would crowd the rows into a few sets of the cache. */
enum { SEEN_STRIDE = 256 + 64 };

void turns_init(struct turns *turns, const struct fabric *fabric, bool with_unrouted)
{
    *turns = (struct turns){
        .port_count = fabric->ports.count,
        .next_switch = NEW_ARRAY(uint32_t, fabric->ports.count),
        .switch_count = fabric->switches.count,
        .first_port = NEW_ARRAY(uint32_t, fabric->switches.count),
        .last_number = NEW_ARRAY(uint8_t, fabric->switches.count),
        .words = 1,
    };
    uint32_t *switch_of = NEW_ARRAY(uint32_t, turns->port_count);
    memset(switch_of, 0xff, turns->port_count * sizeof *switch_of);
    memset(turns->next_switch, 0xff, turns->port_count * sizeof *turns->next_switch);
    for (uint32_t s = 0; s < turns->switch_count; s++) {
        const struct node *node = fabric_switch(fabric, s);
        turns->first_port[s] = node->first_port;
        turns->last_number[s] = node->port_count;
        if (node->port_count / 64U >= turns->words)
            turns->words = node->port_count / 64U + 1;
        for (unsigned number = 1; number <= node->port_count; number++)
            switch_of[node->first_port + number] = s;
    }
    turns->is_channel = NEW_ARRAY(uint64_t, (size_t)turns->switch_count * turns->words);
    for (uint32_t index = 0; index < turns->port_count; index++) {
        const struct port *port = &fabric->ports.at[index];
        if (switch_of[index] == NONE || port->peer == NONE || (port->unrouted && !with_unrouted))
            continue;
        if ((turns->next_switch[index] = switch_of[port->peer]) == NONE)
            continue;
        turns->channel_count++;
        turns->is_channel[switch_of[index] * turns->words + port->number / 64] |=
            UINT64_C(1) << port->number % 64;
    }
    free(switch_of);
    turns->bits = NEW_ARRAY(uint64_t, (size_t)turns->port_count * turns->words);
}

void turns_free(struct turns *turns)
{
    free(turns->next_switch);
    free(turns->first_port);
    free(turns->last_number);
    free(turns->is_channel);
    free(turns->bits);
    *turns = (struct turns){0};
}

struct gathering {
    struct turns *turns;
    const struct tables *tables;
    const uint16_t *lids;
    uint32_t lid_count;
    const uint32_t *switches;
    uint32_t switch_count;
    uint32_t *stops;
    uint32_t groups;                     /* of switches */
    uint8_t *seen[PARALLEL_MAX_THREADS]; /* a byte for each pair of port numbers */
};

/* Turns the first `count` bytes, each 0 or 1, into bits. */
static uint64_t pack_bits(const uint8_t *bytes, unsigned count)
{
    uint64_t bits = 0;
    for (unsigned at = 0; at < count && at < 64; at += 8) {
        uint64_t eight;
        memcpy(&eight, bytes + at, sizeof eight);
        bits |= le64toh(eight) * UINT64_C(0x0102040810204080) >> 56 << at;
    }
    return bits;
}

static void gather_switch(const struct gathering *work, uint32_t s, const uint16_t *lids,
                          uint32_t count, uint8_t *seen)
{
    struct turns *turns = work->turns;
    const uint8_t *row = tables_row(work->tables, s);
    const uint8_t *next_row[256];
    uint32_t is_stop[256];
    for (unsigned number = 0; number < 256; number++) {
        next_row[number] = row;
        is_stop[number] = 1;
    }
    const uint32_t *next_switch = turns->next_switch + turns->first_port[s];
    for (unsigned number = 1; number <= turns->last_number[s]; number++) {
        if (next_switch[number] == NONE)
            continue;
        next_row[number] = tables_row(work->tables, next_switch[number]);
        is_stop[number] = 0;
        memset(seen + number * SEEN_STRIDE, 0, turns->words * (size_t)64);
    }

    uint32_t stops = 0;
#pragma GCC unroll 4
    for (uint32_t i = 0; i < count; i++) {
        size_t lid = lids[i];
        size_t number = row[lid];
        seen[number * SEEN_STRIDE + next_row[number][lid]] = 1;
        stops += is_stop[number];
    }
    __atomic_fetch_add(&work->stops[s], stops, __ATOMIC_RELAXED);

    for (unsigned number = 1; number <= turns->last_number[s]; number++) {
        if (is_stop[number])
            continue;
        uint64_t *after = turns_after(turns, turns->first_port[s] + number);
        unsigned numbers = turns->last_number[next_switch[number]] + 1U;
        for (unsigned at = 0; at < numbers; at += 64) {
            uint64_t bits = pack_bits(seen + number * SEEN_STRIDE + at, numbers - at);
            bits &= turns->is_channel[next_switch[number] * turns->words + at / 64];
            if (bits & ~__atomic_load_n(&after[at / 64], __ATOMIC_RELAXED))
                __atomic_fetch_or(&after[at / 64], bits, __ATOMIC_RELAXED);
        }
    }
}

static void gather_job(void *context, uint32_t job, unsigned worker)
{
    struct gathering *work = context;
    uint32_t first_lid = job / work->groups * LIDS_PER_JOB;
    uint32_t left = work->lid_count - first_lid;
    uint32_t first = job % work->groups * SWITCHES_PER_JOB;
    if (!work->seen[worker])
        work->seen[worker] = NEW_ARRAY(uint8_t, (size_t)256 * SEEN_STRIDE);
    for (uint32_t i = first; i < first + SWITCHES_PER_JOB && i < work->switch_count; i++)
        gather_switch(work, work->switches[i], work->lids + first_lid,
                      left < LIDS_PER_JOB ? left : LIDS_PER_JOB, work->seen[worker]);
}

void turns_add_routes(struct turns *turns, const struct tables *tables, const uint32_t *switches,
                      uint32_t switch_count, const uint16_t *lids, uint32_t lid_count,
                      uint32_t *stops)
{
    struct gathering work = {
        .turns = turns,
        .tables = tables,
        .switches = switches,
        .switch_count = switch_count,
        .lids = lids,
        .lid_count = lid_count,
        .stops = stops,
        .groups = (switch_count + SWITCHES_PER_JOB - 1) / SWITCHES_PER_JOB,
    };
    uint32_t stretches = (lid_count + LIDS_PER_JOB - 1) / LIDS_PER_JOB;
    parallel_for(0, stretches * work.groups, gather_job, &work);
    for (unsigned worker = 0; worker < PARALLEL_MAX_THREADS; worker++)
        free(work.seen[worker]);
}

void turns_add_all(struct turns *turns, const struct turns *more)
{
    for (size_t word = 0; word < (size_t)turns->port_count * turns->words; word++)
        turns->bits[word] |= more->bits[word];
}

uint64_t turns_count(const struct turns *turns)
{
    uint64_t count = 0;
    for (size_t word = 0; word < (size_t)turns->port_count * turns->words; word++)
        count += (uint64_t)__builtin_popcountll(turns->bits[word]);
    return count;
}

/* A channel after `channel` that is not among the `cleared` ones of its switch, or NONE. */
static uint32_t next_uncleared(const struct turns *turns, const uint64_t *cleared, uint32_t channel)
{
    uint32_t s = turns->next_switch[channel];
    for (unsigned word = 0; word < turns->words; word++) {
        uint64_t open = turns_after(turns, channel)[word] & ~cleared[s * turns->words + word];
        if (open)
            return turns->first_port[s] + word * 64 + (unsigned)__builtin_ctzll(open);
    }
    return NONE;
}

/* Depth first. A channel is cleared once all that follow it are, so meeting one that was entered
 * and is not cleared closes a cycle. */
bool turns_find_loop(const struct turns *turns, struct port_indices *loop)
{
    uint64_t *cleared = NEW_ARRAY(uint64_t, (size_t)turns->switch_count * turns->words);
    bool *entered = NEW_ARRAY(bool, turns->port_count);
    uint32_t *path = NEW_ARRAY(uint32_t, turns->channel_count + 1);
    uint32_t depth = 0;
    uint32_t closing = NONE;
    for (uint32_t start = 0; start < turns->port_count && closing == NONE; start++) {
        if (turns->next_switch[start] == NONE)
            continue;
        /* The start is not marked: the search may come to it again, and clears it then. */
        path[0] = start;
        for (depth = 1; depth && closing == NONE;) {
            uint32_t next = next_uncleared(turns, cleared, path[depth - 1]);
            if (next == NONE && --depth) {
                uint32_t s = turns->next_switch[path[depth - 1]];
                uint32_t number = path[depth] - turns->first_port[s];
                cleared[s * turns->words + number / 64] |= UINT64_C(1) << number % 64;
            } else if (next != NONE && entered[next]) {
                closing = next;
            } else if (next != NONE) {
                entered[next] = true;
                path[depth++] = next;
            }
        }
    }
    if (closing != NONE) {
        uint32_t first = depth - 1;
        while (path[first] != closing)
            first--;
        for (; first < depth; first++)
            ARRAY_PUSH(*loop, path[first]);
    }
    free(cleared);
    free(entered);
    free(path);
    return closing != NONE;
}
