/* Copies the groups from another master's administrator, through the queries that any host may ask:
 * first one record for each group, then, if it trusts us, one for each member. */
#include "sa/groups.h"
#include "sa/state.h"

enum { LEARNING_TIMEOUT_MS = 2000, LEARNING_ATTEMPTS = 2 };

enum lesson { GROUPS_ONLY, GROUPS_FIRST, MEMBERS };

static void ask(struct sa *sa, struct mad_address master, enum lesson lesson);

static void take_record(struct ledger *ledger, const struct member_record *record)
{
    if (ledger->group_count < MOST_GROUPS_IN_ALL && groups_can_add(ledger, record))
        groups_add(ledger, record, NULL, HELD_FOR_TAKEOVER);
    struct group *group = groups_find(ledger, member_record_mgid(record));
    uint64_t guid = gid_guid(member_record_port_gid(record));
    if (!group || !guid || !member_record_join_state(record) ||
        ledger->membership_count >= MOST_MEMBERSHIPS_IN_ALL)
        return;
    struct client *client = ledger_client(ledger, guid);
    if (client->memberships.count < MOST_MEMBERSHIPS)
        groups_join(ledger, group, client, guid, member_record_join_state(record),
                    member_record_proxy_join(record));
}

static void on_done(struct request *request, const struct reply *reply)
{
    struct sa *sa = request->context;
    sa->is_learning = false;
    if (reply->outcome != OUTCOME_ANSWERED || reply->length < SA_HEADER_SIZE)
        return;
    const struct sa_mad *table = (const struct sa_mad *)reply->mad;
    size_t stride = 8 * (size_t)sa_mad_attribute_offset(table);
    if (stride < sizeof(struct member_record))
        return;
    if (request->purpose != MEMBERS)
        groups_clear(&sa->ledger);
    for (size_t at = SA_HEADER_SIZE; at + stride <= reply->length; at += stride)
        take_record(&sa->ledger, (const struct member_record *)((const uint8_t *)table + at));
    if (request->purpose == GROUPS_FIRST)
        ask(sa, request->address, MEMBERS);
    else
        ledger_drop_idle_clients(&sa->ledger);
}

static bool on_retry(struct request *request)
{
    return request->attempts < LEARNING_ATTEMPTS;
}

static void ask(struct sa *sa, struct mad_address master, enum lesson lesson)
{
    static const struct request_ops ops = {on_done, on_retry};
    struct request *request =
        engine_new_request(sa->engine, CLASS_SA, SA_CLASS_VERSION, METHOD_GET_TABLE);
    mad_set_attribute(&request->header, ATTR_MEMBER_RECORD);
    sa_mad_set_sm_key((struct sa_mad *)request->bytes, lesson == MEMBERS ? WELL_KNOWN_SA_KEY : 0);
    request->address = master;
    request->timeout_ms = LEARNING_TIMEOUT_MS;
    request->ops = &ops;
    request->context = sa;
    request->purpose = lesson;
    engine_submit(sa->engine, request);
    sa->is_learning = true;
}

void sa_learn_groups(struct sa *sa, struct mad_address master, bool with_well_known_key,
                     uint64_t now)
{
    if (!sa_is_published(sa) && !sa->is_learning && now >= sa->loaded_until)
        ask(sa, master, with_well_known_key ? GROUPS_FIRST : GROUPS_ONLY);
}
