/* The caller's side of a connection to the simulator. No thread is cancelled inside these. */
#pragma once

#include "shim/protocol.h"

struct shim_answer {
    void *body;
    size_t room;
    size_t length;
    int descriptors[SHIM_DESCRIPTORS]; /* after a SHIM_OPEN that succeeded */
};

/* Returns a socket, or a negative errno value. */
int shim_connect(void);

/* Returns the call's result, which is -ENODEV once the simulator is gone. `answer` may be NULL. */
int shim_call(int connection, struct shim_request *request, size_t text_length,
              struct shim_answer *answer);
