#include "capture/pairing.h"

#include <sys/queue.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"
#include "transport/engine.h"
#include "wire/cm.h"

/* Identical requests that are closer than this were sent side by side, and further apart, anew. */
#define SOONEST_RETRY MILLISECOND
#define LATEST_RETRY (5 * SECOND)

/* A retry may try another key, which stands just before this. */
enum { CONTENT_OFFSET = sizeof(struct mad) + sizeof(uint64_t) };

struct pending {
    struct question question;
    TAILQ_ENTRY(pending) link;
    uint64_t key;
    uint64_t last_sent;
    uint64_t content;
    uint32_t later_tids; /* how many of those after its own it has used */
    bool counts_attempts;
    bool is_answered;
};

struct pairing {
    void (*give_up)(void *context, const struct question *question);
    void *context;
    struct guid_map by_key;
    TAILQ_HEAD(pendings, pending) waiting;
    struct pendings answered; /* kept while there is room, since the reply may yet be lost */
    uint32_t used;
    struct pending slots[MOST_PENDING];
};

/* All of connection management is Sends, but an answer has the TID of its question. */
static enum role connection_role(unsigned attribute)
{
    switch (attribute) {
    case ATTR_CM_REQUEST:
    case ATTR_CM_DISCONNECT:
    case ATTR_CM_RESOLVE:
    case ATTR_CM_LOAD_PATH:
        return ROLE_REQUEST;
    case ATTR_CM_REPLY:
    case ATTR_CM_REJECT:
    case ATTR_CM_DISCONNECT_REPLY:
    case ATTR_CM_RESOLVE_REPLY:
    case ATTR_CM_LOAD_PATH_REPLY:
        return ROLE_REPLY;
    default:
        return ROLE_OTHER;
    }
}

enum role packet_role(const struct packet *packet)
{
    const struct mad *mad = packet->wire.mad;
    if (!mad)
        return ROLE_OTHER;
    if (message_is_continuation(&packet->message))
        return ROLE_CONTINUATION;
    if (mad_is_response(mad))
        return ROLE_REPLY;
    if (mad_method(mad) != METHOD_SEND || mad_mgmt_class(mad) == CLASS_BOARD)
        return ROLE_REQUEST;
    return mad_mgmt_class(mad) == CLASS_CM ? connection_role(mad_attribute(mad)) : ROLE_OTHER;
}

struct pairing *pairing_create(void (*give_up)(void *context, const struct question *question),
                               void *context)
{
    struct pairing *pairing = NEW(struct pairing);
    pairing->give_up = give_up;
    pairing->context = context;
    TAILQ_INIT(&pairing->waiting);
    TAILQ_INIT(&pairing->answered);
    return pairing;
}

void pairing_destroy(struct pairing *pairing)
{
    guid_map_free(&pairing->by_key);
    free(pairing);
}

/* Hosts choose the same TIDs, so the asker tells them apart; on a directed route, the route. */
static uint64_t conversation_of(const struct packet *packet, const struct address *asker,
                                const struct address *asked)
{
    return address_key(asked->kind == ADDRESS_ROUTE ? asked : asker) +
           mad_mgmt_class(packet->wire.mad);
}

static uint64_t key_of(uint64_t conversation, uint64_t tid)
{
    return hash64(conversation + hash64(tid)) | 1;
}

static struct pending *find(struct pairing *pairing, uint64_t conversation, uint64_t tid)
{
    uint32_t slot = guid_map_get(&pairing->by_key, key_of(conversation, tid));
    return slot == NONE ? NULL : &pairing->slots[slot];
}

static struct pending *take_oldest(struct pairing *pairing, struct pendings *list)
{
    struct pending *oldest = TAILQ_FIRST(list);
    if (!oldest->is_answered)
        pairing->give_up(pairing->context, &oldest->question);
    guid_map_remove(&pairing->by_key, oldest->key);
    TAILQ_REMOVE(list, oldest, link);
    return oldest;
}

