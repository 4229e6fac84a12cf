#include "sa/aliases.h"

#include "base/random.h"
#include "sa/query.h"

#define RECORD(name) COMPONENT(guid_info_record, name)

/* An assigned GUID is the OpenFabrics OUI, the site's own byte, a zero byte and 24 bits. */
#define ASSIGNED_OUI UINT64_C(0x001405)
enum { ASSIGNED_SERIALS = 1 << 24 };

static unsigned table_size(const struct view *view, const struct end *end)
{
    return port_info_guid_cap(&end_port(view, end)->info);
}

static struct guid_info block_of(uint64_t port_guid, const struct client *client, unsigned block)
{
    struct guid_info info;
    for (unsigned i = 0; i < GUIDS_PER_BLOCK; i++)
        guid_info_set_guid(&info, i, client_alias(client, block * GUIDS_PER_BLOCK + i));
    if (block == 0)
        guid_info_set_guid(&info, 0, port_guid);
    return info;
}

void aliases_write(struct sa *sa, struct client *client)
{
    uint32_t due = client->blocks_unwritten & ~client->blocks_in_flight;
    const struct end *end = due ? view_end_of(&sa->view, client->guid) : NULL;
    if (!end)
        return;
    client->blocks_unwritten &= ~due;
    client->blocks_in_flight |= due;
    for (; due; due &= due - 1) {
        struct errand errand = {end->port, (uint32_t)__builtin_ctz(due), ATTR_GUID_INFO, true, {0}};
        *(struct guid_info *)errand.data = block_of(client->guid, client, errand.modifier);
        sa->ops->run_errand(sa->context, &errand);
    }
}

/* A write that failed waits for the next tidying. */
void aliases_written(struct sa *sa, const struct errand *errand, const void *data)
{
    struct client *client =
        ledger_client(&sa->ledger, sa->view.fabric->ports.at[errand->port].guid);
    client->blocks_in_flight &= ~(UINT32_C(1) << errand->modifier);
    if (data)
        aliases_write(sa, client);
    else
        client->blocks_unwritten |= UINT32_C(1) << errand->modifier;
}

void aliases_mark_unwritten(struct client *client)
{
    for (unsigned index = 0; index < client->aliases.count; index++)
        if (client->aliases.at[index])
            client->blocks_unwritten |= UINT32_C(1) << index / GUIDS_PER_BLOCK;
}

static void put_alias(struct sa *sa, struct client *client, unsigned index, uint64_t alias)
{
    if (client_alias(client, index) == alias)
        return;
    ledger_set_alias(&sa->ledger, client, index, alias);
    client->blocks_unwritten |= UINT32_C(1) << index / GUIDS_PER_BLOCK;
}

/* A virtual machine takes its GUID along when its host has died. */
static bool make_available(struct sa *sa, uint64_t alias)
{
    if (sa_end_with(sa, alias))
        return false;
    struct client *owner = ledger_alias_owner(&sa->ledger, alias);
    for (unsigned index = 0; owner && index < owner->aliases.count; index++)
        if (owner->aliases.at[index] == alias)
            put_alias(sa, owner, index, 0);
    return true;
}

/* Drawn from the port and the index, so that a function gets the same GUID from any manager. */
static uint64_t assign_alias(const struct sa *sa, const struct client *client, unsigned index)
{
    uint64_t stem = ASSIGNED_OUI << 40 | sa->view.config->sm_assigned_guid.number << 32;
    for (uint64_t serial = hash64(hash64(client->guid) + index);; serial++) {
        uint64_t alias = stem | serial % ASSIGNED_SERIALS;
        if (!view_end_of(&sa->view, alias) && !ledger_alias_owner(&sa->ledger, alias))
            return alias;
    }
}

/* Returns the GUID that the place now has, or 0 if the one asked for is another's. */
static uint64_t set_alias(struct sa *sa, struct client *client, unsigned index, uint64_t wanted)
{
    uint64_t held = client_alias(client, index);
    if (!wanted)
        wanted = held ? held : assign_alias(sa, client, index);
    if (wanted != held && !make_available(sa, wanted))
        return 0;
    put_alias(sa, client, index, wanted);
    return wanted;
}

static bool names_place(const struct query *query, unsigned place)
{
    return query->mask >> (guid_info_record_from_info + place) & 1;
}

static unsigned check_change(const struct query *query, const struct end *end, unsigned block)
{
    if (!query_has(query, RECORD(lid) | RECORD(block_num)))
        return SA_STATUS_TOO_FEW_COMPONENTS;
    if (end != query->asker && !query->privileged)
        return SA_STATUS_DENIED;
    if (!end || !view_sees(query->view, query->asker, end) ||
        block * GUIDS_PER_BLOCK >= table_size(query->view, end))
        return SA_STATUS_INVALID;
    /* The first GUID is the port's own. */
    return block == 0 && names_place(query, 0) ? SA_STATUS_INVALID : 0;
}

static unsigned change_aliases(struct query *query)
{
    struct sa *sa = query->sa;
    struct guid_info_record record = *(const struct guid_info_record *)query->record;
    const struct end *end = view_end_at(query->view, guid_info_record_lid(&record));
    unsigned block = guid_info_record_block_num(&record);
    unsigned status = check_change(query, end, block);
    if (status)
        return status;

    struct client *client = ledger_client(&sa->ledger, end->guid);
    struct guid_info *reply = guid_info_record_edit_info(&record);
    *reply = block_of(end->guid, client, block);
    for (unsigned place = 0; place < GUIDS_PER_BLOCK; place++) {
        unsigned index = block * GUIDS_PER_BLOCK + place;
        if (!names_place(query, place) || index >= table_size(query->view, end))
            continue;
        uint64_t alias = 0;
        if (query->method == METHOD_SET)
            alias = set_alias(sa, client, index,
                              guid_info_guid(guid_info_record_info(query->record), place));
        else
            put_alias(sa, client, index, 0);
        guid_info_set_guid(reply, place, alias);
    }
    aliases_write(sa, client);
    query_add(query, &record);
    return 0;
}

static void visit_guids(struct query *query, uint32_t subject)
{
    const struct end *end = query_visible_end(query, subject);
    if (!end)
        return;
    const struct client *client = ledger_find_client(&query->sa->ledger, end->guid);
    for (unsigned block = 0; block * GUIDS_PER_BLOCK < table_size(query->view, end); block++) {
        struct guid_info_record record = {0};
        guid_info_record_set_lid(&record, end->lid);
        guid_info_record_set_block_num(&record, block);
        *guid_info_record_edit_info(&record) = block_of(end->guid, client, block);
        query_offer(query, &record);
    }
}

const struct record_kind guid_info_kind = {
    .attribute = ATTR_GUID_INFO_RECORD,
    .layout = &guid_info_record_layout,
    .begin = query_begin_by_lid,
    .visit = visit_guids,
    .set = change_aliases,
    .delete = change_aliases,
};
