/* Tables have capacities, and packets obey what was really written to them. */
#include "support/probe.h"
#include "wire/perf.h"

static int ping(struct probe *probe, const char *target)
{
    struct class_port_info info = {0};
    return PROBE(probe, CLASS_PERF, METHOD_GET, target, ATTR_CLASS_PORT_INFO, 0, &info);
}

static void route(struct probe *probe, const char *path, const char *target, unsigned number)
{
    struct linear_table block = {0};
    assert_int_equal(SMP_GET(probe, path, ATTR_LINEAR_TABLE, 0, &block), 0);
    linear_table_set_port(&block, probe_lid(probe, target), number);
    assert_int_equal(SMP_SET(probe, path, ATTR_LINEAR_TABLE, 0, &block), 0);
}

static int set_top(struct probe *probe, const char *path, unsigned linear, unsigned multicast)
{
    struct switch_info info = {0};
    switch_info_set_linear_fdb_top(&info, linear);
    switch_info_set_multicast_fdb_top(&info, multicast);
    return SMP_SET(probe, path, ATTR_SWITCH_INFO, 0, &info);
}

static void lid_routes_follow_the_tables(void **state)
{
    struct probe *probe = probe_of(state);
    const struct {
        unsigned number;
        const char *blamed;
        enum sim_counter counter;
    } wrong[] = {{NO_ROUTE, "right:3", SIM_DLID_MAPPING_ERRORS},
                 {3, "right:3", SIM_LOOPING_ERRORS},
                 {9, "right:9", SIM_INACTIVE_DISCARDS}};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        route(probe, "0,1,3", "c", wrong[i].number);
        assert_int_equal(ping(probe, "c"), NO_REPLY);
        assert_int_equal(probe_counted(probe, wrong[i].blamed, wrong[i].counter), 1);
    }
    assert_int_equal(probe_counted(probe, "right:3", SIM_RELAY_ERRORS), 2);
    route(probe, "0,1,3", "c", 2);
    assert_int_equal(ping(probe, "c"), NO_REPLY);
    route(probe, "0,1,3", "c", 1);
    assert_int_equal(ping(probe, "c"), 0);
    assert_int_equal(set_top(probe, "0,1,3", probe_lid(probe, "c") - 1U, 0), 0);
    assert_int_equal(ping(probe, "c"), NO_REPLY);
}

static void only_smps_cross_a_link_that_is_not_active(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "cut left:3");
    probe_fault(probe, "plug left:3");
    struct node_info info = {0};
    assert_int_equal(SMP_GET(probe, "c", ATTR_NODE_INFO, 0, &info), 0);
    assert_int_equal(ping(probe, "c"), NO_REPLY);
}

static void count_block(void *context, uint32_t node, enum smp_attribute table, uint32_t block)
{
    (void)node;
    ((uint32_t *)context)[table == ATTR_MULTICAST_TABLE] += block;
}

static void forwarding_tables_end_at_their_capacity(void **state)
{
    struct probe *probe = probe_of(state);
    struct sim *sim = probe->rig->sim;
    uint32_t left = rig_node(probe->rig, "left"), written[2] = {0};
    sim_watch_tables(sim, (struct sim_table_watch){count_block, written});
    sim_limit_linear_table(sim, left, 256);
    sim_limit_multicast_table(sim, left, 96);
    assert_int_equal(set_top(probe, "0,1", 256, 0), STATUS_BAD_VALUE);
    assert_int_equal(set_top(probe, "0,1", 255, 0xc060), STATUS_BAD_VALUE);
    assert_int_equal(set_top(probe, "0,1", 255, 0xbffe), STATUS_BAD_VALUE);
    assert_int_equal(set_top(probe, "0,1", 255, 0xc05f), 0);

    struct linear_table routes = {{9}};
    assert_int_equal(SMP_SET(probe, "0,1", ATTR_LINEAR_TABLE, 3, &routes), 0);
    assert_int_equal(SMP_SET(probe, "0,1", ATTR_LINEAR_TABLE, 4, &routes), STATUS_BAD_VALUE);
    assert_int_equal(sim_route(sim, left, 192), 9);
    assert_int_equal(sim_route(sim, left, 191), NO_ROUTE);

    struct multicast_table masks = {0};
    multicast_table_set_port_mask(&masks, 1, 0xfff0);
    assert_int_equal(SMP_SET(probe, "0,1", ATTR_MULTICAST_TABLE, 1U << 28 | 2, &masks), 0);
    assert_int_equal(multicast_table_port_mask(&masks, 1), 0x0010);
    assert_true(sim_multicast_route(sim, left, 0xc041, 20));
    assert_false(sim_multicast_route(sim, left, 0xc041, 4));
    assert_false(sim_multicast_route(sim, left, 0xc040, 20));
    assert_int_equal(SMP_SET(probe, "0,1", ATTR_MULTICAST_TABLE, 3, &masks), STATUS_BAD_VALUE);
    assert_int_equal(SMP_GET(probe, "0,1", ATTR_MULTICAST_TABLE, 2U << 28, &masks),
                     STATUS_BAD_VALUE);
    assert_int_equal(written[0], 3);
    assert_int_equal(written[1], 2);
}

