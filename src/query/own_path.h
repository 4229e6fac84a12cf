/* Tells whether a Set would cut the path that it travels by. */
#pragma once

#include "query/access.h"

/* `harm` becomes a clause that says how, or NULL. Fails if the path could not be read. */
bool own_path_harm(struct access *access, const void *before, const void *wanted, const char **harm,
                   struct error *error);
