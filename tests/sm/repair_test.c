/* Repair, return and drain, judged by the simulated switches' tables after every block written. */
#include "route/quality.h"
#include "route/reach.h"
#include "support/route_support.h"
#include "support/site.h"

/* Whether each switch gets a packet to each LID, by what the devices hold. */
struct reach {
    bool *arrives;
    uint32_t switches;
    uint32_t lids;
};

struct audit {
    struct rig rig;
    struct rig_manager *manager;
    struct reach kept; /* whole ever since the last event */
    uint64_t blocks;
    bool has_loop;
};

static struct reach read_reach(struct audit *audit)
{
    struct fabric fabric;
    struct tables tables;
    rig_read_devices(&audit->rig, &fabric, &tables);
    struct reach reach = {
        .switches = tables.switch_count,
        .lids = manager_last_sweep(audit->manager->manager)->routing.tables.top_lid + 1U};
    reach.arrives = NEW_ARRAY(bool, reach.switches *reach.lids);
    for (uint32_t from = 0; from < reach.switches; from++)
        for (unsigned lid = 1; lid < reach.lids && lid <= tables.top_lid; lid++)
            reach.arrives[from * reach.lids + lid] = route_arrives(&fabric, &tables, from, lid);
    audit->has_loop |= walks_find_loop(&fabric, &tables);
    tables_free(&tables);
    fabric_free(&fabric);
    return reach;
}

static void on_block(void *context, uint32_t node, enum smp_attribute table, uint32_t block)
{
    (void)node, (void)block;
    struct audit *audit = context;
    if (table != ATTR_LINEAR_TABLE)
        return;
    struct reach now = read_reach(audit);
    for (uint32_t i = 0; i < now.switches * now.lids; i++)
        audit->kept.arrives[i] &= now.arrives[i];
    free(now.arrives);
    audit->blocks++;
}

/* Lets the manager deal with what has just happened. Returns how many routes that were whole before
 * and after were broken in between. */
static uint32_t watch_for(struct audit *audit, uint64_t duration)
{
    struct reach before = read_reach(audit);
    audit->kept = read_reach(audit);
    sim_watch_tables(audit->rig.sim, (struct sim_table_watch){on_block, audit});
    rig_run(&audit->rig, duration);
    rig_settle(&audit->rig, audit->manager);
    sim_watch_tables(audit->rig.sim, (struct sim_table_watch){0});
    struct reach after = read_reach(audit);
    uint32_t broken = 0;
    for (uint32_t i = 0; i < after.switches * after.lids; i++)
        broken += before.arrives[i] && after.arrives[i] && !audit->kept.arrives[i];
    free(before.arrives);
    free(after.arrives);
    free(audit->kept.arrives);
    assert_false(audit->has_loop);
    return broken;
}

static void start(struct audit *audit, const char *shape, unsigned lmc)
{
    *audit = (struct audit){0};
    rig_open(&audit->rig, shape);
    audit->manager =
        rig_start(&audit->rig, NULL, rig_options(&audit->rig, MANAGE_ALWAYS, "lmc %u", lmc));
    rig_settle(&audit->rig, audit->manager);
}

static struct buffer tables_now(const struct rig *rig)
{
    struct fabric fabric;
    struct tables tables;
    struct buffer bytes = {0};
    rig_read_devices(rig, &fabric, &tables);
    for (uint32_t index = 0; index < tables.switch_count; index++)
        buffer_add(&bytes, tables_row(&tables, index), tables_row_size(&tables));
    tables_free(&tables);
    fabric_free(&fabric);
    return bytes;
}

/* Frees `expected`. */
static void assert_tables(const struct rig *rig, struct buffer expected)
{
    struct buffer found = tables_now(rig);
    assert_int_equal(found.length, expected.length);
    assert_true(memcmp(found.bytes, expected.bytes, found.length) == 0);
    buffer_free(&found);
    buffer_free(&expected);
}

