/* Partitions, lanes and keys, judged by what the simulated devices then hold. */
#include <inttypes.h>
#include <sys/stat.h>

#include "support/probe.h"
#include "support/site.h"

struct stored_site {
    struct site site;
    struct store store;
    struct policy_source source;
    struct path config;
};

static int open_stored(void **state)
{
    static unsigned serial;
    struct stored_site *stored = *state = NEW(struct stored_site);
    char *name = alloc_printf("state%u", serial++);
    struct error error;
    site_open(&stored->site);
    assert_ok(store_open(&stored->store, scratch_path(name).text, true, &error), error);
    free(name);
    return 0;
}

static int close_stored(void **state)
{
    struct stored_site *stored = *state;
    site_close(&stored->site);
    store_close(&stored->store);
    free(stored);
    return 0;
}

/* Restarts the manager, which can then reload "opensm.conf". */
static void start(struct stored_site *stored, const char *config, const char *argument)
{
    struct site *site = &stored->site;
    if (site->manager)
        rig_kill(site->manager);
    struct manager_options options =
        rig_options(&site->rig, MANAGE_ALWAYS, "%s %s", config, argument);
    stored->config = scratch_path("opensm.conf");
    stored->source.config_file = stored->config.text;
    options.source = &stored->source;
    options.store = &stored->store;
    site_start(site, options);
}

static bool reload(struct site *site, struct error *error)
{
    return rig_control(&site->rig, site->manager, (struct control){.verb = CONTROL_RELOAD}, NULL,
                       error);
}

static void assert_pkeys(const struct host *host, uint16_t first, uint16_t second, uint16_t third)
{
    assert_int_equal(sim_pkey(host->rig->sim, host->index, 0), first);
    assert_int_equal(sim_pkey(host->rig->sim, host->index, 1), second);
    assert_int_equal(sim_pkey(host->rig->sim, host->index, 2), third);
}

static void assert_enforced(const struct host *host, uint16_t key)
{
    uint32_t guard = sim_cable(host->rig->sim, host->index);
    assert_true(port_info_partition_enforcement_inbound(sim_port_info(host->rig->sim, guard)));
    assert_true(port_info_partition_enforcement_outbound(sim_port_info(host->rig->sim, guard)));
    assert_int_equal(sim_pkey(host->rig->sim, guard, 0), 0x7fff);
    assert_int_equal(sim_pkey(host->rig->sim, guard, 1), key);
}

static void reboot(struct site *site, const char *name)
{
    sim_power(site->rig.sim, rig_node(&site->rig, name), false);
    rig_run(&site->rig, SECOND);
    sim_power(site->rig.sim, rig_node(&site->rig, name), true);
    rig_run(&site->rig, 20 * SECOND);
    rig_assert_up(&site->rig, site->rig.fabric.origin);
}

static void partitions_are_set_on_hosts_and_switches_and_outlast_reboots(void **state)
{
    struct site *site = *state;
    start(*state, "partition_config_file", site_tenants_file(site).text);
    reboot(site, "node00013");
    reboot(site, "pod01-leaf01");
    assert_pkeys(&site->far, 0x7fff, 0x8010, 0);
    assert_pkeys(&site->other, 0x7fff, 0x8020, 0);
    assert_enforced(&site->far, 0x8010);
    assert_enforced(&site->other, 0x8020);
}

static void give_far(struct site *site, const char *const *partitions)
{
    struct buffer text = {0};
    struct error error;
    buffer_add_string(&text, "Default=0x7fff : ALL=limited, SELF=full;\n");
    for (; *partitions; partitions++)
        buffer_printf(&text, "%s : %#" PRIx64 "=full;\n", *partitions, site->far.port->guid);
    scratch_file("tenants.conf", text.bytes);
    buffer_free(&text);
    assert_ok(reload(site, &error), error);
}