static void set_pkeys(struct probe *probe, const char *target, unsigned number, uint16_t first,
                      uint16_t second)
{
    struct pkey_table table = {0};
    pkey_table_set_p_key(&table, 0, first);
    pkey_table_set_p_key(&table, 1, second);
    assert_int_equal(SMP_SET(probe, target, ATTR_PKEY_TABLE, number << 16, &table), 0);
}

static void enforce(struct probe *probe, const char *target, unsigned number, bool in, bool out)
{
    struct port_info info = probe_port(probe, target, number);
    port_info_set_partition_enforcement_inbound(&info, in);
    port_info_set_partition_enforcement_outbound(&info, out);
    assert_int_equal(SMP_SET(probe, target, ATTR_PORT_INFO, number, &info), 0);
}

static void end_ports_want_a_shared_partition_with_one_full_member(void **state)
{
    struct probe *probe = probe_of(state);
    enforce(probe, "left", 1, false, false);
    enforce(probe, "right", 1, false, false);
    const struct {
        uint16_t ours, theirs;
        int status;
    } cases[] = {{0x8005, 0x0005, 0},
                 {0x0005, 0x8005, 0},
                 {0x0005, 0x0005, NO_REPLY},
                 {0x8005, 0x8006, NO_REPLY}};
    probe->address.pkey_index = 1;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        set_pkeys(probe, "a", 0, PKEY_DEFAULT, cases[i].ours);
        set_pkeys(probe, "c", 0, 0, cases[i].theirs);
        assert_int_equal(ping(probe, "c"), cases[i].status);
    }
    assert_int_equal(port_info_p_key_violations(probe_peek(probe, "c")), 2);
    struct notice notice;
    assert_true(probe_trap(probe, 2 * SECOND, &notice));
    assert_int_equal(notice_trap_number(&notice), TRAP_BAD_P_KEY);
    assert_int_equal(trap_packet_key_key(notice_packet_key(&notice)), 0x8005);
}

static void switches_enforce_partitions_when_told(void **state)
{
    struct probe *probe = probe_of(state);
    set_pkeys(probe, "left", 3, 0x7fff, 0);
    set_pkeys(probe, "right", 3, 0x8005, 0);
    assert_int_equal(ping(probe, "c"), 0);
    enforce(probe, "left", 3, false, true);
    assert_int_equal(ping(probe, "c"), 0);

    /* A limited key lets a full member's packet out, but does not let one in. */
    enforce(probe, "left", 3, true, true);
    set_pkeys(probe, "c", 0, PKEY_DEFAULT, 0);
    set_pkeys(probe, "right", 1, PKEY_DEFAULT, 0);
    assert_int_equal(ping(probe, "c"), NO_REPLY);
    assert_int_equal(probe_counted(probe, "left:3", SIM_RCV_CONSTRAINT_ERRORS), 1);
    enforce(probe, "right", 3, false, true);
    assert_int_equal(ping(probe, "c"), NO_REPLY);
    assert_int_equal(probe_counted(probe, "right:3", SIM_XMIT_CONSTRAINT_ERRORS), 1);

    struct notice notice;
    assert_true(probe_trap(probe, 2 * SECOND, &notice));
    assert_int_equal(notice_trap_number(&notice), TRAP_SWITCH_BAD_P_KEY);
    assert_int_equal(trap_switch_p_key_port(notice_switch_p_key(&notice)), 3);
}

static void pkey_tables_end_at_their_capacity(void **state)
{
    struct probe *probe = probe_of(state);
    struct pkey_table table;
    memset(&table, 0x11, sizeof table);
    assert_int_equal(SMP_SET(probe, "0,1", ATTR_PKEY_TABLE, 0, &table), 0);
    assert_int_equal(pkey_table_p_key(&table, 7), 0x1111);
    assert_int_equal(pkey_table_p_key(&table, 8), 0);
    assert_int_equal(SMP_SET(probe, "0", ATTR_PKEY_TABLE, 3, &table), 0);
    assert_int_equal(sim_pkey(probe->rig->sim, rig_port(probe->rig, "a"), 96), 0x1111);
    assert_int_equal(sim_pkey(probe->rig->sim, rig_port(probe->rig, "a"), 0), PKEY_DEFAULT);
    assert_int_equal(SMP_GET(probe, "0", ATTR_PKEY_TABLE, 4, &table), STATUS_BAD_VALUE);
    assert_int_equal(SMP_GET(probe, "0,1", ATTR_PKEY_TABLE, 1 << 16 | 1, &table), STATUS_BAD_VALUE);
    assert_int_equal(SMP_GET(probe, "0,1", ATTR_PKEY_TABLE, 21 << 16, &table), STATUS_BAD_VALUE);
}

