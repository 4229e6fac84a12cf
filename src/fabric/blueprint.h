/* The cabling of a built-in shape, light enough to damage before it becomes a fabric. */
#pragma once

#include "base/error.h"
#include "base/random.h"
#include "fabric/fabric.h"

struct blueprint_switch {
    char name[40];
    unsigned ports_used;
    bool has_host;
    bool removed;
    uint32_t first_port; /* in the fabric, once built */
};

struct blueprint_end {
    uint32_t owner; /* into blueprint.switches */
    unsigned number;
};

struct blueprint_host {
    char name[40];
    struct blueprint_end plug;
};

struct blueprint_trunk {
    struct blueprint_end a, b;
};

struct blueprint {
    ARRAY(struct blueprint_switch) switches;
    ARRAY(struct blueprint_host) hosts;
    ARRAY(struct blueprint_trunk) trunks;
    struct random random;
};

struct shape_options {
    uint64_t seed;
    double cut_link_percent;
    uint64_t cut_switches;
    uint64_t stray_hosts;
    bool sharp;
};

/* Returns its index. Cables take the next free port at each end, so hosts come first. */
__attribute__((format(printf, 3, 4))) uint32_t
blueprint_add_switch(struct blueprint *blueprint, unsigned hosts, const char *format, ...);
void blueprint_cable(struct blueprint *blueprint, uint32_t a, uint32_t b);
void blueprint_shuffle(struct blueprint *blueprint, uint32_t *items, uint32_t count);

bool blueprint_check_size(uint64_t switches, uint64_t hosts, uint64_t radix, struct error *error);
bool blueprint_build(struct blueprint *blueprint, const struct shape_options *options,
                     struct fabric *fabric, struct error *error);
void blueprint_free(struct blueprint *blueprint);
