/* Links: how they train, and what their two ends show and report when they come and go. */
#pragma once

#include "sim/state.h"

/* Shows a trained link in PortInfo. */
void link_show(struct device_port *port, unsigned width, enum link_speed speed);

/* Brings a link that is down to Init, if its cable and both its ends allow. In both calls,
 * `requested` says that a manager asked this port for the change, so only the far end reports it.
 */
void link_train(struct sim *sim, struct device_port *port, bool requested);
void link_drop(struct sim *sim, struct device_port *port, bool requested);

/* Drops a link as a failure does, so that both ends count it. */
void link_fail(struct sim *sim, struct device_port *port, bool requested);

static inline bool link_is_up(const struct sim *sim, const struct device_port *port)
{
    return sim->hops[index_of(sim, port)].far_number != 0;
}
