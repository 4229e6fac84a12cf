/* An open umad device on a simulated node. These calls follow the kernel's ib_umad and ib_mad. */
#pragma once

#include "sim/sim.h"

enum {
    SIM_MAX_CLIENTS = 1 << 14,
    SIM_MAX_AGENTS = 32,
    SIM_MAX_MESSAGE = 1 << 28, /* bytes of one RMPP message */
    SIM_MAX_HELD = 1 << 29,    /* bytes that one client has unread, unanswered or half received */
    SIM_MAX_AWAITED = 1 << 16, /* sends of one client that await a reply */
    SIM_MAX_QUEUED = 200000,   /* unread datagrams of one client, as in the kernel */
};

struct sim_client;

struct sim_agent {
    uint8_t mgmt_class;
    uint8_t class_version;
    bool rmpp; /* the kernel segments and reassembles; without it, segments pass as they are */
    uint32_t oui;
    uint64_t methods[2]; /* the requests to receive: bit n is method n */
};

struct sim_client *sim_client_open(struct sim *sim, uint32_t end_port);
void sim_client_close(struct sim_client *client);

/* Returns the agent's number, or a negative errno value. */
int sim_client_register(struct sim_client *client, const struct sim_agent *agent);

/* These return 0 or an errno value. */
int sim_client_unregister(struct sim_client *client, unsigned agent);
int sim_client_claim_sm(struct sim_client *client);
int sim_client_send(struct sim_client *client, unsigned agent, const struct datagram *datagram,
                    unsigned timeout_ms, unsigned retries);

/* `on_mail` is called when a datagram finds the queue empty. It must not call the simulator. */
void sim_client_watch(struct sim_client *client, void (*on_mail)(void *context), void *context);
bool sim_client_has_mail(const struct sim_client *client);

/* Returns the agent's number, or -1 when nothing waits. The bytes last until the next call. */
int sim_client_receive(struct sim_client *client, struct datagram *datagram);
