/* MCMemberRecord: creating, joining, leaving and listing multicast groups. */
#include "sa/capacity.h"
#include "sa/groups.h"
#include "sa/query.h"

#define MEMBER(name) COMPONENT(member_record, name)
#define MTU_ASKED (MEMBER(mtu) | MEMBER(mtu_selector))
#define RATE_ASKED (MEMBER(rate) | MEMBER(rate_selector))
#define LIFE_ASKED (MEMBER(packet_life_time) | MEMBER(packet_life_time_selector))
#define NEEDED_TO_JOIN (MEMBER(port_gid) | MEMBER(join_state))
#define NEEDED_TO_CREATE \
    (MEMBER(q_key) | MEMBER(p_key) | MEMBER(sl) | MEMBER(flow_label) | MEMBER(tclass))

/* The flag of a group that is not well known. The other three flags are reserved. */
enum { FLAG_TRANSIENT = 1 };

/* One port may take up to a quarter of the MLIDs. */
enum { MLID_SHARES = 4 };

/* A value counts only together with its selector. */
static uint64_t selected_components(const struct query *query)
{
    return (query_has(query, MTU_ASKED) ? MTU_ASKED : 0) |
           (query_has(query, RATE_ASKED) ? RATE_ASKED : 0);
}

static bool same_partition(uint16_t a, uint16_t b)
{
    return ((a ^ b) & PKEY_BASE) == 0;
}

/* Whether the parameters that the request states are the group's. */
static bool agrees_with(struct query *query, const struct group *group, bool in_all)
{
    uint64_t compared = selected_components(query);
    if (in_all) {
        compared |=
            MEMBER(q_key) | MEMBER(tclass) | MEMBER(sl) | MEMBER(flow_label) | MEMBER(hop_limit);
        if (query_has(query, MEMBER(p_key)) && !same_partition(member_record_p_key(query->record),
                                                               member_record_p_key(&group->record)))
            return false;
    }
    if (!(query->mask & compared))
        return true;
    query_match_except(query, ~compared);
    return wire_matches(&query->match, &group->record);
}

static bool port_fits(const struct view *view, const struct end *end,
                      const struct member_record *group)
{
    return view_in_partition(view, end, member_record_p_key(group)) &&
           member_record_mtu(group) <= end->capacity.mtu &&
           rate_megabits(member_record_rate(group)) <= end->capacity.megabits;
}

static bool is_for_ipoib(const struct multicast_gid *mgid)
{
    unsigned signature = multicast_gid_signature(mgid);
    return signature == SIGNATURE_IPV4 || signature == SIGNATURE_IPV6;
}

static const struct group *broadcast_group_of(const struct ledger *ledger, const struct gid *mgid)
{
    struct gid broadcast =
        broadcast_group(multicast_gid_p_key(as_multicast(mgid)) & PKEY_BASE).mgid;
    multicast_gid_set_scope((struct multicast_gid *)&broadcast,
                            multicast_gid_scope(as_multicast(mgid)));
    return groups_find(ledger, &broadcast);
}

/* An IPoIB group belongs to the partition in its MGID, and is like that partition's broadcast group
 * (RFC 4391). Otherwise one host could make it in a way that keeps all the others out. */
static bool may_be_ipoib_group(struct query *query, struct capacity *capacity)
{
    const struct gid *mgid = member_record_mgid(query->record);
    if (!same_partition(multicast_gid_p_key(as_multicast(mgid)),
                        member_record_p_key(query->record)))
        return false;
    if (!query->view->config->ipoib_mcgroup_creation_validation.number)
        return true;
    const struct group *broadcast = broadcast_group_of(&query->sa->ledger, mgid);
    if (!broadcast || !agrees_with(query, broadcast, true))
        return false;
    *capacity = (struct capacity){rate_megabits(member_record_rate(&broadcast->record)),
                                  member_record_mtu(&broadcast->record)};
    return true;
}

static bool may_be_group(struct query *query, struct capacity *capacity)
{
    const struct multicast_gid *mgid = as_multicast(member_record_mgid(query->record));
    if (multicast_gid_mark(mgid) != GID_MULTICAST_MARK)
        return false;
    if (is_for_ipoib(mgid))
        return may_be_ipoib_group(query, capacity);
    bool is_ours_to_assign = multicast_gid_signature(mgid) == SIGNATURE_ASSIGNED &&
                             multicast_gid_scope(mgid) == SCOPE_LINK;
    return multicast_gid_flags(mgid) <= FLAG_TRANSIENT && !is_ours_to_assign;
}

