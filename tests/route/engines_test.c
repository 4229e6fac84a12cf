#include <dirent.h>

#include "support/route_support.h"

static void every_engine_is_sound_on_random_fabrics(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < LONG_RUN(400); seed++) {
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

/* Sets of links take more than one word here. */
static void switches_with_many_links_are_routed(void **state)
{
    (void)state;
    static const char *const shapes[] = {"hyperx:1:100,cut-links=25", "random:2:12:150"};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        struct fabric fabric;
        struct routing routing;
        load_with_lids(&fabric, shapes[i], 0);
        route_or_fail(&fabric, (struct route_options){.engine = ROUTE_GRAPH}, &routing);
        assert_sound(&fabric, &routing.tables, shapes[i]);
        routing_free(&routing);
        fabric_free(&fabric);
    }
}

static void every_real_fabric_routes_and_proves(void **state)
{
    (void)state;
    struct path folder = shared_path("data/topologies");
    DIR *listing = opendir(folder.text);
    unsigned count = 0;
    for (struct dirent *entry; (entry = readdir(listing));) {
        if (entry->d_name[0] == '.')
            continue;
        char *path = alloc_printf("%s/%s", folder.text, entry->d_name);
        struct fabric fabric;
        struct routing routing;
        load_with_lids(&fabric, path, 0);
        route_or_fail(&fabric, (struct route_options){0}, &routing);
        assert_sound(&fabric, &routing.tables, path);
        routing_free(&routing);
        fabric_free(&fabric);
        free(path);
        count++;
    }
    closedir(listing);
    assert_true(count > 0);
}

/* The same nodes, links and LIDs, as if found in another order. */
static void shuffle_nodes(const struct fabric *fabric, struct fabric *copy, struct random *random)
{
    uint32_t count = fabric->nodes.count;
    uint32_t *order = NEW_ARRAY(uint32_t, count);
    uint32_t *moved = NEW_ARRAY(uint32_t, fabric->ports.count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t other = random_below(random, i + 1);
        order[i] = order[other];
        order[other] = i;
    }
    *copy = FABRIC_EMPTY;
    for (uint32_t i = 0; i < count; i++) {
        const struct node *node = &fabric->nodes.at[order[i]];
        fabric_add_node(copy, &node->info);
        struct node *twin = &copy->nodes.at[i];
        node_describe(twin, node->description, strlen(node->description));
        for (unsigned number = 0; number <= node->port_count; number++) {
            moved[node->first_port + number] = twin->first_port + number;
            *node_port(copy, twin, number) = *node_port(fabric, node, number);
            node_port(copy, twin, number)->node = i;
        }
    }
    FOR_EACH (port, copy->ports)
        port->peer = port->peer == NONE ? NONE : moved[port->peer];
    free(order);
    free(moved);
}

static void assert_routed_alike(struct fabric *fabric, struct random *random)
{
    struct fabric shuffled;
    struct routing first, second;
    shuffle_nodes(fabric, &shuffled, random);
    route_or_fail(fabric, (struct route_options){.threads = 1}, &first);
    route_or_fail(&shuffled, (struct route_options){.threads = 5}, &second);
    for (uint32_t s = 0; s < shuffled.switches.count; s++) {
        uint32_t twin = guid_map_get(&fabric->node_by_guid, node_guid(fabric_switch(&shuffled, s)));
        assert_memory_equal(tables_row(&first.tables, fabric->nodes.at[twin].switch_index),
                            tables_row(&second.tables, s), tables_row_size(&first.tables));
    }
    routing_free(&first);
    routing_free(&second);
    fabric_free(&shuffled);
    fabric_free(fabric);
}

static void tables_depend_on_neither_order_nor_threads(void **state)
{
    (void)state;
    static const char *const large[] = {"fattree3:18,cut-links=3,cut-switches=2,stray-hosts=4",
                                        "random:3:150:6"};
    struct random random = {7};
    struct fabric fabric;
    for (unsigned i = 0; i < 100; i++) {
        random_fabric(&fabric, &random);
        assert_routed_alike(&fabric, &random);
    }
    for (size_t i = 0; i < COUNT_OF(large); i++) {
        load_with_lids(&fabric, large[i], 0);
        assert_routed_alike(&fabric, &random);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_engine_is_sound_on_random_fabrics),
        cmocka_unit_test(switches_with_many_links_are_routed),
        cmocka_unit_test(every_real_fabric_routes_and_proves),
        cmocka_unit_test(tables_depend_on_neither_order_nor_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
