/* The library, through its public header alone. */
#include <stdio.h>
#include <stdlib.h>

#include "api/ibweave.h"
#include "base/random.h"
#include "support/test.h"

#define WORDS(...) ((const char *const[]){__VA_ARGS__, NULL})

#define assert_refused(call, expected_kind, part)    \
    do {                                             \
        assert_false(call);                          \
        assert_contains(error.text, part);           \
        assert_int_equal(error.kind, expected_kind); \
    } while (0)

static ibw_error error;

struct world {
    ibw_fabric *fabric;
    ibw_sim *sim;
    ibw_port *port;
};

static int bring_up(void **state)
{
    static struct world world;
    assert_ok(world.fabric = ibw_fabric_load("fattree2:8", &error), error);
    world.sim = ibw_sim_new(world.fabric, 7);
    assert_ok(world.port = ibw_sim_port(world.sim, "node00009", 8, &error), error);
    assert_ok(ibw_sim_manage(world.sim, &error), error);
    *state = &world;
    return 0;
}

/* Against the order of making, which the header allows. */
static int take_down(void **state)
{
    struct world *world = *state;
    ibw_fabric_free(world->fabric);
    ibw_sim_free(world->sim);
    ibw_port_close(world->port);
    return 0;
}

static uint64_t number_in(const ibw_attr *attr, const char *field)
{
    uint64_t value = 0;
    assert_ok(attr && ibw_attr_get(attr, field, &value, &error), error);
    return value;
}

static uint64_t take_number(ibw_attr *attr, const char *field)
{
    uint64_t value = number_in(attr, field);
    ibw_attr_free(attr);
    return value;
}

static size_t node_named(const ibw_fabric *fabric, const char *name)
{
    size_t node = 0;
    assert_ok(ibw_fabric_find(fabric, name, &node, &error), error);
    return node;
}

static void assert_shown(const ibw_attr *attr, const char *field, unsigned flags, const char *text)
{
    char *shown = ibw_attr_format(attr, field, flags, &error);
    assert_ok(shown, error);
    assert_string_equal(shown, text);
    free(shown);
}

static void the_version_is_the_headers(void **state)
{
    (void)state;
    char version[32];
    snprintf(version, sizeof version, "%d.%d.%d", IBW_VERSION_MAJOR, IBW_VERSION_MINOR,
             IBW_VERSION_PATCH);
    assert_string_equal(ibw_version(), version);
}

static void fields_land_where_the_wire_has_them(void **state)
{
    (void)state;
    size_t size;
    ibw_attr *link = ibw_attr_new("LinkRecord", &error);
    assert_ok(ibw_attr_set(link, "from_lid", 0x1234, &error), error);
    assert_ok(ibw_attr_assign(link, "to_port=7", &error), error);
    assert_memory_equal(ibw_attr_encode(link, &size), "\x12\x34\x00\x07\x00\x00", 6);
    assert_shown(link, NULL, IBW_JSON,
                 "{\"from_lid\":4660,\"from_port\":0,\"to_port\":7,\"to_lid\":0}");
    assert_refused(ibw_attr_set(link, "to_port", 256, &error), IBW_INPUT, "at most 255");
    assert_refused(ibw_attr_set(link, "to_prot", 1, &error), IBW_INPUT, "mean 'to_port'");
    assert_false(ibw_attr_assign(link, "to_port=x", NULL));
    ibw_attr_free(link);

    assert_refused(ibw_attr_decode("PortInfo", "", 1, &error), IBW_INPUT, "takes 64 bytes");
    assert_refused(ibw_attr_new("\033[2J", &error), IBW_INPUT, "'\xef\xbf\xbd[2J'");
}

static void keys_are_hidden_and_refusals_change_nothing(void **state)
{
    (void)state;
    ibw_attr *info = ibw_attr_new("PortInfo", &error);
    assert_ok(ibw_attr_set(info, "m_key", 0xabc, &error), error);
    assert_shown(info, "m_key", 0, "hidden");
    assert_shown(info, "m_key", IBW_SHOW_KEYS, "0x0000000000000abc");
    ibw_attr_free(info);

    ibw_attr *path = ibw_attr_new("PathRecord", &error);
    assert_ok(ibw_attr_assign(path, "dgid=fe80::1", &error), error);
    assert_refused(ibw_attr_assign(path, "dgid=nonsense", &error), IBW_INPUT, "not a GID");
    assert_shown(path, "dgid", 0, "fe80::1");
    assert_refused(ibw_attr_get(path, "dgid", &(uint64_t){0}, &error), IBW_INPUT, "not a number");
    ibw_attr_free(path);
}

static void any_bytes_decode_as_any_attribute(void **state)
{
    (void)state;
    struct random random = {1};
    size_t count = 0, size;
    for (char *name; (name = ibw_attr_list(count)); count++) {
        uint8_t bytes[256];
        for (size_t i = 0; i < sizeof bytes; i++)
            bytes[i] = (uint8_t)random_next(&random);
        ibw_attr *attr = ibw_attr_decode(name, bytes, sizeof bytes, &error);
        assert_ok(attr, error);
        const void *encoded = ibw_attr_encode(attr, &size);
        assert_memory_equal(encoded, bytes, size);
        char *json = ibw_attr_format(attr, NULL, IBW_JSON, &error);
        assert_int_equal(json[strlen(json) - 1], '}');
        free(json);
        ibw_attr_free(attr);
        free(name);
    }
    assert_true(count > 60);
}

