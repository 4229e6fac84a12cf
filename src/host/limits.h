/* How much of each resource an adapter offers, from libibverbs. */
#pragma once

#include "host/adapters.h"

void adapters_ask_limits(struct adapters *adapters);