static void an_index_moves_only_when_indx0_asks(void **state)
{
    struct site *site = *state;
    start(*state, "partition_config_file", site_tenants_file(site).text);
    give_far(site, (const char *[]){"early=0x5", "red=0x10", NULL});
    assert_pkeys(&site->far, 0x7fff, 0x8010, 0x8005);
    give_far(site, (const char *[]){"early=0x5", NULL});
    assert_pkeys(&site->far, 0x7fff, 0, 0x8005);
    reboot(site, "node00006");
    assert_pkeys(&site->far, 0x7fff, 0, 0x8005);
    give_far(site, (const char *[]){"early=0x5,indx0", NULL});
    assert_int_equal(sim_pkey(site->rig.sim, site->far.index, 0), 0x8005);
}

static void a_faulty_reload_changes_nothing(void **state)
{
    struct site *site = *state;
    struct error error;
    struct path file = site_tenants_file(site);
    start(*state, "partition_config_file", file.text);
    uint64_t sets = sim_totals(site->rig.sim)->sets;
    scratch_file("tenants.conf", "Default=0x7fff : ALL=full;\nred=0x10 : ALL=ful;\n");
    assert_false(reload(site, &error));
    assert_contains(error.text, "tenants.conf:2");
    remove(file.text);
    assert_false(reload(site, &error));
    rig_run(&site->rig, 30 * SECOND);
    assert_int_equal(sim_totals(site->rig.sim)->sets, sets);
    reboot(site, "node00006");
    assert_pkeys(&site->far, 0x7fff, 0x8010, 0);
}

static void tenants_found_are_adopted_until_a_file_wipes_them(void **state)
{
    struct site *site = *state;
    uint32_t newcomer = rig_port(&site->rig, "node00009");
    sim_cut(site->rig.sim, newcomer);
    site_start(site, rig_options(&site->rig, MANAGE_ONCE, "partition_config_file %s",
                                 site_tenants_file(site).text));
    start(*state, "#", "");
    assert_contains(site->manager->log.bytes, "adopted the partitions");

    sim_power(site->rig.sim, rig_node(&site->rig, "node00006"), false);
    start(*state, "#", "");
    sim_plug(site->rig.sim, newcomer);
    reboot(site, "node00006");
    assert_pkeys(&site->far, 0x7fff, 0x8010, 0);
    assert_enforced(&site->far, 0x8010);
    assert_int_equal(sim_pkey(site->rig.sim, newcomer, 0), 0x7fff);
    struct member_record red = broadcast_join(&site->far, 0x10);
    assert_int_equal(HOST_CALL(&site->far, METHOD_SET, ATTR_MEMBER_RECORD, MASK_JOIN, &red), 0);

    start(*state, "partition_config_file",
          scratch_file("open.conf", "Default=0x7fff, ipoib : ALL=full;").text);
    assert_pkeys(&site->far, 0xffff, 0, 0);
}

static void plug_in_with_red_key(struct site *site, const char *name)
{
    struct probe probe;
    struct pkey_table table = {0};
    pkey_table_set_p_key(&table, 0, PKEY_DEFAULT);
    pkey_table_set_p_key(&table, 1, 0x8010);
    probe_open(&probe, &site->rig, name);
    assert_int_equal(SMP_SET(&probe, "0", ATTR_PKEY_TABLE, 0, &table), 0);
    probe_close(&probe);
    sim_plug(site->rig.sim, rig_port(&site->rig, name));
    rig_run(&site->rig, 5 * SECOND);
    assert_int_equal(sim_pkey(site->rig.sim, rig_port(&site->rig, name), 1), 0);
}

static void keys_that_a_new_host_brings_along_count_for_nothing(void **state)
{
    struct site *site = *state;
    sim_cut(site->rig.sim, rig_port(&site->rig, "node00008"));
    sim_cut(site->rig.sim, rig_port(&site->rig, "node00009"));
    start(*state, "#", "");
    plug_in_with_red_key(site, "node00008");
    assert_int_equal(manager_last_sweep(site->manager->manager)->upkeep.tenancy, TENANCY_OPEN);
    rig_kill(site->manager);
    site_start(site, rig_options(&site->rig, MANAGE_ONCE, "partition_config_file %s",
                                 site_tenants_file(site).text));
    start(*state, "#", "");
    plug_in_with_red_key(site, "node00009");
}

