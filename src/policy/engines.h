/* What routing_engine and root_guid_file ask of the routes. */
#pragma once

#include "fabric/table_file.h"
#include "policy/config.h"

enum engine_wish { WISH_AUTO, WISH_TREE, WISH_GRAPH };

struct engines {
    enum engine_wish own;
    bool from_file;    /* the site's tables come first */
    bool own_is_named; /* ours are to be used if those fail */
    bool no_fallback;  /* nor even once the fabric has changed under them */
    struct table_file tables;
    bool uses_roots;
    ARRAY(uint64_t) roots; /* in order */
};

bool engines_read(struct engines *engines, const struct config *config, struct notes *notes,
                  struct error *error);
bool roots_read(struct engines *engines, const char *path, struct error *error);
