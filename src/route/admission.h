/* Admits turns one by one, as long as they close no cycle, and keeps the mesh's ranks in step. */
#pragma once

#include "route/mesh.h"

struct admission {
    struct mesh *mesh;
    uint32_t *first_turn; /* by channel: where the states of the turns out of it start */
    uint8_t *states;
    uint32_t *by_rank;
    uint32_t *found; /* by the last search */
    bool *is_found;
};

/* Starts from the order of the mesh's ranks, and makes them distinct. */
void admission_init(struct admission *admission, struct mesh *mesh);
void admission_free(struct admission *admission);

/* False if the turn would close a cycle, or if more than `effort` channels would have to move. */
bool admission_admit(struct admission *admission, uint32_t in, uint32_t out, uint32_t effort);

/* Admits every turn between the mesh's spanning channels, which always can be done first. */
void admission_admit_spanning(struct admission *admission);
