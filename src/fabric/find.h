/* Finds the node or port that a user names.
 *
 *   leaf03   "node7 HCA-1"   node7      name map entry, description or host name
 *   S-0002c90400001230                  a topology file's identifier
 *   0x0002c90400001230                  node or port GUID; also as sysfs writes it, with colons
 *   12   0xc                            LID
 *   0,1,17                              directed route from the fabric's origin
 *
 * Each may be followed by :PORT. */
#pragma once

#include "base/error.h"
#include "fabric/fabric.h"

struct found {
    uint32_t node;
    uint32_t port;     /* NONE if the name stands for the whole node */
    uint32_t end_port; /* the port's own; for a whole adapter, its first port that has a link */
};

/* An unknown or ambiguous name fails with a list of candidates. */
bool fabric_find(const struct fabric *fabric, const char *name, struct found *found,
                 struct error *error);
/* NONE on failure. */
uint32_t fabric_find_end_port(const struct fabric *fabric, const char *name, struct error *error);

/* A name that means something without a snapshot. */
struct locator {
    enum { LOCATOR_LID, LOCATOR_GUID, LOCATOR_ROUTE } kind;
    uint64_t value; /* the LID or the GUID */
    uint8_t hops;
    uint8_t route[MAX_HOPS + 1]; /* as in an SMP: the first hop is route[1] */
    uint32_t port;               /* the number after the colon, or NONE */
};

/* False for any other kind of name. */
bool locator_parse(struct locator *locator, const char *name);

/* The end port that answers to the LID, or NONE. It searches every port. */
uint32_t fabric_port_of_lid(const struct fabric *fabric, unsigned lid);
