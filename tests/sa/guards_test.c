/* What hosts register, and what keeps one host from harming another. */
#include "base/random.h"
#include "sa/sa.h"
#include "support/site.h"

enum { SERVICE_MASK = 0x77, SA_KEY = 0x5ec7e7 };

static struct service_record service_of(const struct host *host, uint64_t id, uint32_t lease)
{
    struct service_record record = {0};
    service_record_set_service_id(&record, id);
    *service_record_edit_service_gid(&record) = host_gid(host);
    service_record_set_service_p_key(&record, PKEY_DEFAULT);
    service_record_set_service_lease(&record, lease);
    memset(service_record_edit_service_key(&record), 0x4b, 16);
    memcpy(service_record_edit_service_name(&record), "store", 6);
    return record;
}

static int change_service(struct host *host, unsigned method, struct service_record record)
{
    return HOST_CALL(host, method, ATTR_SERVICE_RECORD, SERVICE_MASK, &record);
}

static void a_service_is_its_owners_and_lasts_for_its_lease(void **state)
{
    struct site *site = *state;
    struct service_record record = service_of(&site->far, 1, 30);
    assert_int_not_equal(change_service(&site->other, METHOD_SET, record), 0);
    assert_int_equal(change_service(&site->far, METHOD_SET, record), 0);
    service_record_edit_service_key(&record)[0]++;
    assert_int_not_equal(change_service(&site->other, METHOD_DELETE, record), 0);

    assert_int_equal(HOST_CALL(&site->other, METHOD_GET, ATTR_SERVICE_RECORD, 1, &record), 0);
    assert_string_equal((const char *)service_record_service_name(&record), "store");
    assert_memory_equal(service_record_service_key(&record), (uint8_t[16]){0}, 16);
    rig_run(&site->rig, 31 * SECOND);
    assert_int_equal(HOST_CALL(&site->other, METHOD_GET, ATTR_SERVICE_RECORD, 1, &record),
                     SA_STATUS_NO_RECORDS);
}

static void one_port_cannot_use_up_services_or_groups(void **state)
{
    struct site *site = *state;
    uint32_t count = 0;
    while (change_service(&site->far, METHOD_SET, service_of(&site->far, count + 1, UINT32_MAX)) ==
           0)
        assert_true(++count < 100000);
    assert_int_equal(site->far.status, SA_STATUS_NO_RESOURCES);
    assert_int_equal(count, 1024);
    assert_int_equal(change_service(&site->other, METHOD_SET, service_of(&site->other, 1, 5)), 0);

    struct member_record group;
    for (count = 0; count < 100000; count++) {
        group = numbered_join(&site->far, count);
        if (HOST_CALL(&site->far, METHOD_SET, ATTR_MEMBER_RECORD, MASK_CREATE, &group))
            break;
    }
    assert_int_equal(site->far.status, SA_STATUS_NO_RESOURCES);
    assert_true(count >= 256);
    group = numbered_join(&site->other, count);
    assert_int_equal(HOST_CALL(&site->other, METHOD_SET, ATTR_MEMBER_RECORD, MASK_CREATE, &group),
                     0);
}

static int subscribe(struct host *host, enum trap_number trap)
{
    struct inform_info info = {0};
    inform_info_set_lid_range_begin(&info, LID_PERMISSIVE);
    inform_info_set_is_generic(&info, 1);
    inform_info_set_subscribe(&info, 1);
    inform_info_set_type(&info, 0xffff);
    inform_info_set_trap_number(&info, trap);
    inform_info_set_qp(&info, 1);
    inform_info_set_resp_time_value(&info, 18);
    inform_info_set_producer_type(&info, 0xffffff);
    return HOST_CALL(host, METHOD_SET, ATTR_INFORM_INFO, 0, &info);
}

static uint64_t take_reports(void *context, uint64_t now)
{
    (void)now;
    struct site *site = context;
    host_poll(&site->near);
    host_poll(&site->far);
    return NEVER;
}

