/* The request engine: sends requests within a window for the fabric and one for each node, matches
 * their replies, and retries. Every request completes exactly once, and never inside engine_submit.
 */
#pragma once

#include "base/clock.h"
#include "transport/mad_port.h"

enum { ENGINE_DEFAULT_WINDOW = 64, ENGINE_DEFAULT_NODE_WINDOW = 2, ENGINE_MAX_WINDOW = 1024 };

/* The bits of a TID that count a request's attempts, from 0. */
enum { ENGINE_ATTEMPT_MASK = 0xff };

enum outcome {
    OUTCOME_ANSWERED,
    OUTCOME_REFUSED, /* a reply with an error status */
    OUTCOME_SILENT,
    OUTCOME_UNSENT, /* the port would not take it */
    OUTCOME_CANCELLED,
};

struct reply {
    enum outcome outcome;
    int cause;             /* REFUSED: the status; UNSENT: an errno value */
    const struct mad *mad; /* ANSWERED and REFUSED; lasts for the call */
    size_t length;
};

struct request;

struct request_ops {
    void (*done)(struct request *request, const struct reply *reply);
    /* Optional. May change the request before it is sent again, or give up by returning false. */
    bool (*retry)(struct request *request);
};

struct request {
    union {
        struct mad header;
        struct smp smp;
        uint8_t bytes[MAD_SIZE];
    };
    struct mad_address address;
    uint32_t node;       /* whose window it counts against, by any dense index; NONE for nobody's */
    uint32_t timeout_ms; /* of each attempt; 0 to follow the round trips measured */
    const struct request_ops *ops;
    void *context;
    uint32_t subject; /* the owner's, as is `purpose` */
    uint32_t purpose;

    /* The engine's. */
    struct request *next;
    uint64_t sent_at;
    uint64_t deadline;
    uint32_t first_tid;
    uint32_t attempts;
};

struct engine_options {
    unsigned window;      /* 0 for the default */
    unsigned node_window; /* the same */
};

struct engine_counts {
    uint64_t sent; /* retries included */
    uint64_t retries;
    uint64_t strays; /* replies that came late, twice or malformed */
};

struct engine;

struct engine *engine_create(struct mad_port *port, const struct engine_options *options);
/* Cancels what is left. */
void engine_destroy(struct engine *engine);

/* A zeroed request with its common header filled. It must be submitted, and may still be edited
 * until the next engine_run. The engine frees it after `done`. */
struct request *engine_new_request(struct engine *engine, unsigned mgmt_class,
                                   unsigned class_version, unsigned method);
void engine_submit(struct engine *engine, struct request *request);

/* False if the datagram is a request, which is the caller's to handle. */
bool engine_receive(struct engine *engine, const struct datagram *datagram, uint64_t now);

/* Sends what the windows allow. Returns when to call again, unless a datagram comes first. */
uint64_t engine_run(struct engine *engine, uint64_t now);

/* True if engine_run would send something now. */
bool engine_can_send(const struct engine *engine);

/* Completes every request that has this context. Not for use inside a callback. */
void engine_cancel(struct engine *engine, const void *context);

/* True while packets are being lost, so that silence says little. */
bool engine_sees_loss(const struct engine *engine);

unsigned engine_window(const struct engine *engine);
const struct engine_counts *engine_counts(const struct engine *engine);
