#include "route/prove_waves.h"
#include "support/route_support.h"

/* A fabric whose switches hold `tables`. */
struct site {
    struct fabric fabric;
    struct path name;
    struct baseline *baseline;
    struct tables tables;
    struct random random;
};

struct outcome {
    uint32_t writes;
    uint32_t pauses;
    uint64_t interrupted;
    bool broke_host_route;
    bool hosts_waited; /* some route between hosts was mended only after a pause */
};

static size_t size_of(const struct tables *tables)
{
    return tables->switch_count * tables_row_size(tables);
}

static void open_site(struct site *site, enum route_engine engine)
{
    struct routing routing;
    route_or_fail(&site->fabric, (struct route_options){.engine = engine}, &routing);
    site->baseline = routing.baseline;
    site->tables = routing.tables;
    routing.baseline = NULL;
    routing.tables = (struct tables){0};
    routing_free(&routing);
}

static void close_site(struct site *site)
{
    baseline_free(site->baseline);
    tables_free(&site->tables);
    fabric_free(&site->fabric);
}

static bool joins_hosts(const struct fabric *fabric, uint32_t s, unsigned lid)
{
    bool from_host = false;
    FOR_PORTS (port, fabric, fabric_switch(fabric, s))
        from_host |= port_faces_host(fabric, port);
    FOR_EACH (port, fabric->ports)
        if (port_has_lid(port, lid))
            return from_host && port->number && port_faces_host(fabric, port_peer(fabric, port));
    return false;
}

/* `must_work` is laid out as the tables are. Checks the LIDs that the write changes. */
static void write_and_check(struct site *site, const struct block_write *write,
                            const bool *must_work, struct outcome *outcome)
{
    const struct tables *tables = &site->tables;
    for (unsigned lane = 0; lane < LIDS_PER_BLOCK; lane++) {
        unsigned lid = write->block * LIDS_PER_BLOCK + lane;
        uint8_t *entry = &tables_row(tables, write->switch_index)[lid];
        if (*entry == write->ports[lane])
            continue;
        *entry = write->ports[lane];
        for (uint32_t s = 0; s < tables->switch_count; s++) {
            if (!must_work[s * tables_row_size(tables) + lid] ||
                route_arrives(&site->fabric, tables, s, lid))
                continue;
            if (!outcome->interrupted)
                fail_msg("%s: switch %u lost LID %u on the way", site->name.text, s, lid);
            outcome->broke_host_route =
                outcome->broke_host_route || joins_hosts(&site->fabric, s, lid);
        }
    }
}

static bool hosts_lack_route(const struct site *site, const struct tables *goal)
{
    for (uint32_t s = 0; s < goal->switch_count; s++)
        for (unsigned lid = 1; lid <= goal->top_lid; lid++)
            if (!route_arrives(&site->fabric, &site->tables, s, lid) &&
                route_arrives(&site->fabric, goal, s, lid) && joins_hosts(&site->fabric, s, lid))
                return true;
    return false;
}

static struct outcome write_waves(struct site *site, struct transition *transition,
                                  const struct tables *goal)
{
    struct outcome outcome = {.writes = transition->write_count,
                              .interrupted = transition->interrupted};
    bool *must_work = NEW_ARRAY(bool, size_of(goal));
    for (uint32_t s = 0; s < goal->switch_count; s++)
        for (unsigned lid = 1; lid <= goal->top_lid; lid++)
            must_work[s * tables_row_size(goal) + lid] =
                route_arrives(&site->fabric, &site->tables, s, lid) &&
                route_arrives(&site->fabric, goal, s, lid);
    bool has_old_loop = walks_find_loop(&site->fabric, &site->tables);
    FOR_EACH (wave, transition->waves) {
        if (wave->needs_pause && !outcome.pauses++) {
            outcome.hosts_waited = hosts_lack_route(site, goal);
            has_old_loop = false;
        }
        for (uint32_t left = wave->count; left; left--) {
            struct block_write *write = &wave->writes[random_below(&site->random, left)];
            write_and_check(site, write, must_work, &outcome);
            *write = wave->writes[left - 1];
            if (!has_old_loop && walks_find_loop(&site->fabric, &site->tables))
                fail_msg("%s: a loop on the way", site->name.text);
        }
    }
    free(must_work);
    return outcome;
}

static struct outcome move_to(struct site *site, struct route_options options)
{
    struct routing routing;
    struct proof proof;
    struct transition transition;
    struct error error;
    route_or_fail(&site->fabric, options, &routing);
    if (!prove_tables(&site->fabric, &routing.tables, &proof, &error) ||
        !transition_plan(&transition, &site->fabric, (struct held_tables){.tables = &site->tables},
                         &routing, &proof, &error))
        fail_msg("%s: %s", site->name.text, error.text);
    struct outcome outcome = write_waves(site, &transition, &routing.tables);
    assert_memory_equal(site->tables.ports, routing.tables.ports, size_of(&site->tables));
    transition_free(&transition);
    proof_free(&proof);
    routing_free(&routing);
    return outcome;
}

static struct outcome repair(struct site *site)
{
    return move_to(site, (struct route_options){.baseline = site->baseline});
}

/* A link that is cut or drained. */
struct outage {
    uint32_t port;
    uint32_t peer;
};

static struct outage take_out(struct site *site, struct port *port, bool drains)
{
    struct outage outage = {port_index(&site->fabric, port), port->peer};
    if (drains)
        port->unrouted = port_peer(&site->fabric, port)->unrouted = true;
    else
        fabric_disconnect(&site->fabric, outage.port);
    return outage;
}

static void bring_back(struct site *site, struct outage outage)
{
    struct port *ports = site->fabric.ports.at;
    if (ports[outage.port].peer == NONE)
        fabric_connect(&site->fabric, outage.port, outage.peer);
    ports[outage.port].unrouted = ports[outage.peer].unrouted = false;
}

