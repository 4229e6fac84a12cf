/* Up/down order: the simplest ranking of channels that joins every pair of switches.
 *
 * Switches are put in a sequence in which each, but the first of its part, follows a neighbour. A
 * hop to an earlier switch goes *in*, and one to a later switch goes *out*. The ranks forbid only
 * an in hop after an out hop. */
#pragma once

#include "route/mesh.h"

/* Builds the sequence by taking, again and again, the first switch in `precedence` that has a
 * neighbour already taken. Sets the ranks, and returns the sequence for the caller to free. */
uint16_t *order_rank_channels(struct mesh *mesh, const uint16_t *precedence);

/* The same for a fabric that may have more than the `known` switches of `precedence`. New ones
 * come last, so that they change nothing for the others. */
void order_rerank(const uint16_t *precedence, uint32_t known, struct mesh *now);

/* The rank that the order gives to a link between these switches. */
static inline uint32_t order_rank(const struct mesh *mesh, uint32_t from, uint32_t to)
{
    uint32_t position = mesh->position[from];
    return mesh->position[to] < position ? mesh->switches.count - 1 - position
                                         : mesh->switches.count + position;
}

static inline bool order_goes_out(const struct mesh *mesh, uint32_t channel)
{
    return mesh->rank[channel] >= mesh->switches.count;
}