static struct pending *take_slot(struct pairing *pairing, uint64_t key)
{
    uint32_t slot = guid_map_get(&pairing->by_key, key);
    if (slot != NONE) {
        TAILQ_REMOVE(&pairing->answered, &pairing->slots[slot], link);
        return &pairing->slots[slot];
    }
    if (pairing->used < MOST_PENDING)
        return &pairing->slots[pairing->used++];
    return take_oldest(pairing,
                       TAILQ_EMPTY(&pairing->answered) ? &pairing->waiting : &pairing->answered);
}

/* Every request is hashed, and hash_text takes several times as long. */
static uint64_t content_of(const struct packet *request)
{
    const struct mad *mad = request->wire.mad;
    uint64_t hash =
        address_key(&request->to) +
        ((uint64_t)mad_modifier(mad) << 24 | (uint64_t)mad_attribute(mad) << 8 | mad_method(mad));
    for (size_t at = CONTENT_OFFSET; at + sizeof hash <= request->wire.mad_length;
         at += sizeof hash)
        hash = (hash << 7 | hash >> 57) + wire_get((const uint8_t *)mad + at, 0, 64);
    return hash;
}

static bool looks_repeated(const struct pending *pending, uint64_t time, uint64_t content)
{
    return pending && pending->content == content && time >= pending->last_sent + SOONEST_RETRY &&
           time <= pending->last_sent + LATEST_RETRY;
}

/* The kernel repeats a TID. Our own engine counts its attempts in the lowest bits instead. */
static struct pending *find_repeated(struct pairing *pairing, uint64_t conversation,
                                     const struct dissection *wire, uint64_t content)
{
    uint64_t tid = mad_tid(wire->mad);
    uint32_t attempt = tid & ENGINE_ATTEMPT_MASK;
    struct pending *pending = find(pairing, conversation, tid);
    if (pending)
        return !pending->is_answered || looks_repeated(pending, wire->time, content) ? pending
                                                                                     : NULL;
    pending = attempt ? find(pairing, conversation, tid - attempt) : NULL;
    if (!looks_repeated(pending, wire->time, content) || !pending->counts_attempts ||
        attempt <= pending->later_tids)
        return NULL;
    pending->later_tids = attempt;
    return pending;
}

const struct question *pairing_ask(struct pairing *pairing, const struct packet *request,
                                   uint32_t subject)
{
    const struct dissection *wire = &request->wire;
    uint64_t conversation = conversation_of(request, &request->from, &request->to);
    uint64_t content = content_of(request);
    struct pending *pending = find_repeated(pairing, conversation, wire, content);
    if (pending) {
        pending->question.retries++;
        pending->last_sent = wire->time;
        return pending->is_answered ? &pending->question : NULL;
    }
    uint64_t tid = mad_tid(wire->mad);
    uint64_t key = key_of(conversation, tid);
    /* A program that numbers its requests in turn passes through such a TID too. */
    bool counts_attempts = !(tid & ENGINE_ATTEMPT_MASK) && !find(pairing, conversation, tid - 1);
    pending = take_slot(pairing, key);
    *pending = (struct pending){
        .question = {wire->number, wire->time, tid, 0, subject, request->from, request->to},
        .key = key,
        .last_sent = wire->time,
        .content = content,
        .counts_attempts = counts_attempts,
    };
    TAILQ_INSERT_TAIL(&pairing->waiting, pending, link);
    guid_map_put(&pairing->by_key, key, (uint32_t)(pending - pairing->slots));
    return NULL;
}

const struct question *pairing_answer(struct pairing *pairing, const struct packet *reply)
{
    uint64_t conversation = conversation_of(reply, &reply->to, &reply->from);
    uint64_t tid = mad_tid(reply->wire.mad);
    uint32_t attempt = tid & ENGINE_ATTEMPT_MASK;
    struct pending *pending = find(pairing, conversation, tid);
    if (!pending && (pending = find(pairing, conversation, tid - attempt)) &&
        attempt > pending->later_tids)
        return NULL;
    if (!pending || pending->is_answered)
        return NULL;
    pending->is_answered = true;
    TAILQ_REMOVE(&pairing->waiting, pending, link);
    TAILQ_INSERT_TAIL(&pairing->answered, pending, link);
    return &pending->question;
}

void pairing_give_up_all(struct pairing *pairing)
{
    while (!TAILQ_EMPTY(&pairing->waiting))
        take_oldest(pairing, &pairing->waiting);
}
