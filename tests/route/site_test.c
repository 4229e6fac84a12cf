/* What a site can bring: its own tables, or the top of its tree. */
#include "route/adopt.h"
#include "route/multicast.h"
#include "route/transition.h"
#include "support/route_support.h"

static void write_and_read(const struct fabric *fabric, const struct tables *tables,
                           struct table_file *file)
{
    struct error error;
    struct path path = scratch_path("tables");
    FILE *stream = fopen(path.text, "w");
    table_file_write(stream, fabric, tables);
    assert_int_equal(fclose(stream), 0);
    assert_ok(table_file_read(file, path.text, &error), error);
}

static void assert_same(const struct tables *a, const struct tables *b)
{
    assert_int_equal(a->top_lid, b->top_lid);
    assert_memory_equal(a->ports, b->ports, a->switch_count * tables_row_size(a));
}

static void assert_usable(const struct fabric *fabric, const struct routing *routing,
                          const struct tables *held)
{
    struct error error;
    struct proof proof;
    struct transition transition;
    struct multicast_blocks changed = {0};
    struct multicast *multicast = multicast_new(fabric, routing);
    FOR_EACH (port, fabric->ports)
        if (port->lid)
            multicast_set(multicast, 0xc000, port_index(fabric, port), MULTICAST_RECEIVER);
    assert_ok(prove_tables(fabric, &routing->tables, &proof, &error), error);
    assert_ok(multicast_commit(multicast, &proof, &changed, &error), error);
    assert_ok(transition_plan(&transition, fabric, (struct held_tables){.tables = held}, routing,
                              &proof, &error),
              error);
    transition_free(&transition);
    multicast_free(multicast);
    proof_free(&proof);
    free(changed.at);
}

static void sound_tables_are_adopted_unchanged(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 100; seed++) {
        struct fabric fabric;
        struct routing own, site, adopted;
        struct table_file file;
        struct error error;
        struct path name = random_fabric(&fabric, &(struct random){seed});
        route_or_fail(&fabric, (struct route_options){0}, &own);
        route_or_fail(&fabric, (struct route_options){.engine = ROUTE_TREE + seed % 3}, &site);
        write_and_read(&fabric, &site.tables, &file);
        if (!route_adopt(&fabric, &file, &adopted, &error))
            fail_msg("%s: %s", name.text, error.text);
        assert_same(&adopted.tables, &site.tables);
        assert_usable(&fabric, &adopted, &own.tables);
        routing_free(&own);
        routing_free(&site);
        routing_free(&adopted);
        table_file_free(&file);
        fabric_free(&fabric);
    }
}

static void tables_are_refused_once_a_link_is_gone(void **state)
{
    (void)state;
    struct fabric fabric;
    struct routing routing;
    struct table_file file;
    struct error error;
    load_with_lids(&fabric, "fattree3:4", 0);
    route_or_fail(&fabric, (struct route_options){0}, &routing);
    write_and_read(&fabric, &routing.tables, &file);
    routing_free(&routing);
    fabric_disconnect(&fabric, port_index(&fabric, random_trunk(&fabric, &(struct random){1})));
    assert_false(route_adopt(&fabric, &file, &routing, &error));
    assert_contains(error.text, "which does not lead there");
    table_file_free(&file);
    fabric_free(&fabric);
}

/* Seen from one leaf, a tree of two levels has three. */
static void roots_decide_the_levels_and_are_stored(void **state)
{
    (void)state;
    struct fabric fabric;
    struct routing hinted, again;
    struct buffer text = {0};
    struct error error;
    load_with_lids(&fabric, "fattree2:8", 0);
    uint64_t roots[] = {0x1234, node_guid(port_node(&fabric, &fabric.ports.at[fabric.origin]))};
    route_or_fail(&fabric, (struct route_options){.roots = roots, .root_count = 1}, &hinted);
    assert_int_equal(hinted.levels, 2);
    routing_free(&hinted);

    route_or_fail(&fabric, (struct route_options){.roots = roots, .root_count = 2}, &hinted);
    assert_int_equal(hinted.levels, 3);
    assert_sound(&fabric, &hinted.tables, "with a root");
    baseline_save(hinted.baseline, &text);
    struct baseline *loaded = baseline_load(text.bytes, text.length, &error);
    assert_ok(loaded, error);
    route_or_fail(&fabric, (struct route_options){.baseline = loaded}, &again);
    assert_same(&again.tables, &hinted.tables);
    baseline_free(loaded);
    buffer_free(&text);
    routing_free(&hinted);
    routing_free(&again);
    fabric_free(&fabric);
}

static void any_roots_give_sound_tables(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 150; seed++) {
        struct random random = {seed};
        struct fabric fabric;
        struct routing routing;
        struct path name = random_fabric(&fabric, &random);
        uint64_t roots[4];
        for (size_t i = 0; i < COUNT_OF(roots); i++)
            roots[i] = node_guid(&fabric.nodes.at[random_below(&random, fabric.nodes.count)]);
        route_or_fail(&fabric, (struct route_options){.roots = roots, .root_count = 1 + seed % 4},
                      &routing);
        assert_sound(&fabric, &routing.tables, name.text);
        routing_free(&routing);
        fabric_free(&fabric);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sound_tables_are_adopted_unchanged),
        cmocka_unit_test(tables_are_refused_once_a_link_is_gone),
        cmocka_unit_test(roots_decide_the_levels_and_are_stored),
        cmocka_unit_test(any_roots_give_sound_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
