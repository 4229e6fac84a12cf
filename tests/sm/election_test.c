/* Several managers on one fabric: who leads, how soon another takes over, and what it knows. */
#include <inttypes.h>
#include <sys/stat.h>

#include "support/site.h"

#define TAKEOVER_TIME (3 * SECOND)

static enum sm_state state_of(const struct rig_manager *manager)
{
    return manager_state(manager->manager);
}

static struct rig_manager *start_with(struct site *site, const char *host, unsigned priority,
                                      const char *more)
{
    struct rig_manager *manager =
        rig_start(&site->rig, host,
                  rig_options(&site->rig, MANAGE_ALWAYS, "sm_priority %u\n%s", priority, more));
    rig_run(&site->rig, 5 * SECOND);
    return manager;
}

static uint16_t join(struct host *host, uint32_t number)
{
    struct member_record record = numbered_join(host, number);
    assert_int_equal(HOST_CALL(host, METHOD_SET, ATTR_MEMBER_RECORD, MASK_CREATE, &record), 0);
    return member_record_mlid(&record);
}

/* The MLID of the group, by whichever manager the host is told to ask. */
static uint16_t find_group(struct host *host, uint32_t number)
{
    struct member_record record = numbered_join(host, number);
    return HOST_CALL(host, METHOD_GET, ATTR_MEMBER_RECORD, 1, &record)
               ? 0
               : member_record_mlid(&record);
}

static void the_better_manager_gets_the_fabric_with_its_groups(void **state)
{
    struct site *site = *state;
    struct rig_manager *first = start_with(site, "node00000", 3, "");
    uint16_t mlid = join(&site->far, 7);
    uint64_t blocks = sim_totals(site->rig.sim)->table_sets;
    struct rig_manager *worse = start_with(site, "node00004", 2, "");
    assert_int_equal(state_of(first), SM_MASTER);
    assert_contains(worse->log.bytes, "leaving the fabric to the manager on \"node00000");
    struct rig_manager *better = start_with(site, "node00010", 9, "");
    assert_int_equal(state_of(better), SM_MASTER);
    assert_int_equal(state_of(first), SM_STANDBY);
    assert_int_equal(state_of(worse), SM_STANDBY);
    assert_int_equal(find_group(&site->near, 7), mlid);
    assert_int_equal(sim_totals(site->rig.sim)->table_sets, blocks);
}

enum death { KILLED, POWERED_OFF, FROZEN, DEATHS };

static void a_standby_takes_over_in_three_seconds_and_loses_nothing(void **state)
{
    (void)state;
    for (enum death death = 0; death < DEATHS; death++) {
        struct site site;
        struct error error;
        site_open(&site);
        struct rig_manager *master = start_with(&site, "node00000", 3, "");
        struct rig_manager *standby = start_with(&site, "node00010", 2, "");
        assert_ok(rig_control(&site.rig, master,
                              (struct control){.verb = CONTROL_DRAIN, .what = "pod01-leaf00:3"},
                              NULL, &error),
                  error);
        join(&site.near, 1);
        uint16_t mlid = join(&site.far, 2);
        join(&site.other, 2);
        rig_run(&site.rig, SECOND);
        struct sim_totals before = *sim_totals(site.rig.sim);
        if (death == POWERED_OFF)
            sim_power(site.rig.sim, rig_node(&site.rig, "node00000"), false);
        if (death == FROZEN)
            master->stalled = true;
        else
            rig_kill(master);

        rig_run(&site.rig, TAKEOVER_TIME);
        assert_int_equal(state_of(standby), SM_MASTER);
        assert_int_equal(find_group(&site.near, 2), mlid);
        rig_run(&site.rig, 20 * SECOND);
        assert_true(multicast_arrives(&site.rig, mlid, site.far.index, site.other.index));
        assert_int_equal(sim_totals(site.rig.sim)->multicast_sets, before.multicast_sets);
        /* The one entry of a host that has gone is cleared, in each switch. */
        unsigned cleared = death == POWERED_OFF ? site.rig.fabric.switches.count : 0;
        assert_int_equal(sim_totals(site.rig.sim)->table_sets, before.table_sets + cleared);
        site_close(&site);
    }
}

