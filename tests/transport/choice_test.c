/* Which local port is used, among adapters that stand in for libibumad's list. */
#include <stdio.h>

#include "base/alloc.h"
#include "support/test.h"
#include "transport/umad_choice.h"
#include "wire/subnet.h"

struct fake_port {
    const char *adapter;
    uint64_t guid;
    unsigned state;
    const char *link_layer;
    uint32_t capabilities;
};

static const struct fake_port *fakes;
static size_t fake_count;

WRAP(umad_get_ca_device_list);
WRAP(umad_get_ca);

struct umad_device_node *wrap_umad_get_ca_device_list(void)
{
    struct umad_device_node *list = NULL;
    for (size_t i = fake_count; i-- > 0;)
        list = alloc_copy(&(struct umad_device_node){list, fakes[i].adapter}, sizeof *list);
    return list;
}

int wrap_umad_get_ca(const char *name, umad_ca_t *adapter)
{
    const struct fake_port *fake = fakes;
    while (strcmp(fake->adapter, name) != 0)
        fake++;
    umad_port_t *port = NEW(umad_port_t);
    *port = (umad_port_t){.port_guid = htobe64(fake->guid),
                          .state = fake->state,
                          .capmask = htobe32(fake->capabilities)};
    snprintf(port->link_layer, sizeof port->link_layer, "%s", fake->link_layer);
    *adapter = (umad_ca_t){.numports = 1, .ports[1] = port};
    return 0;
}

static bool choose(const struct fake_port *ports, size_t count, struct umad_wish wish,
                   struct umad_choice *choice, struct error *error)
{
    fakes = ports;
    fake_count = count;
    return umad_choose(&wish, choice, error);
}

static const struct fake_port mixed[] = {
    {"mlx5_0", 1, PORT_ACTIVE, "Ethernet", 0},   {"mlx5_1", 0, PORT_ACTIVE, "InfiniBand", 0},
    {"mlx5_2", 3, PORT_DOWN, "InfiniBand", 0},   {"mlx5_3", 4, PORT_INIT, "InfiniBand", 0},
    {"mlx5_4", 5, PORT_ACTIVE, "InfiniBand", 0},
};

static void the_default_is_the_best_real_infiniband_port(void **state)
{
    (void)state;
    struct umad_choice choice;
    struct error error;
    for (size_t count = 3; count <= COUNT_OF(mixed); count++) {
        assert_ok(choose(mixed, count, (struct umad_wish){0}, &choice, &error), error);
        assert_int_equal(choice.guid, count);
    }
    assert_ok(choose(mixed, COUNT_OF(mixed), (struct umad_wish){.guid = 3}, &choice, &error),
              error);
    assert_string_equal(choice.smi.adapter, "mlx5_2");
}

static void a_refusal_names_each_port_and_why(void **state)
{
    (void)state;
    struct umad_choice choice;
    struct error error;
    assert_false(choose(mixed, 2, (struct umad_wish){0}, &choice, &error));
    assert_int_equal(error.kind, ERROR_UNREACHABLE);
    assert_contains(error.text, "mlx5_0 port 1 (0x0000000000000001) is Ethernet");
    assert_contains(error.text, "has no GUID");
    assert_false(choose(mixed, 0, (struct umad_wish){0}, &choice, &error));
    assert_contains(error.text, "/sys/class/infiniband");
}

static void a_multi_plane_adapter_is_used_from_both_sides(void **state)
{
    (void)state;
    static const struct fake_port planes[] = {
        {"mlx5_0", 7, PORT_ACTIVE, "InfiniBand", CAP_SM_DISABLED},
        {"smi0", 7, PORT_ACTIVE, "InfiniBand", 0},
    };
    struct umad_choice choice;
    struct error error;
    assert_ok(choose(planes, COUNT_OF(planes), (struct umad_wish){0}, &choice, &error), error);
    assert_string_equal(choice.smi.adapter, "smi0");
    assert_string_equal(choice.gsi.adapter, "mlx5_0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_default_is_the_best_real_infiniband_port),
        cmocka_unit_test(a_refusal_names_each_port_and_why),
        cmocka_unit_test(a_multi_plane_adapter_is_used_from_both_sides),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
