/* The simulator's end of a program's open umad device. It trusts nothing in the shared memory. */
#pragma once

#include "cli/loop.h"
#include "cli/sim_issm.h"
#include "shim/protocol.h"

struct channel;

/* What all channels share. */
struct exchange {
    struct sim *sim;
    struct loop *loop;
    struct issm *issm;
    struct task *task; /* runs the simulator's timers, and delivers mail */
    ARRAY(struct channel *) with_mail;
};

void exchange_start(struct exchange *exchange);

/* NULL, with errno, if descriptors or memory run out. The caller passes `descriptors` to the
 * program and closes all but the kick. `hang_up` must close the channel: its program has gone, or
 * talks nonsense. */
struct channel *channel_open(struct exchange *exchange, uint32_t port,
                             int descriptors[SHIM_DESCRIPTORS], void (*hang_up)(void *context),
                             void *context);
void channel_close(struct channel *channel);

/* One of the calls on an open device. Returns its result. */
int channel_call(struct channel *channel, const struct shim_request *request);
