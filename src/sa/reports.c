#include "sa/reports.h"

#include "sa/groups.h"

enum { MOST_EVENTS = 65536, MOST_ATTEMPTS = 4 };

/* Bounds on the time that a subscriber says it needs to answer. */
enum { SHORTEST_TIMEOUT_MS = 200, LONGEST_TIMEOUT_MS = 2000 };

static uint64_t interest_in(bool is_generic, unsigned trap_number)
{
    return is_generic && trap_number != INFORM_ANY ? UINT64_C(1) << trap_number % 64 : UINT64_MAX;
}

void reports_note_interest(struct reports *reports, const struct inform_info *info)
{
    reports->interest |= interest_in(inform_info_is_generic(info), inform_info_trap_number(info));
}

static void drop_events(struct reports *reports, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        free(reports->events.at[i].keys);
    reports->events.count -= count;
    reports->first_event += count;
    if (reports->events.count)
        memmove(reports->events.at, reports->events.at + count,
                reports->events.count * sizeof(struct event));
}

void reports_clear(struct reports *reports)
{
    drop_events(reports, reports->events.count);
    ARRAY_FREE(reports->events);
    reports->clients_to_visit = 0;
}

void reports_start_round(struct sa *sa)
{
    sa->reports.clients_to_visit = sa->reports.events.count ? sa->ledger.clients.count : 0;
}

static void post(struct sa *sa, const struct notice *notice, const struct end *issuer,
                 const uint16_t *keys)
{
    struct reports *reports = &sa->reports;
    if (!issuer || !sa->ledger.subscription_count ||
        !(reports->interest & interest_in(notice_is_generic(notice), notice_trap_number(notice))))
        return;
    if (reports->events.count == MOST_EVENTS) {
        drop_events(reports, MOST_EVENTS / 2);
        sa->counts.reports_lost += MOST_EVENTS / 2;
    }
    size_t count = 1;
    while (keys[count - 1])
        count++;
    struct event event = {.keys = alloc_copy(keys, count * sizeof *keys)};
    *sa_notice_edit_notice(&event.notice) = *notice;
    notice_set_issuer_lid(sa_notice_edit_notice(&event.notice), issuer->lid);
    *sa_notice_edit_issuer_gid(&event.notice) = view_gid(&sa->view, issuer->guid);
    ARRAY_PUSH(reports->events, event);
    reports_start_round(sa);
}

static void post_gid(struct sa *sa, enum trap_number what, struct gid gid, const uint16_t *keys)
{
    struct notice notice = {0};
    notice_set_is_generic(&notice, 1);
    notice_set_type(&notice, NOTICE_SUBNET);
    notice_set_producer_type(&notice, PRODUCER_CLASS_MANAGER);
    notice_set_trap_number(&notice, what);
    *trap_gid_edit_gid(notice_edit_gid(&notice)) = gid;
    post(sa, &notice, sa->view.own, keys);
}

void reports_post_port(struct sa *sa, const struct view *view, const struct end *end,
                       enum trap_number what)
{
    post_gid(sa, what, view_gid(view, end->guid), membership_keys(view->membership, end->port));
}

void reports_post_group(struct sa *sa, const struct group *group, enum trap_number what)
{
    const uint16_t keys[] = {member_record_p_key(&group->record) | PKEY_FULL_MEMBER, 0};
    post_gid(sa, what, *member_record_mgid(&group->record), keys);
}

void sa_forward_trap(struct sa *sa, const struct notice *notice, uint16_t source_lid)
{
    const struct end *issuer = view_end_at(&sa->view, source_lid);
    unsigned number = notice_trap_number(notice);
    /* Only a manager says that ports, groups and paths come and go. */
    if (issuer &&
        !(notice_is_generic(notice) && number >= TRAP_GID_IN_SERVICE && number <= TRAP_REPATH))
        post(sa, notice, issuer, membership_keys(sa->view.membership, issuer->port));
}

static bool fits(unsigned wanted, unsigned wildcard, unsigned value)
{
    return wanted == wildcard || wanted == value;
}

static bool is_from_wanted_place(const struct inform_info *info, const struct sa_notice *event)
{
    const struct notice *notice = sa_notice_notice(event);
    const struct gid *gid = inform_info_gid(info);
    if (gid_prefix(gid) || gid_guid(gid)) {
        bool is_about_gid = notice_producer_type(notice) == PRODUCER_CLASS_MANAGER &&
                            memcmp(gid, trap_gid_gid(notice_gid(notice)), sizeof *gid) == 0;
        return is_about_gid || memcmp(gid, sa_notice_issuer_gid(event), sizeof *gid) == 0;
    }
    unsigned first = inform_info_lid_range_begin(info);
    unsigned last = inform_info_lid_range_end(info) ? inform_info_lid_range_end(info) : first;
    return first == INFORM_ANY ||
           (notice_issuer_lid(notice) >= first && notice_issuer_lid(notice) <= last);
}

