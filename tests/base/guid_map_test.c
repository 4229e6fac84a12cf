#include "base/guid_map.h"

#include "base/random.h"
#include "support/test.h"

static void agrees_with_a_plain_array(void **state)
{
    (void)state;
    enum { KEYS = 300 };
    uint32_t expected[KEYS + 1];
    memset(expected, 0xff, sizeof expected);
    struct guid_map map = {0};
    struct random random = {1};
    for (uint32_t step = 0; step < 20000; step++) {
        uint32_t key = 1 + random_below(&random, KEYS);
        expected[key] = random_below(&random, 3) ? step : NONE;
        if (expected[key] == NONE)
            guid_map_remove(&map, key);
        else
            guid_map_put(&map, key, step);
        key = random_below(&random, KEYS + 1);
        assert_int_equal(guid_map_get(&map, key), expected[key]);
    }
    guid_map_free(&map);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(agrees_with_a_plain_array)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
