/* ServiceRecord. A service belongs to the port in its GID, or else to the one that registered it.
 */
#pragma once

#include "sa/ledger.h"

/* As it is saved: with what is left of the lease, and the key's digest in place of the key. */
struct service_record service_save(const struct service *service, uint64_t now);
struct service service_load(const struct service_record *saved, uint64_t now);

void services_expire(struct ledger *ledger, struct client *client, uint64_t now);
