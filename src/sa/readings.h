/* Attributes that no sweep keeps are read from the devices when a query needs them. So they cost
 * nothing until then, and show what the hardware holds. */
#pragma once

#include "sa/query.h"

enum { MOST_READINGS_A_QUERY = 16384, MOST_READINGS_KEPT = 4 * MOST_READINGS_A_QUERY };

/* The attribute, or NULL if the device has none to give, or if it has yet to be read: the query is
 * then told what it is missing. */
const void *readings_get(struct query *query, const struct port *port, uint16_t attribute,
                         uint32_t modifier);

/* Of what the query is missing. */
uint32_t readings_count_unasked(const struct query *query);
/* False if there is no room for them. Parked askers are woken once nothing is awaited. */
bool readings_send_for(struct query *query);

void readings_take(struct sa *sa, const struct errand *errand, const void *data);
void readings_clear(struct readings *readings);
