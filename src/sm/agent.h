/* Answers the SMPs that are addressed to a manager: SMInfo and traps. */
#pragma once

#include "sm/sweep.h"

/* Returns the LID of a node that has changed, or 0. `fabric` supplies keys, and may be NULL. */
uint16_t agent_handle(struct mad_port *port, struct election *election, const struct fabric *fabric,
                      const struct datagram *request);

/* Tells the master, by the trap for a changed priority, to look at this manager again. */
void agent_announce(struct mad_port *port, const struct fabric *fabric);
