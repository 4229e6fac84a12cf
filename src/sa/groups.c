#include "sa/groups.h"

#include "base/random.h"

enum {
    JOIN_KEEPS_GROUP = JOIN_FULL | JOIN_SEND_ONLY_FULL,
    JOIN_RECEIVES = JOIN_FULL | JOIN_NON_MEMBER
};

/* A tally counts a port's memberships on one MLID, and in its upper half those that receive. */
enum { TALLY_MEMBER = 1, TALLY_RECEIVER = 1 << 16 };
_Static_assert(MOST_MEMBERSHIPS < TALLY_RECEIVER - 1, "a tally neither carries nor reaches NONE");

bool mgid_is_solicited_node(const struct gid *mgid)
{
    /* The low 80 bits of ff02::1:ffXX:XXXX. */
    static const uint8_t start[] = {0, 0, 0, 0, 0, 0x01, 0xff};
    return multicast_gid_signature(as_multicast(mgid)) == SIGNATURE_IPV6 &&
           memcmp(multicast_gid_group(as_multicast(mgid)), start, sizeof start) == 0;
}

static uint64_t hash_of(const struct gid *mgid)
{
    return hash64(hash64(gid_prefix(mgid)) ^ gid_guid(mgid)) | 1;
}

struct group *groups_find(const struct ledger *ledger, const struct gid *mgid)
{
    for (uint32_t slot = guid_map_get(&ledger->group_by_hash, hash_of(mgid)); slot != NONE;) {
        struct group *group = ledger->groups.at[slot];
        if (memcmp(member_record_mgid(&group->record), mgid, sizeof *mgid) == 0)
            return group;
        slot = group->next_with_hash;
    }
    return NULL;
}

struct member *group_member(const struct group *group, uint64_t guid)
{
    uint32_t place = guid_map_get(&group->member_by_guid, guid);
    return place == NONE ? NULL : group->members.at[place];
}

static struct mlid_use *use_of(const struct ledger *ledger, uint16_t mlid)
{
    return &ledger->mlids.at[mlid - LID_FIRST_MULTICAST];
}

/* The lowest, so that the groups fill as few table blocks as they can. */
uint16_t groups_free_mlid(struct ledger *ledger, uint32_t mlid_count)
{
    uint32_t index = ledger->first_free_mlid;
    while (index < ledger->mlids.count && ledger->mlids.at[index].groups)
        index++;
    ledger->first_free_mlid = index;
    return index < mlid_count ? (uint16_t)(LID_FIRST_MULTICAST + index) : 0;
}

static bool can_share(const struct ledger *ledger, uint32_t index, uint16_t partition)
{
    const struct mlid_use *use = &ledger->mlids.at[index];
    return use->shared_in == partition && use->groups < GROUPS_PER_SHARED_MLID;
}

uint16_t groups_shared_mlid(struct ledger *ledger, uint16_t pkey, uint32_t mlid_count)
{
    uint16_t partition = pkey & PKEY_BASE;
    uint32_t end = ledger->mlids.count < mlid_count ? ledger->mlids.count : mlid_count;
    uint32_t index = guid_map_get(&ledger->shared_mlid_by_partition, partition);
    if (index >= end || !can_share(ledger, index, partition))
        for (index = 0; index < end && !can_share(ledger, index, partition);)
            index++;
    if (index == end)
        return groups_free_mlid(ledger, mlid_count);
    guid_map_put(&ledger->shared_mlid_by_partition, partition, index);
    return (uint16_t)(LID_FIRST_MULTICAST + index);
}

static bool has_own_mlid(const struct group *group)
{
    return !mgid_is_solicited_node(member_record_mgid(&group->record));
}

static void take_mlid(struct ledger *ledger, const struct group *group)
{
    uint16_t mlid = member_record_mlid(&group->record);
    while (ledger->mlids.count <= (uint32_t)(mlid - LID_FIRST_MULTICAST))
        ARRAY_PUSH(ledger->mlids, (struct mlid_use){0});
    struct mlid_use *use = use_of(ledger, mlid);
    if (use->groups++)
        return;
    use->shared_in = has_own_mlid(group) ? 0 : member_record_p_key(&group->record) & PKEY_BASE;
    ledger->mlid_count++;
}