static unsigned routes_over(const struct rig *rig, uint32_t index)
{
    unsigned count = 0;
    for (unsigned side = 0; side < 2; side++, index = rig->fabric.ports.at[index].peer) {
        const struct port *port = &rig->fabric.ports.at[index];
        for (unsigned lid = 1;
             lid <= switch_info_linear_fdb_top(sim_switch_info(rig->sim, port->node)); lid++)
            count += sim_route(rig->sim, port->node, (uint16_t)lid) == port->number;
    }
    return count;
}

static bool order(struct audit *audit, enum control_verb verb, const char *what,
                  struct error *error)
{
    return rig_control(&audit->rig, audit->manager, (struct control){.verb = verb, .what = what},
                       NULL, error);
}

/* Only gives the order, so that its writes can be watched. */
static void order_for_link(struct audit *audit, enum control_verb verb, const struct port *port)
{
    char *name =
        alloc_printf("%s:%u", port_node(&audit->rig.fabric, port)->description, port->number);
    struct error error;
    control_run(audit->manager->manager, &(struct control){.verb = verb, .what = name}, NULL,
                audit->rig.now, &error);
    free(name);
}

static bool stays_connected_without(struct fabric *fabric, struct port *port)
{
    struct port_indices cut_off = {0};
    port->unrouted = port_peer(fabric, port)->unrouted = true;
    reach_find_cut_off(fabric, NONE, &cut_off);
    port->unrouted = port_peer(fabric, port)->unrouted = !cut_off.count;
    ARRAY_FREE(cut_off);
    return port->unrouted;
}

/* Takes a link out or gives one back, by cable or by order. `unrouted` marks those that are out. */
static void random_event(struct audit *audit, struct random *random, struct port **out,
                         bool by_cable)
{
    struct fabric *fabric = &audit->rig.fabric;
    struct port *port = *out ? *out : random_trunk(fabric, random);
    if (*out)
        port->unrouted = port_peer(fabric, port)->unrouted = false;
    else if (port->unrouted || !stays_connected_without(fabric, port))
        return;
    if (by_cable)
        (*out ? sim_plug : sim_cut)(audit->rig.sim, port_index(fabric, port));
    else
        order_for_link(audit, *out ? CONTROL_UNDRAIN : CONTROL_DRAIN, port);
    *out = *out ? NULL : port;
}

static void thousands_of_events_never_loop_or_break_a_route_unannounced(void **state)
{
    (void)state;
    static const char *const shapes[] = {
        "fattree2:6",  "fattree3:4",   "fattree3:4,stray-hosts=1", "dragonfly+:4:3", "hyperx:1:3:3",
        "torus:1:3:4", "random:1:12:3"};
    enum { SEEDS = LONG_RUN(56), EVENTS = 40, PLACES = 4 };
    uint64_t blocks = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct random random = {seed};
        struct audit audit;
        struct port *out[PLACES] = {0};
        start(&audit, shapes[seed % COUNT_OF(shapes)], seed % 8 == 0 ? 2 : 0);
        const struct manager_totals *totals = manager_totals(audit.manager->manager);
        struct buffer original = tables_now(&audit.rig);
        for (unsigned event = 0; event < EVENTS + PLACES; event++) {
            unsigned place = event < EVENTS ? random_below(&random, PLACES) : event - EVENTS;
            if (event >= EVENTS && !out[place])
                continue;
            uint64_t interrupted = totals->routes_interrupted;
            random_event(&audit, &random, &out[place], place > 0);
            if (watch_for(&audit, 30 * SECOND) && totals->routes_interrupted == interrupted)
                fail_msg("seed %u, event %u: a route was broken unannounced", (unsigned)seed,
                         event);
            rig_assert_up(&audit.rig, audit.rig.fabric.origin);
        }
        watch_for(&audit, 700 * SECOND);
        assert_tables(&audit.rig, original);
        blocks += audit.blocks;
        rig_close(&audit.rig);
    }
    assert_true(blocks > SEEDS * EVENTS);
}

