/* The channel dependency graph of a set of tables, as the prover sees it.
 *
 * A channel is one direction of a link between switches, named by the port that it leaves by. A
 * turn joins a channel to one that some packet takes next. A cycle of turns is a credit loop. */
#pragma once

#include "fabric/tables.h"

struct port_indices {
    uint32_t *at; /* indices into fabric.ports */
    uint32_t count;
    uint32_t room;
};

/* All of it is indexed by the fabric's ports, which are too large to read in inner loops. */
struct turns {
    uint32_t port_count;
    uint32_t channel_count;
    uint32_t *next_switch; /* the switch index that a channel leads to; NONE for other ports */
    uint32_t switch_count;
    uint32_t *first_port; /* by switch index */
    uint8_t *last_number; /* by switch index: its highest port number */
    unsigned words;
    uint64_t *is_channel; /* `words` for each switch: a bit for each port number */
    uint64_t *bits;       /* `words` for each channel: the port numbers that follow it */
};

/* With no turns yet. A link marked `unrouted` counts only if `with_unrouted`. */
void turns_init(struct turns *turns, const struct fabric *fabric, bool with_unrouted);
void turns_free(struct turns *turns);

/* Adds the turns that `lids` take after leaving `switches`. Adds to `stops`, by switch index, how
 * many of those LIDs each switch sends into no channel. */
void turns_add_routes(struct turns *turns, const struct tables *tables, const uint32_t *switches,
                      uint32_t switch_count, const uint16_t *lids, uint32_t lid_count,
                      uint32_t *stops);

/* Of the same fabric. */
void turns_add_all(struct turns *turns, const struct turns *more);

uint64_t turns_count(const struct turns *turns);

/* True if there is a cycle. Its channels are then appended to `loop`. */
bool turns_find_loop(const struct turns *turns, struct port_indices *loop);

/* The channel that leaves a switch by a table's entry, or NONE. */
static inline uint32_t turns_channel(const struct turns *turns, uint32_t switch_index,
                                     unsigned number)
{
    if (number > turns->last_number[switch_index])
        return NONE;
    uint32_t port = turns->first_port[switch_index] + number;
    return turns->next_switch[port] == NONE ? NONE : port;
}

static inline uint64_t *turns_after(const struct turns *turns, uint32_t channel)
{
    return turns->bits + (size_t)channel * turns->words;
}

static inline void turns_add(struct turns *turns, uint32_t channel, unsigned next_number)
{
    turns_after(turns, channel)[next_number / 64] |= UINT64_C(1) << next_number % 64;
}

static inline bool turns_has(const struct turns *turns, uint32_t channel, unsigned next_number)
{
    return turns_after(turns, channel)[next_number / 64] >> next_number % 64 & 1;
}