static void release_mlid(struct ledger *ledger, uint16_t mlid)
{
    struct mlid_use *use = use_of(ledger, mlid);
    if (--use->groups)
        return;
    guid_map_free(&use->tallies);
    use->shared_in = 0;
    ledger->mlid_count--;
    if ((uint32_t)(mlid - LID_FIRST_MULTICAST) < ledger->first_free_mlid)
        ledger->first_free_mlid = (uint32_t)(mlid - LID_FIRST_MULTICAST);
}

static void take_parameters(struct group *group, const struct member_record *record)
{
    group->record = *record;
    struct member_record *kept = &group->record;
    *member_record_edit_port_gid(kept) = (struct gid){0};
    member_record_set_join_state(kept, 0);
    member_record_set_proxy_join(kept, 0);
    member_record_set_scope(kept, multicast_gid_scope(as_multicast(member_record_mgid(kept))));
    member_record_set_mtu_selector(kept, SELECT_EXACTLY);
    member_record_set_rate_selector(kept, SELECT_EXACTLY);
    member_record_set_packet_life_time_selector(kept, SELECT_EXACTLY);
}

bool groups_can_add(const struct ledger *ledger, const struct member_record *record)
{
    unsigned mlid = member_record_mlid(record);
    unsigned mtu = member_record_mtu(record);
    return mgid_is_valid(member_record_mgid(record)) && mlid >= LID_FIRST_MULTICAST &&
           mlid < LID_PERMISSIVE && mtu >= MTU_256 && mtu <= MTU_4096 &&
           rate_megabits(member_record_rate(record)) && member_record_p_key(record) & PKEY_BASE &&
           !groups_find(ledger, member_record_mgid(record));
}

struct group *groups_add(struct ledger *ledger, const struct member_record *record,
                         struct client *creator, enum group_hold hold)
{
    struct group *group = NEW(struct group);
    take_parameters(group, record);
    group->hold = (uint8_t)hold;
    group->creator = creator;
    if (creator) {
        creator->groups_created++;
        creator->mlids_taken += has_own_mlid(group);
    }

    if (!ledger->free_slots.count) {
        ARRAY_PUSH(ledger->free_slots, ledger->groups.count);
        ARRAY_PUSH(ledger->groups, NULL);
    }
    group->slot = ledger->free_slots.at[--ledger->free_slots.count];
    ledger->groups.at[group->slot] = group;
    uint64_t hash = hash_of(member_record_mgid(record));
    group->next_with_hash = guid_map_get(&ledger->group_by_hash, hash);
    guid_map_put(&ledger->group_by_hash, hash, group->slot);

    take_mlid(ledger, group);
    ledger->group_count++;
    ledger->revision++;
    if (ledger->group_changed)
        ledger->group_changed(ledger->context, group, TRAP_GROUP_CREATED);
    return group;
}

void groups_restate(struct ledger *ledger, struct group *group, const struct member_record *record)
{
    struct member_record before = group->record;
    take_parameters(group, record);
    member_record_set_mlid(&group->record, member_record_mlid(&before));
    ledger->revision += memcmp(&before, &group->record, sizeof before) != 0;
}

static uint32_t tally_for(unsigned join_state)
{
    if (join_state & JOIN_RECEIVES)
        return TALLY_MEMBER + TALLY_RECEIVER;
    return join_state ? TALLY_MEMBER : 0;
}

static uint32_t tally_of(const struct mlid_use *use, uint64_t port_guid)
{
    uint32_t tally = guid_map_get(&use->tallies, port_guid);
    return tally == NONE ? 0 : tally;
}

static enum sa_role role_for(uint32_t tally)
{
    return tally >= TALLY_RECEIVER ? SA_ROLE_RECEIVES : tally ? SA_ROLE_SENDS : SA_ROLE_NONE;
}

enum sa_role groups_role(const struct ledger *ledger, uint16_t mlid, uint64_t port_guid)
{
    return role_for(tally_of(use_of(ledger, mlid), port_guid));
}

static void set_join_state(struct ledger *ledger, struct member *member, unsigned join_state)
{
    if (join_state == member->join_state)
        return;
    struct group *group = member->group;
    uint16_t mlid = member_record_mlid(&group->record);
    struct mlid_use *use = use_of(ledger, mlid);
    uint64_t port_guid = member->client->guid;
    uint32_t before = tally_of(use, port_guid);
    uint32_t after = before - tally_for(member->join_state) + tally_for(join_state);
    if (after)
        guid_map_put(&use->tallies, port_guid, after);
    else
        guid_map_remove(&use->tallies, port_guid);

    group->full_members -= (member->join_state & JOIN_KEEPS_GROUP) != 0;
    group->full_members += (join_state & JOIN_KEEPS_GROUP) != 0;
    member->join_state = (uint8_t)join_state;
    ledger->revision++;
    if (ledger->role_changed && role_for(after) != role_for(before))
        ledger->role_changed(ledger->context, mlid, port_guid, role_for(after));
}

