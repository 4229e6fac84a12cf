#include "sm/control.h"

#include "fabric/find.h"
#include "fabric/names.h"
#include "route/reach.h"
#include "sm/report.h"
#include "sm/state.h"

enum { MOST_HOSTS_NAMED = 8 };

const char *const control_verbs[CONTROL_VERBS] = {"status",    "reload", "sweep",
                                                  "rebalance", "drain",  "undrain"};

static bool is_real_host(const struct fabric *fabric, const struct port *port)
{
    return port->number && !node_is_aggregator(port_node(fabric, port));
}

static void find_cut_off(struct fabric *fabric, const struct drains *drains,
                         struct port_indices *cut_off)
{
    FOR_EACH (port, fabric->ports)
        port->unrouted = drains_cover(drains, fabric, port);
    reach_find_cut_off(fabric, NONE, cut_off);
}

/* Adds the drain, unless some host would lose its way to the others by it. */
static bool add_drain(struct manager *manager, struct link_end end, struct error *error)
{
    struct drains *drains = &manager->context.memory.drains;
    struct scan trial;
    struct port_indices before = {0};
    struct port_indices after = {0};
    scan_copy(&trial, &manager->installed->scan);
    struct fabric *fabric = &trial.fabric;
    name_map_apply(&manager->installed->policy->names, fabric);
    find_cut_off(fabric, drains, &before);
    drains_add(drains, end);
    find_cut_off(fabric, drains, &after);

    bool *was_cut_off = NEW_ARRAY(bool, fabric->ports.count);
    FOR_EACH (index, before)
        was_cut_off[*index] = true;
    struct buffer names = {0};
    uint32_t count = 0;
    FOR_EACH (index, after) {
        const struct port *port = &fabric->ports.at[*index];
        if (!was_cut_off[*index] && is_real_host(fabric, port) && count++ < MOST_HOSTS_NAMED)
            buffer_printf(&names, "%s%s", count > 1 ? ", " : "", port_name(fabric, port).text);
    }
    if (count > MOST_HOSTS_NAMED)
        buffer_printf(&names, " and %u more", count - MOST_HOSTS_NAMED);
    if (count) {
        error_set(error, ERROR_FAULT, "nothing is drained, since that would cut off %s",
                  names.bytes);
        drains_remove(drains, end);
    }
    buffer_free(&names);
    free(was_cut_off);
    ARRAY_FREE(before);
    ARRAY_FREE(after);
    scan_free(&trial);
    return !count;
}

/* Port 0 stands for a whole switch. */
static const struct port *find_drainable(const struct fabric *fabric, const char *name,
                                         struct error *error)
{
    struct found found;
    if (!fabric_find(fabric, name, &found, error))
        return NULL;
    return &fabric->ports.at[found.port == NONE ? found.end_port : found.port];
}

static bool begin_drain(struct manager *manager, const char *name, struct error *error)
{
    const struct fabric *fabric = &manager->installed->scan.fabric;
    const struct port *port = find_drainable(fabric, name, error);
    if (!port)
        return false;
    if (port->number && port->peer == NONE)
        return FAIL(error, ERROR_INPUT, "%s has no link", port_name(fabric, port).text);
    if (!add_drain(manager, link_end_of(fabric, port), error))
        return false;
    manager_log(&manager->context.options, "draining %s",
                drained_name(fabric, link_end_of(fabric, port)).text);
    return true;
}

static bool begin_undrain(struct manager *manager, const char *name, struct error *error)
{
    const struct fabric *fabric = &manager->installed->scan.fabric;
    struct drains *drains = &manager->context.memory.drains;
    struct locator locator;
    /* A switch that has been taken away has only its GUID left. */
    if (locator_parse(&locator, name) && locator.kind == LOCATOR_GUID &&
        drains_remove(drains, (struct link_end){locator.value,
                                                locator.port == NONE ? 0 : (uint8_t)locator.port}))
        return true;
    const struct port *port = find_drainable(fabric, name, error);
    if (!port)
        return false;
    const struct port *peer = port_peer(fabric, port);
    bool was_drained = drains_remove(drains, link_end_of(fabric, port));
    was_drained |= peer && drains_remove(drains, link_end_of(fabric, peer));
    if (!was_drained)
        return FAIL(error, ERROR_INPUT, "%s is not among the drains that `ctl status` lists", name);
    manager_log(&manager->context.options, "no longer draining %s",
                drained_name(fabric, link_end_of(fabric, port)).text);
    return true;
}

