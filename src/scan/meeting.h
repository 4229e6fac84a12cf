/* The half of discovery that decides who has answered a probe: a new node, a known one, or an
 * impostor with a known one's GUID. */
#pragma once

#include "scan/discovery.h"

void meet_origin(struct discovery *discovery, const struct node_info *info);

/* `info` is NULL if nothing answered. */
void meet_beyond(struct discovery *discovery, uint32_t port, const struct node_info *info);

/* Whether it names a node, and a port of it to have come in by. */
bool node_info_is_plausible(const struct node_info *info, bool is_origin);
