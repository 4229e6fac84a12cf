/* Counters, flows, congestion control and device management. */
#include "base/random.h"
#include "sim/traffic.h"
#include "support/probe.h"
#include "wire/congestion.h"
#include "wire/device.h"
#include "wire/perf.h"

/* Each second, on a full 4X EDR link. */
#define LINK_WORDS (UINT64_C(100000000000) / 32)
#define TICKS (SECOND / SIM_TICK)

#define assert_near(value, wanted) assert_in_range(value, (wanted)*0.999, (wanted)*1.001)

#define PERF(probe, method, target, attribute, data) \
    PROBE(probe, CLASS_PERF, method, target, attribute, 0, data)
#define CC(probe, method, ...) PROBE(probe, CLASS_CONGESTION, method, __VA_ARGS__)
#define DEVICE(probe, method, ...) PROBE(probe, CLASS_DEVICE, method, __VA_ARGS__)

/* With anything to reset, it is a Set. */
static struct port_counters basic(struct probe *probe, const char *target, unsigned number,
                                  unsigned to_reset)
{
    struct port_counters counters = {0};
    port_counters_set_port_select(&counters, number);
    port_counters_set_counter_select(&counters, to_reset);
    port_counters_set_counter_select2(&counters, to_reset >> 16);
    assert_int_equal(
        PERF(probe, to_reset ? METHOD_SET : METHOD_GET, target, ATTR_PORT_COUNTERS, &counters), 0);
    return counters;
}

static struct port_counters_ext extended(struct probe *probe, const char *target, unsigned number)
{
    struct port_counters_ext counters = {0};
    port_counters_ext_set_port_select(&counters, number);
    assert_int_equal(PERF(probe, METHOD_GET, target, ATTR_PORT_COUNTERS_EXT, &counters), 0);
    return counters;
}

static void counters_stick_at_all_ones_until_they_are_reset(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "errors left:9 symbol_errors=70000 link_downed=300 xmit_wait=5e9/s "
                       "local_link_integrity_errors=16 qp1_dropped=2");
    rig_run(probe->rig, SECOND);
    struct port_counters counters = basic(probe, "left", 9, 0);
    assert_int_equal(port_counters_symbol_errors(&counters), UINT16_MAX);
    assert_int_equal(port_counters_link_downed(&counters), UINT8_MAX);
    assert_int_equal(port_counters_local_link_integrity_errors(&counters), 15);
    assert_int_equal(port_counters_excessive_buffer_overrun_errors(&counters), 0);
    assert_int_equal(port_counters_xmit_wait(&counters), UINT32_MAX);

    basic(probe, "left", 9, 1 << 16 | 1);
    probe_fault(probe, "errors left:9 symbol_errors=3");
    counters = basic(probe, "left", 9, 0);
    assert_int_equal(port_counters_symbol_errors(&counters), 3);
    assert_int_equal(port_counters_link_downed(&counters), UINT8_MAX);
    assert_int_equal(port_counters_xmit_wait(&counters), 0);
    assert_int_equal(port_counters_qp1_dropped(&counters), 2);

    struct port_counters_ext wide = extended(probe, "left", 9);
    assert_int_equal(port_counters_ext_symbol_errors(&wide), 70003);
    assert_int_equal(port_counters_ext_xmit_wait(&wide), 5000000000);
}

static void datagrams_are_counted_at_both_ends_and_across_a_cut(void **state)
{
    struct probe *probe = probe_of(state);
    basic(probe, "left", 2, UINT16_MAX);
    for (unsigned i = 0; i < 5; i++)
        basic(probe, "b", 0, 0);
    probe_fault(probe, "cut b");
    struct port_counters counters = basic(probe, "left", 2, 0);
    assert_int_equal(port_counters_xmit_pkts(&counters), 5);
    assert_int_equal(port_counters_rcv_data(&counters), 5 * 72);
    assert_int_equal(port_counters_link_downed(&counters), 1);
    assert_int_equal(probe_counted(probe, "b", SIM_RCV_PKTS),
                     probe_counted(probe, "left:2", SIM_XMIT_PKTS));
}

static void only_switches_sum_all_their_ports(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "errors left:1 malformed_packet_errors=2");
    probe_fault(probe, "errors left:20 rcv_errors=5");
    struct port_counters counters = basic(probe, "left", PERF_ALL_PORTS, 0);
    assert_int_equal(port_counters_rcv_errors(&counters), 7);
    assert_int_equal(PERF(probe, METHOD_GET, "c", ATTR_PORT_COUNTERS, &counters), STATUS_BAD_VALUE);
    basic(probe, "left", PERF_ALL_PORTS, UINT16_MAX);
    counters = basic(probe, "left", 20, 0);
    assert_int_equal(port_counters_rcv_errors(&counters), 0);
}

