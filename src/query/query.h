/* Asking a fabric and waiting for its answers, which is what diagnostics and the library do. */
#pragma once

#include "base/buffer.h"
#include "fabric/name_map.h"
#include "scan/scan.h"
#include "transport/engine.h"

struct manager;
struct manager_options;

/* It must not move while it is open. */
struct query {
    struct mad_port *port;
    struct engine *engine;
    struct scan scan; /* empty until query_scan */
    bool has_scan;
    struct name_map names; /* given to the scan; the query frees it */
    struct keyring keys;   /* the same */

    /* Optional, both. The first hears the requests that arrive, such as the SA's Reports. */
    void (*on_request)(void *context, const struct datagram *request);
    void (*on_progress)(void *context, uint64_t datagrams);
    void *context;

    struct manager *manager; /* of an embedded fabric, or NULL */
    struct mad_port_view local;
    bool has_agent[UINT8_MAX + 1];
    uint64_t next_progress;
};

/* The port must outlast the query. */
void query_open(struct query *query, struct mad_port *port, const struct engine_options *options);
void query_close(struct query *query);

/* Brings an embedded fabric up from another port of it. The manager then goes on running, with its
 * SA, whenever the query does. A fabric that comes up only in part is no failure. */
bool query_embed_manager(struct query *query, struct mad_port *port,
                         const struct manager_options *options, struct error *error);

/* Registers a class before its first request. It does nothing the second time. */
bool query_use(struct query *query, const struct mad_agent *agent, struct error *error);

/* Fails, saying what to do, unless the local port can send LID-routed datagrams. */
bool query_needs_lids(const struct query *query, struct error *error);

/* Where to send a datagram of a class other than subnet management. */
struct mad_address query_address(const struct query *query, uint16_t lid);

/* A request addressed to the SA, whose class must have been registered. */
struct request *query_sa_request(const struct query *query, unsigned method, unsigned attribute);

bool query_has_keys(const struct query *query);

/* Moves datagrams until `is_over` says so, or until the deadline (NEVER for none), which gives
 * false. `is_over` is called after each batch of replies, and may submit more: pass_run fits. */
bool query_wait(struct query *query, bool (*is_over)(void *context), void *context,
                uint64_t deadline);

void query_pause(struct query *query, uint64_t until);

/* Waiting in two halves, for an event loop: take what has arrived, submit more, then send. The
 * second returns when to do so again, unless the port's descriptor becomes readable first. */
void query_receive(struct query *query, uint64_t now);
uint64_t query_send(struct query *query, uint64_t now);

/* For a request's `done`: whether it was answered, and if not, why. */
bool query_answered(const struct query *query, const struct request *request,
                    const struct reply *reply, struct error *error);

/* Submits one request and waits for it, filling in its `ops` and `context`. `reply` gets the whole
 * datagram of an answer or a refusal. Any outcome but an answer fills `error`. */
enum outcome query_call(struct query *query, struct request *request, struct buffer *reply,
                        struct error *error);

/* Reads the topology, the first time. What does not answer is left out: see faults_add_from_scan.
 */
bool query_scan(struct query *query, struct error *error);
