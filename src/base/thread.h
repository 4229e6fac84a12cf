/* Threads that work beside the one that owns the fabric. */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "base/clock.h"

/* pthread_create, with every signal left to the program's own threads. Returns 0 or an errno value.
 */
int thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

#define JOB_POLL_INTERVAL MILLISECOND

/* Long work that its owner polls for. All zeros is a job that is done. */
struct job {
    void (*work)(void *argument);
    void *argument;
    pthread_t thread;
    bool joinable;
    atomic_bool running;
};

/* Unless `in_background`, the work is over when this returns. */
void job_start(struct job *job, void (*work)(void *), void *argument, bool in_background);
bool job_done(struct job *job);
void job_wait(struct job *job);
