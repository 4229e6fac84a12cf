/* State sync between ibweave managers. A standby asks the master for an update, which holds each
 * part whose stamp differs from its own, and fetches that in pieces. docs/reliability.md says what
 * travels. With a secret, a tag keyed by it keeps out forgeries, and the nonce replays. */
#pragma once

#include "sm/sweep.h"
#include "wire/sync.h"

/* The parts are the memory's, and then what hosts have registered. */
enum { SYNC_HOSTS = MEMORY_PARTS, SYNC_PARTS };

enum {
    SYNC_DATA_OFFSET = 40, /* in a datagram */
    SYNC_NONCE_SIZE = 16,
    SYNC_TAG_SIZE = 32,
    SYNC_SHORTEST_PIECE = MAD_SIZE - SYNC_DATA_OFFSET - sizeof(struct sync_piece),
    SYNC_LONGEST_PIECE = 64 << 10,
    SYNC_LONGEST_UPDATE = 256 << 20,
    SYNC_MOST_STANDBYS = 8,
};

extern const struct mad_agent sync_agent;

void sync_tag_request(const struct secret *secret, const struct sync_request *request,
                      uint8_t *tag);
void sync_tag_update(const struct secret *secret, const uint8_t *nonce, const struct buffer *update,
                     uint8_t *tag);

/* The master's side. All zeros has served nobody. */
struct sync_source {
    struct sync_offer {
        uint64_t guid;
        uint64_t asked_at;
        uint8_t nonce[SYNC_NONCE_SIZE];
        struct buffer update;
    } offers[SYNC_MOST_STANDBYS];
    uint64_t life; /* tells this process's revisions from another's */
};

/* `sweep` says who the other managers are; it is NULL unless this one is master. */
void sync_serve(struct sync_source *source, struct mad_port *port, const struct sweep *sweep,
                const struct datagram *request, uint64_t now);
void sync_source_free(struct sync_source *source);

enum sync_state {
    SYNC_UNTRIED,
    SYNC_FOREIGN, /* the master is no ibweave */
    SYNC_CATCHING_UP,
    SYNC_REFUSED,
    SYNC_CURRENT,
};

/* The standby's side. All zeros is one that is not running. It must not move while it is. */
struct sync_copy {
    struct sweep_context *context;
    struct mad_port *port;
    uint64_t master_guid;
    enum sync_state state;
    bool policy_differs;
    bool partitions_differ;
    uint64_t updated_at;

    uint64_t stamps[SYNC_PARTS];
    uint8_t nonce[SYNC_NONCE_SIZE];
    struct buffer update; /* so far */
    struct mad_address master;
    uint32_t piece_size;
    unsigned silences;
    uint64_t now;
    uint64_t next_request; /* NEVER while one is awaited */
    uint64_t next_lesson;
};

/* Goes on as it was if the master is the same. */
void sync_follow(struct sync_copy *copy, struct sweep_context *context, struct mad_port *port,
                 uint64_t master_guid);
/* Returns when to call again, unless a reply comes first. Not while a sweep runs. */
uint64_t sync_run(struct sync_copy *copy, uint64_t now);
/* Cancels the request in flight, so that nothing changes until the next sync_run. */
void sync_pause(struct sync_copy *copy);
void sync_stop(struct sync_copy *copy);

static inline bool sync_master_is_ours(const struct sync_copy *copy)
{
    return copy->state > SYNC_FOREIGN;
}
