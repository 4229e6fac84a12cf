#pragma once

#include "web/atlas.h"
#include "web/packed.h"

/* The nodes, the ports and the findings of the atlas's round. Only the `checked` kinds of finding
 * get a series, so that a 0 always means that there is none. */
struct packed *fabric_metrics(const struct atlas *atlas, uint64_t checked);
