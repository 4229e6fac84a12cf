/* Faults, timing and taps. */
#include <stdio.h>

#include "base/random.h"
#include "sim/fault_words.h"
#include "sim/tap.h"
#include "support/probe.h"

static int ask(struct probe *probe, const char *target)
{
    struct node_info info = {0};
    return SMP_GET(probe, target, ATTR_NODE_INFO, 0, &info);
}

static enum port_state state_at(const struct probe *probe, const char *name)
{
    return port_info_port_state(probe_peek(probe, name));
}

static void a_link_flaps_as_often_as_asked_or_until_it_is_cut(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "flap left:3 times=4 period=100ms");
    assert_int_equal(state_at(probe, "right:3"), PORT_DOWN);
    rig_run(probe->rig, 10 * SECOND);
    assert_int_equal(state_at(probe, "right:3"), PORT_INIT);
    assert_int_equal(probe_counted(probe, "right:3", SIM_LINK_DOWNED), 4);

    probe_fault(probe, "flap c times=0");
    rig_run(probe->rig, 9900 * MILLISECOND);
    probe_fault(probe, "plug right:1");
    rig_run(probe->rig, 10 * SECOND);
    assert_int_equal(probe_counted(probe, "c", SIM_LINK_DOWNED), 10);
    assert_int_equal(state_at(probe, "c"), PORT_INIT);
}

static void a_bad_cable_takes_its_limits_along_when_swapped(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "degrade right:1 1X sdr");
    assert_int_equal(port_info_link_width_active(probe_peek(probe, "c")), WIDTH_1X);
    assert_int_equal(link_speed_active(probe_peek(probe, "c"), probe_peek(probe, "c")), SPEED_SDR);

    probe_fault(probe, "swap right:1 left:2");
    assert_int_equal(sim_cable(probe->rig->sim, rig_port(probe->rig, "c")),
                     rig_port(probe->rig, "left:2"));
    assert_int_equal(port_info_link_width_active(probe_peek(probe, "left:2")), WIDTH_1X);
    assert_int_equal(port_info_link_width_active(probe_peek(probe, "right:1")), WIDTH_4X);

    probe_fault(probe, "swap left:2 left:9");
    probe_fault(probe, "degrade c 4x EDR");
    assert_int_equal(state_at(probe, "left:2"), PORT_DOWN);
    assert_int_equal(port_info_link_width_active(probe_peek(probe, "left:9")), WIDTH_4X);
    assert_int_equal(ask(probe, "0,1,9"), 0);
}

static void a_mute_switch_still_forwards(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "mute right");
    assert_int_equal(ask(probe, "right"), NO_REPLY);
    assert_int_equal(ask(probe, "c"), 0);
    probe_fault(probe, "cut c");
    assert_false(probe_trap(probe, 5 * SECOND, &(struct notice){0}));
    probe_fault(probe, "unmute right");
    assert_int_equal(ask(probe, "right"), 0);
}

static void thresholds_and_new_names_are_trapped(void **state)
{
    struct probe *probe = probe_of(state);
    struct notice notice;
    probe_fault(probe, "errors right:2 ExcessiveBufferOverrunErrors=1");
    assert_true(probe_trap(probe, 0, &notice));
    assert_int_equal(notice_trap_number(&notice), TRAP_BUFFER_OVERRUN);
    assert_int_equal(trap_threshold_port(notice_threshold(&notice)), 2);
    probe_repress(probe);

    probe_fault(probe, "rename c 'node 7'");
    probe_fault(probe, "storage c");
    assert_true(probe_trap(probe, 0, &notice));
    assert_int_equal(trap_local_change_change_flags(notice_local_change(&notice)),
                     CHANGED_DESCRIPTION);
    struct node_description text = {0};
    assert_int_equal(SMP_GET(probe, "c", ATTR_NODE_DESCRIPTION, 0, &text), 0);
    assert_string_equal((char *)text.bytes, "node 7");
}

