/* The standby's side of state sync. */
#include <sodium.h>

#include "sm/administration.h"
#include "sm/sync.h"

#define UPDATE_INTERVAL (200 * MILLISECOND)
/* With a master that has nothing to give us, and of whose groups we can only learn as any host. */
#define SLOW_INTERVAL (5 * SECOND)

enum { PIECE_TIMEOUT_MS = 300, FIRST_PIECE_SIZE = 4096, SILENCES_OF_A_STRANGER = 10 };

void sync_follow(struct sync_copy *copy, struct sweep_context *context, struct mad_port *port,
                 uint64_t master_guid)
{
    if (copy->master_guid == master_guid)
        return;
    sync_stop(copy);
    *copy = (struct sync_copy){.context = context,
                               .port = port,
                               .master_guid = master_guid,
                               .piece_size = FIRST_PIECE_SIZE};
    memory_settle(&context->memory);
    memcpy(copy->stamps, context->memory.stamps, sizeof context->memory.stamps);
}

void sync_pause(struct sync_copy *copy)
{
    if (copy->next_request != NEVER)
        return;
    engine_cancel(copy->context->engine, copy);
    copy->next_request = 0;
}

void sync_stop(struct sync_copy *copy)
{
    sync_pause(copy);
    buffer_free(&copy->update);
    *copy = (struct sync_copy){0};
}

/* What we have stored ourselves may be older than what this master has done. */
static void defer_to_fabric(struct sync_copy *copy)
{
    struct tenant_book *book = &copy->context->memory.tenants;
    if (book->ports.count)
        tenant_book_free(book);
    tenant_book_hold(book, true);
}

static void refuse(struct sync_copy *copy, const char *cause)
{
    if (copy->state != SYNC_REFUSED)
        manager_log(&copy->context->options,
                    "the master's state is not copied, and after a takeover the fabric keeps its "
                    "partitions until a reload: %s",
                    cause);
    defer_to_fabric(copy);
    copy->state = SYNC_REFUSED;
    copy->next_request = copy->now + SLOW_INTERVAL;
    buffer_free(&copy->update);
}

static void compare_policies(struct sync_copy *copy, const struct sync_update *head)
{
    struct steward *steward = &copy->context->steward;
    bool partitions_differ =
        sync_update_partition_digest(head) != steward->policy->partitions_digest;
    bool differs = partitions_differ || sync_update_policy_digest(head) != steward->policy->digest;
    if (differs != copy->policy_differs || partitions_differ != copy->partitions_differ)
        manager_log(&copy->context->options, "%s",
                    partitions_differ ? "the partitions here differ from the master's: after a "
                                        "takeover the fabric keeps its own until a reload"
                    : differs         ? "the options here differ from the master's"
                                      : "the policy here is now the same as the master's");
    copy->policy_differs = differs;
    copy->partitions_differ = partitions_differ;
    if (partitions_differ && !steward->policy->secret.is_set)
        defer_to_fabric(copy);
    tenant_book_hold(&copy->context->memory.tenants, partitions_differ);
}

static bool take_part(struct sync_copy *copy, unsigned part, const char *bytes, size_t length,
                      struct error *error)
{
    struct sweep_context *context = copy->context;
    if (part == SYNC_HOSTS)
        return sa_load(context->administration->sa, bytes, length, copy->now, error);
    if (part == MEMORY_TENANTS && !context->steward.policy->secret.is_set)
        return FAIL(error, ERROR_INPUT, "it holds partitions, which need a secret_file");
    struct buffer text = {0};
    buffer_add(&text, bytes, length);
    bool whole = memory_take(&context->memory, part, &text, error);
    buffer_free(&text);
    return whole;
}

static bool take_update(struct sync_copy *copy, struct error *error)
{
    const struct buffer *update = &copy->update;
    const struct sync_update *head = (const void *)update->bytes;
    uint8_t tag[SYNC_TAG_SIZE];
    sync_tag_update(&copy->context->steward.policy->secret, copy->nonce, update, tag);
    if (sodium_memcmp(tag, sync_update_tag(head), sizeof tag) != 0)
        return FAIL(error, ERROR_INPUT, "an update is damaged or forged");
    size_t at = sizeof *head;
    for (unsigned part = 0; part < SYNC_PARTS; part++) {
        size_t length = sync_update_length(head, part);
        if (!length)
            continue;
        if (length > update->length - at)
            return FAIL(error, ERROR_INPUT, "an update is cut short");
        if (!take_part(copy, part, update->bytes + at, length, error))
            return false;
        copy->stamps[part] = sync_update_stamp(head, part);
        at += length;
    }
    compare_policies(copy, head);
    return true;
}

