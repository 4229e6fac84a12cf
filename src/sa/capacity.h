/* The MTU and rate that ports and paths allow, and what a query's selectors make of them. */
#pragma once

#include "sa/view.h"

enum { UNACHIEVABLE = UINT8_MAX };

struct capacity capacity_of_end(const struct fabric *fabric, const struct port *port);
void capacity_sum_up_trunks(struct view *view);

/* What holds in both directions between two LIDs of these ports. False if a route is broken. */
bool capacity_of_path(const struct view *view, const struct end *source, uint16_t source_lid,
                      const struct end *destination, uint16_t destination_lid,
                      struct capacity *capacity);

/* The code of the fastest rate that is no more than this and that hosts understand. */
uint8_t capacity_rate(const struct view *view, uint32_t megabits);

/* The highest MTU, rate or lifetime up to `best` that the selector accepts, or UNACHIEVABLE. */
uint8_t capacity_select(enum wire_format format, enum selector selector, unsigned wanted,
                        unsigned best);
