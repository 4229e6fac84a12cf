/* umad_recv and umad_poll. A thread sleeps only in poll, holding no lock, and may be cancelled
 * there. */
#include <poll.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "shim/device.h"
#include "wire/mad.h"

enum { EAGER_TRIES = 16 };

/* The simulator says that it has rung before it does, so the byte may still be on its way. */
static void take_byte(int bell)
{
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    char byte;
    for (int tries = 0; recv(bell, &byte, 1, MSG_DONTWAIT) < 0 && errno == EAGAIN; tries++)
        if (tries > EAGER_TRIES)
            poll(&(struct pollfd){.fd = bell, .events = POLLIN}, 1, -1);
    pthread_setcancelstate(cancel_state, NULL);
}

/* Keeps the descriptor readable for just as long as a datagram waits. */
static void settle_bell(struct shim_device *device)
{
    struct shim_shared *shared = device->shared;
    const struct ring *ring = &shared->mail;
    if (ring_filled(ring, ring->read))
        return;
    if (shared->has_backlog)
        shim_device_call(device, SHIM_CATCH_UP, 0, NULL);
    if (!shared->rung || !atomic_exchange(&shared->rung, false))
        return;
    /* If mail has come meanwhile and the simulator has not rung for it, the old byte will do. */
    if (!ring_filled(ring, ring->read) || atomic_exchange(&shared->rung, true))
        take_byte(device->bell);
}

static int take_bytes(struct shim_device *device, uint32_t position, uint8_t *to, size_t length)
{
    struct ring *ring = &device->shared->mail;
    for (;;) {
        uint32_t part = ring_least(length, ring_filled(ring, position));
        position = ring_get(ring, position, to, part);
        atomic_store_explicit(&ring->read, position, memory_order_release);
        to += part;
        length -= part;
        if (!length)
            return 0;
        if (shim_device_call(device, SHIM_CATCH_UP, 0, NULL) == -ENODEV)
            return -ENODEV;
    }
}

/* Returns the agent's number or a negative errno value. What does not fit stays first in line. */
static int take_message(struct shim_device *device, struct ib_user_mad *message, size_t room)
{
    const struct ring *ring = &device->shared->mail;
    if (!ring_filled(ring, ring->read))
        return -EAGAIN;
    struct ib_user_mad header;
    uint32_t position = ring_get(ring, ring->read, &header, sizeof header);
    size_t length = header.length - sizeof header;
    if (room < length && room < MAD_SIZE)
        return -EINVAL;
    *message = header;
    if (room < length) {
        ring_get(ring, position, message->data, MAD_SIZE);
        return -ENOSPC;
    }
    int result = take_bytes(device, position, message->data, length);
    return result < 0 ? result : (int)header.agent_id;
}

static void stay_awake_for_reply(struct shim_device *device)
{
    struct shim_shared *shared = device->shared;
    if (!pthread_equal(device->asker, pthread_self()) || !spin_is_worthwhile(&device->spin))
        return;
    device->asker = 0;
    for (uint64_t until = clock_now() + SPIN_TIME; !shared->rung && clock_now() < until;)
        continue;
    spin_note(&device->spin, shared->rung);
}

/* Without a `message`, only looks whether one waits. */
static int try_receive(int fd, struct ib_user_mad *message, size_t room, bool would_sleep)
{
    struct shim_device *device = shim_find_device(fd);
    if (!device)
        return -EBADF;
    pthread_mutex_lock(&device->receive_lock);
    int result = -EBADF;
    if (device->bell == fd) {
        const struct ring *ring = &device->shared->mail;
        if (would_sleep && !ring_filled(ring, ring->read))
            stay_awake_for_reply(device);
        if (message)
            result = take_message(device, message, room);
        else
            result = ring_filled(ring, ring->read) ? 0 : -EAGAIN;
        settle_bell(device);
    }
    pthread_mutex_unlock(&device->receive_lock);
    return result;
}

static int milliseconds_until(uint64_t deadline)
{
    uint64_t now = clock_now();
    return deadline > now ? (int)((deadline - now + MILLISECOND - 1) / MILLISECOND) : 0;
}

static int receive(int fd, struct ib_user_mad *message, size_t room, int timeout_ms)
{
    pthread_testcancel();
    int result = try_receive(fd, message, room, timeout_ms != 0);
    if (result != -EAGAIN)
        return result;
    uint64_t deadline = timeout_ms > 0 ? clock_now() + (uint64_t)timeout_ms * MILLISECOND : 0;
    for (;;) {
        struct pollfd bell = {.fd = fd, .events = POLLIN};
        int ready = poll(&bell, 1, timeout_ms);
        if (ready <= 0)
            return ready ? -errno : -ETIMEDOUT;
        result = try_receive(fd, message, room, false);
        if (result != -EAGAIN)
            return result;
        if (bell.revents & ~POLLIN)
            return -ENODEV;
        if (deadline)
            timeout_ms = milliseconds_until(deadline);
    }
}

int umad_poll(int portid, int timeout_ms)
{
    int result = receive(portid, NULL, 0, timeout_ms);
    return result == 0 || result == -ETIMEDOUT ? result : shim_fail(EIO, -result);
}

int umad_recv(int portid, void *umad, int *length, int timeout_ms)
{
    if (!umad || !length || *length < 0)
        return shim_fail(EINVAL, EINVAL);
    struct ib_user_mad *message = umad;
    int result = receive(portid, message, (size_t)*length, timeout_ms);
    if (result == -ETIMEDOUT && timeout_ms)
        return shim_fail(ETIMEDOUT, ETIMEDOUT);
    if (result == -EINTR || result == -ENODEV)
        return shim_fail(EIO, -result);
    if (result == -ETIMEDOUT)
        result = -EAGAIN;

    /* Even a failed read overwrites the length, with whatever the header holds. */
    *length = message->length > sizeof *message ? (int)(message->length - sizeof *message) : 0;
    errno = result < 0 ? -result : 0;
    return result;
}
