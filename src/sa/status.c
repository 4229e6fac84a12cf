/* What the administrator tells the operator. */
#include "fabric/names.h"
#include "sa/state.h"

enum { BUSIEST_SHOWN = 5 };

struct sa_counts sa_counts(const struct sa *sa)
{
    struct sa_counts counts = sa->counts;
    counts.dropped = sa->intake.dropped;
    counts.waiting = sa->intake.waiting;
    counts.groups = sa->ledger.group_count;
    counts.mlids = sa->ledger.mlid_count;
    counts.memberships = sa->ledger.membership_count;
    counts.services = sa->ledger.service_count;
    counts.subscriptions = sa->ledger.subscription_count;
    counts.aliases = sa->ledger.client_by_alias.count;
    return counts;
}

/* By what they have asked lately, then by what they have ever asked. */
static bool is_busier(const struct asker *a, const struct asker *b, uint64_t now)
{
    double lead = recent_rate(a->recent, now) - recent_rate(b->recent, now);
    return lead > 0 || (lead >= 0 && a->asked > b->asked);
}

static void write_asker(const struct sa *sa, struct out *out, const struct asker *asker,
                        uint64_t now)
{
    unsigned lid = (unsigned)(asker - sa->intake.askers.at);
    const struct end *end = view_end_at(&sa->view, lid);
    out_object(out, NULL);
    out_uint(out, "lid", lid);
    out_guid(out, "guid", end ? end->guid : 0);
    out_string(out, "node", end ? node_title(end_node(&sa->view, end)) : "");
    out_real(out, "per_second", recent_rate(asker->recent, now), 1);
    out_uint(out, "requests", asker->asked);
    out_uint(out, "dropped", asker->dropped);
    out_end(out);
}

static void write_busiest(const struct sa *sa, struct out *out, uint64_t now)
{
    const struct asker *busiest[BUSIEST_SHOWN + 1];
    unsigned count = 0;
    FOR_EACH (asker, sa->intake.askers) {
        if (!asker->asked)
            continue;
        unsigned place = count;
        for (; place > 0 && is_busier(asker, busiest[place - 1], now); place--)
            busiest[place] = busiest[place - 1];
        busiest[place] = asker;
        count += count < BUSIEST_SHOWN;
    }
    out_table(out, "busiest");
    for (unsigned i = 0; i < count; i++)
        write_asker(sa, out, busiest[i], now);
    out_end(out);
}

void sa_write_status(const struct sa *sa, struct out *out, uint64_t now)
{
    struct sa_counts counts = sa_counts(sa);
    out_bool(out, "answering", sa_is_published(sa));
    out_line(out, "requests");
    out_real(out, "per_second", recent_rate(sa->intake.recent, now), 1);
    out_uint(out, "received", counts.received);
    out_uint(out, "answered", counts.answered);
    out_uint(out, "refused", counts.refused);
    out_uint(out, "malformed", counts.malformed);
    out_uint(out, "wrong_key", counts.wrong_key);
    out_uint(out, "dropped", counts.dropped);
    out_uint(out, "waiting", counts.waiting);
    out_end(out);

    out_line(out, "by_record");
    for (unsigned kind = 0; kind < SA_RECORD_KINDS; kind++)
        if (counts.by_record[kind])
            out_uint(out, sa_record_name(kind), counts.by_record[kind]);
    out_end(out);

    out_line(out, "registered");
    out_uint(out, "groups", counts.groups);
    out_uint(out, "mlids", counts.mlids);
    out_uint(out, "memberships", counts.memberships);
    out_uint(out, "services", counts.services);
    out_uint(out, "subscriptions", counts.subscriptions);
    out_uint(out, "aliases", counts.aliases);
    out_end(out);

    out_line(out, "reports");
    out_uint(out, "delivered", counts.reports);
    out_uint(out, "lost", counts.reports_lost);
    out_end(out);
    write_busiest(sa, out, now);
}