static void take_piece(struct sync_copy *copy, const struct reply *reply)
{
    enum { HEADERS = SYNC_DATA_OFFSET + sizeof(struct sync_piece) };
    const struct sync_piece *piece = (const void *)((const uint8_t *)reply->mad + SYNC_DATA_OFFSET);
    size_t total = reply->length < HEADERS ? 0 : sync_piece_total(piece);
    size_t length = total ? sync_piece_length(piece) : 0;
    if (total < sizeof(struct sync_update) || total > SYNC_LONGEST_UPDATE || !length ||
        copy->update.length + length > total) {
        refuse(copy, "its replies are malformed");
        return;
    }
    /* Some ports pass on only the first segment. */
    if (length > reply->length - HEADERS) {
        copy->piece_size = SYNC_SHORTEST_PIECE;
        return;
    }
    buffer_add(&copy->update, piece + 1, length);
    if (length == copy->piece_size)
        copy->piece_size = (uint32_t)earlier(2 * length, SYNC_LONGEST_PIECE);
    copy->next_request = copy->now;
    if (copy->update.length < total)
        return;

    /* A new master has told our port of itself before our watch has noticed the change. */
    if (sync_update_master_guid((const void *)copy->update.bytes) != copy->master_guid) {
        copy->next_request = copy->now + UPDATE_INTERVAL;
        buffer_free(&copy->update);
        return;
    }
    struct error error;
    if (!take_update(copy, &error)) {
        refuse(copy, error.text);
        return;
    }
    if (copy->state != SYNC_CURRENT)
        manager_log(&copy->context->options, "has a copy of the master's state");
    copy->state = SYNC_CURRENT;
    copy->updated_at = copy->now;
    copy->next_request = copy->now + UPDATE_INTERVAL;
    buffer_free(&copy->update);
}

static void on_reply(struct request *request, const struct reply *reply)
{
    struct sync_copy *copy = request->context;
    if (reply->outcome == OUTCOME_CANCELLED)
        return;
    copy->next_request = copy->now + UPDATE_INTERVAL;
    if (!reply->mad) {
        /* Under loss a long transfer seldom gets through whole. */
        copy->piece_size =
            copy->piece_size / 4 < SYNC_SHORTEST_PIECE ? SYNC_SHORTEST_PIECE : copy->piece_size / 4;
        if (copy->state == SYNC_UNTRIED && ++copy->silences == SILENCES_OF_A_STRANGER)
            copy->state = SYNC_FOREIGN;
        return;
    }
    unsigned status = mad_status(reply->mad);
    if (status == STATUS_BAD_VALUE) {
        refuse(copy, "the two managers do not have the same secret_file");
    } else if (status == STATUS_BAD_VERSION) {
        refuse(copy, "its ibweave has another sync format");
    } else if (status && status != SYNC_START_AGAIN) {
        copy->state = SYNC_FOREIGN;
        copy->next_request = copy->now + SLOW_INTERVAL;
    } else {
        if (!sync_master_is_ours(copy)) {
            copy->state = SYNC_CATCHING_UP;
            tenant_book_hold(&copy->context->memory.tenants, true); /* until they are compared */
        }
        if (status)
            buffer_free(&copy->update);
        else
            take_piece(copy, reply);
    }
}

static bool never(struct request *request)
{
    (void)request;
    return false;
}

static void ask(struct sync_copy *copy)
{
    static const struct request_ops ops = {on_reply, never};
    struct request *request =
        engine_new_request(copy->context->engine, CLASS_SYNC, SYNC_CLASS_VERSION, METHOD_GET);
    struct vendor_mad *mad = (struct vendor_mad *)request->bytes;
    struct sync_request *wish = (struct sync_request *)vendor_mad_edit_data(mad);
    mad_set_attribute(&request->header, ATTR_SYNC_UPDATE);
    mad_set_modifier(&request->header, SYNC_FORMAT);
    vendor_mad_set_oui(mad, SYNC_OUI);
    sync_request_set_port_guid(wish, copy->port->guid);
    memcpy(sync_request_edit_nonce(wish), copy->nonce, sizeof copy->nonce);
    sync_request_set_offset(wish, copy->update.length);
    sync_request_set_length(wish, copy->piece_size);
    for (unsigned part = 0; part < SYNC_PARTS; part++)
        sync_request_set_stamp(wish, part, copy->stamps[part]);
    sync_tag_request(&copy->context->steward.policy->secret, wish, sync_request_edit_tag(wish));
    request->address = copy->master;
    request->timeout_ms = PIECE_TIMEOUT_MS;
    request->ops = &ops;
    request->context = copy;
    engine_submit(copy->context->engine, request);
    copy->next_request = NEVER;
}

/* False while the master has yet to bring our port up. */
static bool begin_update(struct sync_copy *copy)
{
    struct mad_port_view view;
    copy->port->ops->view(copy->port, &view);
    copy->master = (struct mad_address){
        .lid = view.sm_lid, .qp = 1, .sl = view.sm_sl, .pkey_index = view.default_pkey_index};
    randombytes_buf(copy->nonce, sizeof copy->nonce);
    return view.state >= PORT_ACTIVE && view.sm_lid && view.sm_lid != view.lid;
}

uint64_t sync_run(struct sync_copy *copy, uint64_t now)
{
    copy->now = now;
    bool must_learn = copy->state == SYNC_FOREIGN || copy->state == SYNC_REFUSED;
    if (must_learn && now >= copy->next_lesson) {
        sa_learn_groups(copy->context->administration->sa, copy->master, true, now);
        copy->next_lesson = now + SLOW_INTERVAL;
    }
    if (now < copy->next_request)
        return copy->next_request;
    if (copy->update.length || begin_update(copy))
        ask(copy);
    else
        copy->next_request = now + UPDATE_INTERVAL;
    return copy->next_request;
}
