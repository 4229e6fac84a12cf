/* What the cc_ options ask of switches and adapters, ready to send. */
#pragma once

#include "policy/config.h"
#include "wire/congestion.h"

enum { DELAYS_PER_BLOCK = 64, MOST_DELAY_BLOCKS = 4 };

struct congestion_plan {
    struct switch_congestion switches;
    struct ca_congestion adapters;
    struct congestion_table delays[MOST_DELAY_BLOCKS];
    uint8_t delay_blocks;
};

bool congestion_plan_read(struct congestion_plan *plan, const struct config *config,
                          struct error *error);
