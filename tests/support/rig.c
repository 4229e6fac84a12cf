#include "support/rig.h"

#include "fabric/find.h"
#include "fabric/load.h"
#include "fabric/names.h"
#include "support/route_support.h"

#define QUIET_MOMENT (300 * MILLISECOND)
#define LONGEST_SETTLING (600 * SECOND)

void rig_load(struct rig *rig, const char *source)
{
    struct error error;
    *rig = (struct rig){.now = SECOND};
    assert_ok(fabric_load(&rig->fabric, source, NULL, &error), error);
}

void rig_power_on(struct rig *rig, struct sim_options options)
{
    rig->sim = sim_create(&rig->fabric, &options);
    sim_advance(rig->sim, rig->now);
}

void rig_open(struct rig *rig, const char *source)
{
    rig_load(rig, source);
    rig_power_on(rig, (struct sim_options){0});
}

void rig_close(struct rig *rig)
{
    for (unsigned i = 0; i < RIG_MANAGERS; i++)
        rig_kill(&rig->managers[i]);
    FOR_EACH (policy, rig->policies)
        policy_release(*policy);
    ARRAY_FREE(rig->policies);
    sim_destroy(rig->sim);
    fabric_free(&rig->fabric);
}

static struct found find(const struct rig *rig, const char *name)
{
    struct found found;
    struct error error;
    assert_ok(fabric_find(&rig->fabric, name, &found, &error), error);
    return found;
}

uint32_t rig_node(const struct rig *rig, const char *name)
{
    return find(rig, name).node;
}

uint32_t rig_port(const struct rig *rig, const char *name)
{
    struct found found = find(rig, name);
    return found.port == NONE ? found.end_port : found.port;
}

static void keep_line(void *context, const char *text)
{
    buffer_printf(context, "%s\n", text);
}

struct manager_options rig_options(struct rig *rig, enum manager_mode mode, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    struct path path = scratch_file("opensm.conf", text.bytes);
    buffer_free(&text);
    struct error error;
    struct policy *policy =
        policy_load(&(struct policy_source){.config_file = path.text}, NULL, &error);
    assert_ok(policy, error);
    ARRAY_PUSH(rig->policies, policy);
    return (struct manager_options){.mode = mode, .policy = policy};
}

struct rig_manager *rig_start(struct rig *rig, const char *host, struct manager_options options)
{
    struct rig_manager *place = rig->managers;
    while (place->manager)
        assert_true(++place < rig->managers + RIG_MANAGERS);
    options.single_threaded = true;
    options.log = keep_line;
    options.log_context = &place->log;
    struct error error;
    place->port = sim_open_port(rig->sim, host ? rig_port(rig, host) : rig->fabric.origin);
    assert_ok(place->manager = manager_create(place->port, &options, &error), error);
    return place;
}

void rig_kill(struct rig_manager *manager)
{
    if (!manager->manager)
        return;
    manager_destroy(manager->manager);
    manager->port->ops->close(manager->port);
    buffer_free(&manager->log);
    *manager = (struct rig_manager){0};
}

static bool is_running(const struct rig_manager *manager)
{
    struct error outcome;
    return manager->manager && !manager->stalled && !manager_finished(manager->manager, &outcome);
}

/* Each may have sent to one that ran before it, so the ports are asked again at the end. */
static uint64_t step(struct rig *rig)
{
    uint64_t deadline = NEVER;
    for (struct rig_manager *each = rig->managers; each < rig->managers + RIG_MANAGERS; each++)
        if (is_running(each))
            deadline = earlier(deadline, manager_run(each->manager, rig->now));
    if (rig->actor)
        deadline = earlier(deadline, rig->actor(rig->actor_context, rig->now));
    for (struct rig_manager *each = rig->managers; each < rig->managers + RIG_MANAGERS; each++)
        if (is_running(each))
            deadline = earlier(deadline, each->port->ops->poll(each->port, rig->now));
    return earlier(deadline, sim_advance(rig->sim, rig->now));
}

bool rig_run_until(struct rig *rig, bool (*condition)(void *context), void *context,
                   uint64_t duration)
{
    uint64_t end = rig->now + duration;
    for (;;) {
        uint64_t deadline = step(rig);
        if (condition && condition(context))
            return true;
        if (deadline <= rig->now)
            continue;
        if (rig->now == end)
            return false;
        rig->now = earlier(deadline, end);
    }
}

void rig_run(struct rig *rig, uint64_t duration)
{
    rig_run_until(rig, NULL, NULL, duration);
}

static bool is_sweeping(void *context)
{
    const struct rig_manager *manager = context;
    return is_running(manager) && manager_phase(manager->manager);
}

static bool is_idle(void *context)
{
    return !is_sweeping(context);
}

const struct sweep *rig_settle(struct rig *rig, struct rig_manager *manager)
{
    uint64_t end = rig->now + LONGEST_SETTLING;
    do {
        if (rig->now >= end || !rig_run_until(rig, is_idle, manager, end - rig->now))
            fail_msg("the manager does not settle:\n%s", buffer_string(&manager->log));
    } while (is_running(manager) && rig_run_until(rig, is_sweeping, manager, QUIET_MOMENT));
    assert_non_null(manager_last_sweep(manager->manager));
    return manager_last_sweep(manager->manager);
}

