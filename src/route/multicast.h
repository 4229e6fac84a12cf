/* Multicast trees that form no credit loop with one routing's unicast tables.
 *
 * The trees are a function of the routing and the members, whatever the order of joins and leaves.
 * So after a new routing, make new trees and set every member again: only branches that the change
 * touched come out different. */
#pragma once

#include "route/prove.h"
#include "route/route.h"

/* A sender's switch is on the tree, but nothing is forwarded to its port. */
enum multicast_role { MULTICAST_OUTSIDER, MULTICAST_SENDER, MULTICAST_RECEIVER };

/* One datagram of a switch's multicast table: 32 MLIDs by 16 ports. */
struct multicast_block {
    uint32_t switch_index;
    uint16_t block;   /* from the first MLID */
    uint8_t position; /* the group of 16 ports */
};

struct multicast_blocks {
    struct multicast_block *at;
    uint32_t count;
    uint32_t room;
};

struct multicast;

/* With no members. Both arguments must outlast it. */
struct multicast *multicast_new(const struct fabric *fabric, const struct routing *routing);
/* NULL is fine. */
void multicast_free(struct multicast *multicast);

/* Grafts or prunes one branch, in time proportional to its length. `port` is the index of an end
 * port; one that hangs on no switch is ignored. Setting the same role again changes nothing. */
void multicast_set(struct multicast *multicast, uint16_t mlid, uint32_t port,
                   enum multicast_role role);

/* Proves what has changed since the last call together with the unicast tables, whose `proof` it
 * extends, and appends each block that may have changed to `changed`, once. False for a credit
 * loop: nothing is then to be written. */
bool multicast_commit(struct multicast *multicast, struct proof *proof,
                      struct multicast_blocks *changed, struct error *error);

/* What the block is to hold. */
void multicast_read(const struct multicast *multicast, struct multicast_block block,
                    struct multicast_table *table);

/* Within one routing, blocks may be written in any order. From any other tables to these, the order
 * that is free of loops after every write is:
 *   1. write what this function leaves of each block that the switches hold (zeros, if unknown);
 *   2. when all those are confirmed, move the unicast tables, and write no multicast meanwhile;
 *   3. write the blocks that still differ from multicast_read.
 * It clears in `held` the ports that the block is not to have, and returns whether there were any.
 */
bool multicast_prune(const struct multicast *multicast, struct multicast_block block,
                     struct multicast_table *held);
