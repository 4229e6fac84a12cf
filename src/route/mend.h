/* Gives a route to the switches that lack one for a destination, within the ranks of the channels.
 *
 * Among the shortest ways a switch keeps its port if it can, and else chooses by a hash. So the
 * displaced routes spread out, and a second fault does not reshuffle those of the first. */
#pragma once

#include "route/mesh.h"

/* One destination's entries: rows[s][index] for switch s. */
struct column {
    uint8_t *const *rows;
    size_t index;
    uint32_t home;
    uint64_t key; /* names the destination in hashes */
};

/* Scratch space for one thread. */
struct mender;

struct mender *mender_new(const struct mesh *mesh);
/* NULL is fine. */
void mender_free(struct mender *mender);

/* Reroutes those of `suspects` whose entry is missing, dead or leads into a forbidden turn, and the
 * switches that route through them. The entries of all others must be sound. Switches that cannot
 * reach the destination get NO_ROUTE. */
void mend_column(struct mender *mender, const struct column *column, const uint16_t *suspects,
                 uint32_t suspect_count);
