/* Admits turns one by one, as long as they close no cycle, and keeps the mesh's ranks in step. */
#pragma once

#include "route/mesh.h"

/* A set of links is `words` of bits, one for each of a switch's channels in their order. */
struct admission {
    struct mesh *mesh;
    unsigned words;
    /* By channel: sets of the links from which a packet may turn into it, and may not. */
    uint64_t *admitted;
    uint64_t *refused;
    /* By channel: a ring by rank, closed by one more. Ranks are far apart, to leave room for moves.
     */
    uint32_t *below;
    uint32_t *above;

    /* Of the last search. */
    uint32_t *found;
    uint64_t *keys; /* for sorting */
    uint64_t *seen; /* a set for each switch */
};

/* Starts from the order of the mesh's ranks, and makes them distinct. */
void admission_init(struct admission *admission, struct mesh *mesh);
void admission_free(struct admission *admission);

/* False if the turn would close a cycle, or if more than `effort` channels would have to move. */
bool admission_admit(struct admission *admission, uint32_t in, uint32_t out, uint32_t effort);

/* Admits every turn between the mesh's spanning channels, which always can be done first. */
void admission_admit_spanning(struct admission *admission);