static bool is_in_charge(const struct manager *manager, struct error *error)
{
    if (manager->installed)
        return true;
    return FAIL(error, ERROR_FAULT, "this manager %s; see `ctl status`",
                manager->context.election.state == SM_MASTER ? "has not brought the fabric up"
                                                             : "is not master");
}

static bool begin(struct manager *manager, struct control *control, struct error *error)
{
    struct sweep_order *order = &manager->next_order;
    control->has_begun = true;
    control->sweep = manager->context.sweeps_begun + 1;
    control->blocks_before = manager->totals.table_blocks;
    if (control->verb == CONTROL_RELOAD)
        return manager_reload(manager, error);
    if (control->verb == CONTROL_SWEEP)
        return order->read_all = true;
    if (!is_in_charge(manager, error))
        return false;
    if (control->verb == CONTROL_REBALANCE) {
        order->rebalance |= !control->dry_run;
        return true;
    }
    order->replan = true;
    return (control->verb == CONTROL_DRAIN ? begin_drain : begin_undrain)(manager, control->what,
                                                                          error);
}

static bool report_gain(struct manager *manager, struct out *out, struct error *error)
{
    if (!is_in_charge(manager, error))
        return true;
    const struct review *review = &manager->review;
    if (review->subject || review->serial != manager->installed->serial) {
        manager->review_is_asked_for = true;
        return false;
    }
    *error = review->error;
    if (!error->kind)
        report_rebalance_gain(out, &review->gain);
    return true;
}

/* Packets that were sent the old way must have arrived, and a restart must not undo the drain. */
static bool is_safe_to_pull(struct manager *manager, struct control *control, uint64_t now,
                            struct error *error)
{
    const struct sweep_context *context = &manager->context;
    const struct sweep *sweep = manager->installed;
    if (!is_in_charge(manager, error))
        return true;
    if (sweep->serial < control->sweep || sweep->write_failed)
        return !FAIL(error, ERROR_FAULT,
                     "not safe to pull: the drain is recorded, but not every switch has taken the "
                     "new routes; see `ctl status`");
    if (!control->safe_at)
        control->safe_at = now + packet_lifetime(&sweep->scan.fabric);
    if (now < control->safe_at)
        return false;
    if (context->memory.trouble.kind)
        error_set(error, ERROR_FAULT,
                  "the routes have left it, but a restart would bring them back: %s",
                  context->memory.trouble.text);
    return true;
}

bool control_run(struct manager *manager, struct control *control, struct out *out, uint64_t now,
                 struct error *error)
{
    error->kind = ERROR_NONE;
    if (control->verb == CONTROL_STATUS) {
        control_write_status(manager, out, now);
        return true;
    }
    struct error cause;
    if (!control->has_begun && !begin(manager, control, &cause)) {
        *error = cause;
        return true;
    }
    if (control->dry_run)
        return report_gain(manager, out, error);
    if (manager->context.election.state == SM_NOT_ACTIVE)
        return true;
    if (manager->settled < control->sweep ||
        (control->verb == CONTROL_DRAIN && !is_safe_to_pull(manager, control, now, error)))
        return false;
    if (control->verb == CONTROL_RELOAD && manager->refused_at >= control->sweep)
        *error = manager->refusal;
    if (!error->kind && manager->last->result == SWEEP_FAILED)
        *error = manager->last->error;
    if (error->kind)
        return true;
    out_uint(out, "table_blocks", manager->totals.table_blocks - control->blocks_before);
    if (control->verb == CONTROL_DRAIN)
        out_bool(out, "safe_to_pull", true);
    report_outcome(out, manager->last);
    return true;
}
