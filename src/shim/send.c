/* umad_send. It waits for the simulator only if the ring is full or the kernel might say no. */
#include <sys/syscall.h>
#include <unistd.h>

#include "shim/device.h"
#include "wire/general.h"

/* Remembers the send too. Only the same TID to the same place can be a duplicate. */
static bool seems_repeated(struct shim_device *device, const struct ib_user_mad *header,
                           const struct mad *mad)
{
    uint32_t digest = (uint32_t)mad_tid(mad);
    if (mad_is_response(mad))
        digest += ((uint32_t)(mad_tid(mad) >> 32) + header->addr.lid) * UINT32_C(0x9e3779b1);
    uint32_t *slot = &device->recent[(digest + digest / RECENT_SENDS) % RECENT_SENDS];
    bool seen = *slot == digest;
    *slot = digest;
    return seen;
}

/* The driver answers a route of no hops inside the call, and may refuse its key. */
static bool is_ordinary_route(const struct shim_device *device, const struct smp *smp)
{
    const struct mad *mad = smp_header(smp);
    return !mad_status(mad) && !mad_hop_pointer(mad) && mad_hop_count(mad) &&
           mad_hop_count(mad) <= MAX_HOPS &&
           (!device->port || smp_initial_path(smp)[1] == device->port);
}

/* The simulator alone decides. This need only err on the side of asking it. */
static bool may_be_refused(struct shim_device *device, const struct ib_user_mad *header,
                           const struct mad *mad, size_t length)
{
    if (seems_repeated(device, header, mad) || length > MAD_SIZE)
        return true;
    if (mad_mgmt_class(mad) == CLASS_SMP_DIRECTED)
        return length < MAD_SIZE || !is_ordinary_route(device, (const struct smp *)mad);
    return length < rmpp_data_offset(mad_mgmt_class(mad));
}

/* Returns 0 or a negative errno value. */
static int put_message(struct shim_device *device, const struct ib_user_mad *header,
                       const uint8_t *bytes, size_t length)
{
    struct ring *ring = &device->shared->sends;
    uint32_t position = ring->written;
    bool has_begun = false;
    for (;;) {
        uint32_t room = ring_room(ring, position);
        if (!has_begun && room >= sizeof *header) {
            position = ring_put(ring, position, header, sizeof *header);
            room -= (uint32_t)sizeof *header;
            has_begun = true;
        }
        if (has_begun) {
            uint32_t part = ring_least(length, room);
            ring->written = position = ring_put(ring, position, bytes, part);
            bytes += part;
            length -= part;
            if (!length)
                return 0;
        }
        if (shim_device_call(device, SHIM_CATCH_UP, 0, NULL) == -ENODEV)
            return -ENODEV;
    }
}

static void kick(const struct shim_device *device)
{
    struct shim_shared *shared = device->shared;
    /* Unlike write, syscall is no cancellation point. */
    if (shared->needs_kick && atomic_exchange(&shared->needs_kick, false))
        syscall(SYS_write, device->kick, &(uint64_t){1}, sizeof(uint64_t));
}

static int send_locked(struct shim_device *device, const struct ib_user_mad *message, size_t length)
{
    if (message->agent_id >= UMAD_CA_MAX_AGENTS || !(device->agents >> message->agent_id & 1))
        return -EINVAL;
    if (device->shared->is_gone)
        return -ENODEV;
    struct ib_user_mad header = *message;
    bool waits = may_be_refused(device, &header, (const struct mad *)message->data, length);
    header.status = waits ? SHIM_SENDER_WAITS : 0;
    header.length = (uint32_t)(sizeof header + length);

    int result = put_message(device, &header, message->data, length);
    if (result < 0)
        return result;
    if (waits)
        return shim_device_call(device, SHIM_CATCH_UP, 0, NULL);
    atomic_store_explicit(&device->asker, header.timeout_ms ? pthread_self() : 0,
                          memory_order_relaxed);
    kick(device);
    return 0;
}

int umad_send(int portid, int agentid, void *umad, int length, int timeout_ms, int retries)
{
    struct ib_user_mad *message = umad;
    message->agent_id = (uint32_t)agentid;
    message->timeout_ms = (uint32_t)timeout_ms;
    message->retries = (uint32_t)retries;

    struct shim_device *device = shim_find_device(portid);
    if (!device)
        return shim_fail(EIO, EBADF);
    if (length < (int)sizeof(struct rmpp_mad))
        return shim_fail(EIO, EINVAL);
    if (length > SHIM_MAX_MESSAGE)
        return shim_fail(EIO, ENOMEM);

    pthread_mutex_lock(&device->send_lock);
    int result = device->bell == portid ? send_locked(device, message, (size_t)length) : -EBADF;
    pthread_mutex_unlock(&device->send_lock);
    errno = 0;
    return result < 0 ? shim_fail(EIO, -result) : 0;
}
