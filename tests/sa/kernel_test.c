/* Each request that the Linux kernel and srp_daemon send, with its exact component mask. */
#include "sim/faults.h"
#include "support/site.h"

#define MOMENT (100 * MILLISECOND)

enum { RATE_CODE_100 = 16, RATE_CODE_25 = 15 };

static struct member_record join_broadcast(struct host *host)
{
    struct member_record record = broadcast_join(host, PKEY_DEFAULT);
    assert_int_equal(HOST_CALL(host, METHOD_SET, ATTR_MEMBER_RECORD, MASK_JOIN, &record), 0);
    return record;
}

static bool arrives(struct site *site, const struct member_record *group, const struct host *from,
                    const struct host *to)
{
    rig_run(&site->rig, MOMENT);
    return multicast_arrives(&site->rig, member_record_mlid(group), from->index, to->index);
}

static void the_broadcast_group_is_there_to_join(void **state)
{
    struct site *site = *state;
    struct member_record group = join_broadcast(&site->near);
    assert_int_equal(mad_method((const struct mad *)site->near.reply.bytes), METHOD_GET_RESP);
    assert_int_equal(member_record_mlid(&group), 0xc000);
    assert_int_equal(member_record_q_key(&group), 0x0b1b);
    assert_int_equal(group.bytes[38], 0x84);
    assert_int_equal(group.bytes[42], 0x83);
    assert_int_equal(group.bytes[43], 0x92);
    assert_int_equal(member_record_scope(&group), SCOPE_LINK);
    assert_int_equal(member_record_hop_limit(&group), 0);

    join_broadcast(&site->far);
    assert_true(arrives(site, &group, &site->near, &site->far));
    assert_true(arrives(site, &group, &site->far, &site->near));
    assert_false(arrives(site, &group, &site->near, &site->other));

    struct member_record unknown = numbered_join(&site->near, 1);
    assert_int_equal(HOST_CALL(&site->near, METHOD_SET, ATTR_MEMBER_RECORD, MASK_JOIN, &unknown),
                     SA_STATUS_TOO_FEW_COMPONENTS);
}

static struct member_record solicited_node_group(struct host *host, uint32_t address)
{
    struct member_record record = join_broadcast(host);
    gid_set_prefix(member_record_edit_mgid(&record), UINT64_C(0xff12601bffff0000));
    gid_set_guid(member_record_edit_mgid(&record), UINT64_C(0x1ff000000) | address);
    return record;
}

static void ipoib_creates_groups_like_its_broadcast_group(void **state)
{
    struct site *site = *state;
    struct member_record first = solicited_node_group(&site->near, 1);
    struct member_record second = solicited_node_group(&site->far, 2);
    struct member_record odd = solicited_node_group(&site->far, 3);
    assert_int_equal(
        HOST_CALL(&site->near, METHOD_SET, ATTR_MEMBER_RECORD, MASK_CREATE_IPOIB, &first), 0);
    assert_int_equal(
        HOST_CALL(&site->far, METHOD_SET, ATTR_MEMBER_RECORD, MASK_CREATE_IPOIB, &second), 0);
    assert_int_not_equal(member_record_mlid(&first), 0xc000);
    assert_int_equal(member_record_mlid(&first), member_record_mlid(&second));
    member_record_set_q_key(&odd, 7);
    assert_int_equal(HOST_CALL(&site->far, METHOD_SET, ATTR_MEMBER_RECORD, MASK_CREATE_IPOIB, &odd),
                     SA_STATUS_INVALID);
}

static int join_as(struct host *host, unsigned method, enum join_state role,
                   struct member_record *record)
{
    *record = numbered_join(host, 1);
    member_record_set_join_state(record, role);
    return HOST_CALL(host, method, ATTR_MEMBER_RECORD,
                     method == METHOD_SET ? MASK_CREATE : MASK_LEAVE, record);
}

static void each_join_state_has_its_place_on_the_tree(void **state)
{
    struct site *site = *state;
    struct member_record group;
    assert_int_not_equal(join_as(&site->near, METHOD_SET, JOIN_NON_MEMBER, &group), 0);
    assert_int_not_equal(join_as(&site->near, METHOD_SET, JOIN_SEND_ONLY, &group), 0);
    assert_int_equal(join_as(&site->far, METHOD_SET, JOIN_SEND_ONLY_FULL, &group), 0);
    assert_int_equal(join_as(&site->near, METHOD_SET, JOIN_NON_MEMBER, &group), 0);
    assert_int_equal(join_as(&site->other, METHOD_SET, JOIN_SEND_ONLY, &group), 0);
    assert_true(arrives(site, &group, &site->far, &site->near));
    assert_true(arrives(site, &group, &site->other, &site->near));
    assert_false(arrives(site, &group, &site->near, &site->far));

    assert_int_equal(join_as(&site->far, METHOD_SET, JOIN_FULL, &group), 0);
    assert_int_equal(member_record_join_state(&group), JOIN_FULL | JOIN_SEND_ONLY_FULL);
    assert_true(arrives(site, &group, &site->near, &site->far));
}

