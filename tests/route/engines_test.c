#include "support/route_support.h"

static void every_engine_is_sound_on_random_fabrics(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 400; seed++) {
        struct fabric fabric;
        struct path name = random_fabric(&fabric, &(struct random){seed});
        for (enum route_engine engine = ROUTE_AUTO; engine <= ROUTE_SAFE; engine++) {
            struct routing routing;
            route_or_fail(&fabric, (struct route_options){.engine = engine, .threads = 1},
                          &routing);
            assert_sound(&fabric, &routing.tables, name.text);
            routing_free(&routing);
        }
        fabric_free(&fabric);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_engine_is_sound_on_random_fabrics),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
