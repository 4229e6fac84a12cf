#pragma once

#include "sim/fault_operands.h"

struct fault_verb {
    const char *name;
    const char *operands; /* for messages */
    unsigned fewest;
    unsigned most;
    bool (*carry_out)(const struct order *order);
};

/* Ends with a NULL name. */
extern const struct fault_verb fault_verbs[];