static void a_scan_finds_what_was_loaded(void **state)
{
    struct world *world = *state;
    ibw_fabric *scan = ibw_scan(world->port, &error);
    assert_ok(scan, error);
    assert_int_equal(ibw_fabric_nodes(scan), 32 + 8 + 4);
    size_t leaf = node_named(scan, "leaf03"), peer;
    unsigned number;
    assert_int_equal(ibw_node_type(scan, leaf), IBW_SWITCH);
    assert_int_equal(ibw_node_guid(scan, leaf),
                     ibw_node_guid(world->fabric, node_named(world->fabric, "leaf03")));
    assert_true(ibw_link_peer(scan, leaf, 1, &peer, &number));
    assert_string_equal(ibw_node_description(scan, peer), "node00012 mlx5_0");
    assert_int_equal(ibw_link_megabits(scan, peer, number), 100000);
    assert_int_equal(ibw_node_lid(scan, peer, number),
                     take_number(ibw_get(world->port, "port", "node00012", NULL, &error), "lid"));
    assert_false(ibw_link_peer(scan, leaf, 9, &peer, &number));
    assert_null(ibw_node_description(scan, 44));
    ibw_fabric_free(scan);

    assert_ok(ibw_sim_fault(world->sim, "off node00012", &error), error);
    scan = ibw_scan(world->port, &error);
    assert_int_equal(ibw_fabric_nodes(scan), 43);
    ibw_fabric_free(scan);
}

static void a_set_changes_one_field_and_spares_its_own_path(void **state)
{
    struct world *world = *state;
    const char *const *disable = WORDS("port_physical_state=Disabled");
    ibw_attr *after = ibw_set(world->port, "PortInfo", "leaf05:1", disable, &error);
    assert_int_equal(take_number(after, "port_physical_state"), 3);
    assert_refused(ibw_set(world->port, "PortInfo", "leaf02:2", disable, &error), IBW_INPUT,
                   "nothing was changed");
    assert_refused(ibw_set(world->port, "PortInfo", "leaf02:3", NULL, &error), IBW_INPUT,
                   "no field");
    assert_refused(ibw_get(world->port, "PortInfo", "leaf02:3", disable, &error), IBW_INPUT,
                   "changes no field");
}

struct tally {
    ibw_port *port;
    unsigned answers;
    unsigned failures;
    uint64_t symbol_errors;
};

static void add_up(void *context, const ibw_attr *attr, const ibw_error *failure)
{
    struct tally *tally = context;
    tally->answers += attr != NULL;
    tally->failures += failure != NULL;
    uint64_t errors;
    if (attr && ibw_attr_get(attr, "symbol_errors", &errors, NULL))
        tally->symbol_errors += errors;
}

static void each_request_is_heard_once_despite_loss(void **state)
{
    struct world *world = *state;
    struct tally tally = {0};
    ibw_fabric *scan = ibw_scan(world->port, &error);
    const char *faults[] = {"errors leaf03:6 symbol_errors=40", "errors node00001 symbol_errors=2",
                            "loss 1", "duplicate 5"};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++)
        assert_ok(ibw_sim_fault(world->sim, faults[i], &error), error);
    for (size_t node = 0; node < ibw_fabric_nodes(scan); node++)
        for (unsigned number = 1; number <= ibw_node_ports(scan, node); number++)
            assert_ok(ibw_submit(world->port, "PortCounters", ibw_node_guid(scan, node), number,
                                 NULL, add_up, &tally, &error),
                      error);
    assert_int_equal(tally.answers, 0);
    ibw_wait(world->port);
    assert_int_equal(tally.answers, 32 + 12 * 8);
    assert_int_equal(tally.failures, 0);
    assert_int_equal(tally.symbol_errors, 42);
    ibw_fabric_free(scan);
}

static void ask_again(void *context, const ibw_attr *attr, const ibw_error *failure)
{
    struct tally *tally = context;
    assert_null(failure);
    if (++tally->answers < 5)
        assert_true(ibw_submit(tally->port, "NodeInfo", number_in(attr, "node_guid"), 0, NULL,
                               ask_again, tally, NULL));
    assert_int_equal(take_number(ibw_get(tally->port, "node", "leaf00", NULL, &error), "num_ports"),
                     8);
}

