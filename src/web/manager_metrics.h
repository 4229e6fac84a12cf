#pragma once

#include "sm/manager.h"
#include "web/packed.h"

/* What `sm --listen` serves. */
struct packed *manager_metrics(const struct manager *manager);
