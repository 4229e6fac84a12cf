/* The node name map that OpenSM and the stock diagnostics read: a node GUID and a name a line.
 *
 *   0x0002c90400001230 "leaf03"   # rack 12
 */
#pragma once

#include "base/error.h"
#include "fabric/fabric.h"

/* All zeros is an empty map. */
struct name_map {
    ARRAY(char *) names;
    struct guid_map by_guid;
};

/* On failure the map is left empty. */
bool name_map_read(struct name_map *map, const char *path, struct error *error);
/* NULL if the map does not name the node. */
const char *name_map_get(const struct name_map *map, uint64_t node_guid);
/* Sets every node's mapped_name, which node_title, names.h and find.h then use. The names stay the
 * map's, so it must outlive the fabric. */
void name_map_apply(const struct name_map *map, struct fabric *fabric);
void name_map_free(struct name_map *map);
