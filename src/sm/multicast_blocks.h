/* What one switch's multicast table holds, and which of its blocks are still to be looked at. */
#pragma once

#include "fabric/fabric.h"

struct held_block {
    struct multicast_table table;
    bool known;
    bool queued;
    bool in_flight;
    bool deferred; /* until the trees may be grafted, or the switch is tried again */
};

/* A slot is a block and a position in it, in order of block. */
struct switch_blocks {
    ARRAY(struct held_block) slots;
    ARRAY(uint16_t) queue;
    uint16_t block_count; /* that the switch has */
    uint8_t positions;
    bool rest_is_zero; /* the slots past the array: else they are not known */
    bool failing;
};

/* With `is_blank`, it has been reset and not written since. */
struct switch_blocks switch_blocks_for(const struct node *node, bool is_blank);
void switch_blocks_free(struct switch_blocks *blocks);

/* Queues the position, and any other of the block that might hold a stale branch. */
void switch_blocks_touch(struct switch_blocks *blocks, unsigned block, unsigned position);
void switch_blocks_queue(struct switch_blocks *blocks, unsigned slot);

/* Moves what is deferred to the queue. True if the queue then has anything. */
bool switch_blocks_recall(struct switch_blocks *blocks);

/* For a new set of trees: gives up on what is in flight, and queues all that is not known to be
 * zero. */
void switch_blocks_review(struct switch_blocks *blocks);
