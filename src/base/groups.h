/* Disjoint sets of indices (union-find). */
#pragma once

#include <stdbool.h>

#include "base/alloc.h"

/* Each index in a group of its own. Release with free(). */
static inline uint32_t *groups_new(uint32_t count)
{
    uint32_t *groups = NEW_ARRAY(uint32_t, count);
    for (uint32_t i = 0; i < count; i++)
        groups[i] = i;
    return groups;
}

static inline uint32_t groups_leader(uint32_t *groups, uint32_t member)
{
    while (groups[member] != member)
        member = groups[member] = groups[groups[member]];
    return member;
}

/* The leader of `a` leads both. False if they were one group already. */
static inline bool groups_join(uint32_t *groups, uint32_t a, uint32_t b)
{
    a = groups_leader(groups, a);
    b = groups_leader(groups, b);
    groups[b] = a;
    return a != b;
}