static void lesser_hardware_shows_junk_where_it_counts_nothing(void **state)
{
    struct probe *probe = probe_of(state);
    struct port_counters_ext wide = extended(probe, "b", 1);
    assert_int_not_equal(port_counters_ext_symbol_errors(&wide), 0);
    sim_limit_counters(probe->rig->sim, rig_node(probe->rig, "b"), 0, 0);
    struct port_counters counters = basic(probe, "b", 1, 0);
    assert_int_not_equal(port_counters_xmit_wait(&counters), 0);
    assert_int_equal(PERF(probe, METHOD_GET, "b", ATTR_PORT_COUNTERS_EXT, &wide),
                     STATUS_BAD_ATTRIBUTE);
}

static void a_sample_counts_its_interval_alone(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "errors left:9 xmit_data=1000/s rcv_pkts=10/s");
    struct samples_control control = {0};
    samples_control_set_port_select(&control, 9);
    samples_control_set_sample_start(&control, TICKS);
    samples_control_set_sample_interval(&control, 2 * TICKS);
    samples_control_set_tag(&control, 77);
    samples_control_set_counter_select(&control, 0, SAMPLE_RCV_PKTS);
    samples_control_set_counter_select(&control, 1, SAMPLE_XMIT_DATA);
    assert_int_equal(PERF(probe, METHOD_SET, "left", ATTR_SAMPLES_CONTROL, &control), 0);
    assert_int_equal(samples_control_sample_status(&control), 1);

    struct samples_result result = {0};
    for (unsigned status = 2; status <= 4; status += 2) {
        rig_run(probe->rig, 2 * SECOND);
        assert_int_equal(PERF(probe, METHOD_GET, "left", ATTR_SAMPLES_RESULT, &result), 0);
        assert_int_equal(samples_result_sample_status(&result), status % 4);
    }
    assert_int_equal(samples_result_tag(&result), 77);
    assert_int_equal(samples_result_counter(&result, 0), 20);
    assert_int_equal(samples_result_counter(&result, 1), 2000);
}

static void flows_share_the_narrowest_link_and_wait_before_it(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "traffic many-to-one c load=100 for=1s");
    rig_run(probe->rig, 5 * SECOND);

    /* Three hosts offer a full link each, and `b` a QDR link's 32%. */
    assert_near(probe_counted(probe, "c", SIM_RCV_DATA), LINK_WORDS);
    assert_near(probe_counted(probe, "a", SIM_XMIT_DATA), LINK_WORDS / 3.32);
    assert_near(probe_counted(probe, "right:1", SIM_TIME_CONGESTED), TICKS);
    assert_int_equal(probe_counted(probe, "right:1", SIM_XMIT_WAIT), 0);
    assert_near(probe_counted(probe, "a", SIM_XMIT_WAIT), TICKS * (1 - 1 / 3.32));
    assert_near(probe_counted(probe, "left:3", SIM_XMIT_WAIT), TICKS / 3.32);
    assert_int_equal(probe_counted(probe, "right:3", SIM_XMIT_WAIT), 0);
    assert_int_equal(probe_counted(probe, "c", SIM_FECN_PKTS), 0);
}

static void flows_follow_the_fabric_as_it_changes(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "traffic many-to-one c load=10");
    rig_run(probe->rig, SECOND);
    probe_fault(probe, "cut left:3");
    rig_run(probe->rig, SECOND);
    assert_near(probe_counted(probe, "c", SIM_RCV_DATA), LINK_WORDS * (0.332 + 0.1));
    assert_near(probe_counted(probe, "left:3", SIM_INACTIVE_DISCARDS), LINK_WORDS * 0.232 / 512);
    assert_int_equal(probe_counted(probe, "a", SIM_XMIT_WAIT), 0);
}

static void every_pattern_arrives_on_a_routed_fabric(void **state)
{
    struct sim *sim = probe_of(state)->rig->sim;
    struct sim_traffic traffic = {.pattern = SIM_UNIFORM, .load = 1};
    assert_int_equal(sim_start_traffic(sim, &traffic).arriving, 5);
    traffic.pattern = SIM_ALL_TO_ALL;
    struct sim_flow_totals totals = sim_start_traffic(sim, &traffic);
    assert_int_equal(totals.arriving, 5 * 4);
    assert_int_equal(totals.congested_ports, 0);
    assert_near(totals.bytes_per_second, 4 * LINK_WORDS * 0.0432);
}

