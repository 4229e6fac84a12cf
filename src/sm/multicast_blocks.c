#include "sm/multicast_blocks.h"

struct switch_blocks switch_blocks_for(const struct node *node, bool is_blank)
{
    unsigned mlids = switch_info_multicast_fdb_cap(&node->switch_info);
    if (mlids > LID_PERMISSIVE - LID_FIRST_MULTICAST)
        mlids = LID_PERMISSIVE - LID_FIRST_MULTICAST;
    return (struct switch_blocks){
        .block_count = (uint16_t)((mlids + MLIDS_PER_BLOCK - 1) / MLIDS_PER_BLOCK),
        .positions = (uint8_t)(node->port_count / PORTS_PER_MASK + 1),
        .rest_is_zero = is_blank,
    };
}

void switch_blocks_free(struct switch_blocks *blocks)
{
    ARRAY_FREE(blocks->slots);
    ARRAY_FREE(blocks->queue);
}

void switch_blocks_queue(struct switch_blocks *blocks, unsigned slot)
{
    struct held_block *held = &blocks->slots.at[slot];
    /* One that is in flight is queued when its reply comes, so two Sets never race. */
    if (!held->queued && !held->in_flight)
        ARRAY_PUSH(blocks->queue, (uint16_t)slot);
    held->queued = true;
    held->deferred = false;
}

void switch_blocks_touch(struct switch_blocks *blocks, unsigned block, unsigned position)
{
    if (block >= blocks->block_count)
        return;
    unsigned first = block * blocks->positions;
    while (blocks->slots.count < first + blocks->positions)
        ARRAY_PUSH(blocks->slots, (struct held_block){.known = blocks->rest_is_zero});
    for (unsigned i = 0; i < blocks->positions; i++)
        if (i == position || !blocks->slots.at[first + i].known)
            switch_blocks_queue(blocks, first + i);
}

bool switch_blocks_recall(struct switch_blocks *blocks)
{
    blocks->failing = false;
    for (unsigned slot = 0; slot < blocks->slots.count; slot++)
        if (blocks->slots.at[slot].deferred)
            switch_blocks_queue(blocks, slot);
    return blocks->queue.count > 0;
}

void switch_blocks_review(struct switch_blocks *blocks)
{
    static const struct multicast_table empty;
    blocks->queue.count = 0;
    blocks->failing = false;
    for (unsigned slot = 0; slot < blocks->slots.count; slot++) {
        struct held_block *held = &blocks->slots.at[slot];
        held->known &= !held->in_flight;
        held->queued = held->in_flight = held->deferred = false;
        if (!held->known || memcmp(&held->table, &empty, sizeof empty) != 0)
            switch_blocks_queue(blocks, slot);
    }
}
