/* Holds requests until their replies come, and knows one that is sent again. */
#pragma once

#include "capture/explain.h"

/* One more pushes out the oldest, which then counts as never answered. */
enum { MOST_PENDING = 16384 };

enum role {
    ROLE_OTHER, /* it awaits no reply, and is none */
    ROLE_REQUEST,
    ROLE_REPLY,
    ROLE_CONTINUATION,
};

enum role packet_role(const struct packet *packet);

struct question {
    uint64_t number; /* of its first packet */
    uint64_t time;
    uint64_t tid;
    uint32_t retries;
    uint32_t subject; /* the caller's */
    struct address from;
    struct address to;
};

struct pairing;

/* `give_up` gets the requests that have no reply, oldest first. */
struct pairing *pairing_create(void (*give_up)(void *context, const struct question *question),
                               void *context);
void pairing_destroy(struct pairing *pairing);

/* A repeat only counts as a retry. If what it repeats was already answered, that is returned. */
const struct question *pairing_ask(struct pairing *pairing, const struct packet *request,
                                   uint32_t subject);

/* What it answers, until the next call; NULL if that is not pending. */
const struct question *pairing_answer(struct pairing *pairing, const struct packet *reply);

/* At the end of the capture. */
void pairing_give_up_all(struct pairing *pairing);
