#include "sa/upkeep.h"

#include "sa/aliases.h"
#include "sa/groups.h"
#include "sa/reports.h"
#include "sa/services.h"

/* How long hosts get to join again the groups that another master had. */
#define TAKEOVER_PATIENCE (600 * SECOND)
/* A port that was out of reach for less, and whose link stayed up, still has its groups. */
#define BRIEF_ABSENCE (60 * SECOND)
/* How long the services, subscriptions and aliases of a port that has gone are kept for it. */
#define ABSENCE_PATIENCE (3600 * SECOND)

static void drop_services_and_subscriptions(struct ledger *ledger, struct client *client)
{
    while (client->services.count)
        ledger_remove_service(ledger, client, 0);
    while (client->subscriptions.count)
        ledger_remove_subscription(ledger, client, 0);
}

/* A host forgets its groups with its link. What else it has registered may still hold. */
static void note_lost_link(struct sa *sa, struct client *client)
{
    groups_leave_all(&sa->ledger, client, 0);
    FOR_EACH (subscription, client->subscriptions)
        subscription->doubtful = true;
    aliases_mark_unwritten(client);
    if (sa_is_published(sa) && sa->view.config->drop_event_subscriptions.number)
        drop_services_and_subscriptions(&sa->ledger, client);
}

void sa_port_restarted(struct sa *sa, uint64_t port_guid)
{
    struct client *client = ledger_find_client(&sa->ledger, port_guid);
    if (client)
        note_lost_link(sa, client);
    if (sa_serves(sa, port_guid))
        guid_map_put(&sa->restarted, port_guid, 0);
}

static void drop_forbidden_memberships(struct sa *sa, struct client *client, const struct end *end)
{
    for (uint32_t place = client->memberships.count; place-- > 0;) {
        struct member *member =
            place < client->memberships.count ? client->memberships.at[place] : NULL;
        if (member &&
            (sa->view.config->disable_multicast.number ||
             !view_in_partition(&sa->view, end, member_record_p_key(&member->group->record))))
            groups_leave(&sa->ledger, member, member->join_state);
    }
}

static void review_client(struct sa *sa, struct client *client)
{
    const struct end *end = view_end_of(&sa->view, client->guid);
    client->blocks_unwritten |= client->blocks_in_flight;
    client->blocks_in_flight = 0;
    if (!end && !client->is_absent)
        client->absent_since = sa->now;
    client->is_absent = !end;
    if (!end)
        return;
    drop_forbidden_memberships(sa, client, end);
    /* A port's own GUID comes before anyone's alias. */
    for (unsigned index = 0; index < client->aliases.count; index++) {
        if (view_end_of(&sa->view, client->aliases.at[index])) {
            aliases_mark_unwritten(client);
            ledger_set_alias(&sa->ledger, client, index, 0);
        }
    }
    aliases_write(sa, client);
}

static struct member_record record_for(const struct view *view, const struct preset_group *preset)
{
    struct member_record record = {0};
    *member_record_edit_mgid(&record) = preset->mgid;
    member_record_set_q_key(&record, preset->q_key);
    member_record_set_p_key(&record, preset->p_key);
    member_record_set_mtu(&record, preset->mtu);
    member_record_set_rate(&record, preset->rate);
    member_record_set_packet_life_time(&record, view->config->subnet_timeout.number);
    member_record_set_sl(&record, preset->sl);
    member_record_set_tclass(&record, preset->tclass);
    member_record_set_flow_label(&record, preset->flow_label);
    member_record_set_hop_limit(&record, preset->hop_limit);
    return record;
}

/* Hosts cannot be told of new parameters, so a group that is in use keeps its own. */
static struct group *make_preset(struct sa *sa, const struct preset_group *preset)
{
    struct member_record record = record_for(&sa->view, preset);
    struct group *group = groups_find(&sa->ledger, &preset->mgid);
    if (!group) {
        member_record_set_mlid(&record, groups_free_mlid(&sa->ledger, sa->view.mlid_count));
        return member_record_mlid(&record) ? groups_add(&sa->ledger, &record, NULL, HELD_BY_POLICY)
                                           : NULL;
    }
    if (!group->members.count && group->hold != HELD_FOR_TAKEOVER)
        groups_restate(&sa->ledger, group, &record);
    groups_hold(&sa->ledger, group, HELD_BY_POLICY);
    return group;
}

static void make_presets(struct sa *sa)
{
    struct ledger *ledger = &sa->ledger;
    const struct applied_policy *policy = sa->view.policy;
    bool *is_preset = NEW_ARRAY(bool, ledger->groups.count + policy->groups.count + 1);
    FOR_EACH (preset, policy->groups) {
        const struct group *group =
            sa->view.config->disable_multicast.number ? NULL : make_preset(sa, preset);
        if (group)
            is_preset[group->slot] = true;
    }
    FOR_EACH (group, ledger->groups)
        if (*group && (*group)->hold == HELD_BY_POLICY && !is_preset[(*group)->slot])
            groups_hold(ledger, *group, HELD_BY_NOTHING);
    free(is_preset);
}

static void report_comings_and_goings(struct sa *sa, const struct view *before)
{
    FOR_EACH (end, before->ends)
        if (!view_end_of(&sa->view, end->guid))
            reports_post_port(sa, before, end, TRAP_GID_OUT_OF_SERVICE);
    FOR_EACH (end, sa->view.ends)
        if (!view_end_of(before, end->guid) || guid_map_get(&sa->restarted, end->guid) != NONE)
            reports_post_port(sa, &sa->view, end, TRAP_GID_IN_SERVICE);
}

void upkeep_after_publishing(struct sa *sa, const struct view *before)
{
    if (!before->fabric)
        sa->takeover_ends = sa->now + TAKEOVER_PATIENCE;
    else if (sa->ledger.subscription_count)
        report_comings_and_goings(sa, before);
    guid_map_free(&sa->restarted);
    FOR_EACH (client, sa->ledger.clients)
        review_client(sa, *client);
    make_presets(sa);
    ledger_drop_idle_clients(&sa->ledger);
    reports_start_round(sa);
}

void upkeep_tidy(struct sa *sa)
{
    struct ledger *ledger = &sa->ledger;
    FOR_EACH (entry, ledger->clients) {
        struct client *client = *entry;
        services_expire(ledger, client, sa->now);
        aliases_write(sa, client);
        if (client->is_absent && sa->now - client->absent_since >= BRIEF_ABSENCE)
            note_lost_link(sa, client);
        if (!client->is_absent || sa->now - client->absent_since < ABSENCE_PATIENCE)
            continue;
        drop_services_and_subscriptions(ledger, client);
        while (client->aliases.count)
            ledger_set_alias(ledger, client, client->aliases.count - 1, 0);
    }
    if (!sa->takeover_ends || sa->now < sa->takeover_ends)
        return;
    sa->takeover_ends = 0;
    FOR_EACH (group, ledger->groups)
        if (*group && (*group)->hold == HELD_FOR_TAKEOVER)
            groups_hold(ledger, *group, HELD_BY_NOTHING);
}
