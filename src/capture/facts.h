/* What a filter can ask of a packet besides the fields of its tables. */
#pragma once

#include "capture/explain.h"

/* Values are compared as numbers. A packet may answer to two, as by a name and by its code. */
struct fact {
    const char *name;
    bool (*parse)(const char *text, uint64_t *value, struct error *error);
    bool (*find)(const struct packet *packet, uint64_t values[2]); /* false if it has none */
};

/* The last has no name. */
extern const struct fact packet_facts[];
