/* Answers the SMPs that are addressed to a manager: SMInfo and traps. */
#pragma once

#include "sm/sweep.h"
#include "wire/notice.h"

/* Returns the notice of a trap, else NULL. `sweep` supplies keys, and may be NULL. */
const struct notice *agent_handle(struct mad_port *port, struct election *election,
                                  const struct sweep *sweep, const struct datagram *request);

/* Tells the master, by the trap for a changed priority, to look at this manager again. */
void agent_announce(struct mad_port *port, const struct fabric *fabric);
