/* The ledger as bytes, for another manager or a later run. */
#pragma once

#include "sa/ledger.h"

void saved_write(const struct ledger *ledger, struct buffer *bytes, uint64_t now);

/* Into an empty ledger, which is to be freed on failure. It trusts nothing in the bytes. */
bool saved_read(struct ledger *ledger, const uint8_t *bytes, size_t length, uint64_t now,
                struct error *error);