static bool is_wanted(const struct subscription *subscription, const struct event *event)
{
    const struct inform_info *info = &subscription->info;
    const struct notice *notice = sa_notice_notice(&event->notice);
    bool is_secret = notice_type(notice) == NOTICE_SECURITY ||
                     (notice_is_generic(notice) && trap_shows_keys(notice_trap_number(notice)));
    return fits(inform_info_trap_number(info), INFORM_ANY, notice_trap_number(notice)) &&
           inform_info_is_generic(info) == notice_is_generic(notice) &&
           fits(inform_info_type(info), INFORM_ANY, notice_type(notice)) &&
           fits(inform_info_producer_type(info), INFORM_ANY_PRODUCER,
                notice_producer_type(notice)) &&
           is_from_wanted_place(info, &event->notice) && (subscription->trusted || !is_secret);
}

static bool may_know(const struct view *view, const struct end *end, const struct event *event)
{
    for (const uint16_t *key = event->keys; *key; key++) {
        uint16_t own = membership_key(view->membership, end->port, *key);
        if (own && (own | *key) & PKEY_FULL_MEMBER)
            return true;
    }
    return false;
}

static uint32_t send_next(struct sa *sa, struct client *client);

/* A request's subject and purpose are the halves of its port's GUID. */
static void on_done(struct request *request, const struct reply *reply)
{
    struct sa *sa = request->context;
    struct client *client =
        ledger_find_client(&sa->ledger, (uint64_t)request->subject << 32 | request->purpose);
    client->awaits_acknowledgement = false;
    sa->reports.in_flight--;
    if (reply->outcome == OUTCOME_CANCELLED)
        return;
    ++*(reply->mad ? &sa->counts.reports : &sa->counts.reports_lost);
    FOR_EACH (subscription, client->subscriptions) {
        if (inform_info_qp(&subscription->info) != request->address.qp)
            continue;
        /* A QP that is deaf is spared its backlog, which would hold up the port's others. */
        subscription->doubtful = !reply->mad;
        if (!reply->mad)
            subscription->first_event = reports_next_event(&sa->reports);
    }
    send_next(sa, client);
}

static bool on_retry(struct request *request)
{
    return request->attempts < MOST_ATTEMPTS;
}

static uint32_t timeout_for(const struct inform_info *info)
{
    uint64_t timeout_ms = (UINT64_C(4096) << inform_info_resp_time_value(info)) / MILLISECOND;
    return timeout_ms < SHORTEST_TIMEOUT_MS ? SHORTEST_TIMEOUT_MS
                                            : (uint32_t)earlier(timeout_ms, LONGEST_TIMEOUT_MS);
}

static void send_report(struct sa *sa, const struct end *end,
                        const struct subscription *subscription, const struct event *event)
{
    static const struct request_ops ops = {on_done, on_retry};
    struct request *request =
        engine_new_request(sa->engine, CLASS_SA, SA_CLASS_VERSION, METHOD_REPORT);
    mad_set_attribute(&request->header, ATTR_NOTICE);
    *(struct sa_notice *)sa_mad_edit_data((struct sa_mad *)request->bytes) = event->notice;
    request->address = (struct mad_address){
        .lid = end->lid,
        .qp = inform_info_qp(&subscription->info),
        .sl = subscription->sl,
        .pkey_index = sa->view.default_pkey_index,
        .has_grh = subscription->grh_guid != 0,
    };
    *(struct gid *)request->address.gid = view_gid(&sa->view, subscription->grh_guid);
    request->timeout_ms = timeout_for(&subscription->info);
    request->ops = &ops;
    request->context = sa;
    request->subject = (uint32_t)(end->guid >> 32);
    request->purpose = (uint32_t)end->guid;
    engine_submit(sa->engine, request);
    sa->reports.in_flight++;
}

/* Returns how many events it looked at. */
static uint32_t send_next(struct sa *sa, struct client *client)
{
    const struct reports *reports = &sa->reports;
    const struct end *end =
        client->subscriptions.count ? view_end_of(&sa->view, client->guid) : NULL;
    if (!end || client->next_event < reports->first_event) {
        client->next_event = end ? reports->first_event : reports_next_event(reports);
        client->next_subscription = 0;
    }
    uint32_t work = 0;
    for (; client->next_event < reports_next_event(reports); client->next_event++, work++) {
        const struct event *event = &reports->events.at[client->next_event - reports->first_event];
        while (client->next_subscription < client->subscriptions.count) {
            const struct subscription *subscription =
                &client->subscriptions.at[client->next_subscription++];
            if (client->next_event >= subscription->first_event && is_wanted(subscription, event) &&
                may_know(&sa->view, end, event)) {
                send_report(sa, end, subscription, event);
                client->awaits_acknowledgement = true;
                return work;
            }
        }
        client->next_subscription = 0;
    }
    return work;
}

bool reports_run(struct sa *sa, uint32_t effort)
{
    struct reports *reports = &sa->reports;
    for (uint32_t work = 0; reports->clients_to_visit && reports->in_flight < REPORT_WINDOW;
         work++) {
        if (work >= effort)
            return true;
        reports->next_client = (reports->next_client + 1) % sa->ledger.clients.count;
        reports->clients_to_visit--;
        struct client *client = sa->ledger.clients.at[reports->next_client];
        if (!client->awaits_acknowledgement)
            work += send_next(sa, client);
    }
    if (reports->events.count && !reports->in_flight)
        reports_clear(reports);
    return false;
}
