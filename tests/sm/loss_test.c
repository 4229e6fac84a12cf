/* Lost packets and devices that misbehave. */
#include <malloc.h>

#include "support/route_support.h"
#include "support/site.h"

static bool has_finished(void *context)
{
    struct error error;
    return manager_finished(((struct rig_manager *)context)->manager, &error);
}

static void a_lossy_fabric_comes_up_in_time(void **state)
{
    (void)state;
    const struct {
        unsigned percent;
        unsigned seconds;
    } limits[] = {{1, 5}, {5, 20}, {20, 120}};
    for (uint64_t seed = 0; seed < 12; seed++) {
        struct rig rig;
        rig_load(&rig, "fattree2:24");
        rig_power_on(&rig, (struct sim_options){.seed = seed, .hop_latency = MICROSECOND});
        sim_set_loss(rig.sim, limits[seed % 3].percent);
        sim_set_duplication(rig.sim, seed % 2 ? 5 : 0);
        struct rig_manager *manager =
            rig_start(&rig, NULL, (struct manager_options){.mode = MANAGE_ONCE});
        assert_true(rig_run_until(&rig, has_finished, manager, limits[seed % 3].seconds * SECOND));
        assert_int_equal(manager_last_sweep(manager->manager)->result, SWEEP_UP);
        rig_assert_up(&rig, rig.fabric.origin);
        rig_close(&rig);
    }
}

static void slow_agents_with_shallow_queues_are_not_flooded(void **state)
{
    (void)state;
    struct rig rig;
    rig_load(&rig, "fattree3:8");
    rig_power_on(&rig, (struct sim_options){.hop_latency = MICROSECOND,
                                            .service_time = 5 * MILLISECOND,
                                            .vl15_queue = 2});
    rig_settle(&rig, rig_start(&rig, NULL, (struct manager_options){.mode = MANAGE_ONCE}));
    rig_assert_up(&rig, rig.fabric.origin);
    assert_true(sim_totals(rig.sim)->lost * 20 < sim_totals(rig.sim)->gets);
    rig_close(&rig);
}

static bool has_repaired(void *context)
{
    return manager_totals(((struct rig_manager *)context)->manager)->repairs > 0;
}

static void a_mute_host_and_a_trap_storm_do_not_hold_up_a_repair(void **state)
{
    struct site *site = *state;
    struct sim *sim = site->rig.sim;
    sim_mute(sim, rig_node(&site->rig, "node00009"), true);
    sim_cut(sim, rig_port(&site->rig, "node00009"));
    sim_plug(sim, rig_port(&site->rig, "node00009"));
    sim_flap(sim, site->other.index, 0, 20 * MILLISECOND);
    rig_run(&site->rig, 20 * SECOND + 300 * MILLISECOND);
    sim_cut(sim, rig_port(&site->rig, "pod01-leaf00:3"));
    assert_true(rig_run_until(&site->rig, has_repaired, site->manager, 2 * SECOND));

    sim_plug(sim, site->other.index);
    sim_mute(sim, rig_node(&site->rig, "node00009"), false);
    rig_run(&site->rig, 30 * SECOND);
    rig_assert_up(&site->rig, site->rig.fabric.origin);
}

static void a_switch_that_falls_silent_keeps_its_hosts(void **state)
{
    struct site *site = *state;
    uint64_t blocks = sim_totals(site->rig.sim)->table_sets;
    sim_mute(site->rig.sim, rig_node(&site->rig, "pod01-leaf01"), true);
    rig_run(&site->rig, 60 * SECOND);
    assert_contains(site->manager->log.bytes, "pod01-leaf01");
    assert_int_equal(sim_totals(site->rig.sim)->table_sets, blocks);
    rig_assert_up(&site->rig, site->rig.fabric.origin);
}

static size_t heap_after_cycles(struct site *site, struct random *random, unsigned cycles)
{
    struct sim *sim = site->rig.sim;
    for (unsigned cycle = 0; cycle < cycles; cycle++) {
        struct member_record record = numbered_join(&site->far, random_below(random, 1000));
        for (unsigned tries = 0;
             HOST_CALL(&site->far, METHOD_SET, ATTR_MEMBER_RECORD, MASK_CREATE, &record); tries++) {
            assert_true(tries < 20);
            rig_run(&site->rig, SECOND);
        }
        uint32_t port =
            cycle % 4 == 3 ? site->far.index
                           : port_index(&site->rig.fabric, random_trunk(&site->rig.fabric, random));
        sim_cut(sim, port);
        rig_run(&site->rig, 2 * SECOND);
        sim_plug(sim, port);
        rig_run(&site->rig, 2 * SECOND);
        buffer_free(&site->manager->log);
    }
    /* At rest, so that the same sweeps are held each time. */
    rig_run(&site->rig, 2 * 3600 * SECOND);
    buffer_free(&site->manager->log);
    return mallinfo2().uordblks;
}

/* AddressSanitizer keeps no such figure, and finds leaks by itself. */
static void memory_is_flat_over_ten_thousand_faults(void **state)
{
    struct random random = {0};
    if (!mallinfo2().uordblks)
        skip();
    /* The allocator's caches count as in use, and take this long to fill. */
    size_t early = heap_after_cycles(*state, &random, 3000);
    assert_in_range(heap_after_cycles(*state, &random, 10000), 0, early + early / 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lossy_fabric_comes_up_in_time),
        cmocka_unit_test(slow_agents_with_shallow_queues_are_not_flooded),
        SITE_TEST(a_mute_host_and_a_trap_storm_do_not_hold_up_a_repair),
        SITE_TEST(memory_is_flat_over_ten_thousand_faults),
        SITE_TEST(a_switch_that_falls_silent_keeps_its_hosts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
