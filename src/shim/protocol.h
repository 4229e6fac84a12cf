/* How programs talk to a running simulator.
 *
 * IBWEAVE_SIM names the simulation's folder, which only its owner can enter. A program connects to
 * the socket there and makes calls: one request, one answer. SHIM_OPEN turns a connection into an
 * open umad device, whose datagrams then travel through shared memory, in batches where they can.
 */
#pragma once

#include <infiniband/umad.h>
#include <stdbool.h>
#include <stddef.h>

#include "shim/ring.h"

#define SHIM_FOLDER_VARIABLE "IBWEAVE_SIM"
#define SHIM_HOST_VARIABLE "SIM_HOST"
#define SHIM_SOCKET_NAME "socket"
#define SHIM_ADAPTER_NAME "sim0"

enum {
    SHIM_VERSION = 1,
    SHIM_TEXT_SIZE = 4096,
    SHIM_ANSWER_SIZE = 1 << 16,
    SHIM_MAX_PKEYS = 256,
    SHIM_MAX_MESSAGE = 1 << 28,
};

enum shim_call {
    /* `text` is SIM_HOST, and `number` a port of that node. */
    SHIM_DESCRIBE, /* answers a struct shim_adapter */
    SHIM_ISSM,     /* answers a path */
    SHIM_SYSFS,    /* answers the path of a tree that shows the adapter as it is now */
    SHIM_OPEN,     /* answers with the descriptors below */

    /* On an open device. Each first lets the simulator catch up with both rings. */
    SHIM_REGISTER,   /* the result is the agent's number */
    SHIM_UNREGISTER, /* `number` is the agent */
    SHIM_CATCH_UP,   /* the result is that of the last send */

    /* From ibweave's own commands. `text` holds words, each ending in a zero. The result is an exit
     * status, and the body a report in the format `number`, or else what went wrong. */
    SHIM_FAULT,

    /* `text` names a port, or is empty for the first host's. The result is as above, and the body
     * the port's name. cli/sim_watch.h has `number`, and what follows the answer. */
    SHIM_WATCH,
};

enum shim_descriptor {
    SHIM_MEMORY, /* a struct shim_shared */
    SHIM_BELL,   /* a socket that holds one byte while a datagram waits: the program's umad fd */
    SHIM_KICK,   /* an eventfd that wakes the simulator */
    SHIM_DESCRIPTORS
};

struct shim_request {
    uint32_t version;
    uint32_t call;
    uint32_t number;
    struct umad_reg_attr agent;
    char text[SHIM_TEXT_SIZE]; /* only what is used is sent */
};

/* An answer is an int32_t result and then its body. A negative result is an errno value, and the
 * body is then empty or explains it. */

struct shim_port {
    bool present;
    umad_port_t attributes; /* but for `pkeys` */
    uint16_t pkeys[SHIM_MAX_PKEYS];
};

struct shim_adapter {
    umad_ca_t attributes; /* but for `ports` */
    struct shim_port ports[UMAD_CA_MAX_PORTS];
};

/* A ring carries each datagram as a struct ib_user_mad, in one piece, and then its bytes, in as
 * many as it takes. As in the kernel, `length` counts both. A send's `status` is this, or 0. */
enum { SHIM_SENDER_WAITS = 1 };

struct shim_shared {
    /* The simulator will not look at `sends` again by itself. Whoever clears it, kicks. */
    _Alignas(RING_LINE) atomic_bool needs_kick;
    atomic_bool is_gone; /* nor ever again */

    /* The bell holds a byte, or is about to. Whoever clears it takes one byte out. */
    _Alignas(RING_LINE) atomic_bool rung;
    atomic_bool has_backlog; /* more waits than `mail` could hold */

    struct ring sends;
    struct ring mail;
};
