/* The MAD layer of a node's kernel, as the rest of the simulator sees it. */
#pragma once

#include "sim/client.h"
#include "sim/state.h"

struct agent {
    struct sim_agent rules;
    uint32_t tag; /* the upper half of its requests' TIDs; 0 while the slot is free */
};

/* A send that the kernel remembers, because it awaits a reply. */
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
    struct timer timer;
    uint32_t length;
    const uint8_t *bytes;
};

enum { SEND_BUCKETS = 256 };

struct sim_client {
    struct sim *sim;
    struct device_port *port;
    struct sim_client *next; /* on the same port */
    uint32_t slot;
    bool is_sm;

    struct packet_queue mail;
    uint32_t mail_count;
    struct packet *being_read;

    /* Most replies come while the send is still in the caller's hands, and it is never copied. */
    struct send *in_hand;
    uint32_t awaited_count;
    struct send *awaited[SEND_BUCKETS]; /* by TID */

    struct agent agents[SIM_MAX_AGENTS];
};

/* Takes over a packet that has reached an end port and that no device agent wants. */
void kernel_receive(struct sim *sim, struct packet *packet);

bool kernel_has_sm(const struct device_port *port);

/* The agent on this port that a datagram is for, or NULL. */
struct sim_client *kernel_find_agent(const struct sim *sim, const struct device_port *port,
                                     const struct mad *mad, uint8_t *agent);

/* Drops an agent's sends without a word. */
void kernel_cancel_sends(struct sim_client *client, unsigned agent);
