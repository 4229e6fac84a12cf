/* InformInfo, which subscribes to Reports, and the record that lists the subscriptions. */
#include "sa/query.h"
#include "sa/reports.h"

/* The fields that say what is wanted, and where. The QP field itself is often left 0. */
static struct inform_info identity_of(const struct query *query)
{
    const struct inform_info *asked = query->record;
    struct inform_info info = {0};
    *inform_info_edit_gid(&info) = *inform_info_gid(asked);
    inform_info_set_lid_range_begin(&info, inform_info_lid_range_begin(asked));
    inform_info_set_lid_range_end(&info, inform_info_lid_range_end(asked));
    inform_info_set_is_generic(&info, inform_info_is_generic(asked));
    inform_info_set_subscribe(&info, 1);
    inform_info_set_type(&info, inform_info_type(asked));
    inform_info_set_trap_number(&info, inform_info_trap_number(asked));
    inform_info_set_producer_type(&info, inform_info_producer_type(asked));
    inform_info_set_qp(&info, query->request->address.qp);
    return info;
}

static uint32_t find_subscription(const struct client *client, struct inform_info identity)
{
    FOR_EACH (subscription, client->subscriptions) {
        inform_info_set_resp_time_value(&identity,
                                        inform_info_resp_time_value(&subscription->info));
        if (memcmp(&identity, &subscription->info, sizeof identity) == 0)
            return (uint32_t)(subscription - client->subscriptions.at);
    }
    return NONE;
}

/* Programs die without unsubscribing, so the oldest that shows signs of that gives way. */
static bool make_room(struct ledger *ledger, struct client *client)
{
    if (client->subscriptions.count < MOST_SUBSCRIPTIONS)
        return true;
    for (uint32_t index = 0; index < client->subscriptions.count; index++) {
        if (client->subscriptions.at[index].doubtful) {
            ledger_remove_subscription(ledger, client, index);
            return true;
        }
    }
    return false;
}

static unsigned subscribe(struct query *query, struct client *client, struct inform_info info)
{
    struct sa *sa = query->sa;
    if (inform_info_is_generic(&info) && trap_shows_keys(inform_info_trap_number(&info)) &&
        !query->trusted)
        return SA_STATUS_INVALID;
    uint32_t index = find_subscription(client, info);
    if (index != NONE) {
        client->subscriptions.at[index].doubtful = false;
        return 0;
    }
    if (!make_room(&sa->ledger, client))
        return SA_STATUS_NO_RESOURCES;
    inform_info_set_resp_time_value(&info, inform_info_resp_time_value(query->record));
    ledger_add_subscription(
        &sa->ledger, client,
        (struct subscription){
            .info = info,
            .sl = query->request->address.sl,
            .trusted = query->trusted,
            .grh_guid = query->request->address.has_grh
                            ? gid_guid((const struct gid *)query->request->address.gid)
                            : 0,
            .first_event = reports_next_event(&sa->reports),
        });
    reports_note_interest(&sa->reports, &info);
    return 0;
}

static unsigned unsubscribe(struct query *query, struct client *client, struct inform_info info)
{
    uint32_t index = find_subscription(client, info);
    if (index == NONE)
        return SA_STATUS_INVALID;
    ledger_remove_subscription(&query->sa->ledger, client, index);
    query->unrepeatable = true;
    return 0;
}

static unsigned set_inform_info(struct query *query)
{
    const struct inform_info *asked = query->record;
    if (inform_info_subscribe(asked) > 1 || inform_info_is_generic(asked) > 1)
        return SA_STATUS_INVALID;
    struct client *client = ledger_client(&query->sa->ledger, query->asker->guid);
    query_add(query, asked);
    return (inform_info_subscribe(asked) ? subscribe : unsubscribe)(query, client,
                                                                    identity_of(query));
}

const struct record_kind inform_info_kind = {
    .attribute = ATTR_INFORM_INFO,
    .layout = &inform_info_layout,
    .set = set_inform_info,
};

static unsigned begin_subscriptions(struct query *query)
{
    query->end = query->sa->ledger.clients.count;
    query_match_except(query, 0);
    return 0;
}

static void visit_subscriptions(struct query *query, uint32_t subject)
{
    const struct client *client = query->sa->ledger.clients.at[subject];
    const struct end *end =
        client->subscriptions.count ? view_end_of(query->view, client->guid) : NULL;
    if (!end || !view_sees(query->view, query->asker, end))
        return;
    for (uint32_t index = 0; index < client->subscriptions.count; index++) {
        struct inform_info_record record = {0};
        *inform_info_record_edit_subscriber_gid(&record) = view_gid(query->view, client->guid);
        inform_info_record_set_subscriber_enum(&record, index);
        *inform_info_record_edit_info(&record) = client->subscriptions.at[index].info;
        if (!query->trusted)
            inform_info_set_qp(inform_info_record_edit_info(&record), 0);
        query_offer(query, &record);
    }
}

const struct record_kind inform_info_record_kind = {
    .attribute = ATTR_INFORM_INFO_RECORD,
    .layout = &inform_info_record_layout,
    .begin = begin_subscriptions,
    .visit = visit_subscriptions,
};
