/* Lists in option values: "A,A,..." and "A:B,A:B,...". */
#pragma once

#include <stdint.h>

#include "base/error.h"

struct pair {
    uint64_t first, second;
};

struct pair_form {
    const char *shape; /* for messages */
    struct pair most;  /* `second` is 0 for single numbers */
    unsigned room;
};

/* Returns how many there were, or 0 with an error. */
unsigned pairs_read(const char *text, const struct pair_form *form, struct pair *pairs,
                    struct error *error);
