#include "cli/sa_follow.h"

#include <signal.h>

#include "cli/command.h"
#include "wire/print.h"

/* A manager that restarts, or a standby that takes over, knows nothing of the subscription. */
#define RENEWAL_INTERVAL (10 * SECOND)

enum { REPORTS_REMEMBERED = 64 };

struct following {
    struct query *query;
    const struct follow_options *options;
    struct out *out;
    uint64_t shown;
    uint64_t tids[REPORTS_REMEMBERED]; /* a Report comes again if its confirmation was lost */
};

static volatile sig_atomic_t interrupted;

static void interrupt(int signal)
{
    (void)signal;
    interrupted = 1;
}

static const char *event_of(const struct notice *notice)
{
    static const struct {
        unsigned number;
        const char *event;
    } events[] = {
        {TRAP_GID_IN_SERVICE, "port_in_service"},
        {TRAP_GID_OUT_OF_SERVICE, "port_out_of_service"},
        {TRAP_GROUP_CREATED, "group_created"},
        {TRAP_GROUP_DELETED, "group_deleted"},
        {TRAP_UNPATH, "paths_lost"},
        {TRAP_REPATH, "paths_changed"},
        {TRAP_LINK_CHANGE, "link_changed"},
        {TRAP_LINK_INTEGRITY, "link_integrity"},
        {TRAP_BUFFER_OVERRUN, "buffer_overrun"},
        {TRAP_FLOW_CONTROL_WATCHDOG, "flow_control_watchdog"},
        {TRAP_LOCAL_CHANGE, "port_changed"},
        {TRAP_SYSTEM_GUID_CHANGE, "system_guid_changed"},
        {TRAP_BAD_M_KEY, "bad_m_key"},
        {TRAP_BAD_P_KEY, "bad_p_key"},
        {TRAP_BAD_Q_KEY, "bad_q_key"},
        {TRAP_SWITCH_BAD_P_KEY, "bad_p_key_at_switch"},
    };
    for (size_t i = 0; i < COUNT_OF(events) && notice_is_generic(notice); i++)
        if (events[i].number == notice_trap_number(notice))
            return events[i].event;
    return "other";
}

static bool is_over(void *context)
{
    const struct following *following = context;
    return interrupted || ferror(stdout) ||
           (following->options->count && following->shown >= following->options->count);
}

static void show_report(void *context, const struct datagram *request)
{
    struct following *following = context;
    const struct sa_notice *notice = records_take_report(following->query, request);
    if (!notice || is_over(following))
        return;
    for (uint64_t i = 0; i < earlier(following->shown, REPORTS_REMEMBERED); i++)
        if (following->tids[i] == mad_tid(request->mad))
            return;
    following->tids[following->shown++ % REPORTS_REMEMBERED] = mad_tid(request->mad);

    out_line(following->out, NULL);
    out_time(following->out, "time");
    out_string(following->out, "event", event_of(sa_notice_notice(notice)));
    wire_print(following->out, &sa_notice_layout, notice, WIRE_ALL_COMPONENTS,
               following->options->shows_keys ? WIRE_SHOW_KEYS : WIRE_HIDE_KEYS);
    out_end(following->out);
    out_flush(following->out);
}

static bool tell_sa(struct query *query, const struct record_request *request, struct error *error)
{
    struct buffer reply = {0};
    struct record_span span;
    query->port->ops->view(query->port, &query->local);
    bool told = records_ask(request, query, &reply, &span, error);
    buffer_free(&reply);
    return told;
}

int sa_follow(struct query *query, struct record_request *subscription,
              const struct follow_options *options)
{
    struct following following = {query, options, report_open(options->json), 0, {0}};
    struct error error;
    query->on_request = show_report;
    query->on_progress = NULL;
    query->context = &following;
    signal(SIGINT, interrupt);
    signal(SIGTERM, interrupt);
    signal(SIGHUP, interrupt);
    signal(SIGPIPE, SIG_IGN);
    if (!tell_sa(query, subscription, &error))
        return report_close(following.out, complain(&error));

    say("following the SA at LID %u", query->local.sm_lid);
    uint64_t end = options->duration ? clock_now() + options->duration : NEVER;
    int status = 0;
    while (!query_wait(query, is_over, &following, earlier(end, clock_now() + RENEWAL_INTERVAL)) &&
           clock_now() < end)
        if (!tell_sa(query, subscription, &error)) {
            say("events may be missed: %s", error.text);
            status = ERROR_FAULT;
        }
    inform_info_set_subscribe((struct inform_info *)subscription->record, 0);
    if (!tell_sa(query, subscription, &error))
        say("ending the subscription: %s", error.text);
    query->on_request = NULL;
    return report_close(following.out, status);
}
