/* Faulty fabrics: the rest comes up, and each fault is named by both ends. */
#include <stdio.h>

#include "support/rig.h"

static const struct sweep *run_once(struct rig *rig, int lmc)
{
    struct manager_options options =
        rig_options(rig, MANAGE_ONCE, lmc == LMC_AS_FOUND ? "#%d" : "lmc %d", lmc);
    return rig_settle(rig, rig_start(rig, NULL, options));
}

/* Pulls every cable of the node, and judges what is left. */
static void assert_up_without(struct rig *rig, uint32_t index)
{
    const struct node *node = &rig->fabric.nodes.at[index];
    for (unsigned number = 1; number <= node->port_count; number++) {
        assert_int_not_equal(
            port_info_port_state(sim_port_info(rig->sim, node->first_port + number)), PORT_ACTIVE);
        sim_cut(rig->sim, node->first_port + number);
    }
    rig_assert_up(rig, rig->fabric.origin);
}

static void a_silent_node_is_named_and_left_down(void **state)
{
    (void)state;
    const char *cases[][2] = {{"node00004", "\"leaf01\":2"}, {"spine01", "\"leaf00\":5"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig rig;
        rig_open(&rig, "fattree2:6");
        sim_mute(rig.sim, rig_node(&rig, cases[i][0]), true);
        const struct sweep *sweep = run_once(&rig, 0);
        assert_int_equal(sweep->result, SWEEP_INCOMPLETE);
        assert_contains(fault_of_kind(sweep, "silent_node"), cases[i][1]);
        assert_up_without(&rig, rig_node(&rig, cases[i][0]));
        rig_close(&rig);
    }
}

static void copy_guids(struct rig *rig, const char *from, const char *to)
{
    rig->fabric.ports.at[rig_port(rig, to)].guid = rig->fabric.ports.at[rig_port(rig, from)].guid;
    rig->fabric.nodes.at[rig_node(rig, to)].info = rig->fabric.nodes.at[rig_node(rig, from)].info;
}

static void the_second_node_with_a_guid_is_left_down(void **state)
{
    (void)state;
    const char *cases[][3] = {{"node00001", "node00009", "\"leaf03\":1"},
                              {"leaf00", "leaf04", "\"leaf00\""}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct rig rig;
        rig_load(&rig, "fattree2:6");
        copy_guids(&rig, cases[i][0], cases[i][1]);
        rig_power_on(&rig, (struct sim_options){0});
        const struct sweep *sweep = run_once(&rig, 0);
        assert_int_equal(sweep->result, SWEEP_INCOMPLETE);
        assert_contains(fault_of_kind(sweep, "duplicate_guid"), cases[i][0]);
        assert_contains(fault_of_kind(sweep, "duplicate_guid"), cases[i][2]);
        assert_up_without(&rig, rig_node(&rig, cases[i][1]));
        rig_close(&rig);
    }
}

static void a_duplicate_lid_is_settled(void **state)
{
    (void)state;
    struct rig rig;
    rig_load(&rig, "fattree2:4");
    rig.fabric.ports.at[rig_port(&rig, "node00002")].lid = 7;
    rig.fabric.ports.at[rig_port(&rig, "node00005")].lid = 7;
    rig_power_on(&rig, (struct sim_options){0});
    const struct sweep *sweep = run_once(&rig, 0);
    assert_int_equal(sweep->result, SWEEP_UP);
    assert_contains(fault_of_kind(sweep, "duplicate_lid"), "node00002");
    assert_contains(fault_of_kind(sweep, "duplicate_lid"), "node00005");
    rig_assert_up(&rig, rig.fabric.origin);
    rig_close(&rig);
}

static void a_looped_cable_is_named_and_harmless(void **state)
{
    (void)state;
    struct rig rig;
    rig_load(&rig, "fattree2:4");
    uint32_t ends[] = {rig_port(&rig, "leaf02:1"), rig_port(&rig, "leaf02:2")};
    fabric_disconnect(&rig.fabric, ends[0]);
    fabric_disconnect(&rig.fabric, ends[1]);
    fabric_connect(&rig.fabric, ends[0], ends[1]);
    rig_power_on(&rig, (struct sim_options){0});
    const struct sweep *sweep = run_once(&rig, 0);
    assert_int_equal(sweep->result, SWEEP_UP);
    assert_contains(fault_of_kind(sweep, "looped_cable"), "\"leaf02\":1");
    assert_contains(fault_of_kind(sweep, "looped_cable"), "\"leaf02\":2");
    rig_assert_up(&rig, rig.fabric.origin);
    rig_close(&rig);
}

static void a_switch_whose_table_is_too_small_is_left_down(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig, "fattree2:12");
    sim_limit_linear_table(rig.sim, rig_node(&rig, "spine02"), 64);
    const struct sweep *sweep = run_once(&rig, 0);
    assert_int_equal(sweep->result, SWEEP_INCOMPLETE);
    assert_contains(fault_of_kind(sweep, "table_too_small"), "spine02");
    assert_contains(fault_of_kind(sweep, "table_too_small"), "leaf00");
    sim_power(rig.sim, rig_node(&rig, "spine02"), false);
    assert_up_without(&rig, rig_node(&rig, "spine02"));
    rig_close(&rig);
}

