/* After the signature comes a run of items, each a tag, a port GUID and a body whose size the tag
 * gives. Members follow their group. */
#include "sa/saved.h"

#include "sa/groups.h"
#include "sa/services.h"

static const char signature[] = "ibweave-sa";
enum { FORMAT_VERSION = 1 };

enum tag { TAG_END, TAG_GROUP, TAG_MEMBER, TAG_SERVICE, TAG_SUBSCRIPTION, TAG_ALIAS, TAG_COUNT };

/* clang-format off */
#define SAVED_HEAD(F, P)              \
    F(P, NUM, tag,  0,  8, DEC)       \
    F(P, NUM, port, 8, 64, GUID)
WIRE_LAYOUT(saved_head, "SavedItem", 9, SAVED_HEAD);

/* Its port is the creator, or 0. */
#define SAVED_GROUP(F, P)                     \
    F(P, NUM,  hold,   0, 8, DEC)             \
    F(P, NEST, record, 8, member_record)
WIRE_LAYOUT(saved_group, "SavedGroup", 53, SAVED_GROUP);

#define SAVED_MEMBER(F, P)                    \
    F(P, NUM, guid,        0, 64, GUID)       \
    F(P, NUM, by_proxy,   67,  1, DEC)        \
    F(P, NUM, join_state, 68,  4, JOIN_STATE)
WIRE_LAYOUT(saved_member, "SavedMember", 9, SAVED_MEMBER);

#define SAVED_SUBSCRIPTION(F, P)              \
    F(P, NUM,  grh_guid,  0, 64, GUID)        \
    F(P, NUM,  trusted,  67,  1, DEC)         \
    F(P, NUM,  sl,       68,  4, DEC)         \
    F(P, NEST, info,     72, inform_info)
WIRE_LAYOUT(saved_subscription, "SavedSubscription", 45, SAVED_SUBSCRIPTION);

#define SAVED_ALIAS(F, P)                     \
    F(P, NUM, guid,   0, 64, GUID)            \
    F(P, NUM, index, 64,  8, DEC)
WIRE_LAYOUT(saved_alias, "SavedAlias", 9, SAVED_ALIAS);
/* clang-format on */

static const size_t body_sizes[TAG_COUNT] = {
    [TAG_GROUP] = sizeof(struct saved_group),
    [TAG_MEMBER] = sizeof(struct saved_member),
    [TAG_SERVICE] = sizeof(struct service_record),
    [TAG_SUBSCRIPTION] = sizeof(struct saved_subscription),
    [TAG_ALIAS] = sizeof(struct saved_alias),
};

static void add_item(struct buffer *bytes, enum tag tag, uint64_t port, const void *body)
{
    struct saved_head head;
    saved_head_set_tag(&head, tag);
    saved_head_set_port(&head, port);
    buffer_add(bytes, &head, sizeof head);
    buffer_add(bytes, body, body_sizes[tag]);
}

static void write_group(const struct group *group, struct buffer *bytes)
{
    struct saved_group saved;
    saved_group_set_hold(&saved, group->hold);
    *saved_group_edit_record(&saved) = group->record;
    add_item(bytes, TAG_GROUP, group->creator ? group->creator->guid : 0, &saved);
    FOR_EACH (member, group->members) {
        struct saved_member item = {0};
        saved_member_set_guid(&item, (*member)->guid);
        saved_member_set_by_proxy(&item, (*member)->by_proxy);
        saved_member_set_join_state(&item, (*member)->join_state);
        add_item(bytes, TAG_MEMBER, (*member)->client->guid, &item);
    }
}

static void write_client(const struct client *client, struct buffer *bytes, uint64_t now)
{
    FOR_EACH (service, client->services) {
        struct service_record record = service_save(service, now);
        add_item(bytes, TAG_SERVICE, client->guid, &record);
    }
    FOR_EACH (subscription, client->subscriptions) {
        struct saved_subscription item = {0};
        saved_subscription_set_grh_guid(&item, subscription->grh_guid);
        saved_subscription_set_trusted(&item, subscription->trusted);
        saved_subscription_set_sl(&item, subscription->sl);
        *saved_subscription_edit_info(&item) = subscription->info;
        add_item(bytes, TAG_SUBSCRIPTION, client->guid, &item);
    }
    for (unsigned index = 0; index < client->aliases.count; index++) {
        struct saved_alias item;
        saved_alias_set_guid(&item, client->aliases.at[index]);
        saved_alias_set_index(&item, index);
        if (client->aliases.at[index])
            add_item(bytes, TAG_ALIAS, client->guid, &item);
    }
}

