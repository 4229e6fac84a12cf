#include "sa/services.h"

#include <sodium.h>

#include "sa/query.h"

#define SERVICE(name) COMPONENT(service_record, name)

#define ENDLESS_LEASE UINT32_MAX

static const uint8_t no_key[SERVICE_KEY_SIZE];

static void digest_key(const struct service_record *record, uint8_t *digest)
{
    const uint8_t *key = service_record_service_key(record);
    memset(digest, 0, SERVICE_KEY_SIZE);
    if (memcmp(key, no_key, SERVICE_KEY_SIZE) != 0)
        crypto_generichash(digest, SERVICE_KEY_SIZE, key, SERVICE_KEY_SIZE, NULL, 0);
}

/* The lease starts now. */
static struct service from_record(const struct service_record *record, uint64_t now)
{
    uint32_t lease = service_record_service_lease(record);
    return (struct service){*record, {0}, lease == ENDLESS_LEASE ? NEVER : now + lease * SECOND};
}

static struct service_record to_record(const struct service *service, bool with_key, uint64_t now)
{
    struct service_record record = service->record;
    if (service->expires != NEVER) {
        uint64_t left = service->expires > now ? service->expires - now : 0;
        service_record_set_service_lease(&record, (left + SECOND - 1) / SECOND);
    }
    if (!with_key)
        memset(service_record_edit_service_key(&record), 0, SERVICE_KEY_SIZE);
    return record;
}

struct service_record service_save(const struct service *service, uint64_t now)
{
    struct service_record saved = to_record(service, false, now);
    memcpy(service_record_edit_service_key(&saved), service->key_digest, SERVICE_KEY_SIZE);
    return saved;
}

struct service service_load(const struct service_record *saved, uint64_t now)
{
    struct service service = from_record(saved, now);
    memcpy(service.key_digest, service_record_service_key(saved), SERVICE_KEY_SIZE);
    memset(service_record_edit_service_key(&service.record), 0, SERVICE_KEY_SIZE);
    return service;
}

void services_expire(struct ledger *ledger, struct client *client, uint64_t now)
{
    for (uint32_t index = client->services.count; index-- > 0;)
        if (client->services.at[index].expires <= now)
            ledger_remove_service(ledger, client, index);
}

static bool is_same_service(const struct service_record *a, const struct service_record *b)
{
    return service_record_service_id(a) == service_record_service_id(b) &&
           ((service_record_service_p_key(a) ^ service_record_service_p_key(b)) & PKEY_BASE) == 0 &&
           memcmp(service_record_service_gid(a), service_record_service_gid(b),
                  sizeof(struct gid)) == 0;
}

static bool is_visible(const struct query *query, const struct service *service)
{
    return service->expires > query->sa->now &&
           view_in_partition(query->view, query->asker,
                             service_record_service_p_key(&service->record));
}

/* The GID's prefix is not looked at: osmtest sends it with its bytes swapped. */
static const struct end *owner_of(const struct query *query)
{
    const struct end *end =
        sa_end_with(query->sa, gid_guid(service_record_service_gid(query->record)));
    return end ? end : query->asker;
}

/* Another port needs the key that the service was registered with. */
static bool may_change(const struct query *query, const struct end *owner,
                       const struct service *service)
{
    if (owner == query->asker || query->privileged)
        return true;
    uint8_t digest[SERVICE_KEY_SIZE];
    digest_key(query->record, digest);
    return service && query_has(query, SERVICE(service_key)) &&
           memcmp(digest, no_key, SERVICE_KEY_SIZE) != 0 &&
           memcmp(digest, service->key_digest, SERVICE_KEY_SIZE) == 0;
}

static void reply_with(struct query *query, const struct service *service)
{
    struct service_record record = to_record(service, query->trusted, query->sa->now);
    query_add(query, &record);
}