/* ff1S:a01b, the subnet prefix, and a serial number. */
static void assign_mgid(struct query *query, struct gid *gid)
{
    struct sa *sa = query->sa;
    struct multicast_gid *mgid = (struct multicast_gid *)gid;
    bool has_scope = query_has(query, MEMBER(scope));
    gid_set_prefix(gid, sa->view.prefix >> 32);
    multicast_gid_set_mark(mgid, GID_MULTICAST_MARK);
    multicast_gid_set_flags(mgid, FLAG_TRANSIENT);
    multicast_gid_set_scope(mgid, has_scope ? member_record_scope(query->record) : SCOPE_LINK);
    multicast_gid_set_signature(mgid, SIGNATURE_ASSIGNED);
    do
        gid_set_guid(gid, sa->view.prefix << 32 | ++sa->last_assigned_group);
    while (groups_find(&sa->ledger, gid));
    query->unrepeatable = true;
}

/* Fills in what the request leaves open. False if what it asks for cannot be had. */
static bool settle_parameters(const struct query *query, struct capacity capacity,
                              struct member_record *record)
{
    unsigned mtu = capacity.mtu;
    unsigned rate = capacity_rate(query->view, capacity.megabits);
    if (query_has(query, MTU_ASKED))
        mtu = capacity_select(WIRE_MTU, member_record_mtu_selector(record),
                              member_record_mtu(record), mtu);
    if (query_has(query, RATE_ASKED))
        rate = capacity_select(WIRE_RATE, member_record_rate_selector(record),
                               member_record_rate(record), rate);
    member_record_set_mtu(record, mtu);
    member_record_set_rate(record, rate);
    if (!query_has(query, LIFE_ASKED) ||
        member_record_packet_life_time_selector(record) != SELECT_EXACTLY)
        member_record_set_packet_life_time(record, query->view->config->subnet_timeout.number);
    if (!query_has(query, MEMBER(hop_limit)))
        member_record_set_hop_limit(record, 0);
    return mtu != UNACHIEVABLE && rate != UNACHIEVABLE;
}

static uint16_t choose_mlid(struct sa *sa, const struct client *client,
                            const struct member_record *record)
{
    struct ledger *ledger = &sa->ledger;
    uint32_t mlids = sa->view.mlid_count;
    if (!ledger_has_room(client->groups_created, MOST_GROUPS_CREATED, ledger->group_count,
                         MOST_GROUPS_IN_ALL))
        return 0;
    bool is_solicited = mgid_is_solicited_node(member_record_mgid(record));
    if (is_solicited && sa->view.config->consolidate_ipv6_snm_req.number)
        return groups_shared_mlid(ledger, member_record_p_key(record), mlids);
    uint32_t taken = is_solicited ? client->groups_created : client->mlids_taken;
    return taken * MLID_SHARES < mlids ? groups_free_mlid(ledger, mlids) : 0;
}

static unsigned create(struct query *query, const struct end *end, struct client *client,
                       struct group **group)
{
    struct member_record record = *(const struct member_record *)query->record;
    struct gid *mgid = member_record_edit_mgid(&record);
    bool is_named = query_has(query, MEMBER(mgid)) && (gid_prefix(mgid) || gid_guid(mgid));
    struct capacity capacity = end->capacity;
    if (query->view->trunks.worst.mtu < capacity.mtu)
        capacity.mtu = query->view->trunks.worst.mtu;
    if (!(member_record_join_state(&record) & (JOIN_FULL | JOIN_SEND_ONLY_FULL)))
        return SA_STATUS_INVALID;
    if (!query_has(query, NEEDED_TO_CREATE))
        return SA_STATUS_TOO_FEW_COMPONENTS;
    if ((is_named && !may_be_group(query, &capacity)) ||
        !settle_parameters(query, capacity, &record) || !port_fits(query->view, end, &record))
        return SA_STATUS_INVALID;

    if (!is_named)
        assign_mgid(query, mgid);
    member_record_set_mlid(&record, choose_mlid(query->sa, client, &record));
    if (!member_record_mlid(&record))
        return SA_STATUS_NO_RESOURCES;
    *group = groups_add(&query->sa->ledger, &record, client, HELD_BY_NOTHING);
    return 0;
}

static struct member_record record_of(const struct view *view, const struct member *member)
{
    struct member_record record = member->group->record;
    *member_record_edit_port_gid(&record) = view_gid(view, member->guid);
    member_record_set_join_state(&record, member->join_state);
    member_record_set_proxy_join(&record, member->by_proxy);
    return record;
}

