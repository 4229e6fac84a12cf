/* Chooses a local port among those that libibumad lists. */
#pragma once

#include <infiniband/umad.h>

#include "base/error.h"

/* What the user asked for; each part may be left zero. */
struct umad_wish {
    const char *adapter;
    unsigned port;
    uint64_t guid;
};

struct umad_place {
    char adapter[UMAD_CA_NAME_LEN];
    int port;
};

/* A multi-plane adapter has QP0 on one device and QP1 on another. Elsewhere the two are equal. */
struct umad_choice {
    struct umad_place smi;
    struct umad_place gsi;
    uint64_t guid;
};

/* The first Active InfiniBand port that fits the wish, else the first with a link, else the first.
 */
bool umad_choose(const struct umad_wish *wish, struct umad_choice *choice, struct error *error);
