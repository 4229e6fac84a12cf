/* The master's side of state sync, and the tags that both sides compute. */
#include <sodium.h>

#include "base/random.h"
#include "sm/administration.h"
#include "sm/sync.h"

_Static_assert((int)SYNC_PARTS <= SYNC_MOST_PARTS, "each part has a stamp");

const struct mad_agent sync_agent = {
    .mgmt_class = CLASS_SYNC,
    .class_version = SYNC_CLASS_VERSION,
    .rmpp = true,
    .oui = SYNC_OUI,
    .methods = METHOD_BIT(METHOD_GET),
};

enum purpose { FOR_REQUESTS = 1, FOR_UPDATES };

static void begin_tag(crypto_generichash_state *state, const struct secret *secret,
                      enum purpose purpose)
{
    uint8_t key[crypto_generichash_KEYBYTES];
    crypto_kdf_derive_from_key(key, sizeof key, purpose, "ibw_sync", secret->bytes);
    crypto_generichash_init(state, key, sizeof key, SYNC_TAG_SIZE);
}

void sync_tag_request(const struct secret *secret, const struct sync_request *request, uint8_t *tag)
{
    crypto_generichash_state state;
    begin_tag(&state, secret, FOR_REQUESTS);
    crypto_generichash_update(&state, request->bytes, sizeof *request - SYNC_TAG_SIZE);
    crypto_generichash_final(&state, tag, SYNC_TAG_SIZE);
}

void sync_tag_update(const struct secret *secret, const uint8_t *nonce, const struct buffer *update,
                     uint8_t *tag)
{
    crypto_generichash_state state;
    begin_tag(&state, secret, FOR_UPDATES);
    crypto_generichash_update(&state, nonce, SYNC_NONCE_SIZE);
    crypto_generichash_update(&state, (const uint8_t *)update->bytes + SYNC_TAG_SIZE,
                              update->length - SYNC_TAG_SIZE);
    crypto_generichash_final(&state, tag, SYNC_TAG_SIZE);
}

static uint64_t stamp_of(struct sync_source *source, const struct sweep_context *context,
                         unsigned part)
{
    if (part == MEMORY_TENANTS && !context->steward.policy->secret.is_set)
        return 0;
    if (part != SYNC_HOSTS)
        return context->memory.stamps[part];
    if (!source->life)
        randombytes_buf(&source->life, sizeof source->life);
    return hash64(source->life + sa_revision(context->administration->sa)) | 1;
}

static void compose(struct sync_source *source, struct sweep_context *context,
                    const struct sync_request *request, struct sync_offer *offer, uint64_t now)
{
    const struct policy *policy = context->steward.policy;
    struct buffer *update = &offer->update;
    struct sync_update head = {0};
    buffer_free(update);
    buffer_add(update, &head, sizeof head);
    memory_settle(&context->memory);
    for (unsigned part = 0; part < SYNC_PARTS; part++) {
        uint64_t stamp = stamp_of(source, context, part);
        size_t start = update->length;
        if (!stamp || stamp == sync_request_stamp(request, part))
            continue;
        if (part == SYNC_HOSTS)
            sa_save(context->administration->sa, update, now);
        else
            buffer_add(update, context->memory.texts[part].bytes,
                       context->memory.texts[part].length);
        sync_update_set_stamp(&head, part, stamp);
        sync_update_set_length(&head, part, update->length - start);
    }
    sync_update_set_master_guid(&head, context->election.guid);
    sync_update_set_policy_digest(&head, policy->digest);
    /* Partitions that wait for a reload are nobody's policy. */
    sync_update_set_partition_digest(
        &head, context->memory.tenants.is_held ? 0 : policy->partitions_digest);
    memcpy(update->bytes, &head, sizeof head);
    memcpy(offer->nonce, sync_request_nonce(request), sizeof offer->nonce);
    sync_tag_update(&policy->secret, offer->nonce, update, (uint8_t *)update->bytes);
}

