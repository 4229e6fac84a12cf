#include "sm/administration.h"

#include "sm/phases.h"

static void on_role_changed(void *context, uint16_t mlid, uint64_t port_guid, enum sa_role role)
{
    static const enum multicast_role roles[] = {
        [SA_ROLE_NONE] = MULTICAST_OUTSIDER,
        [SA_ROLE_SENDS] = MULTICAST_SENDER,
        [SA_ROLE_RECEIVES] = MULTICAST_RECEIVER,
    };
    const struct administration *administration = context;
    multicast_writer_set(administration->multicast, mlid, port_guid, roles[role]);
}

static const struct multicast_table *multicast_block(void *context, uint64_t switch_guid,
                                                     unsigned block, unsigned position)
{
    const struct administration *administration = context;
    return multicast_writer_block(administration->multicast, switch_guid, block, position);
}

static bool describe_manager(void *context, uint32_t port, struct sm_info *info)
{
    const struct administration *administration = context;
    const struct sweep *sweep = administration->published;
    if (port == sweep->scan.fabric.origin) {
        election_describe(&administration->context->election, info);
        return true;
    }
    FOR_EACH (rival, sweep->rivals) {
        if (rival->port == port && !rival->silent) {
            sm_info_set_guid(info, rival->guid);
            sm_info_set_priority(info, rival->priority);
            sm_info_set_sm_state(info, rival->state);
            return true;
        }
    }
    return false;
}

static void run_errand(void *context, const struct errand *errand)
{
    struct administration *administration = context;
    errands_add(&administration->errands, errand);
}

struct administration *administration_create(struct sweep_context *context, struct mad_port *port)
{
    static const struct sa_ops ops = {on_role_changed, multicast_block, describe_manager,
                                      run_errand};
    struct administration *administration = NEW(struct administration);
    administration->context = context;
    administration->multicast = multicast_writer_create(context);
    administration->sa = sa_create(port, &ops, administration);
    administration->errands = (struct errands){.engine = context->engine, .sa = administration->sa};
    return administration;
}

void administration_destroy(struct administration *administration)
{
    if (!administration)
        return;
    administration_withdraw(administration);
    sa_destroy(administration->sa);
    multicast_writer_destroy(administration->multicast);
    free(administration);
}

void administration_withdraw(struct administration *administration)
{
    if (!administration)
        return;
    multicast_writer_stop(administration->multicast);
    if (!administration->published)
        return;
    errands_cancel(&administration->errands);
    sa_withdraw(administration->sa);
    sweep_release(administration->published);
    administration->published = NULL;
}

void administration_publish(struct administration *administration, struct sweep *sweep)
{
    struct sweep *before = administration->published;
    errands_cancel(&administration->errands);
    administration->errands.scan = &sweep->scan;
    administration->published = sweep_hold(sweep);
    struct sa_snapshot snapshot = {
        .fabric = &sweep->scan.fabric,
        .tables = &sweep->routing.tables,
        .policy = sweep->applied,
        .subnet_prefix = sweep->subnet_prefix,
        .default_pkey_index = own_default_pkey_index(sweep),
    };
    sa_publish(administration->sa, &snapshot, sweep->now);
    sweep_release(before);
}

bool administration_prune(struct administration *administration, struct sweep *sweep)
{
    multicast_writer_adopt(administration->multicast, sweep,
                           sa_multicast_blocks(administration->sa));
    sa_list_members(administration->sa, on_role_changed, administration);
    return multicast_writer_prune(administration->multicast);
}

uint64_t administration_run(struct administration *administration, uint64_t now, bool is_sweeping)
{
    struct sa *sa = administration->sa;
    uint64_t deadline = sa_run(sa, now, is_sweeping ? SA_EFFORT_SPARING : SA_EFFORT_FULL);
    errands_run(&administration->errands);
    return earlier(deadline,
                   multicast_writer_run(administration->multicast, now, sa_has_backlog(sa)));
}
