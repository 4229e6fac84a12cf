#include "capture/roster.h"

#include "base/random.h"

/* Enough for one sweep to try every port of 3,600 switches. */
enum { MOST_ROUTES = (1 << 17) - 1 };

void tally_add(struct tally *sum, const struct tally *more)
{
    sum->requests += more->requests;
    sum->retries += more->retries;
    sum->unanswered += more->unanswered;
    sum->errors += more->errors;
    sum->waited += more->waited;
    if (more->longest > sum->longest)
        sum->longest = more->longest;
}

static void prepare(struct roster *roster)
{
    if (roster->by_lid)
        return;
    roster->by_lid = NEW_ARRAY(uint32_t, LID_PERMISSIVE + 1);
    ARRAY_PUSH(roster->parties,
               (struct party){.is_described = true, .description = "(all others)"});
}

/* 0 once there are too many. */
static uint32_t enrol(struct roster *roster, uint64_t key, uint64_t guid,
                      const struct address *address)
{
    uint32_t index = guid_map_get(&roster->by_guid, key);
    if (index != NONE || roster->parties.count > MOST_PARTIES)
        return index == NONE ? 0 : index;
    guid_map_put(&roster->by_guid, key, roster->parties.count);
    ARRAY_PUSH(roster->parties, (struct party){.guid = guid, .address = *address});
    return roster->parties.count - 1;
}

/* The kernel gives each program its own upper half of the TID. */
static uint64_t route_key(const struct address *route, uint64_t tid)
{
    return (address_key(route) + hash64(tid >> 32)) | 1;
}

struct party *roster_find(struct roster *roster, const struct address *address, uint64_t tid)
{
    prepare(roster);
    uint32_t index = address->kind == ADDRESS_LID ? roster->by_lid[address_lid(address)]
                     : address->kind == ADDRESS_ROUTE
                         ? guid_map_get(&roster->by_route, route_key(address, tid))
                         : NONE;
    if (!index || index == NONE)
        index = enrol(roster, address_key(address), 0, address);
    return &roster->parties.at[index];
}

static void describe(struct party *party, const void *description)
{
    party->is_described = true;
    memcpy(party->description, description, sizeof party->description);
}

/* What was counted under the bare address was this node's. */
static void bind(struct roster *roster, uint32_t index, const struct address *address, uint64_t tid)
{
    struct party *party = &roster->parties.at[index];
    uint32_t bare_index = guid_map_get(&roster->by_guid, address_key(address));
    if (bare_index != NONE && bare_index != index) {
        struct party *bare = &roster->parties.at[bare_index];
        tally_add(&party->asked, &bare->asked);
        party->sent += bare->sent;
        party->traps += bare->traps;
        if (bare->is_described && !party->is_described)
            describe(party, bare->description);
        *bare = (struct party){.address = *address};
    }
    if (address->kind == ADDRESS_LID) {
        party->lid = address_lid(address);
        roster->by_lid[party->lid] = index;
    } else if (address->kind == ADDRESS_ROUTE) {
        if (roster->by_route.count == MOST_ROUTES)
            guid_map_free(&roster->by_route);
        guid_map_put(&roster->by_route, route_key(address, tid), index);
    }
}

/* NULL if there is no room for it. */
static struct party *identify(struct roster *roster, const struct node_info *info,
                              const struct address *address, uint64_t tid)
{
    uint64_t guid = node_info_node_guid(info);
    uint32_t index = guid ? enrol(roster, guid, guid, address) : 0;
    if (!index)
        return NULL;
    bind(roster, index, address, tid);
    roster->parties.at[index].is_adapter = node_info_node_type(info) != NODE_SWITCH;
    return &roster->parties.at[index];
}

static void learn_record(struct roster *roster, const struct node_record *record)
{
    struct address address;
    address_set_lid(&address, node_record_lid(record));
    struct party *party = identify(roster, node_record_info(record), &address, 0);
    if (party)
        describe(party, node_record_description(record));
}

/* A switch's LID means something only on its port 0. */
static void learn_lid(struct roster *roster, const struct party *party, const struct packet *packet)
{
    struct address address;
    address_set_lid(&address, port_info_lid(packet->message.data.bytes));
    bool is_own = party->is_adapter || (uint8_t)mad_modifier(packet->wire.mad) == 0;
    if (party->guid && is_own && address_lid(&address) && address_lid(&address) <= LID_MAX_UNICAST)
        bind(roster, (uint32_t)(party - roster->parties.at), &address, 0);
}

void roster_learn(struct roster *roster, const struct packet *packet)
{
    const struct mad *mad = packet->wire.mad;
    const struct message *message = &packet->message;
    if (!mad || !mad_is_response(mad) || mad_result(mad))
        return;
    prepare(roster);
    const struct layer *data = &message->data;
    for (unsigned i = 0; message->record == &node_record_layout && i < message->records.count; i++)
        learn_record(roster, message_record(message, i).bytes);
    if (data->layout == &node_record_layout)
        learn_record(roster, data->bytes);
    if (data->layout == &node_info_layout)
        identify(roster, data->bytes, &packet->from, mad_tid(mad));
    if (data->layout == &port_info_layout)
        learn_lid(roster, roster_find(roster, &packet->from, mad_tid(mad)), packet);
    if (data->layout == &node_description_layout) {
        struct party *party = roster_find(roster, &packet->from, mad_tid(mad));
        if (party != roster->parties.at)
            describe(party, data->bytes);
    }
}

void roster_free(struct roster *roster)
{
    ARRAY_FREE(roster->parties);
    free(roster->by_lid);
    guid_map_free(&roster->by_guid);
    guid_map_free(&roster->by_route);
}
