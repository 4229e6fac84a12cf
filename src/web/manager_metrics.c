#include "web/manager_metrics.h"

#include <inttypes.h>

#include "sa/sa.h"
#include "web/exposition.h"

#define SM "infiniband_sm_"
#define SA "infiniband_sa_"

struct figure {
    const char *name;
    const char *help;
    uint64_t value;
};

static void write_figures(struct buffer *text, const struct figure *figures, size_t count)
{
    for (size_t i = 0; i < count; i++)
        expose_one(text, figures[i].name, figures[i].help, (double)figures[i].value);
}

static void write_manager(struct buffer *text, const struct manager *manager)
{
    static const char *const roles[] = {[SM_NOT_ACTIVE] = "inactive",
                                        [SM_DISCOVERING] = "discovering",
                                        [SM_STANDBY] = "standby",
                                        [SM_MASTER] = "master"};
    expose_family(text, SM "role", "1 for the role that this manager has.");
    for (enum sm_state state = 0; state < COUNT_OF(roles); state++)
        buffer_printf(text, SM "role{role=\"%s\"} %d\n", roles[state],
                      manager_state(manager) == state);
    const struct manager_totals *totals = manager_totals(manager);
    const struct engine_counts *counts = manager_counts(manager);
    const struct figure figures[] = {
        {SM "sweeps_total", "Sweeps, those that found nothing included.", totals->sweeps},
        {SM "repairs_total", "Sweeps that routed around a lost link.", totals->repairs},
        {SM "traps_total", "Traps received.", totals->traps},
        {SM "table_blocks_written_total", "Blocks of forwarding tables written.",
         totals->table_blocks},
        {SM "routes_interrupted_total", "Routes taken away for a moment, to avoid a credit loop.",
         totals->routes_interrupted},
        {SM "datagrams_total", "Requests sent, retries included.", counts->sent},
        {SM "retries_total", "Requests sent again for want of an answer.", counts->retries},
    };
    write_figures(text, figures, COUNT_OF(figures));
}

static void write_last_sweep(struct buffer *text, const struct sweep *sweep)
{
    uint64_t time = 0;
    for (unsigned phase = 0; phase < sweep->cost_count; phase++)
        time += sweep->costs[phase].time;
    expose_one(text, SM "sweep_duration_seconds", "Of the last sweep that had something to do.",
               (double)time / SECOND);
    const struct figure figures[] = {
        {SM "fabric_up", "Whether that sweep left every linked port Active.",
         sweep->result == SWEEP_UP},
        {SM "linked_ports", "Ports that it found linked.", sweep->linked_ports},
        {SM "active_ports", "Ports that it left Active.", sweep->active_ports},
    };
    write_figures(text, figures, COUNT_OF(figures));
}

static void write_waits(struct buffer *text, const struct sa_counts *counts)
{
    static const char name[] = SA "request_duration_seconds";
    buffer_printf(text, "# HELP %s How long requests waited for their turn.\n# TYPE %s histogram\n",
                  name, name);
    uint64_t total = 0, microseconds = 10;
    for (unsigned bucket = 0; bucket < SA_WAIT_BUCKETS - 1; bucket++, microseconds *= 10) {
        total += counts->waits[bucket];
        buffer_printf(text, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, (double)microseconds / 1e6,
                      total);
    }
    total += counts->waits[SA_WAIT_BUCKETS - 1];
    buffer_printf(text, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n%s_sum %.9f\n%s_count %" PRIu64 "\n",
                  name, total, name, (double)counts->total_wait / SECOND, name, total);
}

static void write_sa(struct buffer *text, struct sa_counts counts)
{
    const struct figure figures[] = {
        {SA "requests_total", "Requests received.", counts.received},
        {SA "requests_refused_total", "Requests answered with an error.", counts.refused},
        {SA "requests_dropped_total", "Requests dropped as too many or too old.", counts.dropped},
        {SA "requests_wrong_key_total", "Requests dropped for a wrong key.", counts.wrong_key},
        {SA "reports_total", "Reports that subscribers acknowledged.", counts.reports},
        {SA "reports_lost_total", "Reports that they never did.", counts.reports_lost},
        {SA "requests_waiting", "Requests not answered yet.", counts.waiting},
        {SA "multicast_groups", "Multicast groups.", counts.groups},
        {SA "multicast_memberships", "Memberships of those groups.", counts.memberships},
    };
    write_figures(text, figures, COUNT_OF(figures));
    expose_family(text, SA "record_requests_total", "Requests, by the record asked for.");
    for (unsigned kind = 0; kind < SA_RECORD_KINDS; kind++)
        buffer_printf(text, SA "record_requests_total{record=\"%s\"} %" PRIu64 "\n",
                      sa_record_name(kind), counts.by_record[kind]);
    write_waits(text, &counts);
}

struct packed *manager_metrics(const struct manager *manager)
{
    struct buffer text = {0};
    write_manager(&text, manager);
    if (manager_last_sweep(manager) && manager_state(manager) == SM_MASTER)
        write_last_sweep(&text, manager_last_sweep(manager));
    write_sa(&text, sa_counts(manager_sa(manager)));
    struct packed *packed = packed_of(text.bytes, text.length);
    buffer_free(&text);
    return packed;
}