static void the_last_to_leave_ends_a_group(void **state)
{
    struct site *site = *state;
    struct member_record group;
    struct member_record left;
    assert_int_equal(join_as(&site->near, METHOD_SET, JOIN_FULL, &group), 0);
    assert_int_equal(join_as(&site->far, METHOD_SET, JOIN_FULL, &group), 0);
    assert_int_equal(join_as(&site->far, METHOD_DELETE, JOIN_FULL, &left), 0);
    assert_int_equal(mad_method((const struct mad *)site->far.reply.bytes), METHOD_DELETE_RESP);
    assert_false(arrives(site, &group, &site->near, &site->far));

    /* The kernel repeats a request whose reply was lost, with the same TID. */
    site->far.tid--;
    assert_int_equal(join_as(&site->far, METHOD_DELETE, JOIN_FULL, &left), 0);
    assert_int_equal(join_as(&site->far, METHOD_DELETE, JOIN_FULL, &left), SA_STATUS_INVALID);
    assert_int_equal(join_as(&site->near, METHOD_DELETE, JOIN_FULL, &left), 0);
    assert_int_equal(HOST_COUNT(&site->near, ATTR_MEMBER_RECORD, 0, &left), 1);
}

static void a_join_writes_only_its_own_branch(void **state)
{
    struct site *site = *state;
    struct member_record group = join_broadcast(&site->far);
    join_broadcast(&site->near);
    rig_run(&site->rig, MOMENT);
    uint64_t before = sim_totals(site->rig.sim)->multicast_sets;
    struct host neighbour;
    host_open(&neighbour, &site->rig, "node00007");
    join_broadcast(&neighbour);
    assert_true(arrives(site, &group, &site->near, &neighbour));
    assert_int_equal(sim_totals(site->rig.sim)->multicast_sets, before + 1);
    host_close(&neighbour);
}

static struct path_record path_query(const struct host *from, const struct host *to)
{
    struct path_record path = {0};
    *path_record_edit_sgid(&path) = host_gid(from);
    *path_record_edit_dgid(&path) = host_gid(to);
    path_record_set_slid(&path, host_lid(from));
    path_record_set_dlid(&path, host_lid(to));
    path_record_set_service_id(&path, 0x0106dead);
    path_record_set_tclass(&path, 0x20);
    path_record_set_qos_class(&path, 3);
    path_record_set_reversible(&path, 1);
    path_record_set_numb_path(&path, 1);
    path_record_set_p_key(&path, PKEY_DEFAULT);
    return path;
}

static void every_path_query_gets_one_usable_path(void **state)
{
    struct site *site = *state;
    site_start(site, rig_options(&site->rig, MANAGE_ALWAYS, "lmc 2"));
    /* IPoIB, rdma_cm for IPv4 and IPv6, SRP, and two of srp_daemon's. */
    const uint64_t masks[] = {0x340c, 0x780f, 0x3c0f, 0x300f, 0x2030, 0x124c};
    for (size_t i = 0; i < COUNT_OF(masks); i++) {
        struct path_record path = path_query(&site->near, &site->far);
        assert_int_equal(HOST_CALL(&site->near, METHOD_GET, ATTR_PATH_RECORD, masks[i], &path), 0);
        assert_int_equal(path_record_slid(&path), host_lid(&site->near));
        assert_int_equal(path_record_dlid(&path), host_lid(&site->far));
        assert_int_equal(gid_guid(path_record_dgid(&path)), site->far.port->guid);
        assert_int_equal(path_record_reversible(&path), 1);
        assert_int_equal(path_record_hop_limit(&path), 0);
        assert_int_equal(path_record_p_key(&path), PKEY_DEFAULT);
        assert_int_equal(path.bytes[54], 0x80 | MTU_4096);
        assert_int_equal(path.bytes[55], 0x80 | RATE_CODE_100);
        assert_int_equal(path.bytes[56], 0x80 | 18);
    }
    struct path_record loopback = path_query(&site->far, &site->far);
    assert_int_equal(HOST_CALL(&site->far, METHOD_GET, ATTR_PATH_RECORD, masks[0], &loopback), 0);
    assert_int_equal(path_record_packet_life_time(&loopback), 0);
    gid_set_guid(path_record_edit_dgid(&loopback), 0x1234);
    assert_int_not_equal(HOST_CALL(&site->far, METHOD_GET, ATTR_PATH_RECORD, masks[0], &loopback),
                         0);
}

