#pragma once

#include "sim/fault_operands.h"

struct fault_verb {
    const char *name;
    unsigned fewest;
    unsigned most;
    bool (*carry_out)(const struct order *order);
    const char *operands;
    const char *help;
};

/* Ends with a NULL name. */
extern const struct fault_verb fault_verbs[];