static void reports_are_repeated_only_to_the_deaf(void **state)
{
    struct site *site = *state;
    assert_int_equal(subscribe(&site->near, TRAP_GID_OUT_OF_SERVICE), 0);
    assert_int_equal(subscribe(&site->far, TRAP_GID_OUT_OF_SERVICE), 0);
    assert_int_equal(subscribe(&site->far, TRAP_BAD_M_KEY), SA_STATUS_INVALID);
    site->far.is_deaf = true;
    site->rig.actor = take_reports;
    site->rig.actor_context = site;
    sim_cut(site->rig.sim, site->other.index);
    rig_run(&site->rig, 60 * SECOND);
    assert_int_equal(site->near.reports.count, 1);
    const struct notice *notice = (const struct notice *)site->near.reports.at;
    assert_int_equal(notice_trap_number(notice), TRAP_GID_OUT_OF_SERVICE);
    assert_int_equal(gid_guid(trap_gid_gid(notice_gid(notice))), site->other.port->guid);
    assert_in_range(site->far.reports.count, 2, 10);
}

static void an_alias_guid_is_written_found_and_deleted(void **state)
{
    enum { ALIAS = 0x2a11a5, LID_BLOCK_AND_SECOND = 0x23 };
    struct site *site = *state;
    struct guid_info_record record = {0};
    guid_info_record_set_lid(&record, host_lid(&site->far));
    guid_info_set_guid(guid_info_record_edit_info(&record), 1, ALIAS);
    struct guid_info_record sent = record;
    assert_int_not_equal(
        HOST_CALL(&site->other, METHOD_SET, ATTR_GUID_INFO_RECORD, LID_BLOCK_AND_SECOND, &record),
        0);
    assert_int_equal(
        HOST_CALL(&site->far, METHOD_SET, ATTR_GUID_INFO_RECORD, LID_BLOCK_AND_SECOND, &record), 0);
    rig_run(&site->rig, SECOND);
    assert_int_equal(sim_guid(site->rig.sim, site->far.index, 1), ALIAS);

    struct path_record path = {0};
    *path_record_edit_sgid(&path) = *path_record_edit_dgid(&path) = host_gid(&site->near);
    gid_set_guid(path_record_edit_dgid(&path), ALIAS);
    assert_int_equal(HOST_CALL(&site->near, METHOD_GET, ATTR_PATH_RECORD, 0xc, &path), 0);
    assert_int_equal(path_record_dlid(&path), host_lid(&site->far));

    assert_int_equal(
        HOST_CALL(&site->far, METHOD_DELETE, ATTR_GUID_INFO_RECORD, LID_BLOCK_AND_SECOND, &sent),
        0);
    rig_run(&site->rig, SECOND);
    assert_int_equal(sim_guid(site->rig.sim, site->far.index, 1), 0);
}

static uint64_t m_key_shown_to(struct host *host, uint64_t sa_key)
{
    struct port_info_record record = {0};
    port_info_record_set_end_port_lid(&record, host_lid(host));
    host->sa_key = sa_key;
    return HOST_CALL(host, METHOD_GET, ATTR_PORT_INFO_RECORD, 1, &record)
               ? UINT64_MAX
               : port_info_m_key(port_info_record_info(&record));
}

static int join_for(struct host *host, const struct host *beneficiary)
{
    struct member_record record = broadcast_join(beneficiary, PKEY_DEFAULT);
    return HOST_CALL(host, METHOD_SET, ATTR_MEMBER_RECORD, MASK_JOIN, &record);
}

static void the_well_known_key_counts_only_on_the_managers_port(void **state)
{
    struct site *site = *state;
    struct host own;
    site_start(site, rig_options(&site->rig, MANAGE_ALWAYS, "m_key 0x77"));
    host_open(&own, &site->rig, "node00000");
    assert_int_equal(m_key_shown_to(&site->far, 1), 0);
    assert_int_not_equal(join_for(&site->far, &site->near), 0);
    assert_int_equal(
        HOST_COUNT(&site->far, ATTR_PKEY_TABLE_RECORD, 0, &(struct pkey_table_record){0}),
        -SA_STATUS_INVALID);
    assert_int_equal(m_key_shown_to(&own, 0), 0);
    assert_int_equal(join_for(&own, &site->near), 0);
    assert_int_equal(m_key_shown_to(&own, 1), 0x77);
    host_close(&own);
}

static void a_configured_key_counts_anywhere_and_a_wrong_one_is_dropped(void **state)
{
    struct site *site = *state;
    site_start(site, rig_options(&site->rig, MANAGE_ALWAYS, "m_key 0x77\nsa_key %d", SA_KEY));
    assert_int_equal(m_key_shown_to(&site->far, SA_KEY), 0x77);
    assert_int_equal(join_for(&site->far, &site->near), 0);
    m_key_shown_to(&site->far, 1);
    assert_int_equal(site->far.status, HOST_NO_REPLY);
    assert_int_equal(sa_counts(manager_sa(site->manager->manager)).wrong_key, 1);
}

