/* Gives every end port a LID, moving as few as possible.
 *
 * A port in service keeps the LID that it has. Any other gets the one in the book, else the one
 * that it has, else the lowest free one. The LIDs of absent ports are given away last. */
#pragma once

#include "base/error.h"
#include "fabric/fabric.h"

enum { LMC_AS_FOUND = -1, LMC_MAX = 7 };

struct lid_entry {
    uint64_t guid;
    uint16_t lid;
    uint8_t lmc;
};

/* The LIDs given out so far, by port GUID. All zeros is an empty book. */
struct lid_book {
    ARRAY(struct lid_entry) entries;
    struct guid_map by_guid;
    uint64_t subnet_prefix; /* 0 if unknown */
    bool unsaved;
};

/* NULL if the port is not in the book. */
const struct lid_entry *lid_book_find(const struct lid_book *book, uint64_t guid);
/* A LID of 0 takes the port out. */
void lid_book_put(struct lid_book *book, struct lid_entry entry);
void lid_book_free(struct lid_book *book);

struct lid_options {
    int lmc;          /* of adapters and routers, or LMC_AS_FOUND */
    uint16_t top_lid; /* ports that do not fit below it get no LID; 0 for the subnet's own limit */
};

struct lid_move {
    uint32_t port;
    uint32_t rival; /* the port that also had the old LID and keeps it, or NONE */
    uint16_t old_lid;
};

struct lid_plan {
    ARRAY(struct lid_move) moves;
    uint32_t ports; /* that have a LID now */
    uint32_t added; /* of those, that had none */
    uint8_t lmc;    /* that a new adapter gets */
};

/* Sets `lid` and `lmc` in each switch and each linked end port, and brings the book up to date.
 * Fails, leaving the book alone, if a subnet has too few LIDs. Free the plan either way. */
bool lids_assign(struct fabric *fabric, struct lid_book *book, const struct lid_options *options,
                 struct lid_plan *plan, struct error *error);
void lid_plan_free(struct lid_plan *plan);
/* The same for a fabric that is only studied, and so has no book. */
bool lids_fill(struct fabric *fabric, int lmc, struct error *error);

/* True for an end port that has a LID and carries traffic, as last read. */
bool port_in_service(const struct fabric *fabric, const struct port *port);
