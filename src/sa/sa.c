#include "sa/sa.h"

#include "sa/aliases.h"
#include "sa/groups.h"
#include "sa/readings.h"
#include "sa/reports.h"
#include "sa/saved.h"
#include "sa/serve.h"
#include "sa/upkeep.h"

#define TIDYING_INTERVAL (10 * SECOND)
#define LOADED_STATE_LIFE (60 * SECOND)

const struct mad_agent sa_agent = {
    .mgmt_class = CLASS_SA,
    .class_version = SA_CLASS_VERSION,
    .rmpp = true,
    .methods = METHOD_BIT(METHOD_GET) | METHOD_BIT(METHOD_SET) | METHOD_BIT(METHOD_GET_TABLE) |
               METHOD_BIT(METHOD_GET_TRACE_TABLE) | METHOD_BIT(METHOD_GET_MULTI) |
               METHOD_BIT(METHOD_DELETE),
};

static void on_role_changed(void *context, uint16_t mlid, uint64_t port_guid, enum sa_role role)
{
    const struct sa *sa = context;
    sa->ops->role_changed(sa->context, mlid, port_guid, role);
}

static void on_group_changed(void *context, const struct group *group, enum trap_number what)
{
    reports_post_group(context, group, what);
}

static void listen_to_ledger(struct sa *sa)
{
    sa->ledger.context = sa;
    sa->ledger.role_changed = on_role_changed;
    sa->ledger.group_changed = on_group_changed;
}

struct sa *sa_create(struct mad_port *port, const struct sa_ops *ops, void *context)
{
    struct sa *sa = NEW(struct sa);
    sa->port = port;
    sa->ops = ops;
    sa->context = context;
    sa->engine = engine_create(port, &(struct engine_options){.window = REPORT_WINDOW});
    listen_to_ledger(sa);
    return sa;
}

void sa_destroy(struct sa *sa)
{
    sa_withdraw(sa);
    engine_destroy(sa->engine);
    intake_free(&sa->intake);
    ledger_free(&sa->ledger);
    free(sa);
}

/* Lets go of all that refers to the view, and returns it. */
static struct view take_view(struct sa *sa)
{
    struct view view = sa->view;
    sa->view = (struct view){0};

    serve_restart(sa);
    readings_clear(&sa->readings);
    return view;
}

void sa_publish(struct sa *sa, const struct sa_snapshot *snapshot, uint64_t now)
{
    struct view before = take_view(sa);
    if (sa->is_learning)
        engine_cancel(sa->engine, sa);
    sa->now = now;

    view_init(&sa->view, snapshot);
    upkeep_after_publishing(sa, &before);

    view_free(&before);
}

void sa_withdraw(struct sa *sa)
{
    struct view view = take_view(sa);
    view_free(&view);
    guid_map_free(&sa->restarted);

    engine_cancel(sa->engine, sa);
    reports_clear(&sa->reports);
}

bool sa_serves(const struct sa *sa, uint64_t port_guid)
{
    return view_end_of(&sa->view, port_guid) != NULL;
}

/* On a large fabric, waiting for memory is most of what a path costs. */
static void prefetch_path(const struct view *view, const struct end *asker,
                          const struct path_record *path)
{
    guid_map_prefetch(&view->end_by_guid, gid_guid(path_record_dgid(path)));
    __builtin_prefetch(&view->membership->list_of_port[asker->port]);
}

void sa_receive(struct sa *sa, const struct datagram *datagram, uint64_t now)
{
    sa->now = now;
    if (engine_receive(sa->engine, datagram, now))
        return;
    uint16_t lid = datagram->address.lid;
    sa->counts.received++;
    if (datagram->length < SA_HEADER_SIZE || !lid || lid > LID_MAX_UNICAST) {
        sa->counts.malformed++;
        return;
    }
    /* All the LIDs of a port share one queue. */
    if (lid < sa->intake.askers.count)
        __builtin_prefetch(&sa->intake.askers.at[lid], 1);
    const struct end *end = view_end_at(&sa->view, lid);
    if (end && mad_attribute(datagram->mad) == ATTR_PATH_RECORD && datagram->length >= MAD_SIZE)
        prefetch_path(&sa->view, end,
                      (const void *)sa_mad_data((const struct sa_mad *)datagram->mad));
    intake_add(&sa->intake, end ? end->lid : lid, datagram, now);
}

bool sa_has_backlog(const struct sa *sa)
{
    return sa->intake.first_ready != 0;
}

static void tidy(struct sa *sa)
{
    sa->next_tidying = sa->now + TIDYING_INTERVAL;
    if (sa_is_published(sa))
        upkeep_tidy(sa);
    if (!sa->readings.awaited && !sa_has_backlog(sa))
        readings_clear(&sa->readings);
    /* Their turn drops what has waited too long. */
    intake_wake(&sa->intake);
}

uint64_t sa_run(struct sa *sa, uint64_t now, enum sa_effort effort)
{
    sa->now = now;
    if (now >= sa->next_tidying)
        tidy(sa);
    serve_requests(sa, effort);
    bool is_busy = reports_run(sa, effort) || sa_has_backlog(sa);
    uint64_t deadline = engine_run(sa->engine, now);
    return is_busy ? now : earlier(deadline, sa->next_tidying);
}

void sa_errand_done(struct sa *sa, const struct errand *errand, const void *data)
{
    (errand->is_set ? aliases_written : readings_take)(sa, errand, data);
}

void sa_list_members(const struct sa *sa, role_listener *listener, void *context)
{
    FOR_EACH (group, sa->ledger.groups) {
        if (!*group)
            continue;
        uint16_t mlid = member_record_mlid(&(*group)->record);
        FOR_EACH (member, (*group)->members) {
            uint64_t port_guid = (*member)->client->guid;
            listener(context, mlid, port_guid, groups_role(&sa->ledger, mlid, port_guid));
        }
    }
}

uint32_t sa_multicast_blocks(const struct sa *sa)
{
    uint32_t count = sa->ledger.mlids.count;
    while (count && !sa->ledger.mlids.at[count - 1].groups)
        count--;
    return (count + MLIDS_PER_BLOCK - 1) / MLIDS_PER_BLOCK;
}

uint64_t sa_revision(const struct sa *sa)
{
    return sa->ledger.revision;
}

void sa_save(const struct sa *sa, struct buffer *bytes, uint64_t now)
{
    saved_write(&sa->ledger, bytes, now);
}

bool sa_load(struct sa *sa, const void *bytes, size_t length, uint64_t now, struct error *error)
{
    struct ledger loaded = {.revision = sa->ledger.revision + 1};
    if (!saved_read(&loaded, bytes, length, now, error)) {
        ledger_free(&loaded);
        return false;
    }
    sa_withdraw(sa);
    ledger_free(&sa->ledger);
    sa->ledger = loaded;
    listen_to_ledger(sa);
    sa->loaded_until = now + LOADED_STATE_LIFE;
    FOR_EACH (client, sa->ledger.clients)
        FOR_EACH (subscription, (*client)->subscriptions)
            reports_note_interest(&sa->reports, &subscription->info);
    return true;
}
