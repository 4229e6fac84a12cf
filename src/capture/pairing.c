#include "capture/pairing.h"

#include <libdeflate.h>
#include <sys/queue.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/random.h"
#include "transport/engine.h"
#include "wire/cm.h"

/* A retry may try another key, which stands just before this. */
enum { CONTENT_OFFSET = sizeof(struct mad) + sizeof(uint64_t) };

struct pending {
    struct question question;
    TAILQ_ENTRY(pending) link;
    uint64_t key;
    uint64_t last_sent;
    uint32_t later_tids; /* how many of those after its own it has used */
    uint32_t content;
};

struct pairing {
    void (*give_up)(void *context, const struct question *question);
    void *context;
    struct guid_map by_key;
    TAILQ_HEAD(, pending) waiting, spare;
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
    TAILQ_INIT(&pairing->spare);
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

static void release(struct pairing *pairing, struct pending *pending)
{
    guid_map_remove(&pairing->by_key, pending->key);
    TAILQ_REMOVE(&pairing->waiting, pending, link);
    TAILQ_INSERT_HEAD(&pairing->spare, pending, link);
}

static void give_up_oldest(struct pairing *pairing)
{
    struct pending *oldest = TAILQ_FIRST(&pairing->waiting);
    pairing->give_up(pairing->context, &oldest->question);
    release(pairing, oldest);
}

static struct pending *take_slot(struct pairing *pairing)
{
    if (TAILQ_EMPTY(&pairing->spare) && pairing->used < MOST_PENDING)
        return &pairing->slots[pairing->used++];
    if (TAILQ_EMPTY(&pairing->spare))
        give_up_oldest(pairing);
    struct pending *pending = TAILQ_FIRST(&pairing->spare);
    TAILQ_REMOVE(&pairing->spare, pending, link);
    return pending;
}

static uint32_t content_of(const struct dissection *wire)
{
    const uint8_t *bytes = (const uint8_t *)wire->mad;
    size_t skipped = earlier(CONTENT_OFFSET, wire->mad_length);
    uint32_t about =
        mad_modifier(wire->mad) ^ (uint32_t)mad_attribute(wire->mad) << 16 ^ mad_method(wire->mad);
    return libdeflate_crc32(about, bytes + skipped, wire->mad_length - skipped);
}

/* The kernel repeats a TID. Our own engine counts its attempts in the lowest bits instead. */
static struct pending *find_repeated(struct pairing *pairing, uint64_t conversation,
                                     const struct dissection *wire)
{
    uint64_t tid = mad_tid(wire->mad);
    uint32_t attempt = tid & ENGINE_ATTEMPT_MASK;
    struct pending *pending = find(pairing, conversation, tid);
    if (pending || !attempt)
        return pending;
    pending = find(pairing, conversation, tid - attempt);
    if (!pending || attempt <= pending->later_tids ||
        wire->time < pending->last_sent + MILLISECOND || pending->content != content_of(wire))
        return NULL;
    pending->later_tids = attempt;
    return pending;
}

void pairing_ask(struct pairing *pairing, const struct packet *request, uint32_t subject)
{
    const struct dissection *wire = &request->wire;
    uint64_t conversation = conversation_of(request, &request->from, &request->to);
    struct pending *pending = find_repeated(pairing, conversation, wire);
    if (pending) {
        pending->question.retries++;
        pending->last_sent = wire->time;
        return;
    }
    uint64_t tid = mad_tid(wire->mad);
    pending = take_slot(pairing);
    *pending = (struct pending){
        .question = {wire->number, wire->time, tid, 0, subject, request->from, request->to},
        .key = key_of(conversation, tid),
        .last_sent = wire->time,
        .content = tid & ENGINE_ATTEMPT_MASK ? 0 : content_of(wire),
    };
    TAILQ_INSERT_TAIL(&pairing->waiting, pending, link);
    guid_map_put(&pairing->by_key, pending->key, (uint32_t)(pending - pairing->slots));
}

const struct question *pairing_answer(struct pairing *pairing, const struct packet *reply)
{
    uint64_t conversation = conversation_of(reply, &reply->to, &reply->from);
    uint64_t tid = mad_tid(reply->wire.mad);
    uint32_t attempt = tid & ENGINE_ATTEMPT_MASK;
    struct pending *pending = find(pairing, conversation, tid);
    if (!pending &&
        (!(pending = find(pairing, conversation, tid - attempt)) || attempt > pending->later_tids))
        return NULL;
    release(pairing, pending);
    return &pending->question;
}

void pairing_give_up_all(struct pairing *pairing)
{
    while (!TAILQ_EMPTY(&pairing->waiting))
        give_up_oldest(pairing);
}