/* The standby's own, or else the one that has been idle longest. */
static struct sync_offer *offer_for(struct sync_source *source, uint64_t guid)
{
    struct sync_offer *oldest = source->offers;
    for (struct sync_offer *offer = source->offers; offer < source->offers + SYNC_MOST_STANDBYS;
         offer++) {
        if (offer->guid == guid)
            return offer;
        if (offer->asked_at < oldest->asked_at)
            oldest = offer;
    }
    oldest->guid = guid;
    buffer_free(&oldest->update);
    return oldest;
}

static bool is_a_standby(const struct sweep *sweep, uint64_t guid, uint16_t lid)
{
    FOR_EACH (rival, sweep->rivals)
        if (rival->guid == guid)
            return !rival->is_stranger &&
                   port_has_lid(&sweep->scan.fabric.ports.at[rival->port], lid);
    return false;
}

/* Returns the reply's status. */
static unsigned add_piece(struct sync_source *source, const struct sweep *sweep,
                          const struct datagram *datagram, struct buffer *reply, uint64_t now)
{
    const struct sync_request *request =
        (const void *)vendor_mad_data((const struct vendor_mad *)datagram->mad);
    uint8_t tag[SYNC_TAG_SIZE];
    if (mad_attribute(datagram->mad) != ATTR_SYNC_UPDATE ||
        mad_modifier(datagram->mad) != SYNC_FORMAT)
        return STATUS_BAD_VERSION;
    if (!sweep || !is_a_standby(sweep, sync_request_port_guid(request), datagram->address.lid))
        return SYNC_START_AGAIN;
    sync_tag_request(&sweep->context->steward.policy->secret, request, tag);
    if (sodium_memcmp(tag, sync_request_tag(request), sizeof tag) != 0)
        return STATUS_BAD_VALUE;

    struct sync_offer *offer = offer_for(source, sync_request_port_guid(request));
    uint32_t offset = sync_request_offset(request);
    bool is_known = offer->update.length &&
                    !memcmp(offer->nonce, sync_request_nonce(request), sizeof offer->nonce);
    if (offset && (!is_known || offset >= offer->update.length))
        return SYNC_START_AGAIN;
    if (!is_known)
        compose(source, sweep->context, request, offer, now);
    offer->asked_at = now;

    struct sync_piece piece;
    size_t length = earlier(earlier(sync_request_length(request), SYNC_LONGEST_PIECE),
                            offer->update.length - offset);
    sync_piece_set_total(&piece, offer->update.length);
    sync_piece_set_length(&piece, length);
    buffer_add(reply, &piece, sizeof piece);
    buffer_add(reply, offer->update.bytes + offset, length);
    return 0;
}

void sync_serve(struct sync_source *source, struct mad_port *port, const struct sweep *sweep,
                const struct datagram *request, uint64_t now)
{
    static const uint8_t padding[MAD_SIZE];
    if (request->length < MAD_SIZE)
        return;
    struct buffer reply = {0};
    buffer_add(&reply, request->mad, SYNC_DATA_OFFSET);
    unsigned status = add_piece(source, sweep, request, &reply, now);
    bool is_long = reply.length > MAD_SIZE;
    if (!is_long)
        buffer_add(&reply, padding, MAD_SIZE - reply.length);

    struct vendor_mad *head = (struct vendor_mad *)reply.bytes;
    struct rmpp *rmpp = vendor_mad_edit_rmpp(head);
    mad_make_reply(vendor_mad_edit_header(head), status);
    *rmpp = (struct rmpp){0};
    if (is_long) {
        rmpp_set_version(rmpp, RMPP_VERSION);
        rmpp_set_type(rmpp, RMPP_DATA);
        rmpp_set_flags(rmpp, RMPP_ACTIVE);
    }
    port->ops->send(
        port, &(struct datagram){request->address, vendor_mad_header(head), reply.length, false},
        0);
    buffer_free(&reply);
}

void sync_source_free(struct sync_source *source)
{
    for (unsigned i = 0; i < SYNC_MOST_STANDBYS; i++)
        buffer_free(&source->offers[i].update);
}
