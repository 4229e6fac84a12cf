#pragma once

#include "base/out.h"
#include "host/adapters.h"

/* Writes what is known of the adapter, and why the kernel would not tell the rest, into an open
 * object. */
void adapter_out(struct out *out, const struct adapter *adapter, bool with_limits);
