#include "route/multicast.h"
#include "support/route_support.h"

/* One block of MLIDs, and switches of up to 64 ports. */
enum { GROUPS = 6, POSITIONS = 4 };

/* A fabric with its groups, and the multicast tables that its switches hold. */
struct site {
    struct fabric fabric;
    struct routing routing;
    struct proof proof;
    struct multicast *multicast;
    struct multicast_table (*held)[POSITIONS];
    uint8_t (*roles)[GROUPS]; /* by port */
};

static void plan(struct site *site, const struct baseline *baseline)
{
    struct error error;
    route_or_fail(&site->fabric, (struct route_options){.baseline = baseline}, &site->routing);
    assert_ok(prove_tables(&site->fabric, &site->routing.tables, &site->proof, &error), error);
    site->multicast = multicast_new(&site->fabric, &site->routing);
    for (uint32_t port = 0; port < site->fabric.ports.count; port++)
        for (unsigned group = 0; group < GROUPS; group++)
            if (site->roles[port][group])
                multicast_set(site->multicast, LID_FIRST_MULTICAST + group, port,
                              site->roles[port][group]);
}

static void drop_plan(struct site *site)
{
    multicast_free(site->multicast);
    proof_free(&site->proof);
    routing_free(&site->routing);
}

static void open_site(struct site *site)
{
    site->held = alloc_zeroed(site->fabric.switches.count, sizeof *site->held);
    site->roles = alloc_zeroed(site->fabric.ports.count, sizeof *site->roles);
    plan(site, NULL);
}

static void close_site(struct site *site)
{
    drop_plan(site);
    free(site->held);
    free(site->roles);
    fabric_free(&site->fabric);
}

/* Returns the number of blocks. */
static uint32_t write_changes(struct site *site)
{
    struct multicast_blocks changed = {0};
    struct error error;
    assert_ok(multicast_commit(site->multicast, &site->proof, &changed, &error), error);
    FOR_EACH (block, changed)
        if (!block->block)
            multicast_read(site->multicast, *block,
                           &site->held[block->switch_index][block->position]);
    free(changed.at);
    return changed.count;
}

/* Counts the copies of one packet by the port that they come to. Fails if one circles. */
static void flood(const struct site *site, unsigned group, const struct port *arrival,
                  uint8_t *copies)
{
    const struct fabric *fabric = &site->fabric;
    const struct node *node = port_node(fabric, arrival);
    assert_int_equal(arrival->number ? ++copies[port_index(fabric, arrival)] : 1, 1);
    for (unsigned number = 0; node_is_switch(node) && number <= node->port_count; number++) {
        const struct multicast_table *table = &site->held[node->switch_index][number / 16];
        const struct port *out = node_port(fabric, node, number);
        if (out == arrival || !(multicast_table_port_mask(table, group) >> number % 16 & 1))
            continue;
        if (!number)
            copies[node->first_port]++;
        else if (out->peer != NONE)
            flood(site, group, port_peer(fabric, out), copies);
    }
}

static uint32_t switch_of(const struct fabric *fabric, const struct port *end)
{
    return port_node(fabric, end->number ? port_peer(fabric, end) : end)->switch_index;
}

static void send_from_members(const struct site *site, bool expect_delivery)
{
    const struct fabric *fabric = &site->fabric;
    uint8_t *copies = NEW_ARRAY(uint8_t, fabric->ports.count);
    for (uint32_t i = 0; i < fabric->ports.count * GROUPS; i++) {
        const struct port *sender = &fabric->ports.at[i / GROUPS];
        unsigned group = i % GROUPS;
        if (!site->roles[i / GROUPS][group])
            continue;
        memset(copies, 0, fabric->ports.count);
        flood(site, group, sender->number ? port_peer(fabric, sender) : sender, copies);
        for (uint32_t port = 0; expect_delivery && port < fabric->ports.count; port++) {
            const struct port *end = &fabric->ports.at[port];
            if (end->lid && end != sender)
                assert_int_equal(copies[port],
                                 site->roles[port][group] == MULTICAST_RECEIVER &&
                                     route_arrives(fabric, &site->routing.tables,
                                                   switch_of(fabric, sender), end->lid));
        }
    }
    free(copies);
}