static bool is_standby(void *manager)
{
    return state_of(manager) == SM_STANDBY;
}

static void a_stalled_master_sends_no_set_before_a_new_election(void **state)
{
    struct site *site = *state;
    struct rig_manager *old = start_with(site, "node00000", 3, "");
    struct rig_manager *standby = start_with(site, "node00010", 2, "");
    old->stalled = true;
    sim_cut(site->rig.sim, rig_port(&site->rig, "pod01-leaf00:3"));
    rig_run(&site->rig, 30 * SECOND);
    assert_int_equal(state_of(standby), SM_MASTER);
    uint64_t sets = sim_totals(site->rig.sim)->sets;
    old->stalled = false;
    assert_true(rig_run_until(&site->rig, is_standby, old, SECOND));
    assert_int_equal(sim_totals(site->rig.sim)->sets, sets);
    rig_run(&site->rig, 10 * SECOND);
    assert_int_equal(state_of(old), SM_MASTER);
    assert_int_equal(state_of(standby), SM_STANDBY);
}

static bool has_left_standby(void *manager)
{
    return state_of(manager) != SM_STANDBY;
}

static void a_lossy_day_brings_no_false_takeover(void **state)
{
    struct site *site = *state;
    struct rig_manager *master = start_with(site, "node00000", 3, "");
    struct rig_manager *standby = start_with(site, "node00010", 2, "");
    sim_set_loss(site->rig.sim, 5);
    assert_false(rig_run_until(&site->rig, has_left_standby, standby, LONG_RUN(86400) * SECOND));
    assert_int_equal(state_of(master), SM_MASTER);
    rig_assert_up(&site->rig, site->rig.fabric.origin);
}

static void two_fabrics_joined_by_a_cable_get_one_master_and_no_clash(void **state)
{
    struct site *site = *state;
    uint32_t uplinks[] = {rig_port(&site->rig, "pod03-leaf00:3"),
                          rig_port(&site->rig, "pod03-leaf00:4")};
    for (size_t i = 0; i < COUNT_OF(uplinks); i++)
        sim_cut(site->rig.sim, uplinks[i]);
    struct rig_manager *large = start_with(site, "node00000", 3, "");
    struct rig_manager *small = start_with(site, "node00012", 2, "");
    assert_int_equal(state_of(small), SM_MASTER);
    uint16_t lid = host_lid(&site->far);
    sim_plug(site->rig.sim, uplinks[0]);
    rig_run(&site->rig, 15 * SECOND);
    assert_int_equal(state_of(large), SM_MASTER);
    assert_int_equal(state_of(small), SM_STANDBY);
    rig_assert_up(&site->rig, site->rig.fabric.origin);
    assert_int_equal(host_lid(&site->far), lid);
    join(&site->other, 1);
}

static void a_manager_that_is_not_allowed_is_not_heeded(void **state)
{
    struct site *site = *state;
    char *allowed = alloc_printf("allowed_sm_guids %#" PRIx64,
                                 site->rig.fabric.ports.at[site->rig.fabric.origin].guid);
    struct rig_manager *master = start_with(site, "node00000", 0, allowed);
    struct rig_manager *stranger = start_with(site, "node00010", 15, "");
    free(allowed);
    rig_run(&site->rig, 60 * SECOND);
    assert_int_equal(state_of(master), SM_MASTER);
    assert_int_equal(state_of(stranger), SM_STANDBY);
    assert_contains(master->log.bytes, "is not heeded");
    assert_null(strstr(stranger->log.bytes, "has a copy"));
}

static char *secret_option(const char *name, char letter)
{
    char secret[41] = {0};
    memset(secret, letter, sizeof secret - 1);
    struct path path = scratch_file(name, secret);
    chmod(path.text, 0600);
    return alloc_printf("secret_file %s", path.text);
}

