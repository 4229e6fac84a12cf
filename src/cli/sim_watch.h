/* Hands what a simulation's taps see to its own recorder, or to `ibweave capture`. */
#pragma once

#include <sys/queue.h>

#include "capture/recorder.h"
#include "cli/loop.h"
#include "sim/tap.h"

/* In the number of a SHIM_WATCH call. */
enum watch_wish { WATCH_LEAVING = 1, WATCH_ARRIVING = 2, WATCH_ALL = 4 };

/* After that call's answer, each message holds up to WATCH_BATCH of these. The watcher shuts its
 * side to ask for the end, and is then sent the rest. */
struct watched {
    uint64_t lost_before;
    bool is_datagram; /* the last one only counts losses */
    struct envelope envelope;
    uint8_t mad[MAD_SIZE];
};

enum { WATCH_BATCH = 128 };

/* A tap on the whole fabric. */
struct sim_tap recording_tap(struct recorder *recorder);

/* Set `sim` and `loop`, and zero the rest. */
struct watchers {
    struct sim *sim;
    struct loop *loop;
    LIST_HEAD(, watcher) list;
    unsigned count;
};

/* Serves a copy of the socket from the loop's next turn on. */
bool watchers_add(struct watchers *watchers, int socket, uint32_t port, unsigned wishes,
                  struct error *error);

/* Gives each a moment to take what waits for it. */
void watchers_end(struct watchers *watchers);
