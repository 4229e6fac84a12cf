/* A stream of bytes through shared memory, from one writer to one reader.
 *
 * Each side keeps its own position and only publishes it. Whatever the other side does to the
 * memory, no call here reads or writes outside the ring. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>
#include <string.h>

enum { RING_SIZE = 1 << 17, RING_LINE = 64 };

/* Positions count bytes since the start, and wrap. */
struct ring {
    _Alignas(RING_LINE) atomic_uint written;
    _Alignas(RING_LINE) atomic_uint read;
    _Alignas(RING_LINE) uint8_t bytes[RING_SIZE];
};

static inline uint32_t ring_least(size_t a, uint32_t b)
{
    return a < b ? (uint32_t)a : b;
}

/* What the reader, at `position`, may take. */
static inline uint32_t ring_filled(const struct ring *ring, uint32_t position)
{
    return ring_least(ring->written - position, RING_SIZE);
}

/* What the writer, at `position`, may add. */
static inline uint32_t ring_room(const struct ring *ring, uint32_t position)
{
    return RING_SIZE - ring_least(position - ring->read, RING_SIZE);
}

/* Both take at most RING_SIZE bytes, and return the position after them. */
static inline uint32_t ring_put(struct ring *ring, uint32_t position, const void *from,
                                uint32_t length)
{
    uint32_t offset = position % RING_SIZE;
    if (length <= RING_SIZE - offset) {
        memcpy(ring->bytes + offset, from, length);
    } else {
        uint32_t first = RING_SIZE - offset;
        memcpy(ring->bytes + offset, from, first);
        memcpy(ring->bytes, (const uint8_t *)from + first, length - first);
    }
    return position + length;
}

static inline uint32_t ring_get(const struct ring *ring, uint32_t position, void *to,
                                uint32_t length)
{
    uint32_t offset = position % RING_SIZE;
    if (length <= RING_SIZE - offset) {
        memcpy(to, ring->bytes + offset, length);
    } else {
        uint32_t first = RING_SIZE - offset;
        memcpy(to, ring->bytes + offset, first);
        memcpy((uint8_t *)to + first, ring->bytes, length - first);
    }
    return position + length;
}
