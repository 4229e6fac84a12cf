/* A place to send and receive management datagrams: an adapter's port, real or simulated.
 * Both behave as the kernel's ib_umad does, and neither ever blocks. */
#pragma once

#include <stddef.h>

#include "base/error.h"
#include "wire/subnet.h"

/* The other end of a datagram. A reply goes back to the address that its request came with. */
struct mad_address {
    uint16_t lid; /* LID_PERMISSIVE for a directed route */
    uint16_t pkey_index;
    uint32_t qp;
    uint8_t sl;
    uint8_t path_bits;
    bool has_grh;
    uint8_t gid_index;
    uint8_t hop_limit;
    uint8_t traffic_class;
    uint32_t flow_label;
    uint8_t gid[16];
};

struct datagram {
    struct mad_address address;
    const struct mad *mad; /* the header, with the rest behind it */
    size_t length;         /* MAD_SIZE, unless it is a whole RMPP message or timed out */
    bool timed_out;        /* `mad` is only the header of our own request, which got no reply */
};

/* Callers retry their own requests. A long reply needs the kernel to repeat its segments. */
static inline unsigned datagram_retries(const struct datagram *datagram)
{
    return datagram->length > MAD_SIZE && mad_is_response(datagram->mad) ? 3 : 0;
}

/* A class that the port will use. */
struct mad_agent {
    uint8_t mgmt_class;
    uint8_t class_version;
    bool rmpp;        /* the port segments and reassembles long messages */
    uint32_t oui;     /* classes 0x30 to 0x4f only */
    uint64_t methods; /* the requests to receive, by METHOD_BIT; only one program can claim each */
};

#define METHOD_BIT(method) (UINT64_C(1) << (method))

/* What the port's own host knows of it, with no datagram and no key. */
struct mad_port_view {
    uint16_t lid;
    uint16_t sm_lid;
    uint8_t sm_sl;
    uint8_t state; /* enum port_state */
    uint64_t gid_prefix;
    uint16_t default_pkey_index; /* where the default partition is, with either membership */
};

struct mad_port {
    const struct mad_port_ops *ops;
    char name[96]; /* for messages, such as "mlx5_0 port 1" */
    uint64_t guid;
    uint8_t number; /* 0 on a switch */
    int fd;         /* readable when datagrams arrive; -1 if `poll` alone tells */
};

/* Full membership is preferred, since two limited members cannot talk. */
static inline uint16_t default_pkey_index(const uint16_t *pkeys, size_t count)
{
    size_t limited = 0;
    for (size_t index = 0; index < count; index++) {
        if (pkeys[index] == PKEY_DEFAULT)
            return (uint16_t)index;
        if ((pkeys[index] | PKEY_FULL_MEMBER) == PKEY_DEFAULT)
            limited = index;
    }
    return (uint16_t)limited;
}

struct mad_port_ops {
    /* Once for each class, before anything is sent in it. */
    bool (*add_agent)(struct mad_port *port, const struct mad_agent *agent, struct error *error);

    /* Shows IsSM until the port is closed. Fails if another program does. Add the agents first. */
    bool (*claim_sm)(struct mad_port *port, struct error *error);

    /* Returns 0 or an errno value. The port overwrites the upper half of a request's TID. Its reply
     * is delivered only within `timeout_ms`, which is 0 for what expects none. */
    int (*send)(struct mad_port *port, const struct datagram *datagram, unsigned timeout_ms);

    /* False when nothing waits. The bytes last until the next `receive`, across any `send`. */
    bool (*receive)(struct mad_port *port, struct datagram *datagram);

    /* Tells the port the time. Returns when to call again at the latest: `now` or earlier while
     * datagrams wait, NEVER if only `fd` or a send can bring more. */
    uint64_t (*poll)(struct mad_port *port, uint64_t now);

    /* All zeros if the host cannot tell. */
    void (*view)(struct mad_port *port, struct mad_port_view *view);

    /* True, with the cause, once the port is gone for good, as when its adapter is removed. */
    bool (*failed)(struct mad_port *port, struct error *error);

    void (*close)(struct mad_port *port);
};
