/* The subnet management agents refuse what hardware refuses. */
#include "support/probe.h"

#define LEFT "0,1"
#define RIGHT "0,1,3"
#define HOST_B "0,1,2"
#define HOST_C "0,1,3,1"

static int set_state(struct probe *probe, const char *target, unsigned number, unsigned logical,
                     unsigned physical)
{
    struct port_info info = probe_port(probe, target, number);
    port_info_set_lid(&info, 7);
    port_info_set_master_sm_lid(&info, 1);
    port_info_set_port_state(&info, logical);
    port_info_set_port_physical_state(&info, physical);
    return SMP_SET(probe, target, ATTR_PORT_INFO, number, &info);
}

static void directed_routes_reach_each_kind_of_node(void **state)
{
    struct probe *probe = probe_of(state);
    const struct {
        const char *route;
        unsigned type, arrival;
        uint64_t port_guid;
    } cases[] = {{"0", NODE_ADAPTER, 1, 0x11},     {LEFT, NODE_SWITCH, 1, 0x100},
                 {RIGHT, NODE_SWITCH, 3, 0x200},   {"0,1,3,2", NODE_ADAPTER, 1, 0x41},
                 {"0,1,4", NODE_ADAPTER, 2, 0x42}, {"0,1,3,4", NODE_ROUTER, 1, 0x51}};
    struct node_info info = {0};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_int_equal(SMP_GET(probe, cases[i].route, ATTR_NODE_INFO, 0, &info), 0);
        assert_int_equal(node_info_node_type(&info), cases[i].type);
        assert_int_equal(node_info_local_port_num(&info), cases[i].arrival);
        assert_int_equal(node_info_port_guid(&info), cases[i].port_guid);
    }
    assert_memory_equal(smp_return_path((struct smp *)probe->reply) + 1, "\1\3\1", 3);
}

static void only_switches_forward_and_only_over_links(void **state)
{
    struct probe *probe = probe_of(state);
    struct node_info info = {0};
    const char *dead_ends[] = {"0,1,4,1", "0,1,9", "0,1,21", "0,1,2,1"};
    for (size_t i = 0; i < COUNT_OF(dead_ends); i++)
        assert_int_equal(SMP_GET(probe, dead_ends[i], ATTR_NODE_INFO, 0, &info), NO_REPLY);
    assert_int_equal(SMP_GET(probe, "0,2", ATTR_NODE_INFO, 0, &info), SEND_FAILED);
}

static void anything_else_gets_its_error_status(void **state)
{
    struct probe *probe = probe_of(state);
    struct port_info data = {0};
    assert_int_equal(SMP_GET(probe, LEFT, 0x77, 0, &data), STATUS_BAD_ATTRIBUTE);
    assert_int_equal(SMP_GET(probe, LEFT, ATTR_RANDOM_TABLE, 0, &data), STATUS_BAD_ATTRIBUTE);
    assert_int_equal(SMP_SET(probe, LEFT, ATTR_NODE_INFO, 0, &data), STATUS_BAD_ATTRIBUTE);
    assert_int_equal(SMP_GET(probe, HOST_B, ATTR_SWITCH_INFO, 0, &data), STATUS_BAD_ATTRIBUTE);
    assert_int_equal(SMP_GET(probe, HOST_B, ATTR_SM_INFO, 0, &data), STATUS_BAD_ATTRIBUTE);
    assert_int_equal(SMP_GET(probe, LEFT, ATTR_PORT_INFO, 21, &data), STATUS_BAD_VALUE);
    assert_int_equal(SMP_GET(probe, LEFT, ATTR_PORT_INFO, PORT_INFO_EXTENDED_SPEEDS | 1, &data), 0);
    assert_int_equal(SMP_GET(probe, HOST_B, ATTR_PORT_INFO, PORT_INFO_EXTENDED_SPEEDS | 1, &data),
                     STATUS_BAD_VALUE);
    probe->class_version = 2;
    assert_int_equal(SMP_GET(probe, LEFT, ATTR_NODE_INFO, 0, &data), STATUS_BAD_VERSION);
}