static struct service_record with_defaults(const struct query *query)
{
    struct service_record record = *(const struct service_record *)query->record;
    if (!query_has(query, SERVICE(service_p_key)))
        service_record_set_service_p_key(&record, PKEY_DEFAULT);
    if (!query_has(query, SERVICE(service_lease)))
        service_record_set_service_lease(&record, ENDLESS_LEASE);
    if (!query_has(query, SERVICE(service_key)))
        memset(service_record_edit_service_key(&record), 0, SERVICE_KEY_SIZE);
    return record;
}

static unsigned set_service(struct query *query)
{
    struct sa *sa = query->sa;
    if (!query_has(query, SERVICE(service_id) | SERVICE(service_gid)))
        return SA_STATUS_TOO_FEW_COMPONENTS;
    struct service_record record = with_defaults(query);
    const struct end *owner = owner_of(query);
    uint16_t pkey = service_record_service_p_key(&record);
    struct client *client = ledger_client(&sa->ledger, owner->guid);
    services_expire(&sa->ledger, client, sa->now);
    struct service *old = NULL;
    FOR_EACH (service, client->services)
        if (is_same_service(&service->record, &record))
            old = service;
    if (!may_change(query, owner, old))
        return SA_STATUS_DENIED;
    if (!view_in_partition(query->view, query->asker, pkey) ||
        !view_in_partition(query->view, owner, pkey))
        return SA_STATUS_INVALID;

    if (old)
        ledger_remove_service(&sa->ledger, client, (uint32_t)(old - client->services.at));
    else if (!ledger_has_room(client->services.count, MOST_SERVICES, sa->ledger.service_count,
                              MOST_SERVICES_IN_ALL))
        return SA_STATUS_NO_RESOURCES;
    struct service service = from_record(&record, sa->now);
    digest_key(&record, service.key_digest);
    ledger_add_service(&sa->ledger, client, service);
    reply_with(query, &service);
    return 0;
}

/* Where the mask fits several of the port's services, the ID, GID and P_Key as sent decide. */
static unsigned delete_service(struct query *query)
{
    if (!query->mask)
        return SA_STATUS_TOO_FEW_COMPONENTS;
    const struct end *owner = owner_of(query);
    struct client *client = ledger_client(&query->sa->ledger, owner->guid);
    const struct service *found = NULL;
    unsigned matches = 0;
    query_match_except(query, SERVICE(service_lease) | SERVICE(service_key));
    FOR_EACH (service, client->services) {
        if (!is_visible(query, service) || !wire_matches(&query->match, &service->record))
            continue;
        found = service;
        matches = is_same_service(&service->record, query->record) ? 1 : matches + 1;
        if (is_same_service(&service->record, query->record))
            break;
    }
    if (!may_change(query, owner, found))
        return SA_STATUS_DENIED;
    if (matches != 1)
        return matches ? SA_STATUS_TOO_MANY_RECORDS : SA_STATUS_NO_RECORDS;
    reply_with(query, found);
    ledger_remove_service(&query->sa->ledger, client, (uint32_t)(found - client->services.at));
    return 0;
}

static unsigned begin_services(struct query *query)
{
    query->end = query->sa->ledger.clients.count;
    query_match_except(query, SERVICE(service_key));
    digest_key(query->record, query->key_digest);
    return 0;
}

/* Anyone may ask by the key, which is how a client checks a provider. */
static void visit_services(struct query *query, uint32_t subject)
{
    const struct client *client = query->sa->ledger.clients.at[subject];
    const struct end *owner =
        client->services.count ? view_end_of(query->view, client->guid) : NULL;
    if (!owner || !view_sees(query->view, query->asker, owner))
        return;
    query->work += client->services.count;
    FOR_EACH (service, client->services)
        if (is_visible(query, service) && wire_matches(&query->match, &service->record) &&
            (!query_has(query, SERVICE(service_key)) ||
             memcmp(query->key_digest, service->key_digest, SERVICE_KEY_SIZE) == 0))
            reply_with(query, service);
}

const struct record_kind service_kind = {
    .attribute = ATTR_SERVICE_RECORD,
    .layout = &service_record_layout,
    .begin = begin_services,
    .visit = visit_services,
    .set = set_service,
    .delete = delete_service,
};
