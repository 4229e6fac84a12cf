/* Judges the multicast trees that the switches really hold, one block of MLIDs at a time. */
#pragma once

#include "health/findings.h"
#include "scan/scan.h"

/* One block of every switch's table. */
struct multicast_block {
    uint16_t first_mlid;
    uint32_t *ports;  /* by port index: a bit for each MLID of the block that leaves by it */
    uint32_t *in_use; /* by switch index: the same for any of its ports */
    bool *unread;     /* by switch index */
};

_Static_assert(MLIDS_PER_BLOCK == 32, "a block's MLIDs are the bits of a uint32_t");

static inline bool multicast_leaves_by(const struct multicast_block *block, uint32_t port,
                                       unsigned mlid)
{
    return block->ports[port] >> (mlid - block->first_mlid) & 1;
}

/* `members` are end ports that the SA knows to receive the group; it may know only some. */
void check_multicast_tree(struct findings *findings, const struct scan *scan,
                          const struct multicast_block *block, unsigned mlid,
                          const uint32_t *members, uint32_t member_count);
