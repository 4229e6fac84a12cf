/* The MAD layer of a node's kernel. Devices need only the first two calls. */
#pragma once

#include <sys/queue.h>

#include "sim/client.h"
#include "sim/state.h"
#include "wire/general.h"

/* Takes over a packet that has reached an end port and that no device agent wants. */
void kernel_receive(struct sim *sim, struct packet *packet);

bool kernel_has_sm(const struct device_port *port);

struct agent {
    struct sim_agent rules;
    uint32_t tag; /* the upper half of its requests' TIDs; 0 while the slot is free */
};

/* How far an RMPP message has got. Segments count from 1. */
struct transfer {
    uint32_t segments; /* 0 for a plain datagram */
    uint32_t sent;
    uint32_t acknowledged;
    uint32_t window_end;
};

/* A send that the kernel remembers, because it awaits a reply or acknowledgements. */
struct send {
    struct send *next;
    struct sim_client *client;
    struct mad_address address;
    uint64_t tid;
    uint8_t mgmt_class;
    uint8_t agent;
    bool is_response;
    unsigned timeout_ms;
    unsigned retries;
    unsigned retries_left;
    struct transfer transfer;
    struct timer timer;
    uint32_t length;
    const uint8_t *bytes;
};

enum { TID_BUCKETS = 1024 };

struct sim_client {
    struct sim *sim;
    struct device_port *port;
    struct sim_client *next; /* on the same port */
    uint32_t slot;
    bool is_sm;
    size_t held_bytes;

    struct packet_queue mail;
    uint32_t mail_count;
    struct packet *being_read;
    void (*on_mail)(void *context);
    void *context;

    /* Most replies come while the send is still in the caller's hands, and it is never copied. */
    struct send *in_hand;
    uint32_t awaited_count;
    uint32_t reception_count;
    TAILQ_HEAD(, reception) receptions_by_age;

    struct agent agents[SIM_MAX_AGENTS];
    struct send *awaited[TID_BUCKETS];
    struct reception *receptions[TID_BUCKETS];
};

static inline uint32_t tid_bucket(uint64_t tid)
{
    return (uint32_t)(hash64(tid) % TID_BUCKETS);
}

static inline unsigned path_bits_of(const struct device_port *port, unsigned lid)
{
    return lid & ((1U << port_info_lmc(&port->info)) - 1);
}

/* The agent on this port that a datagram is for, or NULL. */
struct sim_client *kernel_find_agent(const struct sim *sim, const struct device_port *port,
                                     const struct mad *mad, uint8_t *agent);

/* Queues a packet for the program, or drops it if too much is unread. */
void kernel_post(struct sim_client *client, struct packet *packet);

/* A packet from the client's port to `to`, whose bytes are still to be written. */
struct packet *kernel_new_packet(struct sim_client *client, const struct mad_address *to,
                                 unsigned mgmt_class);

/* The send that a reply or an acknowledgement belongs to, or NULL. */
struct send *kernel_find_send(struct sim_client *client, struct packet *answer);
void kernel_wait(struct send *send, unsigned milliseconds);

/* These drop sends without a word to the program. */
void kernel_finish(struct send *send);
void kernel_cancel_sends(struct sim_client *client, unsigned agent);
