/* Sets of numbers, written as "7-9, 11". */
#pragma once

#include "base/alloc.h"
#include "base/error.h"

struct range {
    uint64_t first, last;
};

struct ranges {
    ARRAY(struct range) list; /* once settled: in order, and apart */
};

void ranges_add(struct ranges *ranges, uint64_t first, uint64_t last);
/* Adds what the text names, and spoils the text. */
bool ranges_read(struct ranges *ranges, char *text, uint64_t most, struct error *error);
/* The same for P_Keys, without their membership bit. */
bool ranges_read_pkeys(struct ranges *ranges, char *text, struct error *error);
/* Due after the last addition, and before the first question. */
void ranges_settle(struct ranges *ranges);
bool ranges_hold(const struct ranges *ranges, uint64_t value);
