/* Finds the I/O controllers, such as SRP targets, that device management shows on a fabric. */
#pragma once

#include "health/findings.h"
#include "query/query.h"
#include "wire/device.h"

struct storage_target {
    uint32_t port; /* in the query's scan */
    unsigned slot;
    struct io_controller profile;
    ARRAY(struct service_entry) services;
};

/* All zeros is an empty list. */
struct storage {
    ARRAY(struct storage_target) targets;
    struct findings gaps; /* what could not be asked */
};

/* Fails only if the fabric cannot be scanned, or is not up. Free it either way. */
bool storage_find(struct storage *storage, struct query *query, struct error *error);
void storage_free(struct storage *storage);