static void a_path_has_the_least_of_its_links(void **state)
{
    struct site *site = *state;
    FOR_EACH (port, site->rig.fabric.ports) {
        if (port->peer == NONE || !strstr(port_node(&site->rig.fabric, port)->description, "core"))
            continue;
        sim_limit_mtu(site->rig.sim, port_index(&site->rig.fabric, port), MTU_1024);
        sim_degrade(site->rig.sim, port_index(&site->rig.fabric, port), WIDTH_1X, 0);
    }
    rig_run(&site->rig, 10 * SECOND);
    site_start(site, MANAGER_DEFAULTS);
    struct path_record path = path_query(&site->near, &site->far);
    assert_int_equal(HOST_CALL(&site->near, METHOD_GET, ATTR_PATH_RECORD, 0x340c, &path), 0);
    assert_int_equal(path_record_mtu(&path), MTU_1024);
    assert_int_equal(path_record_rate(&path), RATE_CODE_25);
}

static void class_port_info_claims_send_only_full_members(void **state)
{
    struct site *site = *state;
    struct class_port_info info = {0};
    assert_int_equal(HOST_CALL(&site->near, METHOD_GET, ATTR_CLASS_PORT_INFO, 0, &info), 0);
    assert_int_equal(class_port_info_class_version(&info), SA_CLASS_VERSION);
    assert_true(class_port_info_capability_mask2(&info) & SA_CAP2_SEND_ONLY_FULL);
    assert_false(class_port_info_capability_mask2(&info) & SA_CAP2_QOS);
}

static void srp_daemon_finds_targets_by_capability(void **state)
{
    struct site *site = *state;
    sim_serve_storage(site->rig.sim, rig_node(&site->rig, "node00006"));
    site_start(site, MANAGER_DEFAULTS);
    struct port_info_record port = {0};
    port_info_set_capability_mask(port_info_record_edit_info(&port), CAP_DEVICE_MANAGEMENT);
    assert_int_equal(HOST_COUNT(&site->near, ATTR_PORT_INFO_RECORD, 0x80, &port), 0);
    site->near.modifier = UINT32_C(1) << 31;
    assert_int_equal(HOST_COUNT(&site->near, ATTR_PORT_INFO_RECORD, 0x80, &port), 1);
    site->near.modifier = 0;

    struct node_record node = {0};
    node_record_set_lid(&node, host_lid(&site->far));
    assert_int_equal(HOST_COUNT(&site->near, ATTR_NODE_RECORD, 0, &node), 36);
    assert_int_equal(HOST_CALL(&site->near, METHOD_GET, ATTR_NODE_RECORD, 1, &node), 0);
    assert_int_equal(node_info_port_guid(node_record_info(&node)), site->far.port->guid);
}

static void hosts_are_told_to_rejoin_after_a_restart(void **state)
{
    struct site *site = *state;
    rig_kill(site->manager);
    uint64_t before = sim_totals(site->rig.sim)->reregistrations;
    site_start(site, MANAGER_DEFAULTS);
    assert_in_range(sim_totals(site->rig.sim)->reregistrations - before, 16, 36);
    before = sim_totals(site->rig.sim)->reregistrations;
    sim_cut(site->rig.sim, rig_port(&site->rig, "pod01-leaf00:3"));
    rig_run(&site->rig, 30 * SECOND);
    assert_int_equal(sim_totals(site->rig.sim)->reregistrations, before);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SITE_TEST(the_broadcast_group_is_there_to_join),
        SITE_TEST(ipoib_creates_groups_like_its_broadcast_group),
        SITE_TEST(each_join_state_has_its_place_on_the_tree),
        SITE_TEST(the_last_to_leave_ends_a_group),
        SITE_TEST(a_join_writes_only_its_own_branch),
        COLD_SITE_TEST(every_path_query_gets_one_usable_path),
        COLD_SITE_TEST(a_path_has_the_least_of_its_links),
        SITE_TEST(class_port_info_claims_send_only_full_members),
        COLD_SITE_TEST(srp_daemon_finds_targets_by_capability),
        SITE_TEST(hosts_are_told_to_rejoin_after_a_restart),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
