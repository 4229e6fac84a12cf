#include "cli/loop.h"

#include <stdbool.h>

#include "base/alloc.h"

/* How long a busy task may keep the loop from the others. */
#define TIME_SLICE MILLISECOND

struct task {
    task_step *step;
    void (*handle)(void *context, int signal);
    void *context;
    struct event *trigger; /* its descriptor or signal */
    struct event *timer;
    uint64_t timer_at;
};

struct loop {
    struct event_base *base;
    ARRAY(struct task *) tasks;
};

struct loop *loop_create(void)
{
    struct loop *loop = NEW(struct loop);
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    loop->base = event_base_new_with_config(config);
    event_config_free(config);
    if (!loop->base)
        abort();
    return loop;
}

void loop_destroy(struct loop *loop)
{
    FOR_EACH (task, loop->tasks) {
        if ((*task)->trigger)
            event_free((*task)->trigger);
        if ((*task)->timer)
            event_free((*task)->timer);
        free(*task);
    }
    ARRAY_FREE(loop->tasks);
    event_base_free(loop->base);
    free(loop);
}

static void run_task(evutil_socket_t fd, short events, void *argument)
{
    (void)fd;
    struct task *task = argument;
    if (events & EV_TIMEOUT)
        task->timer_at = NEVER;
    uint64_t began = clock_now();
    uint64_t now = began;
    uint64_t deadline;
    do {
        deadline = task->step(task->context, now);
        now = clock_now();
    } while (deadline <= now && now - began < TIME_SLICE);

    /* A timer that fires too early does no harm, and is cheaper than setting it each time. */
    if (deadline >= task->timer_at)
        return;
    uint64_t wait = deadline > now ? (deadline - now + MICROSECOND - 1) / MICROSECOND : 0;
    evtimer_add(task->timer,
                (&(struct timeval){(time_t)(wait / 1000000), (suseconds_t)(wait % 1000000)}));
    task->timer_at = deadline;
}

static struct task *add(struct loop *loop, struct task task)
{
    struct task *added = alloc_copy(&task, sizeof task);
    ARRAY_PUSH(loop->tasks, added);
    return added;
}

struct task *loop_add_task(struct loop *loop, task_step *step, void *context, int fd)
{
    struct task *task =
        add(loop, (struct task){.step = step, .context = context, .timer_at = NEVER});
    task->timer = evtimer_new(loop->base, run_task, task);
    if (fd >= 0) {
        task->trigger = event_new(loop->base, fd, EV_READ | EV_PERSIST, run_task, task);
        event_add(task->trigger, NULL);
    }
    task_wake(task);
    return task;
}

void task_wake(struct task *task)
{
    event_active(task->timer, EV_TIMEOUT, 0);
}

static void run_handler(evutil_socket_t signal, short events, void *argument)
{
    (void)events;
    const struct task *task = argument;
    task->handle(task->context, signal);
}

void loop_on_signal(struct loop *loop, int signal, void (*handle)(void *context, int signal),
                    void *context)
{
    struct task *task = add(loop, (struct task){.handle = handle, .context = context});
    task->trigger = evsignal_new(loop->base, signal, run_handler, task);
    event_add(task->trigger, NULL);
}

void loop_run(struct loop *loop)
{
    event_base_loop(loop->base, EVLOOP_NO_EXIT_ON_EMPTY);
}

void loop_stop(struct loop *loop)
{
    event_base_loopbreak(loop->base);
}

struct event_base *loop_base(const struct loop *loop)
{
    return loop->base;
}
