/* Bringing sound fabrics up, judged by what the simulated devices then hold. */
#include <stdio.h>

#include "support/rig.h"
#include "support/route_support.h"

static struct manager_options in_mode(enum manager_mode mode)
{
    struct manager_options options = MANAGER_DEFAULTS;
    options.mode = mode;
    return options;
}

static void bring_up(struct rig *rig, const char *host, struct manager_options options)
{
    struct rig_manager *manager = rig_start(rig, host, options);
    const struct sweep *sweep = rig_settle(rig, manager);
    if (sweep->result != SWEEP_UP)
        fail_msg("%s",
                 sweep->faults.list.count ? sweep->faults.list.at[0].text : sweep->error.text);
    rig_assert_up(rig, rig->fabric.origin);
    rig_kill(manager);
}

static const struct port_info *info_of(const struct rig *rig, const char *name)
{
    return sim_port_info(rig->sim, rig_port(rig, name));
}

static void every_shape_comes_up_with_nothing_refused(void **state)
{
    (void)state;
    const char *shapes[] = {"fattree2:8",     "fattree3:6,sharp,stray-hosts=2,cut-links=5",
                            "dragonfly+:6:3", "hyperx:2:3:3",
                            "torus:1:3:4:5",  "random:2:20:4"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct rig rig;
        rig_open(&rig, shapes[i]);
        bring_up(&rig, NULL, in_mode(MANAGE_ONCE));
        assert_int_equal(sim_totals(rig.sim)->refused, 0);
        rig_close(&rig);
    }
}

static void random_fabrics_come_up_at_any_lmc(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct random random = {seed};
        struct rig rig = {0};
        random_fabric(&rig.fabric, &random);
        rig_power_on(&rig,
                     (struct sim_options){.seed = seed, .hop_latency = seed % 3 * MICROSECOND});
        struct manager_options options =
            rig_options(&rig, MANAGE_ONCE, "lmc %u", random_below(&random, 3));
        struct rig_manager *manager = rig_start(&rig, NULL, options);
        rig_settle(&rig, manager);
        if (rig.fabric.ports.at[rig.fabric.origin].peer != NONE)
            rig_assert_up(&rig, rig.fabric.origin);
        rig_close(&rig);
    }
}

static void a_second_run_from_anywhere_moves_no_lid_and_writes_no_block(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig, "fattree3:6,cut-links=5");
    bring_up(&rig, NULL, rig_options(&rig, MANAGE_ONCE, "lmc 2\nsubnet_prefix 0xfec0000000000007"));
    uint64_t sets = sim_totals(rig.sim)->sets;
    bring_up(&rig, NULL, in_mode(MANAGE_ONCE));
    assert_int_equal(sim_totals(rig.sim)->sets, sets);

    uint64_t blocks = sim_totals(rig.sim)->table_sets;
    uint16_t lid = port_info_lid(info_of(&rig, "node00007"));
    bring_up(&rig, "node00020", in_mode(MANAGE_ONCE));
    assert_int_equal(sim_totals(rig.sim)->table_sets, blocks);
    const struct port_info *info = info_of(&rig, "node00007");
    assert_int_equal(port_info_lid(info), lid);
    assert_int_equal(port_info_lmc(info), 2);
    assert_int_equal(port_info_gid_prefix(info), 0xfec0000000000007);
    assert_int_equal(port_info_master_sm_lid(info), port_info_lid(info_of(&rig, "node00020")));
    rig_close(&rig);
}

static void a_dry_run_sends_no_set_and_foretells_the_real_one(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig, "fattree2:6");
    const struct sweep *plan = rig_settle(&rig, rig_start(&rig, NULL, in_mode(MANAGE_DRY_RUN)));
    assert_int_equal(plan->result, SWEEP_PLANNED);
    assert_int_equal(sim_totals(rig.sim)->sets, 0);
    assert_false(port_info_capability_mask(info_of(&rig, "node00000")) & CAP_IS_SM);

    const struct sweep *real = rig_settle(&rig, rig_start(&rig, NULL, in_mode(MANAGE_ONCE)));
    assert_int_equal(sim_totals(rig.sim)->table_sets, plan->changes.blocks);
    assert_int_equal(real->changes.ports_activated, plan->changes.ports_activated);
    rig_close(&rig);
}

static void a_fabric_with_a_live_master_is_left_alone(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig, "fattree2:4");
    rig_settle(&rig, rig_start(&rig, NULL, MANAGER_DEFAULTS));
    uint16_t master = port_info_lid(info_of(&rig, "node00000"));
    struct manager_options pushy = rig_options(&rig, MANAGE_ONCE, "sm_priority 9");
    assert_int_equal(rig_settle(&rig, rig_start(&rig, "node00005", pushy))->result, SWEEP_YIELDED);
    assert_int_equal(port_info_master_sm_lid(info_of(&rig, "node00003")), master);

    const struct sweep *plan = rig_settle(&rig, rig_start(&rig, NULL, in_mode(MANAGE_DRY_RUN)));
    assert_int_equal(plan->result, SWEEP_PLANNED);
    assert_int_equal(plan->changes.blocks, 0);
    rig_close(&rig);
}

