/* The nodes in a capture, with the counts of each. It learns their names, and which routes and LIDs
 * lead to the same one, from the replies that pass. */
#pragma once

#include "base/alloc.h"
#include "capture/explain.h"

/* Further ones are counted together, as the first. */
enum { MOST_PARTIES = 65535 };

struct tally {
    uint64_t requests; /* retries apart */
    uint64_t retries;
    uint64_t unanswered;
    uint64_t errors;
    uint64_t waited; /* for all that were answered */
    uint64_t longest;
};

void tally_add(struct tally *sum, const struct tally *more);

struct party {
    uint64_t guid;      /* 0 while it is not known */
    struct tally asked; /* of it */
    uint64_t sent;      /* packets that are not replies */
    uint64_t traps;
    uint16_t lid;
    bool is_adapter;
    bool is_described;
    union {
        struct address address;
        char description[sizeof(struct node_description)];
    };
};

/* All zeros is an empty one. */
struct roster {
    ARRAY(struct party) parties;
    uint32_t *by_lid;         /* an index, or 0 */
    struct guid_map by_guid;  /* and by the address of those that have none */
    struct guid_map by_route; /* with the program that used it, since each has its own origin */
};

/* Valid until the next call. */
struct party *roster_find(struct roster *roster, const struct address *address, uint64_t tid);

void roster_learn(struct roster *roster, const struct packet *packet);
void roster_free(struct roster *roster);