static void listeners_hear_failures_and_may_use_the_port(void **state)
{
    struct world *world = *state;
    ibw_port *port = world->port;
    struct tally tally = {.port = port};
    uint64_t leaf = ibw_node_guid(world->fabric, node_named(world->fabric, "leaf07"));
    uint64_t host = ibw_node_guid(world->fabric, node_named(world->fabric, "node00003"));
    assert_ok(ibw_submit(port, "NodeInfo", host, 0, NULL, ask_again, &tally, &error), error);
    assert_ok(ibw_submit(port, "SwitchInfo", host, 0, NULL, add_up, &tally, &error), error);
    assert_refused(ibw_submit(port, "PortInfo", leaf, 9, NULL, add_up, &tally, &error), IBW_INPUT,
                   "no port 9");
    assert_refused(ibw_submit(port, "PortInfo", 1, 0, NULL, add_up, &tally, &error), IBW_INPUT,
                   "no node");
    ibw_wait(port);
    assert_int_equal(tally.answers, 5);
    assert_int_equal(tally.failures, 1);
    /* Closing drops this one. */
    assert_ok(ibw_submit(port, "PortInfo", leaf, 1, NULL, add_up, NULL, &error), error);
}

static void the_administrator_answers(void **state)
{
    struct world *world = *state;
    struct tally tally = {0};
    assert_ok(ibw_records(world->port, "node", WORDS("node_type=switch"), add_up, &tally, &error),
              error);
    assert_int_equal(tally.answers, 12);
    assert_refused(ibw_records(world->port, "PortCounters", NULL, add_up, &tally, &error),
                   IBW_INPUT, "not one of");
}

static void the_prover_notices_a_broken_entry(void **state)
{
    (void)state;
    ibw_fabric *fabric = ibw_fabric_load("fattree3:4", &error);
    assert_refused(ibw_routes_plan(fabric, "best", &error), IBW_INPUT, "best");
    ibw_routes *routes = ibw_routes_plan(fabric, "graph", &error);
    assert_ok(routes && ibw_routes_prove(routes, &error), error);
    size_t core = node_named(fabric, "core0000"), host = node_named(fabric, "node00003");
    uint16_t lid = ibw_node_lid(fabric, host, 1);
    ibw_fabric_free(fabric);

    unsigned way = ibw_routes_get(routes, core, lid);
    assert_in_range(way, 1, 4);
    assert_ok(ibw_routes_set(routes, core, lid, IBW_NO_ROUTE, &error), error);
    assert_refused(ibw_routes_prove(routes, &error), IBW_FAULT, "core0000");
    assert_ok(ibw_routes_set(routes, core, lid, way, &error), error);
    assert_true(ibw_routes_prove(routes, NULL));
    assert_refused(ibw_routes_set(routes, host, lid, 1, &error), IBW_INPUT, "no switch");
    assert_refused(ibw_routes_set(routes, core, lid, 5, &error), IBW_INPUT, "no port 5");
    assert_int_equal(ibw_routes_get(routes, core, 0xbfff), IBW_NO_ROUTE);
    ibw_routes_free(routes);
}

static bool switches_hold_sound_tables(ibw_port *port)
{
    ibw_routes *routes = ibw_routes_scan(port, &error);
    assert_ok(routes, error);
    bool is_sound = ibw_routes_prove(routes, &error);
    ibw_routes_free(routes);
    return is_sound;
}

static void only_a_managed_fabric_is_sound(void **state)
{
    (void)state;
    ibw_fabric *fabric = ibw_fabric_load("fattree2:4", &error);
    ibw_sim *sim = ibw_sim_new(fabric, 0);
    assert_refused(ibw_sim_port(sim, "nowhere", 0, &error), IBW_INPUT, "nowhere");
    assert_refused(ibw_sim_port(sim, NULL, 1025, &error), IBW_INPUT, "at most 1024");
    assert_refused(ibw_sim_fault(sim, "melt leaf00", &error), IBW_INPUT, "melt");
    ibw_port *port = ibw_sim_port(sim, NULL, 0, &error);
    assert_false(switches_hold_sound_tables(port));
    assert_refused(ibw_records(port, "node", NULL, add_up, NULL, &error), IBW_UNREACHABLE,
                   "no subnet manager");
    assert_ok(ibw_sim_manage(sim, &error), error);
    assert_ok(switches_hold_sound_tables(port), error);
    assert_ok(ibw_sim_fault(sim, "off spine01", &error), error);
    assert_ok(ibw_sim_manage(sim, &error), error);
    assert_ok(switches_hold_sound_tables(port), error);
    ibw_port_close(port);
    ibw_sim_free(sim);
    ibw_fabric_free(fabric);
}

#define ON_A_FABRIC(test) cmocka_unit_test_setup_teardown(test, bring_up, take_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_version_is_the_headers),
        cmocka_unit_test(fields_land_where_the_wire_has_them),
        cmocka_unit_test(keys_are_hidden_and_refusals_change_nothing),
        cmocka_unit_test(any_bytes_decode_as_any_attribute),
        ON_A_FABRIC(a_scan_finds_what_was_loaded),
        ON_A_FABRIC(a_set_changes_one_field_and_spares_its_own_path),
        ON_A_FABRIC(each_request_is_heard_once_despite_loss),
        ON_A_FABRIC(listeners_hear_failures_and_may_use_the_port),
        ON_A_FABRIC(the_administrator_answers),
        cmocka_unit_test(the_prover_notices_a_broken_entry),
        cmocka_unit_test(only_a_managed_fabric_is_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