static void a_cut_is_mended_by_reading_little_and_the_tables_return(void **state)
{
    (void)state;
    struct audit audit;
    start(&audit, "fattree3:8", 0);
    struct buffer original = tables_now(&audit.rig);
    uint32_t uplink = rig_port(&audit.rig, "pod02-leaf01:6");
    uint64_t gets = sim_totals(audit.rig.sim)->gets;
    sim_cut(audit.rig.sim, uplink);
    assert_int_equal(watch_for(&audit, 200 * MILLISECOND), 0);
    rig_assert_up(&audit.rig, audit.rig.fabric.origin);
    assert_in_range(sim_totals(audit.rig.sim)->gets - gets, 2, 50);
    assert_contains(audit.manager->log.bytes, "link down: ");

    sim_plug(audit.rig.sim, uplink);
    assert_int_equal(watch_for(&audit, 3 * SECOND), 0);
    assert_int_equal(routes_over(&audit.rig, uplink), 0);
    assert_int_equal(watch_for(&audit, 7 * SECOND), 0);
    assert_tables(&audit.rig, original);
    rig_close(&audit.rig);
}

static void a_host_that_comes_and_goes_moves_no_other_route(void **state)
{
    (void)state;
    struct audit audit;
    start(&audit, "fattree3:6", 0);
    struct buffer original = tables_now(&audit.rig);
    uint32_t host = rig_port(&audit.rig, "node00020");
    unsigned lid = port_info_lid(sim_port_info(audit.rig.sim, host));
    sim_power(audit.rig.sim, rig_node(&audit.rig, "node00020"), false);
    rig_run(&audit.rig, 60 * SECOND);
    struct buffer without = tables_now(&audit.rig);
    size_t row_size = original.length / audit.rig.fabric.switches.count;
    for (size_t at = 0; at < original.length; at++)
        assert_true(at % row_size == lid || without.bytes[at] == original.bytes[at]);
    buffer_free(&without);
    sim_power(audit.rig.sim, rig_node(&audit.rig, "node00020"), true);
    rig_run(&audit.rig, 2 * SECOND);
    rig_assert_up(&audit.rig, audit.rig.fabric.origin);
    assert_tables(&audit.rig, original);
    rig_close(&audit.rig);
}

static void a_lost_trap_is_caught_by_the_next_check(void **state)
{
    (void)state;
    struct audit audit;
    start(&audit, "fattree3:4", 0);
    rig_kill(audit.manager);
    audit.manager =
        rig_start(&audit.rig, NULL, rig_options(&audit.rig, MANAGE_ALWAYS, "sweep_on_trap FALSE"));
    rig_settle(&audit.rig, audit.manager);
    sim_cut(audit.rig.sim, rig_port(&audit.rig, "pod01-leaf00:3"));
    rig_run(&audit.rig, SECOND);
    assert_int_equal(manager_totals(audit.manager->manager)->repairs, 0);
    rig_run(&audit.rig, 12 * SECOND);
    rig_assert_up(&audit.rig, audit.rig.fabric.origin);
    rig_close(&audit.rig);
}

static bool has_written(void *context)
{
    return ((struct audit *)context)->blocks > 0;
}

static void count_block(void *context, uint32_t node, enum smp_attribute table, uint32_t block)
{
    (void)node, (void)table, (void)block;
    ((struct audit *)context)->blocks++;
}

static void a_rack_is_one_repair_and_a_second_fault_meanwhile_is_handled(void **state)
{
    (void)state;
    struct audit audit;
    start(&audit, "fattree3:6", 0);
    sim_set_timing(audit.rig.sim, &(struct sim_options){.hop_latency = MICROSECOND,
                                                        .service_time = 100 * MICROSECOND,
                                                        .vl15_queue = 8});
    const char *rack[] = {"pod03-leaf00", "pod03-leaf01", "pod03-spine00", "core0000"};
    for (size_t i = 0; i < COUNT_OF(rack); i++)
        sim_power(audit.rig.sim, rig_node(&audit.rig, rack[i]), false);
    rig_run(&audit.rig, 5 * SECOND);
    rig_assert_up(&audit.rig, audit.rig.fabric.origin);
    assert_int_equal(manager_totals(audit.manager->manager)->repairs, 1);

    sim_watch_tables(audit.rig.sim, (struct sim_table_watch){count_block, &audit});
    sim_cut(audit.rig.sim, rig_port(&audit.rig, "pod01-leaf00:5"));
    assert_true(rig_run_until(&audit.rig, has_written, &audit, SECOND));
    sim_power(audit.rig.sim, rig_node(&audit.rig, "pod02-spine01"), false);
    rig_run(&audit.rig, 5 * SECOND);
    rig_assert_up(&audit.rig, audit.rig.fabric.origin);
    rig_close(&audit.rig);
}