static void a_service_level_mapped_to_no_lane_is_dropped(void **state)
{
    struct probe *probe = probe_of(state);
    struct sl_to_vl lanes = {0};
    sl_to_vl_set_vl(&lanes, 5, 15);
    assert_int_equal(SMP_SET(probe, "left", ATTR_SL_TO_VL, 2 << 8 | 3, &lanes), 0);
    probe->address.sl = 5;
    assert_int_equal(ping(probe, "c"), 0);
    assert_int_equal(SMP_SET(probe, "left", ATTR_SL_TO_VL, 1 << 17 | 3, &lanes), 0);
    assert_int_equal(ping(probe, "c"), NO_REPLY);
    assert_int_equal(ping(probe, "b"), 0);
    assert_int_equal(probe_counted(probe, "left:1", SIM_VL_MAPPING_ERRORS), 1);
    assert_int_equal(SMP_SET(probe, "left", ATTR_SL_TO_VL, 3 << 16, &lanes), 0);
    assert_int_equal(sim_lane(probe->rig->sim, rig_port(probe->rig, "left:20"), 7, 5), 15);
    assert_int_equal(SMP_GET(probe, "left", ATTR_SL_TO_VL, 3 << 16, &lanes), STATUS_BAD_VALUE);
}

static void arbitration_keeps_as_many_entries_as_the_port_has(void **state)
{
    struct probe *probe = probe_of(state);
    struct vl_arbitration table;
    memset(&table, 3, sizeof table);
    assert_int_equal(SMP_SET(probe, "0,1", ATTR_VL_ARBITRATION, 3 << 16 | 2, &table), 0);
    assert_int_equal(vl_weight_weight(vl_arbitration_entry(&table, 7)), 3);
    assert_int_equal(vl_weight_weight(vl_arbitration_entry(&table, 8)), 0);
    assert_int_equal(SMP_GET(probe, "0,1", ATTR_VL_ARBITRATION, 1 << 16 | 2, &table), 0);
    assert_int_equal(vl_weight_weight(vl_arbitration_entry(&table, 0)), 0);
    assert_int_equal(SMP_GET(probe, "0,1", ATTR_VL_ARBITRATION, 2 << 16 | 2, &table),
                     STATUS_BAD_VALUE);
    assert_int_equal(SMP_GET(probe, "0,1,3", ATTR_VL_ARBITRATION, 1 << 16, &table),
                     STATUS_BAD_VALUE);
}

static void a_port_answers_to_the_guids_that_it_was_given(void **state)
{
    struct probe *probe = probe_of(state);
    probe->address.has_grh = true;
    gid_set_guid((struct gid *)probe->address.gid, 0xa11a5);
    assert_int_equal(ping(probe, "c"), NO_REPLY);

    struct guid_info block = {0};
    guid_info_set_guid(&block, 0, 0xbad);
    guid_info_set_guid(&block, 3, 0xa11a5);
    probe->address.has_grh = false;
    assert_int_equal(SMP_SET(probe, "c", ATTR_GUID_INFO, 0, &block), 0);
    assert_int_equal(guid_info_guid(&block, 0), 0x31);
    assert_int_equal(SMP_GET(probe, "c", ATTR_GUID_INFO, 4, &block), STATUS_BAD_VALUE);
    probe->address.has_grh = true;
    assert_int_equal(ping(probe, "c"), 0);
}

static void a_reboot_forgets_every_setting(void **state)
{
    struct probe *probe = probe_of(state);
    struct led_info led = {{0x80}};
    assert_int_equal(SMP_SET(probe, "right", ATTR_LED_INFO, 0, &led), 0);
    assert_true(led_info_led_mask(&led));
    set_pkeys(probe, "right", 1, 0x8005, 0);
    probe_fault(probe, "errors right:1 symbol_errors=4");
    probe_fault(probe, "off right");
    assert_int_equal(SMP_GET(probe, "0,1,3", ATTR_LED_INFO, 0, &led), NO_REPLY);

    probe_fault(probe, "on right");
    assert_int_equal(SMP_GET(probe, "0,1,3", ATTR_LED_INFO, 0, &led), 0);
    assert_false(led_info_led_mask(&led));
    assert_int_equal(probe_lid(probe, "right"), 0);
    assert_int_equal(sim_route(probe->rig->sim, rig_node(probe->rig, "right"), 1), NO_ROUTE);
    assert_int_equal(sim_pkey(probe->rig->sim, rig_port(probe->rig, "right:1"), 0), PKEY_DEFAULT);
    assert_int_equal(probe_counted(probe, "right:1", SIM_SYMBOL_ERRORS), 0);
    assert_int_equal(probe_counted(probe, "c", SIM_LINK_DOWNED), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UP_TEST(lid_routes_follow_the_tables),
        UP_TEST(only_smps_cross_a_link_that_is_not_active),
        COLD_TEST(forwarding_tables_end_at_their_capacity),
        UP_TEST(end_ports_want_a_shared_partition_with_one_full_member),
        UP_TEST(switches_enforce_partitions_when_told),
        COLD_TEST(pkey_tables_end_at_their_capacity),
        UP_TEST(a_service_level_mapped_to_no_lane_is_dropped),
        COLD_TEST(arbitration_keeps_as_many_entries_as_the_port_has),
        UP_TEST(a_port_answers_to_the_guids_that_it_was_given),
        UP_TEST(a_reboot_forgets_every_setting),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
