/* Keeps the switches' multicast tables equal to the trees, writing only the blocks that differ.
 *
 * Joins are written as they come, between sweeps and during them. Only while a sweep moves the
 * unicast tables are they held back: it prunes first, and they are grafted afterwards, as
 * route/multicast.h demands. */
#pragma once

#include "route/multicast.h"
#include "sm/sweep.h"

struct multicast_writer;

struct multicast_writer *multicast_writer_create(const struct sweep_context *context);
void multicast_writer_destroy(struct multicast_writer *writer);

/* For a manager that is no longer master: forgets the trees and what the switches hold. */
void multicast_writer_stop(struct multicast_writer *writer);

/* Changes over to the routes of a sweep that has yet to write them, with no members. Set them all,
 * then have the sweep prune. Of a switch whose table is not known, at least `blocks` are read. */
void multicast_writer_adopt(struct multicast_writer *writer, struct sweep *sweep, uint32_t blocks);
/* Runs in the sweep's own pass. False if there is nothing to send. */
bool multicast_writer_prune(struct multicast_writer *writer);
/* Once the sweep's routes are in place. */
void multicast_writer_resume(struct multicast_writer *writer);

void multicast_writer_set(struct multicast_writer *writer, uint16_t mlid, uint64_t port_guid,
                          enum multicast_role role);

/* Returns when to call again, unless a reply comes first. */
uint64_t multicast_writer_run(struct multicast_writer *writer, uint64_t now, bool more_to_come);

/* What the switch holds, or NULL if that is nothing or not known. */
const struct multicast_table *multicast_writer_block(const struct multicast_writer *writer,
                                                     uint64_t switch_guid, unsigned block,
                                                     unsigned position);

struct multicast_counts {
    uint64_t blocks_written;
    uint64_t blocks_read;
    uint64_t failures;
    bool is_settled; /* every switch holds what the members need */
};

struct multicast_counts multicast_writer_counts(const struct multicast_writer *writer);

/* Opens a switch's whole table, so that no later group needs a Set(SwitchInfo), which would race
 * with a sweep's. True if that changed `info`. */
bool multicast_plan_top(const struct sweep *sweep, const struct node *node,
                        struct switch_info *info);