void saved_write(const struct ledger *ledger, struct buffer *bytes, uint64_t now)
{
    buffer_add_string(bytes, signature);
    buffer_add_char(bytes, FORMAT_VERSION);
    FOR_EACH (client, ledger->clients)
        write_client(*client, bytes, now);
    FOR_EACH (group, ledger->groups)
        if (*group)
            write_group(*group, bytes);
    add_item(bytes, TAG_END, 0, "");
}

struct reader {
    struct ledger *ledger;
    struct group *group; /* the last one read */
    uint64_t now;
};

static bool read_group(struct reader *reader, struct client *creator,
                       const struct saved_group *item)
{
    const struct member_record *record = saved_group_record(item);
    if (!groups_can_add(reader->ledger, record) || saved_group_hold(item) > HELD_FOR_TAKEOVER)
        return false;
    reader->group = groups_add(reader->ledger, record, creator, saved_group_hold(item));
    return true;
}

static bool read_member(struct reader *reader, struct client *client,
                        const struct saved_member *item)
{
    uint64_t guid = saved_member_guid(item);
    if (!reader->group || !saved_member_join_state(item) || group_member(reader->group, guid) ||
        (guid != client->guid && ledger_alias_owner(reader->ledger, guid) != client) ||
        client->memberships.count >= MOST_MEMBERSHIPS)
        return false;
    groups_join(reader->ledger, reader->group, client, guid, saved_member_join_state(item),
                saved_member_by_proxy(item));
    return true;
}

static bool read_service(struct reader *reader, struct client *client,
                         const struct service_record *item)
{
    ledger_add_service(reader->ledger, client, service_load(item, reader->now));
    return client->services.count <= MOST_SERVICES;
}

static bool read_subscription(struct reader *reader, struct client *client,
                              const struct saved_subscription *item)
{
    ledger_add_subscription(reader->ledger, client,
                            (struct subscription){
                                .info = *saved_subscription_info(item),
                                .sl = saved_subscription_sl(item),
                                .trusted = saved_subscription_trusted(item),
                                .grh_guid = saved_subscription_grh_guid(item),
                            });
    return client->subscriptions.count <= MOST_SUBSCRIPTIONS;
}

static bool read_alias(struct reader *reader, struct client *client, const struct saved_alias *item)
{
    uint64_t alias = saved_alias_guid(item);
    unsigned index = saved_alias_index(item);
    if (!alias || !index || client_alias(client, index) ||
        ledger_alias_owner(reader->ledger, alias))
        return false;
    ledger_set_alias(reader->ledger, client, index, alias);
    return true;
}

static bool read_item(struct reader *reader, const struct saved_head *head)
{
    const void *body = head + 1;
    uint64_t port = saved_head_port(head);
    struct client *client = port ? ledger_client(reader->ledger, port) : NULL;
    switch (saved_head_tag(head)) {
    case TAG_GROUP:
        return read_group(reader, client, body);
    case TAG_MEMBER:
        return client && read_member(reader, client, body);
    case TAG_SERVICE:
        return client && read_service(reader, client, body);
    case TAG_SUBSCRIPTION:
        return client && read_subscription(reader, client, body);
    case TAG_ALIAS:
        return client && read_alias(reader, client, body);
    default:
        return false;
    }
}

bool saved_read(struct ledger *ledger, const uint8_t *bytes, size_t length, uint64_t now,
                struct error *error)
{
    const size_t head_size = sizeof(struct saved_head);
    size_t at = strlen(signature);
    if (length < at + 1 + head_size || memcmp(bytes, signature, at) != 0)
        return FAIL(error, ERROR_INPUT, "this is not a subnet administrator's state");
    if (bytes[at] != FORMAT_VERSION)
        return FAIL(error, ERROR_INPUT, "the subnet administrator's state has format %u, not %u",
                    bytes[at], FORMAT_VERSION);
    size_t end = length - head_size;
    const struct saved_head *last = (const struct saved_head *)(bytes + end);
    if (saved_head_tag(last) != TAG_END)
        return FAIL(error, ERROR_INPUT, "the subnet administrator's state is damaged or cut short");

    struct reader reader = {.ledger = ledger, .now = now};
    for (at++; at < end;) {
        const struct saved_head *head = (const struct saved_head *)(bytes + at);
        unsigned tag = saved_head_tag(head);
        if (tag >= TAG_COUNT || at + head_size + body_sizes[tag] > end || !read_item(&reader, head))
            return FAIL(error, ERROR_INPUT,
                        "the subnet administrator's state is invalid at byte %zu", at);
        at += head_size + body_sizes[tag];
    }
    return true;
}