static void a_flapping_link_is_held_out_unless_it_is_the_only_way(void **state)
{
    (void)state;
    struct audit audit;
    struct buffer status = {0};
    struct error error;
    start(&audit, "fattree3:4", 0);
    uint32_t uplink = rig_port(&audit.rig, "pod01-leaf00:3");
    sim_flap(audit.rig.sim, uplink, 5, 2 * SECOND);
    rig_run(&audit.rig, 60 * SECOND);
    assert_int_equal(routes_over(&audit.rig, uplink), 0);
    rig_control(&audit.rig, audit.manager, (struct control){.verb = CONTROL_STATUS}, &status,
                &error);
    assert_contains(strstr(status.bytes, "held:"), "\"pod01-leaf00\":3");
    buffer_free(&status);

    sim_cut(audit.rig.sim, rig_port(&audit.rig, "pod01-leaf00:4"));
    rig_run(&audit.rig, 5 * SECOND);
    rig_assert_up(&audit.rig, audit.rig.fabric.origin);
    rig_close(&audit.rig);
}

static void a_drain_returns_when_nothing_is_left_and_never_cuts_hosts_off(void **state)
{
    (void)state;
    struct audit audit;
    struct error error;
    start(&audit, "fattree3:4", 0);
    struct buffer original = tables_now(&audit.rig);
    assert_ok(order(&audit, CONTROL_DRAIN, "pod01-leaf00:3", &error), error);
    assert_int_equal(routes_over(&audit.rig, rig_port(&audit.rig, "pod01-leaf00:3")), 0);
    const char *refused[] = {"pod01-leaf00:4", "pod01-leaf00", "pod01-leaf00:1", "pod01-spine01"};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(order(&audit, CONTROL_DRAIN, refused[i], &error));
        assert_contains(error.text, "node00004");
    }

    assert_ok(order(&audit, CONTROL_DRAIN, "core0001", &error), error);
    sim_power(audit.rig.sim, rig_node(&audit.rig, "core0001"), false);
    struct reach reach = read_reach(&audit);
    FOR_EACH (port, audit.rig.fabric.ports) {
        uint32_t leaf =
            port->guid && port->number ? port_far_switch(&audit.rig.fabric, port) : NONE;
        FOR_EACH (other, audit.rig.fabric.ports)
            if (leaf != NONE && other->guid && other->number)
                assert_true(
                    reach.arrives[leaf * reach.lids +
                                  port_info_lid(sim_port_info(
                                      audit.rig.sim, port_index(&audit.rig.fabric, other)))]);
    }
    free(reach.arrives);
    sim_power(audit.rig.sim, rig_node(&audit.rig, "core0001"), true);
    rig_run(&audit.rig, 20 * SECOND);
    assert_ok(order(&audit, CONTROL_UNDRAIN, "core0001", &error), error);
    assert_ok(order(&audit, CONTROL_UNDRAIN, "pod01-leaf00:3", &error), error);
    assert_false(order(&audit, CONTROL_UNDRAIN, "pod01-leaf00:3", &error));
    rig_run(&audit.rig, 60 * SECOND);
    assert_tables(&audit.rig, original);
    rig_close(&audit.rig);
}

static double bisection_of(const struct audit *audit)
{
    const struct sweep *sweep = manager_last_sweep(audit->manager->manager);
    return quality_bisection(&sweep->scan.fabric, &sweep->routing.tables);
}

