/* The subnet administrator. It takes datagrams and the time, sends through its port, and answers
 * from the snapshot last published, so it never waits for a sweep. Without one it is silent. */
#pragma once

#include "base/buffer.h"
#include "base/out.h"
#include "fabric/tables.h"
#include "policy/applied.h"
#include "transport/mad_port.h"
#include "wire/sa.h"

struct sa;

/* What it points at must last until the next sa_publish or sa_withdraw has returned. */
struct sa_snapshot {
    const struct fabric *fabric;
    const struct tables *tables;
    const struct applied_policy *policy;
    uint64_t subnet_prefix;
    uint16_t default_pkey_index; /* in the table of the manager's own port */
};

/* What a port needs of an MLID's tree, over all the groups that share the MLID. */
enum sa_role { SA_ROLE_NONE, SA_ROLE_SENDS, SA_ROLE_RECEIVES };

typedef void role_listener(void *context, uint16_t mlid, uint64_t port_guid, enum sa_role role);

/* An SMP that the administrator wants sent. */
struct errand {
    uint32_t port;
    uint32_t modifier;
    uint16_t attribute;
    bool is_set;
    uint8_t data[SMP_DATA_SIZE];
};

/* What it needs of the manager. Ports go by the published snapshot's indices. */
struct sa_ops {
    role_listener *role_changed; /* of every change, but for those that sa_load makes */
    /* NULL for a block that is all zeros. */
    const struct multicast_table *(*multicast_block)(void *context, uint64_t switch_guid,
                                                     unsigned block, unsigned position);
    /* False unless a manager is known to run on the port. */
    bool (*describe_manager)(void *context, uint32_t port, struct sm_info *info);
    /* To be settled by sa_errand_done, but not within the call. A new snapshot cancels it. */
    void (*run_errand)(void *context, const struct errand *errand);
};

/* What its port must have registered. */
extern const struct mad_agent sa_agent;

struct sa *sa_create(struct mad_port *port, const struct sa_ops *ops, void *context);
void sa_destroy(struct sa *sa);

void sa_publish(struct sa *sa, const struct sa_snapshot *snapshot, uint64_t now);
/* Falls silent, and keeps what hosts have registered. */
void sa_withdraw(struct sa *sa);
/* Whether the published snapshot has this end port. */
bool sa_serves(const struct sa *sa, uint64_t port_guid);
/* The port's link has been down. To be called before it is Active again, and so can join anew. */
void sa_port_restarted(struct sa *sa, uint64_t port_guid);

/* Takes any datagram of the class. A request is only queued, so this is quick even in a flood. */
void sa_receive(struct sa *sa, const struct datagram *datagram, uint64_t now);

/* How much one sa_run does at most: about 64 replies, or 8 while a sweep needs the time. */
enum sa_effort { SA_EFFORT_SPARING = 256, SA_EFFORT_FULL = 2048 };

/* Returns when to call again, unless a datagram comes first. */
uint64_t sa_run(struct sa *sa, uint64_t now, enum sa_effort effort);
bool sa_has_backlog(const struct sa *sa);

/* `data` is the device's reply, or NULL. */
void sa_errand_done(struct sa *sa, const struct errand *errand, const void *data);

/* Reports a device's trap to those who have subscribed. */
void sa_forward_trap(struct sa *sa, const struct notice *notice, uint16_t source_lid);

/* Calls the listener at least once for each port of each MLID. */
void sa_list_members(const struct sa *sa, role_listener *listener, void *context);

/* The blocks of a multicast table, from the first, up to the last that has a group. */
uint32_t sa_multicast_blocks(const struct sa *sa);

/* What hosts have registered: groups with their MLIDs and members, services, subscriptions and
 * alias GUIDs, all by GUID. The revision grows with every change to it. */
uint64_t sa_revision(const struct sa *sa);
/* Adds bytes that hold no secret: of a ServiceKey, only a digest. */
void sa_save(const struct sa *sa, struct buffer *bytes, uint64_t now);
/* Withdraws, and replaces it all. Bytes that are damaged or of another version change nothing. */
bool sa_load(struct sa *sa, const void *bytes, size_t length, uint64_t now, struct error *error);

/* For a manager that is not master: copies the groups from the master's administrator, so that they
 * keep their MLIDs after a takeover. Does nothing while it is still asking, or if sa_load has given
 * it better within the last minute. Members are learnt only if `with_well_known_key`. */
void sa_learn_groups(struct sa *sa, struct mad_address master, bool with_well_known_key,
                     uint64_t now);

enum { SA_RECORD_KINDS = 19, SA_WAIT_BUCKETS = 7 };

struct sa_counts {
    uint64_t received;
    uint64_t answered;  /* with a status of 0 */
    uint64_t refused;   /* with any other */
    uint64_t malformed; /* refused or dropped for its form alone */
    uint64_t wrong_key; /* dropped */
    uint64_t dropped;   /* from a port that has too many waiting, or as too old */
    uint64_t reports;   /* acknowledged */
    uint64_t reports_lost;
    uint64_t by_record[SA_RECORD_KINDS];
    /* From arrival to reply: bucket n counts up to 10^(n+1) microseconds, the last all the rest. */
    uint64_t waits[SA_WAIT_BUCKETS];
    uint64_t total_wait;
    /* What there is now. */
    uint32_t waiting;
    uint32_t groups, mlids, memberships, services, subscriptions, aliases;
};

struct sa_counts sa_counts(const struct sa *sa);
const char *sa_record_name(unsigned kind);

/* Writes members of the open object: the rate, the counts and the busiest askers. */
void sa_write_status(const struct sa *sa, struct out *out, uint64_t now);
