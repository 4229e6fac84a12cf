#include "transport/inbox.h"

#include <stdint.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { SHED_ABOVE_BYTES = 8 << 20 };

static size_t padding_after(size_t length)
{
    return -length % sizeof(uint64_t);
}

bool inbox_init(struct inbox *inbox)
{
    *inbox = (struct inbox){.lock = PTHREAD_MUTEX_INITIALIZER};
    inbox->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    return inbox->fd >= 0;
}

void inbox_free(struct inbox *inbox)
{
    if (inbox->fd >= 0)
        close(inbox->fd);
    buffer_free(&inbox->arriving);
    buffer_free(&inbox->batch);
}

void inbox_put(struct inbox *inbox, const void *message, size_t length, bool sheddable)
{
    const uint64_t prefix = length;
    const uint64_t zeros = 0;
    pthread_mutex_lock(&inbox->lock);
    if (!sheddable || inbox->arriving.length < SHED_ABOVE_BYTES) {
        buffer_add(&inbox->arriving, &prefix, sizeof prefix);
        buffer_add(&inbox->arriving, message, length);
        buffer_add(&inbox->arriving, &zeros, padding_after(length));
    }
    if (inbox->owner_sleeps && !inbox->signalled) {
        eventfd_write(inbox->fd, 1);
        inbox->signalled = true;
    }
    pthread_mutex_unlock(&inbox->lock);
}

void *inbox_take(struct inbox *inbox, size_t *length)
{
    if (inbox->taken == inbox->batch.length) {
        struct buffer spent = inbox->batch;
        spent.length = inbox->taken = 0;
        pthread_mutex_lock(&inbox->lock);
        inbox->batch = inbox->arriving;
        inbox->arriving = spent;
        inbox->owner_sleeps = false;
        pthread_mutex_unlock(&inbox->lock);
        if (!inbox->batch.length)
            return NULL;
    }
    uint64_t prefix;
    char *next = inbox->batch.bytes + inbox->taken;
    memcpy(&prefix, next, sizeof prefix);
    *length = (size_t)prefix;
    inbox->taken += sizeof prefix + *length + padding_after(*length);
    return next + sizeof prefix;
}

bool inbox_wait(struct inbox *inbox)
{
    if (inbox->taken < inbox->batch.length)
        return false;
    pthread_mutex_lock(&inbox->lock);
    bool empty = inbox->owner_sleeps = inbox->arriving.length == 0;
    if (empty && inbox->signalled) {
        eventfd_t count;
        eventfd_read(inbox->fd, &count);
        inbox->signalled = false;
    }
    pthread_mutex_unlock(&inbox->lock);
    return empty;
}
