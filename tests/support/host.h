/* A host's client of the subnet administrator. */
#pragma once

#include "support/rig.h"
#include "wire/sa.h"

/* In place of a status. */
enum { HOST_WAITING = -2, HOST_NO_REPLY = -1 };

/* The masks of the Linux kernel's requests. */
enum {
    MASK_JOIN = 0x10083,
    MASK_CREATE = 0x130c7,
    MASK_CREATE_IPOIB = 0x173f7,
    MASK_LEAVE = 0x10003
};

struct host {
    struct rig *rig;
    struct mad_port *port;
    uint32_t index; /* of its port in the rig's fabric */
    uint64_t sa_key;
    uint32_t modifier;
    uint32_t tid;

    int status;
    struct buffer reply;
    uint16_t replier; /* its LID */
    ARRAY(struct sa_notice) reports;
    bool is_deaf; /* it does not acknowledge them */
};

void host_open(struct host *host, struct rig *rig, const char *name);
void host_open_at(struct host *host, struct rig *rig, uint32_t port);
void host_close(struct host *host);

uint16_t host_lid(const struct host *host);
struct gid host_gid(const struct host *host);

void host_send(struct host *host, unsigned method, unsigned attribute, uint64_t mask,
               const void *record, size_t size);
/* Takes what has arrived. True once the last request has its `status`. */
bool host_poll(void *host);
/* Both, with time passing. Returns the status, and puts the reply's first record in `record`. */
int host_call(struct host *host, unsigned method, unsigned attribute, uint64_t mask, void *record,
              size_t size);

#define HOST_CALL(host, method, attribute, mask, record) \
    host_call(host, method, attribute, mask, record, sizeof *(record))

/* The number of records in the table, or the status negated. */
int host_count(struct host *host, unsigned attribute, uint64_t mask, const void *record,
               size_t size);
#define HOST_COUNT(host, attribute, mask, record) \
    host_count(host, attribute, mask, record, sizeof *(record))

/* To join the IPoIB broadcast group of a partition, as a full member. */
struct member_record broadcast_join(const struct host *host, uint16_t pkey);
/* To join or create, with MASK_CREATE, one of many groups in the default partition. */
struct member_record numbered_join(const struct host *host, uint32_t number);

/* Follows the simulated switches' multicast tables. True if a packet from `from` gets to `to`; the
 * test fails if it gets anywhere twice. */
bool multicast_arrives(const struct rig *rig, uint16_t mlid, uint32_t from, uint32_t to);