static void churn(struct site *site, struct random *random, unsigned steps)
{
    while (steps) {
        uint32_t port = random_below(random, site->fabric.ports.count);
        unsigned group = random_below(random, GROUPS);
        if (!site->fabric.ports.at[port].lid)
            continue;
        site->roles[port][group] = (uint8_t)random_below(random, 3);
        multicast_set(site->multicast, LID_FIRST_MULTICAST + group, port, site->roles[port][group]);
        if (!--steps || !random_below(random, 3))
            write_changes(site);
    }
}

static void members_get_one_copy_whatever_the_history(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 150; seed++) {
        struct random random = {seed};
        struct site site;
        random_fabric(&site.fabric, &random);
        open_site(&site);
        churn(&site, &random, 10 + 2 * (unsigned)seed);
        send_from_members(&site, true);

        size_t size = site.fabric.switches.count * sizeof *site.held;
        void *by_history = alloc_copy(site.held, size);
        memset(site.held, 0, size);
        drop_plan(&site);
        plan(&site, NULL);
        write_changes(&site);
        assert_memory_equal(site.held, by_history, size);
        free(by_history);
        close_site(&site);
    }
}

static void move_tables(struct site *site, bool prunes)
{
    for (uint32_t i = 0; i < site->fabric.switches.count * POSITIONS; i++) {
        struct multicast_block block = {.switch_index = i / POSITIONS, .position = i % POSITIONS};
        struct multicast_table *held = &site->held[block.switch_index][block.position];
        struct multicast_table before = *held;
        if (prunes)
            multicast_prune(site->multicast, block, held);
        else
            multicast_read(site->multicast, block, held);
        if (memcmp(held, &before, sizeof before) != 0)
            send_from_members(site, false);
    }
}

static void no_packet_circles_during_a_repair(void **state)
{
    (void)state;
    for (uint64_t seed = 0; seed < 60; seed++) {
        struct random random = {seed};
        struct site site;
        random_fabric(&site.fabric, &random);
        open_site(&site);
        struct baseline *baseline = site.routing.baseline;
        site.routing.baseline = NULL;
        churn(&site, &random, 40);
        for (unsigned fault = 0; fault < 4; fault++) {
            struct port *port = random_trunk(&site.fabric, &random);
            port->unrouted = port_peer(&site.fabric, port)->unrouted = true;
            drop_plan(&site);
            plan(&site, baseline);
            move_tables(&site, true);
            move_tables(&site, false);
            write_changes(&site);
            send_from_members(&site, true);
        }
        baseline_free(baseline);
        close_site(&site);
    }
}

static void groups_spread_over_the_top_and_a_join_writes_one_branch(void **state)
{
    (void)state;
    struct site site;
    load_with_lids(&site.fabric, "fattree3:4", 0);
    open_site(&site);
    for (uint16_t group = 0; group < 4; group++) {
        FOR_EACH (port, site.fabric.ports) {
            if (!port->lid || !port->number)
                continue;
            multicast_set(site.multicast, LID_FIRST_MULTICAST + group,
                          port_index(&site.fabric, port), MULTICAST_RECEIVER);
            assert_in_range(write_changes(&site), 1, 5);
        }
    }
    for (uint32_t s = 0; s < site.fabric.switches.count; s++) {
        if (strncmp(fabric_switch(&site.fabric, s)->description, "core", 4) != 0)
            continue;
        unsigned groups = 0;
        for (unsigned group = 0; group < 4; group++)
            groups += multicast_table_port_mask(&site.held[s][0], group) != 0;
        assert_int_equal(groups, 1);
    }
    close_site(&site);
}

static const struct port_set *every_port(const void *context, struct group_entry entry)
{
    (void)entry;
    return context;
}

static void the_prover_rejects_a_group_that_closes_a_ring(void **state)
{
    (void)state;
    struct site site;
    struct error error;
    load_with_lids(&site.fabric, "torus:1:4", 0);
    open_site(&site);
    struct group_tables tables = {every_port, &(struct port_set){{UINT64_MAX}}};
    struct group_entry entries[] = {{0, LID_FIRST_MULTICAST}, {2, LID_FIRST_MULTICAST}};
    assert_false(prove_groups(&site.fabric, &tables, entries, 2, &site.proof, &error));
    assert_contains(error.text, "a credit loop of 4 links");
    close_site(&site);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(members_get_one_copy_whatever_the_history),
        cmocka_unit_test(no_packet_circles_during_a_repair),
        cmocka_unit_test(groups_spread_over_the_top_and_a_join_writes_one_branch),
        cmocka_unit_test(the_prover_rejects_a_group_that_closes_a_ring),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
