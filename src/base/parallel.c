#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

struct work {
    void (*run)(void *context, uint32_t job, unsigned worker);
    void *context;
    uint32_t jobs;
    atomic_uint next_job;
    atomic_uint next_worker;
};

unsigned parallel_threads(unsigned wanted)
{
    cpu_set_t cores;
    if (!wanted)
        wanted = sched_getaffinity(0, sizeof cores, &cores) ? 1 : (unsigned)CPU_COUNT(&cores);
    return wanted < PARALLEL_MAX_THREADS ? wanted : PARALLEL_MAX_THREADS;
}

static void *take_jobs(void *argument)
{
    struct work *work = argument;
    unsigned worker = work->next_worker++;
    for (uint32_t job; (job = work->next_job++) < work->jobs;)
        work->run(work->context, job, worker);
    return NULL;
}

void parallel_for(unsigned threads, uint32_t jobs,
                  void (*run)(void *context, uint32_t job, unsigned worker), void *context)
{
    struct work work = {.run = run, .context = context, .jobs = jobs};
    pthread_t helpers[PARALLEL_MAX_THREADS];
    unsigned started = 0;
    threads = jobs > 1 ? parallel_threads(threads) : 1;
    /* A thread that cannot start leaves its share to the others. */
    while (started + 1 < threads && started + 1 < jobs &&
           !pthread_create(&helpers[started], NULL, take_jobs, &work))
        started++;
    take_jobs(&work);
    while (started)
        pthread_join(helpers[--started], NULL);
}

enum { HUGE_PAGE = 2 << 20 };

static void touch_page(void *context, uint32_t job, unsigned worker)
{
    (void)worker;
    ((uint8_t *)context)[(size_t)job * HUGE_PAGE] = 0;
}

void parallel_touch(unsigned threads, uint8_t *pages, size_t size)
{
    parallel_for(threads, (uint32_t)(size / HUGE_PAGE), touch_page, pages);
}
