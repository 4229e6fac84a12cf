/* Changes some fields of an attribute, and leaves the others as they are. */
#pragma once

#include "query/access.h"

struct change {
    uint8_t before[MAD_SIZE];
    uint8_t wanted[MAD_SIZE];
    uint8_t after[MAD_SIZE];
    struct wire_changes assigned;
    bool cuts_path; /* so an answer may never come */
    bool was_sent;
    bool has_after;
};

/* Reads, assigns and writes. Unless `force`, it refuses to cut the path that it came by. It also
 * fails if the device keeps another value; `after` then shows that. */
bool change_make(struct change *change, struct access *access, bool force, struct error *error);

/* Sends the assigned Notice as a trap; by default one that says that the local port has changed.
 * `wanted` is what was sent, and `has_after` tells whether it was repressed. */
bool change_send_trap(struct change *change, struct access *access, struct error *error);