static void two_hosts_back_to_back_come_up(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig,
             scratch_file("pair.net",
                          "Hca 1 \"near\"\n[1] \"far\"[1]\n\nHca 1 \"far\"\n[1] \"near\"[1]\n")
                 .text);
    const struct sweep *sweep = run_once(&rig, 0);
    assert_int_equal(sweep->result, SWEEP_UP);
    assert_contains(fault_of_kind(sweep, "back_to_back"), "near");
    assert_contains(fault_of_kind(sweep, "back_to_back"), "far");
    rig_assert_up(&rig, rig.fabric.origin);
    rig_close(&rig);
}

static void a_local_port_with_no_link_is_not_up(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig, "fattree2:4");
    sim_cut(rig.sim, rig.fabric.origin);
    const struct sweep *sweep = run_once(&rig, 0);
    assert_int_equal(sweep->result, SWEEP_INCOMPLETE);
    assert_contains(fault_of_kind(sweep, "no_link"), "node00000");
    rig_close(&rig);
}

static void assert_refused(struct rig *rig, int lmc, const char *words)
{
    const struct sweep *sweep = run_once(rig, lmc);
    assert_int_equal(sweep->result, SWEEP_FAILED);
    assert_contains(sweep->error.text, words);
    assert_int_equal(sim_totals(rig->sim)->sets, 0);
    rig_close(rig);
}

static void too_many_lids_are_refused_before_any_set(void **state)
{
    (void)state;
    struct rig rig;
    rig_open(&rig, "fattree2:28");
    assert_refused(&rig, 7, "do not fit in the 49151");
}

static void open_chain(struct rig *rig, unsigned switches)
{
    struct buffer text = {0};
    buffer_printf(&text, "Hca 1 \"s0\"\n[1] \"s1\"[1]\n\n");
    for (unsigned i = 1; i <= switches; i++) {
        buffer_printf(&text, "Switch 2 \"s%u\"\n[1] \"s%u\"[%u]\n", i, i - 1, i == 1 ? 1 : 2);
        buffer_printf(&text, i < switches ? "[2] \"s%u\"[1]\n\n" : "\n", i + 1);
    }
    rig_open(rig, scratch_file("chain.net", text.bytes).text);
    buffer_free(&text);
}

static void sixty_three_hops_work_and_one_more_is_refused(void **state)
{
    (void)state;
    struct rig rig;
    open_chain(&rig, MAX_HOPS);
    assert_int_equal(run_once(&rig, 0)->result, SWEEP_UP);
    rig_assert_up(&rig, rig.fabric.origin);
    rig_close(&rig);
    open_chain(&rig, MAX_HOPS + 1);
    assert_refused(&rig, 0, "63 hops");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_silent_node_is_named_and_left_down),
        cmocka_unit_test(the_second_node_with_a_guid_is_left_down),
        cmocka_unit_test(a_duplicate_lid_is_settled),
        cmocka_unit_test(a_looped_cable_is_named_and_harmless),
        cmocka_unit_test(a_switch_whose_table_is_too_small_is_left_down),
        cmocka_unit_test(two_hosts_back_to_back_come_up),
        cmocka_unit_test(a_local_port_with_no_link_is_not_up),
        cmocka_unit_test(too_many_lids_are_refused_before_any_set),
        cmocka_unit_test(sixty_three_hops_work_and_one_more_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