static void a_plan_made_during_power_on_corrects_itself(void **state)
{
    (void)state;
    struct audit audit;
    start(&audit, "fattree3:6", 0);
    double best = bisection_of(&audit);
    rig_close(&audit.rig);

    rig_open(&audit.rig, "fattree3:6");
    for (unsigned round = 0; round < 2; round++) {
        FOR_EACH (node, audit.rig.fabric.switches)
            if (strstr(audit.rig.fabric.nodes.at[*node].description, "spine0") &&
                !strstr(audit.rig.fabric.nodes.at[*node].description, "spine00"))
                sim_power(audit.rig.sim, *node, round == 1);
        if (round == 0)
            audit.manager = rig_start(&audit.rig, NULL, MANAGER_DEFAULTS);
        rig_run(&audit.rig, 60 * SECOND);
    }
    rig_assert_up(&audit.rig, audit.rig.fabric.origin);
    assert_true(bisection_of(&audit) > 0.97 * best);

    struct buffer report = {0};
    struct error error;
    assert_ok(rig_control(&audit.rig, audit.manager,
                          (struct control){.verb = CONTROL_REBALANCE, .dry_run = true}, &report,
                          &error),
              error);
    assert_contains(report.bytes, "table_blocks=0");
    buffer_free(&report);
    rig_close(&audit.rig);
}

static void multicast_trees_are_mended_too(void **state)
{
    struct site *site = *state;
    struct host *members[] = {&site->near, &site->far, &site->other};
    struct random random = {1};
    for (size_t i = 0; i < COUNT_OF(members); i++) {
        struct member_record record = broadcast_join(members[i], PKEY_DEFAULT);
        assert_int_equal(HOST_CALL(members[i], METHOD_SET, ATTR_MEMBER_RECORD, MASK_JOIN, &record),
                         0);
    }
    for (unsigned round = 0; round < LONG_RUN(120); round++) {
        uint32_t trunk = port_index(&site->rig.fabric, random_trunk(&site->rig.fabric, &random));
        sim_cut(site->rig.sim, trunk);
        rig_run(&site->rig, 5 * SECOND);
        for (size_t i = 0; i < COUNT_OF(members); i++)
            assert_true(multicast_arrives(&site->rig, 0xc000, members[i]->index,
                                          members[(i + 1) % COUNT_OF(members)]->index));
        sim_plug(site->rig.sim, trunk);
        rig_run(&site->rig, 700 * SECOND);
    }
}

WRAP(route_fabric);
static bool spoils_plans;

bool wrap_route_fabric(const struct fabric *fabric, const struct route_options *options,
                       struct routing *routing, struct error *error)
{
    bool is_routed = real_route_fabric(fabric, options, routing, error);
    if (is_routed && spoils_plans && options->engine != ROUTE_SAFE)
        tables_row(&routing->tables, 3)[5] = NO_ROUTE;
    return is_routed;
}

static void a_plan_that_fails_its_proof_gives_way_to_the_safe_one(void **state)
{
    (void)state;
    struct audit audit;
    start(&audit, "fattree3:4", 0);
    spoils_plans = true;
    sim_cut(audit.rig.sim, rig_port(&audit.rig, "pod01-leaf00:3"));
    watch_for(&audit, 5 * SECOND);
    spoils_plans = false;
    rig_assert_up(&audit.rig, audit.rig.fabric.origin);
    assert_contains(audit.manager->log.bytes, "failed its proof");
    assert_int_equal(manager_last_sweep(audit.manager->manager)->routing.engine, ROUTE_SAFE);
    rig_close(&audit.rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cut_is_mended_by_reading_little_and_the_tables_return),
        cmocka_unit_test(a_host_that_comes_and_goes_moves_no_other_route),
        cmocka_unit_test(a_lost_trap_is_caught_by_the_next_check),
        cmocka_unit_test(a_rack_is_one_repair_and_a_second_fault_meanwhile_is_handled),
        cmocka_unit_test(a_flapping_link_is_held_out_unless_it_is_the_only_way),
        cmocka_unit_test(a_drain_returns_when_nothing_is_left_and_never_cuts_hosts_off),
        cmocka_unit_test(a_plan_made_during_power_on_corrects_itself),
        SITE_TEST(multicast_trees_are_mended_too),
        cmocka_unit_test(a_plan_that_fails_its_proof_gives_way_to_the_safe_one),
        cmocka_unit_test(thousands_of_events_never_loop_or_break_a_route_unannounced),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
