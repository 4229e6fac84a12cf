#include "capture/backlog.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/alloc.h"
#include "base/clock.h"

/* A live reader sees a packet at most this late. */
#define LONGEST_WAIT (50 * MILLISECOND)

enum { PREFETCHED = 1024, KEPT_SPARES = 32 };

struct chunk {
    _Atomic(struct chunk *) next; /* set once `used` is final */
    atomic_size_t used;
    _Alignas(CACHE_LINE) uint8_t bytes[BACKLOG_CHUNK - CACHE_LINE];
};

struct backlog {
    struct chunk *filling;
    size_t filled;
    char apart[CACHE_LINE];
    struct chunk *draining;
    size_t drained;

    pthread_mutex_t lock; /* for the rest; never held across I/O */
    pthread_cond_t news;
    ARRAY(struct chunk *) spares;
    size_t unmade; /* how many more chunks there may be */
    bool has_ended;
};

struct backlog *backlog_create(size_t most_bytes)
{
    struct backlog *backlog = NEW(struct backlog);
    backlog->filling = backlog->draining = alloc_pages(sizeof(struct chunk));
    backlog->unmade = most_bytes / BACKLOG_CHUNK > 2 ? most_bytes / BACKLOG_CHUNK - 1 : 1;
    pthread_mutex_init(&backlog->lock, NULL);
    pthread_cond_init(&backlog->news, NULL);
    return backlog;
}

void backlog_destroy(struct backlog *backlog)
{
    for (struct chunk *chunk = backlog->draining, *next; chunk; chunk = next) {
        next = chunk->next;
        free_pages(chunk, sizeof *chunk);
    }
    FOR_EACH (spare, backlog->spares)
        free_pages(*spare, sizeof **spare);
    ARRAY_FREE(backlog->spares);
    pthread_cond_destroy(&backlog->news);
    pthread_mutex_destroy(&backlog->lock);
    free(backlog);
}

static bool start_chunk(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    struct chunk *chunk = NULL;
    if (backlog->spares.count) {
        chunk = backlog->spares.at[--backlog->spares.count];
    } else if (backlog->unmade) {
        backlog->unmade--;
        chunk = alloc_pages(sizeof *chunk);
    }
    if (chunk) {
        backlog->filling->next = chunk;
        backlog->filling = chunk;
        backlog->filled = 0;
        pthread_cond_signal(&backlog->news);
    }
    pthread_mutex_unlock(&backlog->lock);
    return chunk != NULL;
}

void *backlog_reserve(struct backlog *backlog, size_t size)
{
    if (backlog->filled + size > sizeof backlog->filling->bytes && !start_chunk(backlog))
        return NULL;
    uint8_t *room = backlog->filling->bytes + backlog->filled;
    /* The other thread's cache has this memory. */
    if (backlog->filled + size + PREFETCHED <= sizeof backlog->filling->bytes)
        for (size_t at = 0; at < size; at += CACHE_LINE)
            __builtin_prefetch(room + PREFETCHED + at, 1);
    return room;
}

void backlog_commit(struct backlog *backlog, size_t size)
{
    backlog->filled += size;
    atomic_store_explicit(&backlog->filling->used, backlog->filled, memory_order_release);
}

void backlog_end(struct backlog *backlog)
{
    pthread_mutex_lock(&backlog->lock);
    backlog->has_ended = true;
    pthread_cond_signal(&backlog->news);
    pthread_mutex_unlock(&backlog->lock);
}

static void recycle(struct backlog *backlog, struct chunk *chunk)
{
    chunk->next = NULL;
    chunk->used = 0;
    pthread_mutex_lock(&backlog->lock);
    bool is_kept = backlog->spares.count < KEPT_SPARES;
    if (is_kept)
        ARRAY_PUSH(backlog->spares, chunk);
    else
        backlog->unmade++;
    pthread_mutex_unlock(&backlog->lock);
    if (!is_kept)
        free_pages(chunk, sizeof *chunk);
}

size_t backlog_take(struct backlog *backlog, uint8_t **records)
{
    for (;;) {
        struct chunk *chunk = backlog->draining;
        struct chunk *next = chunk->next;
        size_t size = chunk->used - backlog->drained;
        *records = chunk->bytes + backlog->drained;
        backlog->drained += size;
        if (size || !next)
            return size;
        backlog->draining = next;
        backlog->drained = 0;
        recycle(backlog, chunk);
    }
}

bool backlog_wait(struct backlog *backlog)
{
    uint64_t deadline = clock_now() + LONGEST_WAIT;
    struct timespec until = {(time_t)(deadline / SECOND), (long)(deadline % SECOND)};
    pthread_mutex_lock(&backlog->lock);
    if (!backlog->has_ended && !backlog->draining->next)
        pthread_cond_clockwait(&backlog->news, &backlog->lock, CLOCK_MONOTONIC, &until);
    bool goes_on = !backlog->has_ended;
    pthread_mutex_unlock(&backlog->lock);
    return goes_on;
}