/* The port that a join or a leave is for, if the asker may speak for it. */
static unsigned find_port(const struct query *query, const struct end **end)
{
    if (!query_has(query, NEEDED_TO_JOIN))
        return SA_STATUS_TOO_FEW_COMPONENTS;
    *end = sa_end_with(query->sa, gid_guid(member_record_port_gid(query->record)));
    if (*end != query->asker && !query->privileged)
        return SA_STATUS_DENIED;
    bool is_valid = *end && view_sees(query->view, query->asker, *end) &&
                    member_record_join_state(query->record) &&
                    !query->view->config->disable_multicast.number;
    return is_valid ? 0 : SA_STATUS_INVALID;
}

static struct group *named_group(const struct query *query)
{
    if (!query_has(query, MEMBER(mgid)))
        return NULL;
    return groups_find(&query->sa->ledger, member_record_mgid(query->record));
}

static unsigned join(struct query *query)
{
    struct ledger *ledger = &query->sa->ledger;
    const struct end *end;
    unsigned status = find_port(query, &end);
    if (status)
        return status;
    uint64_t guid = gid_guid(member_record_port_gid(query->record));
    struct client *client = ledger_client(ledger, end->guid);
    struct group *group = named_group(query);
    if (!(group && group_member(group, guid)) &&
        !ledger_has_room(client->memberships.count, MOST_MEMBERSHIPS, ledger->membership_count,
                         MOST_MEMBERSHIPS_IN_ALL))
        return SA_STATUS_NO_RESOURCES;
    if (!group)
        status = create(query, end, client, &group);
    else if (!port_fits(query->view, end, &group->record) ||
             !agrees_with(query, group, query->view->config->mcgroup_join_validation.number))
        status = SA_STATUS_INVALID;
    if (status)
        return status;

    const struct member *member = groups_join(
        ledger, group, client, guid, member_record_join_state(query->record), end != query->asker);
    struct member_record reply = record_of(query->view, member);
    *member_record_edit_port_gid(&reply) = *member_record_port_gid(query->record);
    query_add(query, &reply);
    return 0;
}

static unsigned leave(struct query *query)
{
    const struct end *end;
    unsigned status = find_port(query, &end);
    if (status)
        return status;
    const struct gid *port_gid = member_record_port_gid(query->record);
    const struct group *group = named_group(query);
    struct member *member = group ? group_member(group, gid_guid(port_gid)) : NULL;
    unsigned join_state = member_record_join_state(query->record);
    if (!member || join_state & ~(unsigned)member->join_state)
        return SA_STATUS_INVALID;

    struct member_record reply = record_of(query->view, member);
    *member_record_edit_port_gid(&reply) = *port_gid;
    member_record_set_join_state(&reply, member->join_state & ~join_state);
    query_add(query, &reply);
    groups_leave(&query->sa->ledger, member, join_state);
    return 0;
}

static unsigned begin_groups(struct query *query)
{
    const struct group *group = named_group(query);
    query->next = group ? group->slot : 0;
    query->end = group                            ? group->slot + 1
                 : query_has(query, MEMBER(mgid)) ? 0
                                                  : query->sa->ledger.groups.count;
    uint64_t ignored = MEMBER(port_gid) | (MTU_ASKED | RATE_ASKED | LIFE_ASKED);
    ignored &= ~(selected_components(query) | (query_has(query, LIFE_ASKED) ? LIFE_ASKED : 0));
    query_match_except(query, ignored);
    return 0;
}

static void offer_member(struct query *query, const struct member *member)
{
    const struct end *end = view_end_of(query->view, member->client->guid);
    struct member_record record = record_of(query->view, member);
    query->work++;
    if (end && view_sees(query->view, query->asker, end) && wire_matches(&query->match, &record))
        query_add(query, query->trusted ? &record : &member->group->record);
}

static void visit_group(struct query *query, uint32_t slot)
{
    const struct group *group = query->sa->ledger.groups.at[slot];
    if (!group ||
        !view_in_partition(query->view, query->asker, member_record_p_key(&group->record)))
        return;
    if (query_has(query, MEMBER(port_gid))) {
        const struct member *member =
            group_member(group, gid_guid(member_record_port_gid(query->record)));
        if (member)
            offer_member(query, member);
    } else if (query->trusted && group->members.count) {
        FOR_EACH (member, group->members)
            offer_member(query, *member);
    } else {
        query_offer(query, &group->record);
    }
}

const struct record_kind member_kind = {
    .attribute = ATTR_MEMBER_RECORD,
    .layout = &member_record_layout,
    .begin = begin_groups,
    .visit = visit_group,
    .set = join,
    .delete = leave,
};
