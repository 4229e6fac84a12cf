#include "base/thread.h"

#include <signal.h>

int thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int failure = pthread_create(thread, NULL, run, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return failure;
}

static void *run_job(void *argument)
{
    struct job *job = argument;
    job->work(job->argument);
    job->running = false;
    return NULL;
}

void job_start(struct job *job, void (*work)(void *), void *argument, bool in_background)
{
    job->work = work;
    job->argument = argument;
    job->running = true;
    job->joinable = in_background && thread_start(&job->thread, run_job, job) == 0;
    if (!job->joinable)
        run_job(job);
}

bool job_done(struct job *job)
{
    if (job->running)
        return false;
    job_wait(job);
    return true;
}

void job_wait(struct job *job)
{
    if (job->joinable)
        pthread_join(job->thread, NULL);
    job->joinable = false;
}
