/* The event loop, which drives cores that take the time and give back a deadline. */
#pragma once

#include <event2/event.h>

#include "base/clock.h"

struct loop;
struct task;

/* Returns when to be called again at the latest, or NEVER. */
typedef uint64_t task_step(void *context, uint64_t now);

struct loop *loop_create(void);
/* Frees its tasks and signal handlers too. */
void loop_destroy(struct loop *loop);

/* The task runs at once, then at each deadline and whenever `fd` (or -1) is readable. */
struct task *loop_add_task(struct loop *loop, task_step *step, void *context, int fd);
void task_wake(struct task *task);

void loop_on_signal(struct loop *loop, int signal, void (*handle)(void *context, int signal),
                    void *context);

/* Until loop_stop. */
void loop_run(struct loop *loop);
void loop_stop(struct loop *loop);

/* For events that are not tasks. */
struct event_base *loop_base(const struct loop *loop);
