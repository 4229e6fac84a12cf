/* An open umad device, as the program holds it. */
#pragma once

#include <pthread.h>

#include "shim/library.h"
#include "shim/spin.h"

enum { RECENT_SENDS = 1 << 13 };

/* Never freed, only used again: a thread may still be inside a call when another closes it. */
struct shim_device {
    struct shim_device *next;
    atomic_int bell; /* the program's name for the device; -1 while it is closed */
    int connection;
    int kick;
    int port;
    struct shim_shared *shared;

    /* Taken in this order. No thread is cancelled while it holds one. */
    pthread_mutex_t send_lock;
    pthread_mutex_t receive_lock;
    pthread_mutex_t call_lock;

    /* The thread whose request is the last thing sent, until it has waited once. */
    _Atomic pthread_t asker;
    struct spin spin; /* under the receive lock */

    /* Under the send lock. */
    uint32_t agents;               /* a bit for each that is registered */
    uint32_t recent[RECENT_SENDS]; /* digests of sends that the kernel may still remember */
};

/* NULL if no device is open under that number. */
struct shim_device *shim_find_device(int fd);

/* Needs the send lock or the receive lock. */
int shim_device_call(struct shim_device *device, enum shim_call call, uint32_t number,
                     const struct umad_reg_attr *agent);
