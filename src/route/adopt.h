#pragma once

#include "route/route.h"

/* Makes a routing of tables from elsewhere, so that multicast trees and transitions work with them
 * as with our own. It has no baseline, and takes over `tables`. Fails, leaving them alone, if they
 * do not pass the proof or leave no room for multicast. */
bool route_adopt(const struct fabric *fabric, struct tables *tables, struct routing *routing,
                 struct error *error);