static void remove_member(struct ledger *ledger, struct member *member)
{
    struct group *group = member->group;
    struct client *client = member->client;
    set_join_state(ledger, member, 0);

    struct member *last = group->members.at[--group->members.count];
    last->place_in_group = member->place_in_group;
    group->members.at[last->place_in_group] = last;
    guid_map_put(&group->member_by_guid, last->guid, last->place_in_group);
    guid_map_remove(&group->member_by_guid, member->guid);

    last = client->memberships.at[--client->memberships.count];
    last->place_in_client = member->place_in_client;
    client->memberships.at[last->place_in_client] = last;
    ledger->membership_count--;
    free(member);
}

static void unlink_from_hash(struct ledger *ledger, const struct group *group)
{
    uint64_t hash = hash_of(member_record_mgid(&group->record));
    uint32_t first = guid_map_get(&ledger->group_by_hash, hash);
    uint32_t *link = &first;
    while (*link != group->slot)
        link = &ledger->groups.at[*link]->next_with_hash;
    *link = group->next_with_hash;
    if (first == NONE)
        guid_map_remove(&ledger->group_by_hash, hash);
    else
        guid_map_put(&ledger->group_by_hash, hash, first);
}

static void remove_group(struct ledger *ledger, struct group *group)
{
    while (group->members.count)
        remove_member(ledger, group->members.at[group->members.count - 1]);
    if (ledger->group_changed)
        ledger->group_changed(ledger->context, group, TRAP_GROUP_DELETED);
    if (group->creator) {
        group->creator->groups_created--;
        group->creator->mlids_taken -= has_own_mlid(group);
    }
    unlink_from_hash(ledger, group);
    release_mlid(ledger, member_record_mlid(&group->record));
    ledger->groups.at[group->slot] = NULL;
    ARRAY_PUSH(ledger->free_slots, group->slot);
    ledger->group_count--;
    ledger->revision++;
    ARRAY_FREE(group->members);
    guid_map_free(&group->member_by_guid);
    free(group);
}

void groups_hold(struct ledger *ledger, struct group *group, enum group_hold hold)
{
    ledger->revision += group->hold != hold;
    group->hold = (uint8_t)hold;
    if (!group->full_members && hold == HELD_BY_NOTHING)
        remove_group(ledger, group);
}

void groups_clear(struct ledger *ledger)
{
    FOR_EACH (group, ledger->groups)
        if (*group)
            remove_group(ledger, *group);
    ARRAY_FREE(ledger->groups);
    ARRAY_FREE(ledger->free_slots);
    ARRAY_FREE(ledger->mlids);
    guid_map_free(&ledger->group_by_hash);
    guid_map_free(&ledger->shared_mlid_by_partition);
    ledger->first_free_mlid = 0;
}

struct member *groups_join(struct ledger *ledger, struct group *group, struct client *client,
                           uint64_t guid, unsigned join_state, bool by_proxy)
{
    struct member *member = group_member(group, guid);
    if (!member) {
        member = NEW(struct member);
        *member = (struct member){
            group, client, guid, group->members.count, client->memberships.count, 0, by_proxy};
        guid_map_put(&group->member_by_guid, guid, group->members.count);
        ARRAY_PUSH(group->members, member);
        ARRAY_PUSH(client->memberships, member);
        ledger->membership_count++;
    }
    set_join_state(ledger, member, member->join_state | join_state);
    return member;
}

void groups_leave(struct ledger *ledger, struct member *member, unsigned join_state)
{
    struct group *group = member->group;
    set_join_state(ledger, member, member->join_state & ~join_state);
    if (!member->join_state)
        remove_member(ledger, member);
    groups_hold(ledger, group, group->hold);
}

void groups_leave_all(struct ledger *ledger, struct client *client, uint64_t guid)
{
    /* A group that goes may take several of the port's memberships with it. */
    for (uint32_t place = client->memberships.count; place-- > 0;) {
        struct member *member =
            place < client->memberships.count ? client->memberships.at[place] : NULL;
        if (member && (!guid || member->guid == guid))
            groups_leave(ledger, member, member->join_state);
    }
}
