/* Puts the records of an SA table together from its RMPP segments. Each record comes out with the
 * segment in which it ends, so a table of any length takes the same memory. */
#pragma once

#include "base/guid_map.h"
#include "wire/sa.h"

/* One more takes the place of the transfer that began longest ago. */
enum { MOST_TRANSFERS = 4096 };

enum segment_order {
    SEGMENT_NEXT,
    SEGMENT_REPEATED, /* its records have been given */
    SEGMENT_EARLY,    /* one before it is missing; if that is sent again, so may this be */
};

struct records {
    enum segment_order order;
    uint64_t first; /* its index in the table */
    unsigned count;
    size_t stride;
    const uint8_t *bytes; /* until the next call */
    bool is_last;
    uint64_t total; /* if so, the number of records in the table */
};

/* All zeros is one that has seen nothing. */
struct reassembly {
    struct transfer *transfers;
    uint32_t begun;
    struct guid_map by_key;
    uint8_t joined[2 * SA_DATA_SIZE];
};

/* For a DATA segment numbered from 1, in which records of `size` bytes do not overlap. `key` names
 * its transfer, and is not 0. */
struct records reassemble(struct reassembly *reassembly, uint64_t key, const struct sa_mad *segment,
                          size_t size);

void reassembly_free(struct reassembly *reassembly);