static void a_policy_that_cannot_be_planned_gives_way_to_the_one_before(void **state)
{
    struct site *site = *state;
    struct error error;
    start(*state, "#", "");
    char *config =
        alloc_printf("routing_engine file\nlfts_file %s",
                     scratch_file("lfts", "Unicast lids [0x0-0x1] of switch Lid 1 guid "
                                          "0x0000000000000001 ('x'):\n0x0001 000\n1 lids dumped\n")
                         .text);
    scratch_file("opensm.conf", config);
    free(config);
    assert_false(reload(site, &error));
    assert_contains(error.text, "are refused");
    sim_cut(site->rig.sim, rig_port(&site->rig, "pod01-leaf00:3"));
    rig_run(&site->rig, 3 * SECOND);
    rig_assert_up(&site->rig, site->rig.fabric.origin);
}

static void the_key_guards_the_managers_too(void **state)
{
    struct site *site = *state;
    struct probe probe;
    struct sm_info info = {0};
    start(*state, "sm_key 77\nm_key 5\nm_key_protection_level", "1");
    struct rig_manager *standby = rig_start(
        &site->rig, "node00010", rig_options(&site->rig, MANAGE_ALWAYS, "sm_key 77\nm_key 5"));
    struct rig_manager *keyless = rig_start(
        &site->rig, "node00012", rig_options(&site->rig, MANAGE_ALWAYS, "sm_priority 15"));
    rig_run(&site->rig, 30 * SECOND);
    assert_contains(keyless->log.bytes, "M_Key that is not known here");
    assert_int_not_equal(manager_state(keyless->manager), SM_MASTER);

    probe_open(&probe, &site->rig, "node00002");
    assert_int_equal(SMP_GET(&probe, "node00010", ATTR_SM_INFO, 0, &info), 0);
    assert_int_equal(sm_info_sm_key(&info), 0);
    sm_info_set_sm_key(&info, 77);
    sm_info_set_sm_state(&info, SM_MASTER);
    assert_int_equal(SMP_SET(&probe, "node00010", ATTR_SM_INFO, SM_DISABLE, &info), NO_REPLY);
    assert_int_not_equal(manager_state(standby->manager), SM_NOT_ACTIVE);
    probe_close(&probe);
}

static void lanes_follow_the_options_and_else_stay_as_found(void **state)
{
    struct site *site = *state;
    uint32_t guard = sim_cable(site->rig.sim, site->far.index);
    start(*state,
          "qos TRUE\nqos_max_vls 4\nqos_high_limit 6\nqos_sl2vl 3,2,1,0,0,0,0,0,0,0,0,0,0,0,0,15\n"
          "qos_ca_sl2vl 1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,1",
          "");
    for (unsigned round = 0; round < 2; round++) {
        assert_int_equal(sim_lane(site->rig.sim, guard, 3, 0), 3);
        assert_int_equal(sim_lane(site->rig.sim, guard, 4, 15), 15);
        assert_int_equal(sim_lane(site->rig.sim, site->far.index, 0, 3), 1);
        assert_int_equal(port_info_operational_vls(sim_port_info(site->rig.sim, guard)), VLS_4);
        assert_int_equal(port_info_vl_high_limit(sim_port_info(site->rig.sim, guard)), 6);
        start(*state, "#", "");
    }
}

static void the_qos_policy_gives_a_path_its_sl(void **state)
{
    struct site *site = *state;
    start(*state, "qos TRUE\nqos_policy_file",
          scratch_file("qos.conf",
                       "qos-ulps\n default : 0\n any, service-id 0x42 : 5\nend-qos-ulps\n")
              .text);
    for (uint64_t service = 0x41; service <= 0x42; service++) {
        struct path_record path = {0};
        *path_record_edit_sgid(&path) = host_gid(&site->near);
        *path_record_edit_dgid(&path) = host_gid(&site->far);
        path_record_set_service_id(&path, service);
        assert_int_equal(HOST_CALL(&site->near, METHOD_GET, ATTR_PATH_RECORD, 0xf, &path), 0);
        assert_int_equal(path_record_sl(&path), service == 0x42 ? 5 : 0);
    }
}

