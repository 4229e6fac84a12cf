/* What hosts have registered. It goes by GUID, so it outlives snapshots and can be handed to
 * another manager. It keeps its own counts straight; who may change what is its callers' matter. */
#pragma once

#include "base/clock.h"
#include "sa/sa.h"

/* For each port, then for all together. docs/subnet-administration.md lists them. */
enum {
    MOST_MEMBERSHIPS = 60000,
    MOST_GROUPS_CREATED = 4096,
    MOST_SERVICES = 1024,
    MOST_SUBSCRIPTIONS = 64,
    MOST_MEMBERSHIPS_IN_ALL = 1 << 21,
    MOST_GROUPS_IN_ALL = 1 << 18,
    MOST_SERVICES_IN_ALL = 1 << 18,
    /* A port that holds fewer than this of a kind is served even when the total is reached. */
    ALWAYS_ALLOWED = 16,
};

enum { GROUPS_PER_SHARED_MLID = 1024 };

struct member {
    struct group *group;
    struct client *client;
    uint64_t guid; /* the port's own, or an alias */
    uint32_t place_in_group;
    uint32_t place_in_client;
    uint8_t join_state;
    bool by_proxy;
};

/* A group goes with its last full member, unless it is held. */
enum group_hold { HELD_BY_NOTHING, HELD_BY_POLICY, HELD_FOR_TAKEOVER };

struct group {
    struct member_record record; /* with no port in it */
    ARRAY(struct member *) members;
    struct guid_map member_by_guid;
    uint32_t full_members;
    uint32_t slot;
    uint32_t next_with_hash; /* a slot, or NONE */
    struct client *creator;  /* or NULL */
    uint8_t hold;
};

struct mlid_use {
    uint32_t groups;
    uint16_t shared_in;      /* the partition whose solicited-node groups share it, or 0 */
    struct guid_map tallies; /* by port GUID: its memberships, and those that receive */
};

enum { SERVICE_KEY_SIZE = 16 };

struct service {
    struct service_record record;         /* its key is zeros if it came from another manager */
    uint8_t key_digest[SERVICE_KEY_SIZE]; /* zeros if it has no key */
    uint64_t expires;
};

struct subscription {
    struct inform_info info; /* with the QP that it came from */
    uint8_t sl;
    bool trusted;
    uint64_t grh_guid;    /* a virtual function is reached only through a GRH; else 0 */
    bool doubtful;        /* its port has restarted or left a Report unanswered since it was made */
    uint64_t first_event; /* earlier ones are not for it */
};

/* An end port, and what it has registered. */
struct client {
    uint64_t guid;
    ARRAY(struct member *) memberships;
    uint32_t groups_created;
    uint32_t mlids_taken;
    ARRAY(struct service) services;
    ARRAY(struct subscription) subscriptions;
    ARRAY(uint64_t) aliases;   /* by index in its GUID table; 0 for none */
    uint32_t blocks_unwritten; /* of that table, a bit for each */
    uint32_t blocks_in_flight;
    bool is_absent;
    uint64_t absent_since;

    /* How far its Reports have got. */
    uint64_t next_event;
    uint32_t next_subscription;
    bool awaits_acknowledgement;
};

/* All zeros is an empty ledger. */
struct ledger {
    ARRAY(struct client *) clients;
    struct guid_map client_by_guid;
    struct guid_map client_by_alias;

    ARRAY(struct group *) groups; /* with holes, so that a query's place in it holds */
    ARRAY(uint32_t) free_slots;
    struct guid_map group_by_hash;
    ARRAY(struct mlid_use) mlids;
    uint32_t first_free_mlid;                 /* none below it is free */
    struct guid_map shared_mlid_by_partition; /* the last that had room */

    uint32_t group_count, mlid_count, membership_count;
    uint32_t service_count, subscription_count;
    uint64_t revision;

    /* Optional. */
    role_listener *role_changed;
    void (*group_changed)(void *context, const struct group *group, enum trap_number what);
    void *context;
};

void ledger_free(struct ledger *ledger);

static inline bool ledger_has_room(uint32_t held, uint32_t most, uint32_t total,
                                   uint32_t most_in_all)
{
    return held < most && (total < most_in_all || held < ALWAYS_ALLOWED);
}

/* NULL for none. */
struct client *ledger_find_client(const struct ledger *ledger, uint64_t port_guid);
struct client *ledger_alias_owner(const struct ledger *ledger, uint64_t alias);
/* Adds it if it is new. */
struct client *ledger_client(struct ledger *ledger, uint64_t port_guid);
/* Changes the order of the others. */
void ledger_drop_idle_clients(struct ledger *ledger);

void ledger_add_service(struct ledger *ledger, struct client *client, struct service service);
void ledger_remove_service(struct ledger *ledger, struct client *client, uint32_t index);
void ledger_add_subscription(struct ledger *ledger, struct client *client,
                             struct subscription subscription);
void ledger_remove_subscription(struct ledger *ledger, struct client *client, uint32_t index);
/* An alias of 0 clears the place. The alias that was there leaves its groups. */
void ledger_set_alias(struct ledger *ledger, struct client *client, unsigned index, uint64_t alias);

static inline uint64_t client_alias(const struct client *client, unsigned index)
{
    return client && index < client->aliases.count ? client->aliases.at[index] : 0;
}