static void each_link_takes_the_lesser_mtu_and_lanes(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig, "fattree2:4");
    sim_limit_mtu(rig.sim, rig_port(&rig, "node00002"), MTU_1024);
    sim_limit_vls(rig.sim, rig_port(&rig, "node00002"), VLS_2);
    bring_up(&rig, NULL, in_mode(MANAGE_ONCE));
    assert_int_equal(port_info_neighbor_mtu(info_of(&rig, "leaf01:1")), MTU_1024);
    assert_int_equal(port_info_operational_vls(info_of(&rig, "leaf01:1")), VLS_2);
    assert_int_equal(port_info_neighbor_mtu(info_of(&rig, "leaf01:2")), MTU_4096);
    rig_close(&rig);
}

static void a_manager_can_sit_on_a_switch(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig, "fattree2:4");
    bring_up(&rig, "spine01", in_mode(MANAGE_ONCE));
    rig_close(&rig);
}

static void stored_lids_outlive_a_power_cut_and_a_changed_fabric(void **state)
{
    (void)state;
    struct store store;
    struct error error;
    assert_ok(store_open(&store, scratch_path("state").text, true, &error), error);
    struct manager_options options = in_mode(MANAGE_ONCE);
    options.store = &store;
    struct rig rig;
    rig_open(&rig, "fattree2:6");
    bring_up(&rig, NULL, options);
    uint16_t absent = port_info_lid(info_of(&rig, "node00003"));
    uint16_t last = port_info_lid(info_of(&rig, "node00017"));
    rig_close(&rig);

    rig_open(&rig, "fattree2:6");
    sim_cut(rig.sim, rig_port(&rig, "node00003"));
    bring_up(&rig, NULL, options);
    assert_int_equal(port_info_lid(info_of(&rig, "node00017")), last);
    sim_plug(rig.sim, rig_port(&rig, "node00003"));
    rig_run(&rig, SECOND);
    bring_up(&rig, NULL, options);
    assert_int_equal(port_info_lid(info_of(&rig, "node00003")), absent);
    rig_close(&rig);
    store_close(&store);
}

static void opensm_lids_are_taken_over(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig, "fattree2:4");
    char text[64];
    snprintf(text, sizeof text, "\r\n0x%016lX 0x0123 0x0123\r\n\r\n",
             rig.fabric.ports.at[rig_port(&rig, "node00004")].guid);
    struct path file = scratch_file("guid2lid", text);
    struct manager_options options = in_mode(MANAGE_ONCE);
    options.guid2lid = file.text;
    bring_up(&rig, NULL, options);
    assert_int_equal(port_info_lid(info_of(&rig, "node00004")), 0x123);
    rig_close(&rig);
}

static void a_quiet_fabric_costs_a_running_manager_no_set(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig, "fattree2:6");
    rig_settle(&rig, rig_start(&rig, NULL, MANAGER_DEFAULTS));
    rig_run(&rig, 30 * SECOND);
    struct sim_totals before = *sim_totals(rig.sim);
    rig_run(&rig, 100 * SECOND);
    assert_int_equal(sim_totals(rig.sim)->sets, before.sets);
    /* Each check asks the local port and 9 switches, and reads two of those with their hosts. */
    enum { CHECKS = 10, ASKED = 10, SPINE = 8, LEAF = SPINE + 3 * 2 };
    assert_in_range(sim_totals(rig.sim)->gets - before.gets, CHECKS * (ASKED + 2 * SPINE),
                    CHECKS * (ASKED + 2 * LEAF));
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_shape_comes_up_with_nothing_refused),
        cmocka_unit_test(random_fabrics_come_up_at_any_lmc),
        cmocka_unit_test(a_second_run_from_anywhere_moves_no_lid_and_writes_no_block),
        cmocka_unit_test(a_dry_run_sends_no_set_and_foretells_the_real_one),
        cmocka_unit_test(a_fabric_with_a_live_master_is_left_alone),
        cmocka_unit_test(each_link_takes_the_lesser_mtu_and_lanes),
        cmocka_unit_test(a_manager_can_sit_on_a_switch),
        cmocka_unit_test(stored_lids_outlive_a_power_cut_and_a_changed_fabric),
        cmocka_unit_test(opensm_lids_are_taken_over),
        cmocka_unit_test(a_quiet_fabric_costs_a_running_manager_no_set),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
