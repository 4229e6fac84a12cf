/* What only the running kernel can tell of its adapters. */
#pragma once

#include "host/adapters.h"

/* The queue pairs, completion queues, memory regions and so on that are in use. */
void adapters_ask_resources(struct adapters *adapters);

/* From devlink, which takes CAP_NET_ADMIN. */
void adapters_ask_eswitch(struct adapters *adapters);
