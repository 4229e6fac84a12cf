/* The lists behind words.h. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "wire/format.h"

struct word {
    uint32_t value;
    const char *name;
};

struct vocabulary {
    const struct word *words; /* the last has no name */
    bool are_flags;           /* words of one bit combine */
    bool are_amounts;         /* 4 is not 4X, so a code must be written in hex */
};

extern const struct vocabulary vocabularies[WIRE_FORMAT_COUNT];