static unsigned state_of(const struct rig *rig, uint32_t port)
{
    return port_info_port_state(sim_port_info(rig->sim, port));
}

static void read_ports(const struct rig *rig, struct fabric *fabric)
{
    for (uint32_t index = 0; index < fabric->ports.count; index++) {
        struct port *port = &fabric->ports.at[index];
        const struct port_info *info = sim_port_info(rig->sim, index);
        uint32_t peer = sim_cable(rig->sim, index);
        bool is_linked = peer != NONE && state_of(rig, index) == PORT_ACTIVE &&
                         state_of(rig, peer) == PORT_ACTIVE;
        port->peer = is_linked ? peer : NONE;
        port->width = rig->fabric.ports.at[index].width;
        port->speed = rig->fabric.ports.at[index].speed;
        if (port_is_end(fabric, port) && (is_linked || port->number == 0)) {
            port->lid = port_info_lid(info);
            port->lmc = port_info_lmc(info);
            if (rig->fabric.ports.at[index].guid)
                fabric_set_port_guid(fabric, index, rig->fabric.ports.at[index].guid);
        }
    }
}

void rig_read_devices(const struct rig *rig, struct fabric *fabric, struct tables *tables)
{
    *fabric = FABRIC_EMPTY;
    FOR_EACH (node, rig->fabric.nodes) {
        uint32_t twin = fabric_add_node(fabric, &node->info);
        node_describe(&fabric->nodes.at[twin], node->description, strlen(node->description));
    }
    fabric->origin = rig->fabric.origin;
    read_ports(rig, fabric);
    tables_init(tables, fabric->switches.count, fabric_top_lid(fabric));
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        uint32_t node = fabric->switches.at[index];
        unsigned top = switch_info_linear_fdb_top(sim_switch_info(rig->sim, node));
        for (unsigned lid = 0; lid < tables_row_size(tables); lid++)
            tables_row(tables, index)[lid] =
                lid <= top ? sim_route(rig->sim, node, (uint16_t)lid) : NO_ROUTE;
    }
}

/* Marks the end ports that links lead to from this one, Active or not. */
static void mark_part(const struct rig *rig, uint32_t end_port, bool *in_part)
{
    const struct fabric *fabric = &rig->fabric;
    const struct port *end = &fabric->ports.at[end_port];
    if (in_part[end_port])
        return;
    in_part[end_port] = true;
    uint32_t last = end_port + (end->number ? 0 : port_node(fabric, end)->port_count);
    for (uint32_t port = end_port; port <= last; port++) {
        uint32_t peer = sim_cable(rig->sim, port);
        if (peer != NONE && state_of(rig, port) > PORT_DOWN)
            mark_part(rig, port_index(fabric, port_end(fabric, &fabric->ports.at[peer])), in_part);
    }
}

static void assert_link_up(const struct rig *rig, uint32_t port)
{
    uint32_t peer = sim_cable(rig->sim, port);
    if (peer == NONE || state_of(rig, port) == PORT_DOWN)
        return;
    const struct port_info *ours = sim_port_info(rig->sim, port);
    const struct port_info *theirs = sim_port_info(rig->sim, peer);
    if (state_of(rig, port) != PORT_ACTIVE)
        fail_msg("%s is not Active", port_name(&rig->fabric, &rig->fabric.ports.at[port]).text);
    assert_int_equal(port_info_neighbor_mtu(ours), port_info_neighbor_mtu(theirs));
    assert_int_equal(port_info_operational_vls(ours), port_info_operational_vls(theirs));
}

void rig_assert_up(const struct rig *rig, uint32_t from)
{
    struct fabric fabric;
    struct tables tables;
    rig_read_devices(rig, &fabric, &tables);
    bool *in_part = NEW_ARRAY(bool, fabric.ports.count);
    bool *taken = NEW_ARRAY(bool, LID_PERMISSIVE + 1);
    mark_part(rig, from, in_part);
    FOR_EACH (port, fabric.ports) {
        if (!in_part[port_index(&fabric, port_end(&fabric, port))]) {
            port->peer = NONE;
            port->lid = 0;
            continue;
        }
        assert_link_up(rig, port_index(&fabric, port));
        for (unsigned i = 0; port_is_end(&fabric, port) && i < 1U << port->lmc; i++) {
            if (!port->lid || taken[port->lid + i])
                fail_msg("%s has LID %u", port_name(&fabric, port).text, port->lid);
            taken[port->lid + i] = true;
        }
    }
    assert_sound(&fabric, &tables, "the devices' tables");
    free(taken);
    free(in_part);
    tables_free(&tables);
    fabric_free(&fabric);
}

const char *fault_of_kind(const struct sweep *sweep, const char *kind)
{
    FOR_EACH (fault, sweep->faults.list)
        if (strcmp(fault->kind, kind) == 0)
            return fault->text;
    fail_msg("no fault of the kind %s", kind);
    return "";
}