static void state_goes_only_to_a_standby_with_the_same_secret(void **state)
{
    struct site *site = *state;
    char *ours = secret_option("ours", 'a');
    char *theirs = secret_option("theirs", 'b');
    start_with(site, "node00000", 9, ours);
    assert_contains(start_with(site, "node00004", 1, ours)->log.bytes, "has a copy");
    assert_contains(start_with(site, "node00008", 1, theirs)->log.bytes,
                    "not have the same secret_file");
    assert_contains(start_with(site, "node00010", 1, "")->log.bytes,
                    "not have the same secret_file");
    free(ours);
    free(theirs);
}

static void a_standby_with_other_partitions_says_so_and_waits_for_a_reload(void **state)
{
    (void)state;
    for (unsigned can_compare = 0; can_compare < 2; can_compare++) {
        struct site site;
        struct store store;
        struct error error;
        char *secret = secret_option("secret", 'a');
        site_open(&site);
        site_start(&site, rig_options(&site.rig, MANAGE_ALWAYS,
                                      "sm_priority 9\npartition_config_file %s\n%s",
                                      site_tenants_file(&site).text, can_compare ? "" : secret));
        free(secret);
        struct manager_options options =
            rig_options(&site.rig, MANAGE_ALWAYS, "partition_config_file %s",
                        scratch_file("open.conf", "Default=0x7fff : ALL=full;").text);
        struct path config = scratch_path("opensm.conf");
        scratch_remove("state");
        assert_ok(store_open(&store, scratch_path("state").text, true, &error), error);
        options.source = &(struct policy_source){.config_file = config.text};
        options.store = &store;
        struct rig_manager *standby = rig_start(&site.rig, "node00010", options);
        rig_run(&site.rig, SECOND);
        assert_contains(standby->log.bytes, "until a reload");

        rig_kill(site.manager);
        rig_run(&site.rig, 30 * SECOND);
        rig_kill(standby);
        standby = rig_start(&site.rig, "node00010", options);
        rig_run(&site.rig, 30 * SECOND);
        assert_int_equal(state_of(standby), SM_MASTER);
        assert_int_equal(sim_pkey(site.rig.sim, site.far.index, 1), 0x8010);
        assert_ok(
            rig_control(&site.rig, standby, (struct control){.verb = CONTROL_RELOAD}, NULL, &error),
            error);
        assert_int_equal(sim_pkey(site.rig.sim, site.far.index, 1), 0);
        site_close(&site);
        store_close(&store);
    }
}

static void short_polling_does_not_make_a_master_doubt_itself(void **state)
{
    struct rig_manager *master =
        start_with(*state, "node00000", 0, "sminfo_polling_timeout 100\npolling_retry_number 2");
    assert_null(strstr(master->log.bytes, "stalled"));
}

static void the_managers_own_link_may_come_and_go(void **state)
{
    struct site *site = *state;
    uint16_t mlid = join(&site->far, 1);
    uint16_t lid = host_lid(&site->far);
    sim_cut(site->rig.sim, site->rig.fabric.origin);
    rig_run(&site->rig, 30 * SECOND);
    sim_plug(site->rig.sim, site->rig.fabric.origin);
    rig_run(&site->rig, 5 * SECOND);
    rig_assert_up(&site->rig, site->rig.fabric.origin);
    assert_int_equal(host_lid(&site->far), lid);
    assert_int_equal(find_group(&site->near, 1), mlid);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        COLD_SITE_TEST(the_better_manager_gets_the_fabric_with_its_groups),
        cmocka_unit_test(a_standby_takes_over_in_three_seconds_and_loses_nothing),
        COLD_SITE_TEST(a_stalled_master_sends_no_set_before_a_new_election),
        COLD_SITE_TEST(a_lossy_day_brings_no_false_takeover),
        COLD_SITE_TEST(two_fabrics_joined_by_a_cable_get_one_master_and_no_clash),
        COLD_SITE_TEST(a_manager_that_is_not_allowed_is_not_heeded),
        COLD_SITE_TEST(state_goes_only_to_a_standby_with_the_same_secret),
        COLD_SITE_TEST(short_polling_does_not_make_a_master_doubt_itself),
        cmocka_unit_test(a_standby_with_other_partitions_says_so_and_waits_for_a_reload),
        SITE_TEST(the_managers_own_link_may_come_and_go),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
