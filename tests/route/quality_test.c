#include "route/quality.h"
#include "support/route_support.h"

static double bisection_of(const char *source)
{
    struct fabric fabric;
    struct routing routing;
    load_with_lids(&fabric, source, 0);
    /* As the figures to reach were scored. */
    FOR_EACH (port, fabric.ports)
        port->speed = SPEED_SDR;
    route_or_fail(&fabric, (struct route_options){0}, &routing);
    double bisection = quality_bisection(&fabric, &routing.tables);
    routing_free(&routing);
    fabric_free(&fabric);
    return bisection;
}

static void assert_reaches(const char *source, double least)
{
    double bisection = bisection_of(source);
    if (bisection < least)
        fail_msg("%s: a bisection of %.4f is below %.3f", source, bisection, least);
}

/* The figures are those of OpenSM's best engine that is free of credit loops on one lane. */
static void shapes_get_their_bandwidth(void **state)
{
    (void)state;
    assert_reaches("fattree3:16", 0.530);
    assert_reaches("dragonfly+:20:11", 0.535);
    assert_reaches("hyperx:7:12:8", 0.598);
    assert_reaches("random:8:128:12", 0.354);
    assert_reaches("torus:4:6:6:6", 0.129);
}

static void real_directors_get_their_bandwidth(void **state)
{
    (void)state;
    assert_reaches(shared_path("data/topologies/selene-storage-hdr.topo").text, 0.446);
    assert_reaches(shared_path("data/topologies/ufm-cs8500-putty-hdr.topo").text, 0.598);
}

static bool is_host_lid(const struct fabric *fabric, const struct port *port)
{
    return port->lid && !node_is_switch(port_node(fabric, port));
}

static struct port *way_out(const struct fabric *fabric, const struct tables *tables, uint32_t s,
                            unsigned lid)
{
    return node_port(fabric, fabric_switch(fabric, s), tables_row(tables, s)[lid]);
}

/* By port: the pairs of hosts whose route leaves a switch by it. */
static uint32_t *count_pairs(const struct fabric *fabric, const struct tables *tables)
{
    uint32_t *pairs = NEW_ARRAY(uint32_t, fabric->ports.count);
    FOR_EACH (from, fabric->ports) {
        FOR_EACH (to, fabric->ports) {
            if (!is_host_lid(fabric, from) || !is_host_lid(fabric, to))
                continue;
            for (uint32_t s = port_far_switch(fabric, from); s != NONE;) {
                const struct port *out = way_out(fabric, tables, s, to->lid);
                pairs[port_index(fabric, out)]++;
                s = port_far_switch(fabric, out);
            }
        }
    }
    return pairs;
}

/* A quarter of the rate earns about a quarter of the load. A host's traffic comes down one link
 * whole, so some room is left. */
static void a_slow_link_gets_its_share_and_no_more(void **state)
{
    (void)state;
    static const char *const shapes[] = {"fattree2:16", "fattree3:8", "dragonfly+:12:4"};
    struct random random = {1};
    for (unsigned i = 0; i < 18; i++) {
        struct fabric fabric;
        struct routing before, after;
        load_with_lids(&fabric, shapes[i % COUNT_OF(shapes)], 0);
        route_or_fail(&fabric, (struct route_options){0}, &before);
        struct port *slow = random_trunk(&fabric, &random);
        slow->width = port_peer(&fabric, slow)->width = WIDTH_1X;
        route_or_fail(&fabric, (struct route_options){0}, &after);
        uint32_t *full = count_pairs(&fabric, &before.tables);
        uint32_t *now = count_pairs(&fabric, &after.tables);
        uint32_t near = port_index(&fabric, slow);
        assert_in_range(now[near], 0, full[near] * 2 / 5);
        assert_in_range(now[slow->peer], 0, full[slow->peer] * 2 / 5);
        assert_true(quality_bisection(&fabric, &after.tables) >
                    0.99 * quality_bisection(&fabric, &before.tables));
        free(full);
        free(now);
        routing_free(&before);
        routing_free(&after);
        fabric_free(&fabric);
    }
}

static bool paths_differ(const struct fabric *fabric, const struct tables *tables, uint32_t s,
                         unsigned lid)
{
    for (; s != NONE; s = port_far_switch(fabric, way_out(fabric, tables, s, lid)))
        if (tables_row(tables, s)[lid] != tables_row(tables, s)[lid + 1])
            return true;
    return false;
}

static void assert_lids_part(const char *shape, double least)
{
    struct fabric fabric;
    struct routing routing;
    unsigned pairs = 0, parted = 0;
    load_with_lids(&fabric, shape, 1);
    route_or_fail(&fabric, (struct route_options){0}, &routing);
    FOR_EACH (from, fabric.ports) {
        FOR_EACH (to, fabric.ports) {
            if (!is_host_lid(&fabric, from) || !is_host_lid(&fabric, to) ||
                port_far_switch(&fabric, from) == port_far_switch(&fabric, to))
                continue;
            pairs++;
            parted +=
                paths_differ(&fabric, &routing.tables, port_far_switch(&fabric, from), to->lid);
        }
    }
    if (!pairs || parted < least * pairs)
        fail_msg("%s: only %u of %u pairs have two paths", shape, parted, pairs);
    routing_free(&routing);
    fabric_free(&fabric);
}

static void the_lids_of_a_host_take_different_paths(void **state)
{
    (void)state;
    assert_lids_part("fattree3:8", 1);
    assert_lids_part("fattree3:12:4,cut-links=3", 0.95);
    assert_lids_part("dragonfly+:12:4", 0.95);
    /* Many pairs have one shortest path only. */
    assert_lids_part("random:1:40:8", 0.3);
    assert_lids_part("hyperx:4:5:5", 0.3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(shapes_get_their_bandwidth),
        cmocka_unit_test(real_directors_get_their_bandwidth),
        cmocka_unit_test(a_slow_link_gets_its_share_and_no_more),
        cmocka_unit_test(the_lids_of_a_host_take_different_paths),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
