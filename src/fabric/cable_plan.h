/* The cabling that somebody expects: from a saved topology, or from a table of node, port, node,
 * port as a spreadsheet saves it. */
#pragma once

#include "fabric/load.h"

enum { CABLE_PLAN_MAX_CABLES = 1 << 20 };

struct planned_device {
    char *name;
    uint64_t guid; /* from a topology; else 0 */
    uint8_t type;  /* the same */
    unsigned line; /* of a table: where it is first named */
};

struct planned_end {
    uint32_t device;
    uint8_t number;
    uint64_t port_guid; /* from a topology, for an adapter; else 0 */
};

struct planned_cable {
    struct planned_end ends[2];
    unsigned line; /* 0 in a topology */
};

/* All zeros is an empty plan. A table may list a cable twice, and a device under two names. */
struct cable_plan {
    const char *path; /* borrowed */
    ARRAY(struct planned_device) devices;
    ARRAY(struct planned_cable) cables;
};

/* `notes` may be NULL. On failure the plan is left empty. */
bool cable_plan_read(struct cable_plan *plan, const char *path, const struct load_notes *notes,
                     struct error *error);
void cable_plan_free(struct cable_plan *plan);