static void congestion_control_marks_and_slows_the_sources_that_heed_it(void **state)
{
    struct probe *probe = probe_of(state);
    struct switch_congestion marking = {0};
    switch_congestion_set_control_map(&marking, 0x14);
    switch_congestion_set_threshold(&marking, 15);
    switch_congestion_set_marking_rate(&marking, 9);
    assert_int_equal(CC(probe, METHOD_SET, "right", ATTR_SWITCH_CONGESTION, 0, &marking), 0);
    assert_int_equal(CC(probe, METHOD_SET, "c", ATTR_SWITCH_CONGESTION, 0, &marking),
                     STATUS_BAD_ATTRIBUTE);
    struct ca_congestion heeding = {0};
    ca_congestion_set_control_map(&heeding, 1);
    sl_congestion_set_ccti_increase(ca_congestion_edit_sl(&heeding, 0), 1);
    assert_int_equal(CC(probe, METHOD_SET, "a", ATTR_CA_CONGESTION, 0, &heeding), 0);
    struct congestion_table delays = {0};
    congestion_table_set_ccti_limit(&delays, 127);
    assert_int_equal(CC(probe, METHOD_SET, "a", ATTR_CONGESTION_TABLE, 1, &delays), 0);
    assert_int_equal(CC(probe, METHOD_SET, "a", ATTR_CONGESTION_TABLE, 2, &delays),
                     STATUS_BAD_VALUE);

    probe_fault(probe, "traffic many-to-one c load=100");
    rig_run(probe->rig, SECOND);
    assert_near(probe_counted(probe, "c", SIM_FECN_PKTS), LINK_WORDS / 5120.0);
    assert_near(probe_counted(probe, "a", SIM_BECN_PKTS), LINK_WORDS / 5120.0 / 3.32);
    assert_int_equal(probe_counted(probe, "a", SIM_XMIT_WAIT), 0);
    assert_int_not_equal(probe_counted(probe, "b", SIM_XMIT_WAIT), 0);

    const struct congestion_log *log = (const void *)congestion_mad_log_data((void *)probe->reply);
    assert_int_equal(CC(probe, METHOD_GET, "right", ATTR_CONGESTION_LOG, 0, &delays), 0);
    assert_int_equal(switch_log_event_count(congestion_log_of_switch(log)), 4);
    assert_int_equal(switch_log_port_map(congestion_log_of_switch(log))[31], 1 << 1);
    assert_int_equal(CC(probe, METHOD_GET, "a", ATTR_CONGESTION_LOG, 0, &delays), 0);
    assert_int_equal(ca_log_event_remote_lid(ca_log_event(congestion_log_of_ca(log), 0)),
                     probe_lid(probe, "c"));
}

static void the_congestion_key_is_guarded_and_leased(void **state)
{
    struct probe *probe = probe_of(state);
    struct class_port_info traps = {0};
    class_port_info_set_trap_lid(&traps, probe_lid(probe, "a"));
    class_port_info_set_trap_qp(&traps, 1);
    class_port_info_set_trap_p_key(&traps, PKEY_DEFAULT);
    assert_int_equal(CC(probe, METHOD_SET, "c", ATTR_CLASS_PORT_INFO, 0, &traps), 0);
    struct congestion_key_info key = {0};
    congestion_key_info_set_cc_key(&key, 0xcc);
    congestion_key_info_set_protect_bit(&key, 1);
    congestion_key_info_set_lease_period(&key, 5);
    assert_int_equal(CC(probe, METHOD_SET, "c", ATTR_CONGESTION_KEY_INFO, 0, &key), 0);

    probe->key = 9;
    assert_int_equal(CC(probe, METHOD_GET, "c", ATTR_CONGESTION_KEY_INFO, 0, &key), NO_REPLY);
    rig_run(probe->rig, 5 * SECOND);
    assert_int_equal(CC(probe, METHOD_GET, "c", ATTR_CONGESTION_KEY_INFO, 0, &key), 0);
    assert_int_equal(congestion_key_info_violations(&key), 1);

    struct probe other;
    probe_open(&other, probe->rig, "b");
    assert_int_equal(CC(&other, METHOD_SET, "c", ATTR_CONGESTION_KEY_INFO, 0, &key), NO_REPLY);
    probe_close(&other);
    struct notice notice;
    assert_true(probe_trap(probe, 0, &notice));
    assert_int_equal(trap_cc_key_lid(notice_cc_key(&notice)), probe_lid(probe, "b"));
}

