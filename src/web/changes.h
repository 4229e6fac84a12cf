/* Events from how a round's topology differs from the one before. */
#pragma once

#include "web/atlas.h"

/* `was` is the same node or port in the old atlas, or NULL. */
void tell_node_changes(struct atlas *atlas, const struct node *node, const struct atlas *old,
                       const struct node *was);
void tell_link_changes(struct atlas *atlas, const struct port *port, const struct atlas *old,
                       const struct port *was, enum link_condition before);
