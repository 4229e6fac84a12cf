#include "route/prove.h"
#include "support/route_support.h"

struct trial {
    struct fabric fabric;
    struct routing routing;
    struct proof proof;
    struct error error;
};

static bool prove(struct trial *trial)
{
    proof_free(&trial->proof);
    return prove_tables(&trial->fabric, &trial->routing.tables, &trial->proof, &trial->error);
}

static void start_random(struct trial *trial, struct random *random)
{
    *trial = (struct trial){0};
    random_fabric(&trial->fabric, random);
    route_or_fail(&trial->fabric, (struct route_options){.threads = 1}, &trial->routing);
}

static void finish(struct trial *trial)
{
    proof_free(&trial->proof);
    routing_free(&trial->routing);
    fabric_free(&trial->fabric);
}

/* The entry of a random switch for a random LID that it reaches. */
static uint8_t *random_entry(const struct trial *trial, struct random *random, uint32_t *s,
                             unsigned *lid)
{
    const struct tables *tables = &trial->routing.tables;
    do {
        *s = random_below(random, tables->switch_count);
        *lid = 1 + random_below(random, tables->top_lid);
    } while (!route_arrives(&trial->fabric, tables, *s, *lid));
    return &tables_row(tables, *s)[*lid];
}

static uint32_t switches_that_reach(const struct trial *trial, unsigned lid)
{
    uint32_t count = 0;
    for (uint32_t s = 0; s < trial->fabric.switches.count; s++)
        count += route_arrives(&trial->fabric, &trial->routing.tables, s, lid);
    return count;
}

static void assert_closes(const struct fabric *fabric, const struct port_indices *loop)
{
    assert_true(loop->count > 0);
    for (uint32_t i = 0; i < loop->count; i++)
        assert_int_equal(port_peer(fabric, &fabric->ports.at[loop->at[i]])->node,
                         fabric->ports.at[loop->at[(i + 1) % loop->count]].node);
}

static void a_planted_hole_is_rejected(void **state)
{
    (void)state;
    struct random random = {0};
    for (unsigned i = 0; i < 200; i++) {
        struct trial trial;
        uint32_t s;
        unsigned lid;
        start_random(&trial, &random);
        uint8_t *entry = random_entry(&trial, &random, &s, &lid);
        uint32_t before = switches_that_reach(&trial, lid);
        *entry = NO_ROUTE;
        assert_false(prove(&trial));
        assert_contains(trial.error.text, "has no route to it");
        assert_contains(trial.error.text, fabric_switch(&trial.fabric, s)->description);
        assert_int_equal(trial.proof.lost_routes, before - switches_that_reach(&trial, lid));
        finish(&trial);
    }
}

/* Every packet goes clockwise and arrives, so only the dependencies show the fault. */
static void a_planted_credit_loop_is_rejected(void **state)
{
    (void)state;
    struct trial trial = {0};
    const struct fabric *fabric = &trial.fabric;
    load_with_lids(&trial.fabric, "torus:1:7", 0);
    route_or_fail(fabric, (struct route_options){0}, &trial.routing);
    assert_true(prove(&trial));
    const struct port *out = random_trunk(fabric, &(struct random){1});
    for (uint32_t left = fabric->switches.count; left; left--) {
        const struct node *node = port_node(fabric, out);
        uint8_t *row = tables_row(&trial.routing.tables, node->switch_index);
        for (unsigned lid = 1; lid <= trial.routing.tables.top_lid; lid++)
            if (port_far_switch(fabric, node_port(fabric, node, row[lid])) != NONE)
                row[lid] = out->number;
        const struct port *in = port_peer(fabric, out);
        FOR_PORTS (port, fabric, port_node(fabric, in))
            out = port != in && port_far_switch(fabric, port) != NONE ? port : out;
    }
    assert_false(prove(&trial));
    assert_contains(trial.error.text, "a credit loop of 7 links");
    assert_int_equal(trial.proof.lost_routes, 0);
    assert_closes(fabric, &trial.proof.loop);
    finish(&trial);
}

/* One entry is changed at random: to a detour, a dead end, a circle or a credit loop. */
static void the_prover_agrees_with_walking_every_route(void **state)
{
    (void)state;
    struct random random = {3};
    unsigned outcomes[2][2] = {0};
    for (unsigned i = 0; i < 150; i++) {
        struct trial trial;
        start_random(&trial, &random);
        for (unsigned change = 0; change < 10; change++) {
            uint32_t s;
            unsigned lid;
            uint8_t *entry = random_entry(&trial, &random, &s, &lid);
            uint8_t kept = *entry;
            uint32_t before = switches_that_reach(&trial, lid);
            *entry =
                (uint8_t)random_below(&random, fabric_switch(&trial.fabric, s)->port_count + 2U);
            uint32_t lost = before - switches_that_reach(&trial, lid);
            bool loops = walks_find_loop(&trial.fabric, &trial.routing.tables);
            assert_int_equal(prove(&trial), !lost && !loops);
            assert_int_equal(trial.proof.lost_routes, lost);
            if (loops)
                assert_closes(&trial.fabric, &trial.proof.loop);
            outcomes[lost > 0][loops]++;
            *entry = kept;
        }
        finish(&trial);
    }
    assert_true(outcomes[0][0] && outcomes[0][1] && outcomes[1][0] && outcomes[1][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_planted_hole_is_rejected),
        cmocka_unit_test(a_planted_credit_loop_is_rejected),
        cmocka_unit_test(the_prover_agrees_with_walking_every_route),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
