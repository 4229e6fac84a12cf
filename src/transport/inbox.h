/* Hands messages from receiving threads to the thread that owns the port, a batch at a time. */
#pragma once

#include <pthread.h>
#include <stdbool.h>

#include "base/buffer.h"

struct inbox {
    int fd; /* readable once a message follows an inbox_wait that found none */

    pthread_mutex_t lock;
    struct buffer arriving;
    bool owner_sleeps;
    bool signalled;

    struct buffer batch; /* the owner's alone */
    size_t taken;
};

/* False, with errno, if there is no descriptor to be had. */
bool inbox_init(struct inbox *inbox);
void inbox_free(struct inbox *inbox);

/* Any thread. A message that is `sheddable` is dropped while the owner is far behind. */
void inbox_put(struct inbox *inbox, const void *message, size_t length, bool sheddable);

/* The next message or NULL. It is aligned to 8, and lasts until the next call. */
void *inbox_take(struct inbox *inbox, size_t *length);

/* True if the inbox is empty, and the owner may sleep on `fd`. */
bool inbox_wait(struct inbox *inbox);
