/* The documents behind the page. docs/monitor-api.md describes them. */
#pragma once

#include "query/query.h"
#include "web/atlas.h"

void api_fabric(struct out *out, const struct atlas *atlas);
void api_node(struct out *out, const struct atlas *atlas, const struct node *node);

/* Reads the tables of the switches on the way there and back. Writes nothing if it fails. */
bool api_path(struct out *out, struct query *query, const char *from, const char *to,
              struct error *error);