static uint64_t key_of(const struct host *host)
{
    return port_info_m_key(sim_port_info(host->rig->sim, host->index));
}

static void keys_are_set_changed_and_removed_across_restarts(void **state)
{
    struct site *site = *state;
    for (unsigned level = 0; level <= 2; level++) {
        char *config = alloc_printf("m_key_protection_level %u\nm_key %u", level, 100 + level);
        start(*state, config, "");
        free(config);
        reboot(site, "pod01-leaf01");
        assert_int_equal(key_of(&site->far), 100 + level);
        assert_int_equal(manager_last_sweep(site->manager->manager)->result, SWEEP_UP);
    }
    start(*state, "#", "");
    assert_int_equal(manager_last_sweep(site->manager->manager)->active_ports, 96);
    assert_int_equal(key_of(&site->far), 102);
    start(*state, "m_key 0", "");
    assert_int_equal(key_of(&site->far), 0);
}

static void a_key_that_cannot_be_stored_is_not_sent(void **state)
{
    struct stored_site *stored = *state;
    char *path = alloc_printf("%s/guid2mkey", stored->store.folder);
    struct error error;
    start(stored, "#", "");
    assert_int_equal(mkdir(path, 0700), 0);
    free(path);
    scratch_file("opensm.conf", "m_key 5");
    reload(&stored->site, &error);
    assert_contains(fault_of_kind(manager_last_sweep(stored->site.manager->manager), "not_stored"),
                    "no M_Key is changed");
    assert_int_equal(key_of(&stored->site.far), 0);
}

static void each_port_has_its_own_key_which_the_secret_alone_recovers(void **state)
{
    struct site *site = *state;
    struct path secret =
        scratch_file("secret", "0123456789abcdef0123456789abcdef0123456789abcdef\n");
    chmod(secret.text, 0600);
    start(*state, "m_key_per_port TRUE\nm_key_lease_period 60\nsecret_file", secret.text);
    assert_true(key_of(&site->far) && key_of(&site->far) != key_of(&site->near));
    rig_kill(site->manager);
    site_start(site, rig_options(&site->rig, MANAGE_ALWAYS,
                                 "m_key_per_port TRUE\nm_key_lease_period 60\nsecret_file %s",
                                 secret.text));
    reboot(site, "pod01-leaf01");
    rig_run(&site->rig, 200 * SECOND);
    assert_int_equal(port_info_m_key_protect_bits(sim_port_info(site->rig.sim, site->far.index)),
                     1);
}

#define STORED_TEST(test) cmocka_unit_test_setup_teardown(test, open_stored, close_stored)

int main(void)
{
    const struct CMUnitTest tests[] = {
        STORED_TEST(partitions_are_set_on_hosts_and_switches_and_outlast_reboots),
        STORED_TEST(an_index_moves_only_when_indx0_asks),
        STORED_TEST(a_faulty_reload_changes_nothing),
        STORED_TEST(tenants_found_are_adopted_until_a_file_wipes_them),
        STORED_TEST(keys_that_a_new_host_brings_along_count_for_nothing),
        STORED_TEST(a_policy_that_cannot_be_planned_gives_way_to_the_one_before),
        STORED_TEST(the_key_guards_the_managers_too),
        STORED_TEST(lanes_follow_the_options_and_else_stay_as_found),
        STORED_TEST(the_qos_policy_gives_a_path_its_sl),
        STORED_TEST(keys_are_set_changed_and_removed_across_restarts),
        STORED_TEST(a_key_that_cannot_be_stored_is_not_sent),
        STORED_TEST(each_port_has_its_own_key_which_the_secret_alone_recovers),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
