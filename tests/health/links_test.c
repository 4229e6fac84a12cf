/* What no simulated port can show. */
#include "fabric/load.h"
#include "health/checks.h"
#include "support/test.h"

static void a_port_that_keeps_training_is_named_and_an_unused_one_is_not(void **state)
{
    (void)state;
    struct fabric fabric;
    struct error error;
    assert_ok(fabric_load(&fabric, "fattree2:4", NULL, &error), error);
    const unsigned states[] = {PHYS_POLLING, PHYS_DISABLED, PHYS_TRAINING, PHYS_SLEEP};
    FOR_PORTS (port, &fabric, fabric_switch(&fabric, 0)) {
        fabric_disconnect(&fabric, port_index(&fabric, port));
        port_info_set_port_state(&port->info, PORT_DOWN);
        port_info_set_port_physical_state(&port->info, states[port->number - 1]);
    }

    struct findings findings = {0};
    check_links(&findings, &fabric);
    assert_int_equal(findings.list.count, 1);
    assert_int_equal(findings.list.at[0].kind, FINDING_UNTRAINED_LINK);
    assert_contains(findings.list.at[0].text, "\"spine00\":3");
    findings_free(&findings);
    fabric_free(&fabric);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_port_that_keeps_training_is_named_and_an_unused_one_is_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