static void a_lid_names_the_port_that_holds_it_now(void **state)
{
    struct probe *probe = probe_of(state);
    char line[32];
    snprintf(line, sizeof line, "cut %u:2", probe_lid(probe, "right"));
    probe_fault(probe, line);
    assert_int_equal(state_at(probe, "d:1"), PORT_DOWN);
    assert_int_equal(state_at(probe, "d:2"), PORT_ACTIVE);
}

static void bad_words_are_refused_and_change_nothing(void **state)
{
    struct probe *probe = probe_of(state);
    const char *cases[][2] = {
        {"", "no fault ''"},
        {"degarde left:1 1x", "did you mean 'degrade'"},
        {"cut", "usage: cut PORT"},
        {"cut left", "from :1 to :20"},
        {"cut left:9", "has no cable"},
        {"cut lefr:1", "left"},
        {"cut 'left:1", "quote"},
        {"degrade left:1 1x 3x", "'3x' is no width"},
        {"swap left:1 left:1", "two different"},
        {"errors left:1 symbol_errors=1 symbol_error=1", "did you mean 'symbol_errors'"},
        {"errors left:1 symbol_errors=-1", "count or a rate"},
        {"errors left:1 symbol_errors=inf/s", "count or a rate"},
        {"errors left:1 symbol_errors", "NAME=VALUE"},
        {"flap left:1 period=0", "at least 1ms"},
        {"flap left:1 time=2", "did you mean 'times'"},
        {"loss 101", "0 to 100"},
        {"loss nan", "0 to 100"},
        {"delay 5 2days", "no time"},
        {"storage left", "no host"},
        {"traffic many-to-one", "needs the host"},
        {"traffic uniform sl=16", "0 to 15"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct error error;
        assert_false(sim_fault_line(probe->rig->sim, cases[i][0], NULL, &error));
        assert_int_equal(error.kind, ERROR_INPUT);
        assert_contains(error.text, cases[i][1]);
    }
    assert_int_equal(state_at(probe, "left:1"), PORT_ACTIVE);
    assert_int_equal(probe_counted(probe, "left:1", SIM_SYMBOL_ERRORS), 0);
}

static void loss_strikes_at_each_hop_in_both_directions(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "loss 10%");
    unsigned answered = 0;
    for (unsigned i = 0; i < 4000; i++)
        answered += ask(probe, "0,1,3,1") == 0;
    /* Six crossings leave 53.1%. */
    assert_in_range(answered, 2125 - 130, 2125 + 130);
    assert_int_equal(sim_totals(probe->rig->sim)->lost, 4000 - answered);
    assert_in_range(probe_counted(probe, "left:1", SIM_RCV_ERRORS), 400 - 80, 400 + 80);
}

static void a_busy_agent_drops_what_its_queue_cannot_hold(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "timing latency=1us service=100us queue=3");
    uint64_t start = probe->rig->now;
    assert_int_equal(ask(probe, "0,1,3"), 0);
    assert_int_equal(probe->rig->now - start, 104 * MICROSECOND);

    struct smp request = *(struct smp *)probe->reply;
    mad_set_method(smp_edit_header(&request), METHOD_GET);
    mad_set_status(smp_edit_header(&request), 0);
    struct datagram datagram = {{.lid = LID_PERMISSIVE}, smp_header(&request), MAD_SIZE, false};
    for (unsigned i = 0; i < 10; i++) {
        mad_set_tid(smp_edit_header(&request), 100 + i);
        assert_int_equal(probe->port->ops->send(probe->port, &datagram, 10), 0);
    }
    rig_run(probe->rig, MILLISECOND);
    unsigned replies = 0;
    while (probe->port->ops->receive(probe->port, &datagram))
        replies++;
    assert_int_equal(replies, 1 + 3);
    assert_int_equal(probe_counted(probe, "right:3", SIM_VL15_DROPPED), 6);
}

static void a_duplicate_executes_twice_and_a_delay_is_bounded(void **state)
{
    struct probe *probe = probe_of(state);
    probe_fault(probe, "duplicate 100");
    probe_fault(probe, "delay 100 5ms");
    uint64_t start = probe->rig->now;
    assert_int_equal(ask(probe, "0,1"), 0);
    assert_in_range(probe->rig->now - start, 1, 10 * MILLISECOND);
    rig_run(probe->rig, SECOND);
    assert_int_equal(sim_totals(probe->rig->sim)->gets, 2);
}