static void tenants_do_not_see_each_other(void **state)
{
    struct site *site = *state;
    site_start(site, rig_options(&site->rig, MANAGE_ALWAYS, "partition_config_file %s",
                                 site_tenants_file(site).text));
    const struct node_record any = {0};
    assert_int_equal(HOST_COUNT(&site->near, ATTR_NODE_RECORD, 0, &any), 3);
    assert_int_equal(HOST_COUNT(&site->other, ATTR_NODE_RECORD, 0, &any), 2);

    struct path_record path = {0};
    *path_record_edit_sgid(&path) = host_gid(&site->near);
    *path_record_edit_dgid(&path) = host_gid(&site->far);
    assert_int_not_equal(HOST_CALL(&site->other, METHOD_GET, ATTR_PATH_RECORD, 0xc, &path), 0);
    assert_int_equal(HOST_CALL(&site->near, METHOD_GET, ATTR_PATH_RECORD, 0xc, &path), 0);
    assert_int_equal(path_record_p_key(&path), 0x8010);
    *path_record_edit_dgid(&path) = host_gid(&site->other);
    assert_int_equal(HOST_CALL(&site->near, METHOD_GET, ATTR_PATH_RECORD, 0xc, &path),
                     SA_STATUS_NO_RECORDS);

    struct member_record red = broadcast_join(&site->near, 0x10);
    assert_int_equal(HOST_CALL(&site->near, METHOD_SET, ATTR_MEMBER_RECORD, MASK_JOIN, &red), 0);
    red = broadcast_join(&site->other, 0x10);
    assert_int_not_equal(HOST_CALL(&site->other, METHOD_SET, ATTR_MEMBER_RECORD, MASK_JOIN, &red),
                         0);
}

static void a_flood_holds_up_neither_another_host_nor_a_sweep(void **state)
{
    struct site *site = *state;
    const struct manager *manager = site->manager->manager;
    const struct path_record any = {0};
    for (unsigned i = 0; i < 3000; i++)
        host_send(&site->far, METHOD_GET_TABLE, ATTR_PATH_RECORD, 0, &any, sizeof any);
    struct error error;
    uint64_t sweeps = manager_totals(manager)->sweeps;
    assert_ok(manager_reload(site->manager->manager, &error), error);
    assert_int_equal(join_for(&site->near, &site->near), 0);
    while (manager_totals(manager)->sweeps == sweeps)
        rig_run_until(&site->rig, host_poll, &site->near, SECOND);
    assert_true(sa_counts(manager_sa(manager)).waiting > 500);
    assert_true(sa_counts(manager_sa(manager)).dropped > 0);
}

static void random_requests_are_answered_or_counted(void **state)
{
    static const uint8_t methods[] = {METHOD_GET,    METHOD_SET,       METHOD_GET_TABLE,
                                      METHOD_DELETE, METHOD_GET_MULTI, METHOD_GET_TRACE_TABLE};
    struct site *site = *state;
    struct random random = {4};
    for (unsigned i = 0; i < 4000; i++) {
        uint8_t record[SA_DATA_SIZE] = {0};
        for (unsigned filled = random_below(&random, 60); filled; filled--)
            record[random_below(&random, sizeof record)] = (uint8_t)random_next(&random);
        uint64_t mask = random_next(&random) >> random_below(&random, 64);
        int status = HOST_CALL(&site->far, methods[random_below(&random, COUNT_OF(methods))],
                               random_below(&random, 0x40), mask, &record);
        assert_true(status >= 0);
    }
    struct sa_counts counts = sa_counts(manager_sa(site->manager->manager));
    assert_int_equal(counts.answered + counts.refused, 4000);
    assert_true(counts.malformed > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(a_service_is_its_owners_and_lasts_for_its_lease),
        SITE_TEST(one_port_cannot_use_up_services_or_groups),
        SITE_TEST(reports_are_repeated_only_to_the_deaf),
        SITE_TEST(an_alias_guid_is_written_found_and_deleted),
        COLD_SITE_TEST(the_well_known_key_counts_only_on_the_managers_port),
        COLD_SITE_TEST(a_configured_key_counts_anywhere_and_a_wrong_one_is_dropped),
        COLD_SITE_TEST(tenants_do_not_see_each_other),
        SITE_TEST(a_flood_holds_up_neither_another_host_nor_a_sweep),
        SITE_TEST(random_requests_are_answered_or_counted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
