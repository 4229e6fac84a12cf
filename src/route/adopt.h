/* The `file` engine: a site's own tables, used only if they pass the proof. */
#pragma once

#include "fabric/table_file.h"
#include "route/route.h"

/* In place of route_fabric. Multicast trees and transitions work with the result as with our own
 * routes; it has no baseline. Fails with the cause if the tables are of another fabric, lose a
 * route, hold a credit loop or leave no room for multicast. */
bool route_adopt(const struct fabric *fabric, const struct table_file *file,
                 struct routing *routing, struct error *error);