struct watched {
    unsigned count;
    uint64_t digest;
    struct sim_sighting last;
    uint8_t hop_pointer;
};

static void watch(void *context, const struct sim_sighting *sighting)
{
    struct watched *watched = context;
    watched->count++;
    watched->last = *sighting;
    watched->hop_pointer = mad_hop_pointer(sighting->mad);
    watched->digest = hash64(watched->digest ^ sighting->time ^ mad_modifier(sighting->mad));
}

static void taps_see_each_packet_once_or_at_one_port(void **state)
{
    struct probe *probe = probe_of(state);
    struct watched all = {0}, arriving = {0};
    const struct sim_tap taps[] = {
        {NONE, false, false, watch, &all},
        {rig_port(probe->rig, "right:3"), false, true, watch, &arriving},
    };
    sim_add_tap(probe->rig->sim, &taps[0]);
    sim_add_tap(probe->rig->sim, &taps[1]);
    assert_int_equal(ask(probe, "0,1,3,1") | ask(probe, "b") | ask(probe, "0"), 0);
    assert_int_equal(all.count, 4);
    assert_int_equal(all.last.slid, probe_lid(probe, "b"));
    assert_int_equal(arriving.count, 1);
    assert_int_equal(arriving.hop_pointer, 2);
    assert_int_equal(arriving.last.vl, 15);
    assert_int_equal(arriving.last.dlid, LID_PERMISSIVE);

    sim_remove_tap(probe->rig->sim, &taps[0]);
    struct port_info data = {0};
    assert_int_equal(PROBE(probe, CLASS_PERF, METHOD_GET, "c", ATTR_CLASS_PORT_INFO, 0, &data), 0);
    assert_int_equal(all.count, 4);
    assert_int_equal(arriving.last.q_key, QP1_Q_KEY);
    assert_int_equal(arriving.last.pkey, PKEY_DEFAULT);
}

static uint64_t history_of(uint64_t seed)
{
    struct rig rig;
    struct watched watched = {0};
    const struct sim_tap tap = {NONE, false, false, watch, &watched};
    rig_load(&rig, "fattree2:4");
    rig_power_on(&rig, (struct sim_options){.seed = seed});
    sim_add_tap(rig.sim, &tap);
    const char *lines[] = {"loss 2", "duplicate 5", "delay 10", "flap leaf01:3 times=5", "traffic"};
    struct error error;
    for (size_t i = 0; i < COUNT_OF(lines); i++)
        assert_ok(sim_fault_line(rig.sim, lines[i], NULL, &error), error);
    rig_start(&rig, NULL, MANAGER_DEFAULTS);
    rig_run(&rig, 20 * SECOND);
    watched.digest ^= sim_counted(rig.sim, rig_port(&rig, "spine00:1"), SIM_RCV_DATA);
    rig_close(&rig);
    return watched.digest;
}

static void a_seed_replays_everything(void **state)
{
    (void)state;
    assert_int_equal(history_of(1), history_of(1));
    assert_int_not_equal(history_of(1), history_of(2));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        COLD_TEST(a_link_flaps_as_often_as_asked_or_until_it_is_cut),
        COLD_TEST(a_bad_cable_takes_its_limits_along_when_swapped),
        UP_TEST(a_mute_switch_still_forwards),
        UP_TEST(thresholds_and_new_names_are_trapped),
        UP_TEST(a_lid_names_the_port_that_holds_it_now),
        UP_TEST(bad_words_are_refused_and_change_nothing),
        COLD_TEST(loss_strikes_at_each_hop_in_both_directions),
        COLD_TEST(a_busy_agent_drops_what_its_queue_cannot_hold),
        COLD_TEST(a_duplicate_executes_twice_and_a_delay_is_bounded),
        UP_TEST(taps_see_each_packet_once_or_at_one_port),
        cmocka_unit_test(a_seed_replays_everything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
