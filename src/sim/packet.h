/* A datagram inside the simulator: on the wire, then in a program's queue. */
#pragma once

#include "sim/timer.h"
#include "transport/mad_port.h"

struct packet {
    struct packet *next;
    uint32_t port;   /* the end port that it leaves, and then the one that it has reached */
    uint8_t arrival; /* the number of the physical port that it came in by */

    /* The link and transport headers. */
    uint16_t slid;
    uint16_t dlid;
    uint16_t pkey;
    uint32_t dest_qp;
    struct mad_address address; /* SL and GRH on the wire; the sender, once it is queued */

    /* Once it is queued. */
    uint8_t agent;
    bool timed_out;
    uint32_t length;

    uint32_t room;
    struct timer timer; /* while it is delayed */
    _Alignas(16) uint8_t bytes[];
};

/* First in, first out. All zeros is an empty queue. */
struct packet_queue {
    struct packet *first;
    struct packet *last;
};

static inline struct mad *packet_mad(struct packet *packet)
{
    return (struct mad *)packet->bytes;
}

static inline struct smp *packet_smp(struct packet *packet)
{
    return (struct smp *)packet->bytes;
}

static inline void packet_push(struct packet_queue *queue, struct packet *packet)
{
    packet->next = NULL;
    *(queue->first ? &queue->last->next : &queue->first) = packet;
    queue->last = packet;
}

/* NULL when it is empty. */
static inline struct packet *packet_pop(struct packet_queue *queue)
{
    struct packet *packet = queue->first;
    if (packet)
        queue->first = packet->next;
    return packet;
}