static void ports_go_through_their_states_in_order(void **state)
{
    struct probe *probe = probe_of(state);
    assert_int_equal(set_state(probe, LEFT, 2, PORT_ACTIVE, 0), STATUS_BAD_VALUE);
    assert_int_equal(set_state(probe, LEFT, 2, PORT_INIT, 0), STATUS_BAD_VALUE);
    assert_int_equal(set_state(probe, LEFT, 2, 0, PHYS_LINK_UP), STATUS_BAD_VALUE);
    assert_int_equal(set_state(probe, LEFT, 9, PORT_ARMED, 0), STATUS_BAD_VALUE);
    assert_int_equal(set_state(probe, RIGHT, 0, PORT_ARMED, 0), STATUS_BAD_VALUE);
    assert_int_equal(set_state(probe, LEFT, 2, PORT_ARMED, 0), 0);
    assert_int_equal(set_state(probe, LEFT, 2, PORT_ARMED, 0), STATUS_BAD_VALUE);
    assert_int_equal(set_state(probe, LEFT, 2, PORT_ACTIVE, 0), STATUS_BAD_VALUE);
    assert_int_equal(set_state(probe, HOST_B, 1, PORT_ARMED, 0), 0);
    assert_int_equal(set_state(probe, LEFT, 2, PORT_ACTIVE, 0), 0);
    assert_int_equal(port_info_port_state(probe_peek(probe, "left:2")), PORT_ACTIVE);

    assert_int_equal(set_state(probe, LEFT, 2, PORT_DOWN, 0), 0);
    assert_int_equal(port_info_port_state(probe_peek(probe, "left:2")), PORT_INIT);
    assert_int_equal(port_info_port_state(probe_peek(probe, "b")), PORT_INIT);
}

static void disabling_the_way_in_yields_no_reply(void **state)
{
    struct probe *probe = probe_of(state);
    assert_int_equal(set_state(probe, RIGHT, 3, 0, PHYS_DISABLED), NO_REPLY);
    assert_int_equal(port_info_port_physical_state(probe_peek(probe, "right:3")), PHYS_DISABLED);
    assert_int_equal(port_info_port_physical_state(probe_peek(probe, "left:3")), PHYS_POLLING);
    assert_int_equal(set_state(probe, LEFT, 3, 0, PHYS_POLLING), 0);
    assert_int_equal(port_info_port_state(probe_peek(probe, "left:3")), PORT_DOWN);
}

static void a_refused_set_still_applies_its_valid_fields(void **state)
{
    struct probe *probe = probe_of(state);
    sim_limit_mtu(probe->rig->sim, rig_port(probe->rig, "c"), MTU_2048);
    const struct {
        unsigned lid, mtu, vls;
    } refused[] = {{0, MTU_1024, 0},
                   {0xc000, MTU_1024, 0},
                   {5, 0, 0},
                   {5, MTU_4096, 0},
                   {5, MTU_1024, VLS_15}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        struct port_info info = probe_port(probe, HOST_C, 0);
        port_info_set_master_sm_lid(&info, 100 + i);
        port_info_set_lid(&info, refused[i].lid);
        port_info_set_neighbor_mtu(&info, refused[i].mtu);
        port_info_set_operational_vls(&info, refused[i].vls);
        assert_int_equal(SMP_SET(probe, HOST_C, ATTR_PORT_INFO, 0, &info), STATUS_BAD_VALUE);
        assert_int_equal(port_info_master_sm_lid(probe_peek(probe, "c")), 100 + i);
        assert_int_equal(port_info_neighbor_mtu(probe_peek(probe, "c")), MTU_1024);
        assert_int_equal(port_info_operational_vls(probe_peek(probe, "c")), VLS_8);
    }
}

static void an_adapter_ignores_a_set_of_its_other_port(void **state)
{
    struct probe *probe = probe_of(state);
    assert_int_equal(set_state(probe, "0,1,4", 1, PORT_ARMED, 0), 0);
    assert_int_equal(port_info_lid(probe_peek(probe, "d:1")), 0);
    assert_int_equal(port_info_port_state(probe_peek(probe, "d:1")), PORT_INIT);
}

