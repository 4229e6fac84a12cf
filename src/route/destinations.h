/* Where each LID leaves the switches. */
#pragma once

#include "base/error.h"
#include "fabric/tables.h"

struct destination {
    uint32_t owner;        /* the end port; NONE for a LID that is not in use */
    uint32_t switch_index; /* NONE if no switch leads to it */
    uint8_t port;
    uint8_t offset; /* from the owner's first LID */
    bool is_host;
};

/* One for each entry in a row of `tables`, for the caller to free. NULL if LIDs overlap or do not
 * fit. */
struct destination *destinations_find(const struct fabric *fabric, const struct tables *tables,
                                      struct error *error);

/* Whether this is a port of an adapter or router that sends and receives data. A SHARP aggregation
 * node does not count: it is part of its switch. */
bool port_is_host(const struct fabric *fabric, const struct port *port);
