/* Matches SA records against a query, by the rows that its component mask selects.
 *
 * A row matches when it is equal, except that reserved rows always match, text ends at its first
 * zero, and a row behind a selector (MTU, rate, lifetime) is compared as the selector says.
 * What a table cannot know is the caller's, who takes that bit out of the mask: that a LID stands
 * for its port's whole LMC range, and that some components are inputs rather than filters. */
#pragma once

#include "wire/sa.h"

enum { WIRE_MAX_COMPARISONS = 3 };

struct wire_comparison {
    uint16_t offset;
    uint16_t bits;
    enum wire_format format;
    enum selector selector;
    uint8_t wanted;
};

struct wire_match {
    uint8_t want[SA_DATA_SIZE];
    uint8_t care[SA_DATA_SIZE];
    uint16_t first; /* the bytes that `care` has bits in, up to `end` */
    uint16_t end;
    struct wire_comparison comparisons[WIRE_MAX_COMPARISONS];
    unsigned comparison_count;
};

/* Once a query. The rows in `subsets`, such as CapabilityMask under modifier bit 31, match a
 * record that has at least the query's bits. */
void wire_match_compile(struct wire_match *match, const struct wire_layout *layout,
                        const void *query, uint64_t mask, uint64_t subsets);

bool wire_matches(const struct wire_match *match, const void *record);

/* Whether a value is as a selector asks. Rates go by speed, not by code. SELECT_BEST takes any. */
bool selector_accepts(enum wire_format format, enum selector selector, unsigned wanted,
                      unsigned value);
