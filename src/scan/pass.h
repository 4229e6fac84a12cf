/* One pass of directed SMPs over some nodes of a scan. Each node goes through numbered steps, and
 * only enough nodes are under way to keep the window full, so requests are made as they are needed.
 * A node that does not answer is marked silent, and is sent nothing more. */
#pragma once

#include "scan/scan.h"
#include "transport/engine.h"

enum step {
    STEP_NEXT,
    STEP_WAIT, /* ask for the same step again once the node's requests are answered */
    STEP_END,
};

struct answer {
    enum outcome outcome;
    int cause;
    uint32_t port; /* as it was asked */
    uint16_t attribute;
    uint32_t modifier;
    unsigned attempts;
    bool was_set;
    bool was_probe;
    const void *data; /* NULL unless it was answered */
    const void *sent;
};

struct pass_ops {
    enum step (*step)(void *context, uint32_t node, uint32_t step);
    void (*answer)(void *context, const struct answer *answer);
    /* Optional: told of each attempt that timed out. Returning false gives the request up. */
    bool (*timeout)(void *context, const struct answer *answer);
};

struct pass_node {
    uint32_t step;
    uint16_t pending;
    uint16_t probes; /* of those */
    bool queued;
    bool ended;
};

/* All zeros is a pass that is over. It must not move while it runs. */
struct pass {
    struct engine *engine;
    struct scan *scan;
    const struct pass_ops *ops;
    void *context;
    ARRAY(struct pass_node) nodes;
    ARRAY(uint32_t) queue;
    uint32_t started; /* of the queue */
    uint32_t pending;
};

void pass_start(struct pass *pass, struct engine *engine, struct scan *scan,
                const struct pass_ops *ops, void *context);

/* Takes the node through its steps from 0, even if it has been through them. */
void pass_visit(struct pass *pass, uint32_t node);
void pass_visit_all(struct pass *pass);
void pass_visit_switches(struct pass *pass);

/* Starts more nodes. True once nothing is left. */
bool pass_run(struct pass *pass);

/* True while everything waits for a few nodes. */
bool pass_has_stragglers(const struct pass *pass);

/* Treats those nodes as silent, once their requests in flight are over. A node with an Active link
 * is spared unless `active_too`. False if there was none to drop. */
bool pass_drop_stragglers(struct pass *pass, bool active_too);

/* Cancels what is pending, without a word to the ops. */
void pass_stop(struct pass *pass);

/* A directed SMP to the port's agent, addressed and with its key, for those who run no pass. They
 * fill in its `ops` and submit it. NULL if there is no route. */
struct request *scan_new_request(struct engine *engine, struct scan *scan, uint32_t port,
                                 unsigned method, unsigned attribute, unsigned detour);

/* These go to the agent of the port: any port of a switch, or that very port of an adapter. */
void pass_get(struct pass *pass, uint32_t port, unsigned attribute, uint32_t modifier);
void pass_set(struct pass *pass, uint32_t port, unsigned attribute, uint32_t modifier,
              const void *data, size_t size);

/* Submits a request of another class, which the caller has addressed, as one of the port's. */
void pass_submit_routed(struct pass *pass, uint32_t port, struct request *request);

/* Asks whatever is beyond the port for its NodeInfo. False if no route is that long. */
bool pass_probe(struct pass *pass, uint32_t port);

static inline bool pass_awaits(const struct pass *pass, uint32_t node)
{
    return pass->nodes.at[node].pending > 0;
}