static void widths_and_speeds_wait_for_the_next_training(void **state)
{
    struct probe *probe = probe_of(state);
    const struct port_info *far = probe_peek(probe, "right:3");
    struct port_info info = probe_port(probe, LEFT, 3);
    port_info_set_link_width_enabled(&info, WIDTH_1X);
    port_info_set_link_speed_ext_enabled(&info, 30);
    assert_int_equal(SMP_SET(probe, LEFT, ATTR_PORT_INFO, PORT_INFO_EXTENDED_SPEEDS | 3, &info), 0);
    assert_int_equal(port_info_link_width_active(far), WIDTH_4X);

    assert_int_equal(set_state(probe, LEFT, 3, 0, PHYS_POLLING), 0);
    assert_int_equal(port_info_link_width_active(far), WIDTH_1X);
    assert_int_equal(link_speed_active(far, probe_peek(probe, "right")), SPEED_QDR);
    struct mlnx_port_info vendor = {0};
    assert_int_equal(SMP_GET(probe, RIGHT, ATTR_MLNX_PORT_INFO, 3, &vendor), 0);
    assert_int_equal(mlnx_port_info_link_speed_active(&vendor), MLNX_SPEED_FDR10);
    assert_int_equal(SMP_GET(probe, HOST_B, ATTR_MLNX_PORT_INFO, 1, &vendor), STATUS_BAD_ATTRIBUTE);

    info = probe_port(probe, LEFT, 3);
    port_info_set_link_width_enabled(&info, WIDTH_12X);
    assert_int_equal(SMP_SET(probe, LEFT, ATTR_PORT_INFO, 3, &info), STATUS_BAD_VALUE);
}

static bool change_is_flagged(struct probe *probe, const char *target, bool clear)
{
    struct switch_info info = {0};
    assert_int_equal(SMP_GET(probe, target, ATTR_SWITCH_INFO, 0, &info), 0);
    switch_info_set_port_state_change(&info, clear);
    assert_int_equal(SMP_SET(probe, target, ATTR_SWITCH_INFO, 0, &info), 0);
    return switch_info_port_state_change(&info);
}

static void port_state_change_is_cleared_by_a_one_and_not_raised_by_request(void **state)
{
    struct probe *probe = probe_of(state);
    assert_true(change_is_flagged(probe, LEFT, false));
    assert_false(change_is_flagged(probe, LEFT, true));
    assert_false(change_is_flagged(probe, RIGHT, true));
    assert_int_equal(set_state(probe, LEFT, 3, PORT_DOWN, 0), 0);
    assert_false(change_is_flagged(probe, LEFT, false));
    assert_true(change_is_flagged(probe, RIGHT, false));
}

static void reregistration_is_echoed_once(void **state)
{
    struct probe *probe = probe_of(state);
    uint64_t before = sim_totals(probe->rig->sim)->reregistrations;
    struct port_info info = probe_port(probe, "c", 0);
    port_info_set_client_reregister(&info, 1);
    assert_int_equal(SMP_SET(probe, "c", ATTR_PORT_INFO, 0, &info), 0);
    assert_true(port_info_client_reregister(&info));
    assert_int_equal(SMP_GET(probe, "c", ATTR_PORT_INFO, 0, &info), 0);
    assert_false(port_info_client_reregister(&info));
    assert_int_equal(sim_totals(probe->rig->sim)->reregistrations, before + 1);
}

static void protect(struct probe *probe, const char *target, unsigned level, unsigned lease)
{
    struct port_info info = probe_port(probe, target, 0);
    port_info_set_m_key(&info, 0x5ec);
    port_info_set_m_key_protect_bits(&info, level);
    port_info_set_m_key_lease_period(&info, lease);
    assert_int_equal(SMP_SET(probe, target, ATTR_PORT_INFO, 0, &info), 0);
}