static void cuts_returns_and_drains_never_make_a_loop(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < LONG_RUN(150); seed++) {
        struct site site = {.random = {seed}};
        site.name = random_fabric(&site.fabric, &site.random);
        open_site(&site, ROUTE_AUTO);
        void *original = alloc_copy(site.tables.ports, size_of(&site.tables));
        struct outage outages[16];
        uint32_t count = 0;
        for (unsigned event = 0; event < COUNT_OF(outages); event++) {
            struct port *port = random_trunk(&site.fabric, &site.random);
            if (count && (!port || random_below(&site.random, 6) < count)) {
                struct outage *outage = &outages[random_below(&site.random, count)];
                bring_back(&site, *outage);
                *outage = outages[--count];
            } else if (port) {
                outages[count++] = take_out(&site, port, !random_below(&site.random, 3));
            }
            if (random_below(&site.random, 8))
                repair(&site);
        }
        while (count)
            bring_back(&site, outages[--count]);
        repair(&site);
        assert_memory_equal(site.tables.ports, original, size_of(&site.tables));
        free(original);
        close_site(&site);
    }
}

static void on_a_fat_tree_hosts_never_wait_and_lose_no_working_route(void **state)
{
    (void)state;
    struct site site = {.name = {"fattree3:6"}};
    load_with_lids(&site.fabric, site.name.text, 0);
    open_site(&site, ROUTE_AUTO);
    FOR_EACH (port, site.fabric.ports) {
        if (port_far_switch(&site.fabric, port) == NONE ||
            port->peer > port_index(&site.fabric, port) ||
            !node_is_switch(port_node(&site.fabric, port)))
            continue;
        for (int drains = 0; drains < 2; drains++) {
            struct outage outage = take_out(&site, port, drains);
            struct outcome away = repair(&site);
            bring_back(&site, outage);
            struct outcome back = repair(&site);
            assert_true(away.writes > 0 && back.writes > 0);
            assert_false(away.broke_host_route || back.broke_host_route);
            assert_false(away.hosts_waited);
        }
    }
    close_site(&site);
}

static void any_tables_give_way_to_any_engine(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < LONG_RUN(60); seed++) {
        struct site site = {.random = {seed}};
        site.name = random_fabric(&site.fabric, &site.random);
        open_site(&site, ROUTE_SAFE);
        move_to(&site, (struct route_options){.engine = ROUTE_GRAPH});
        move_to(&site, (struct route_options){.engine = ROUTE_TREE});
        for (uint64_t damage = 0; damage < 1 + seed * seed / 8; damage++) {
            uint8_t *row =
                tables_row(&site.tables, random_below(&site.random, site.tables.switch_count));
            row[1 + random_below(&site.random, site.tables.top_lid)] =
                (uint8_t)random_below(&site.random, 10);
        }
        move_to(&site, (struct route_options){0});
        close_site(&site);
    }
}

static void unknown_blocks_are_written(void **state)
{
    (void)state;
    struct fabric fabric;
    struct routing routing;
    struct proof proof;
    struct transition transition;
    struct error error;
    load_with_lids(&fabric, "fattree3:6", 0);
    route_or_fail(&fabric, (struct route_options){0}, &routing);
    assert_ok(prove_tables(&fabric, &routing.tables, &proof, &error), error);
    assert_int_equal(routing.tables.block_count, 2);
    uint32_t *known = NEW_ARRAY(uint32_t, fabric.switches.count);
    struct held_tables held = {&routing.tables, known};
    for (uint32_t s = 0, unknown = 2 * fabric.switches.count; s <= fabric.switches.count; s++) {
        assert_ok(transition_plan(&transition, &fabric, held, &routing, &proof, &error), error);
        assert_int_equal(transition.write_count, unknown);
        assert_int_equal(transition.waves.count, 1);
        transition_free(&transition);
        if (s < fabric.switches.count)
            unknown -= known[s] = 1 + s % 2;
    }
    free(known);
    proof_free(&proof);
    routing_free(&routing);
    fabric_free(&fabric);
}

static void the_prover_rejects_writing_a_repair_all_at_once(void **state)
{
    (void)state;
    struct site site;
    struct routing routing;
    struct proof proof;
    struct error error;
    load_with_lids(&site.fabric, "torus:1:6", 0);
    open_site(&site, ROUTE_AUTO);
    take_out(&site, random_trunk(&site.fabric, &(struct random){1}), false);
    route_or_fail(&site.fabric, (struct route_options){.baseline = site.baseline}, &routing);
    assert_ok(prove_tables(&site.fabric, &routing.tables, &proof, &error), error);
    struct block_write writes[6];
    for (uint32_t s = 0; s < COUNT_OF(writes); s++)
        writes[s] = (struct block_write){s, 0, tables_row(&routing.tables, s)};
    struct wave_claim claim = {
        .held = {.tables = &site.tables},
        .goal = &routing.tables,
        .waves = &(struct wave){.writes = writes, .count = COUNT_OF(writes)},
        .wave_count = 1,
    };
    assert_false(prove_waves(&site.fabric, &claim, NULL, &proof, &error));
    assert_contains(error.text, "could close a credit loop");
    proof_free(&proof);
    routing_free(&routing);
    close_site(&site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cuts_returns_and_drains_never_make_a_loop),
        cmocka_unit_test(on_a_fat_tree_hosts_never_wait_and_lose_no_working_route),
        cmocka_unit_test(any_tables_give_way_to_any_engine),
        cmocka_unit_test(unknown_blocks_are_written),
        cmocka_unit_test(the_prover_rejects_writing_a_repair_all_at_once),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
