/* `sa follow`: prints the SA's event Reports as they come. */
#pragma once

#include "query/records.h"

struct follow_options {
    uint64_t count;    /* ends after so many; 0 for never */
    uint64_t duration; /* the same */
    bool shows_keys;
    bool json;
};

/* `subscription` is a Set of InformInfo, which is taken back at the end. Returns the exit status.
 */
int sa_follow(struct query *query, struct record_request *subscription,
              const struct follow_options *options);