static void a_storage_target_announces_and_describes_itself(void **state)
{
    struct probe *probe = probe_of(state);
    struct io_unit_info unit = {0};
    assert_int_equal(DEVICE(probe, METHOD_GET, "c", ATTR_IO_UNIT_INFO, 0, &unit),
                     STATUS_BAD_ATTRIBUTE);
    probe_fault(probe, "storage c");
    struct notice notice;
    assert_true(probe_trap(probe, 0, &notice));
    assert_true(trap_local_change_capability_mask(notice_local_change(&notice)) &
                CAP_DEVICE_MANAGEMENT);

    assert_int_equal(DEVICE(probe, METHOD_GET, "c", ATTR_IO_UNIT_INFO, 0, &unit), 0);
    assert_int_equal(io_unit_info_controller_list(&unit, 0), IO_SLOT_FILLED);
    struct service_entry entry = {0};
    assert_int_equal(DEVICE(probe, METHOD_GET, "c", ATTR_SERVICE_ENTRIES, 1 << 16, &entry), 0);
    assert_string_equal((const char *)service_entry_name(&entry), "SRP.T10:0000000000000030");
    assert_int_equal(DEVICE(probe, METHOD_GET, "c", ATTR_IO_CONTROLLER, 2, &unit),
                     DEVICE_STATUS_NO_CONTROLLER);
    assert_int_equal(DEVICE(probe, METHOD_SET, "c", ATTR_TEST_DEVICE_ONCE, 1, &unit), 0);
    assert_int_equal(DEVICE(probe, METHOD_GET, "c", ATTR_DIAG_CODE, 17, &unit), STATUS_BAD_VALUE);
}

/* The sanitizers are the judges here. */
static void random_requests_get_a_known_status_or_none(void **state)
{
    struct probe *probe = probe_of(state);
    static const uint8_t classes[] = {CLASS_PERF, CLASS_CONGESTION, CLASS_DEVICE, CLASS_SMP_LID};
    const char *targets[] = {"left", "right", "c", "d:2", "gate"};
    struct random random = {1};
    probe_fault(probe, "storage c");
    probe_fault(probe, "traffic all-to-all load=100");
    unsigned answered = 0;
    for (unsigned i = 0; i < 40000; i++) {
        uint8_t data[PERF_DATA_SIZE] = {0};
        for (unsigned count = random_below(&random, 40); count > 0; count--)
            data[random_below(&random, sizeof data)] = (uint8_t)random_next(&random);
        uint64_t bits = random_next(&random);
        uint32_t modifier = (uint32_t)(bits & bits >> 32 & 0x1003071f);
        int status = PROBE(probe, classes[random_below(&random, i < 20000 ? 3 : 4)],
                           METHOD_GET + random_below(&random, 2),
                           targets[random_below(&random, COUNT_OF(targets))],
                           0x10 + random_below(&random, 0x28), i % 2 * modifier, &data);
        answered += status == 0;
        assert_true(status <= 0 || status == STATUS_BAD_ATTRIBUTE || status == STATUS_BAD_VALUE ||
                    status == DEVICE_STATUS_NO_SERVICES || status == DEVICE_STATUS_NO_CONTROLLER);
    }
    assert_true(answered > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        UP_TEST(counters_stick_at_all_ones_until_they_are_reset),
        UP_TEST(datagrams_are_counted_at_both_ends_and_across_a_cut),
        UP_TEST(only_switches_sum_all_their_ports),
        UP_TEST(lesser_hardware_shows_junk_where_it_counts_nothing),
        UP_TEST(a_sample_counts_its_interval_alone),
        UP_TEST(flows_share_the_narrowest_link_and_wait_before_it),
        UP_TEST(flows_follow_the_fabric_as_it_changes),
        UP_TEST(every_pattern_arrives_on_a_routed_fabric),
        UP_TEST(congestion_control_marks_and_slows_the_sources_that_heed_it),
        UP_TEST(the_congestion_key_is_guarded_and_leased),
        UP_TEST(a_storage_target_announces_and_describes_itself),
        UP_TEST(random_requests_get_a_known_status_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