static void each_m_key_level_hides_more(void **state)
{
    struct probe *probe = probe_of(state);
    for (unsigned level = 0; level <= 3; level++) {
        probe->key = 0x5ec;
        protect(probe, "c", level, 0);
        probe->key = 1;
        struct port_info info = probe_port(probe, "b", 0);
        assert_int_equal(SMP_SET(probe, "c", ATTR_PORT_INFO, 0, &info), NO_REPLY);
        assert_int_equal(SMP_GET(probe, "c", ATTR_PORT_INFO, 0, &info), level < 2 ? 0 : NO_REPLY);
        assert_int_equal(port_info_m_key(&info), level == 0 ? 0x5ec : 0);
    }
    assert_int_equal(port_info_m_key_violations(probe_peek(probe, "c")), 4 + 2);

    struct notice notice;
    assert_true(probe_trap(probe, 2 * SECOND, &notice));
    assert_int_equal(notice_trap_number(&notice), TRAP_BAD_M_KEY);
    assert_int_equal(trap_m_key_lid(notice_m_key(&notice)), probe_lid(probe, "a"));
    assert_int_equal(trap_m_key_attribute(notice_m_key(&notice)), ATTR_PORT_INFO);
    assert_int_equal(trap_m_key_m_key(notice_m_key(&notice)), 1);
}

static void the_lease_reveals_a_key_unless_its_holder_comes_back(void **state)
{
    struct probe *probe = probe_of(state);
    struct port_info info = {0};
    protect(probe, "right", 2, 10);
    rig_run(probe->rig, 60 * SECOND);
    for (unsigned round = 0; round < 3; round++) {
        probe->key = 0;
        assert_int_equal(SMP_GET(probe, "right", ATTR_PORT_INFO, 1, &info), NO_REPLY);
        rig_run(probe->rig, 9 * SECOND);
        probe->key = 0x5ec;
        assert_int_equal(SMP_GET(probe, "right", ATTR_PORT_INFO, 1, &info), 0);
    }
    probe->key = 0;
    assert_int_equal(SMP_GET(probe, "right", ATTR_PORT_INFO, 0, &info), NO_REPLY);
    rig_run(probe->rig, 10 * SECOND);
    assert_int_equal(SMP_GET(probe, "right", ATTR_PORT_INFO, 0, &info), 0);
    assert_int_equal(port_info_m_key(&info), 0x5ec);
}

static void a_trap_repeats_until_it_is_repressed_with_the_key(void **state)
{
    struct probe *probe = probe_of(state);
    protect(probe, "right", 0, 0);
    probe_fault(probe, "cut c");
    struct notice notice;
    assert_true(probe_trap(probe, 0, &notice));
    assert_int_equal(notice_trap_number(&notice), TRAP_LINK_CHANGE);
    assert_int_equal(trap_link_change_lid(notice_link_change(&notice)), probe_lid(probe, "right"));
    uint64_t tid = mad_tid((struct mad *)probe->reply);

    probe_repress(probe);
    assert_false(probe_trap(probe, SECOND, &notice));
    do
        assert_true(probe_trap(probe, 2 * SECOND, &notice));
    while (notice_trap_number(&notice) == TRAP_BAD_M_KEY);
    assert_int_equal(mad_tid((struct mad *)probe->reply), tid);

    probe->key = 0x5ec;
    probe_silence_traps(probe);
    assert_false(probe_trap(probe, 60 * SECOND, &notice));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        COLD_TEST(directed_routes_reach_each_kind_of_node),
        COLD_TEST(only_switches_forward_and_only_over_links),
        COLD_TEST(anything_else_gets_its_error_status),
        COLD_TEST(ports_go_through_their_states_in_order),
        COLD_TEST(disabling_the_way_in_yields_no_reply),
        COLD_TEST(a_refused_set_still_applies_its_valid_fields),
        COLD_TEST(an_adapter_ignores_a_set_of_its_other_port),
        COLD_TEST(widths_and_speeds_wait_for_the_next_training),
        COLD_TEST(port_state_change_is_cleared_by_a_one_and_not_raised_by_request),
        UP_TEST(reregistration_is_echoed_once),
        UP_TEST(each_m_key_level_hides_more),
        UP_TEST(the_lease_reveals_a_key_unless_its_holder_comes_back),
        UP_TEST(a_trap_repeats_until_it_is_repressed_with_the_key),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
