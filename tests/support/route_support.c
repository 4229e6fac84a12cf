#include "support/route_support.h"

#include <stdio.h>

#include "base/groups.h"
#include "fabric/load.h"
#include "route/prove.h"

void load_with_lids(struct fabric *fabric, const char *source, uint8_t lmc)
{
    struct error error;
    assert_ok(fabric_load(fabric, source, NULL, &error), error);
    unsigned next = 1;
    FOR_EACH (port, fabric->ports) {
        port->lid = 0;
        if (!port_is_end(fabric, port) || (port->number && port->peer == NONE))
            continue;
        port->lmc = port->number ? lmc : 0;
        unsigned count = 1U << port->lmc;
        port->lid = (uint16_t)((next + count - 1) / count * count);
        next = port->lid + count;
    }
}

static bool is_trunk(const struct fabric *fabric, const struct port *port)
{
    return port->peer != NONE && node_is_switch(port_node(fabric, port)) &&
           node_is_switch(port_node(fabric, port_peer(fabric, port)));
}

struct port *random_trunk(const struct fabric *fabric, struct random *random)
{
    uint32_t count = 0;
    struct port *chosen = NULL;
    FOR_EACH (port, fabric->ports)
        if (is_trunk(fabric, port) && !random_below(random, ++count))
            chosen = port;
    return chosen;
}

/* Swaps the far ends of two cables, which may loop one back into its own switch. */
static void miscable(struct fabric *fabric, struct random *random)
{
    struct port *a = random_trunk(fabric, random);
    struct port *b = random_trunk(fabric, random);
    if (a == b || port_peer(fabric, a) == b)
        return;
    uint32_t far_a = a->peer;
    uint32_t far_b = b->peer;
    fabric_disconnect(fabric, far_a);
    fabric_disconnect(fabric, far_b);
    fabric_connect(fabric, port_index(fabric, a), port_index(fabric, b));
    fabric_connect(fabric, far_a, far_b);
}

struct path random_fabric(struct fabric *fabric, struct random *random)
{
    static const char *const shapes[] = {
        "fattree2:6",   "fattree2:8",     "fattree3:4",    "fattree3:6",    "fattree3:6:3",
        "fattree3:8:2", "dragonfly+:6:4", "torus:1:7",     "torus:2:4:4",   "torus:1:3:3:3",
        "hyperx:2:4:3", "random:1:24:4",  "random:2:12:6", "random:1:30:4",
    };
    static const unsigned cuts[] = {0, 0, 2, 5, 10, 25};
    const char *shape = shapes[random_below(random, COUNT_OF(shapes))];
    unsigned cut = cuts[random_below(random, COUNT_OF(cuts))];
    uint32_t flags = random_below(random, 256);
    bool has_spines = shape[0] == 'f' || shape[0] == 'd';
    struct path name;
    snprintf(name.text, sizeof name.text, "%s,seed=%u,cut-links=%u%s%s%s", shape,
             random_below(random, 1000000), cut, has_spines && flags & 1 ? ",cut-switches=1" : "",
             has_spines && flags & 2 ? ",stray-hosts=1" : "", flags & 4 ? ",sharp" : "");
    load_with_lids(fabric, name.text, flags >> 3 & 3 ? 0 : 1);
    for (uint32_t swaps = flags >> 5 > 5 ? random_below(random, 4) : 0; swaps; swaps--)
        miscable(fabric, random);
    return name;
}

void route_or_fail(const struct fabric *fabric, struct route_options options,
                   struct routing *routing)
{
    struct error error;
    assert_ok(route_fabric(fabric, &options, routing, &error), error);
}

static const struct port *way_out(const struct fabric *fabric, const struct tables *tables,
                                  uint32_t switch_index, unsigned lid)
{
    const struct node *node = fabric_switch(fabric, switch_index);
    unsigned number = lid <= tables->top_lid ? tables_row(tables, switch_index)[lid] : NO_ROUTE;
    return number <= node->port_count ? node_port(fabric, node, number) : NULL;
}

static uint32_t far_switch(const struct fabric *fabric, const struct port *port)
{
    return port_node(fabric, port_peer(fabric, port))->switch_index;
}

bool route_arrives(const struct fabric *fabric, const struct tables *tables, uint32_t switch_index,
                   unsigned lid)
{
    const struct port *out = way_out(fabric, tables, switch_index, lid);
    for (uint32_t hops = 0; out && is_trunk(fabric, out) && hops < tables->switch_count; hops++)
        out = way_out(fabric, tables, far_switch(fabric, out), lid);
    const struct port *end = out && out->number ? port_peer(fabric, out) : out;
    return end && end->lid && lid >= end->lid && lid < end->lid + (1U << end->lmc);
}

enum visit { UNSEEN, ON_PATH, DONE };

/* follows[port] has the port numbers that come next. */
static bool leads_to_loop(const struct fabric *fabric, const struct port_set *follows,
                          uint8_t *visits, uint32_t index)
{
    if (visits[index] || !is_trunk(fabric, &fabric->ports.at[index]))
        return visits[index] == ON_PATH;
    visits[index] = ON_PATH;
    uint32_t first =
        fabric_switch(fabric, far_switch(fabric, &fabric->ports.at[index]))->first_port;
    for (unsigned number = 0; port_set_next(&follows[index], &number); number++)
        if (leads_to_loop(fabric, follows, visits, first + number))
            return true;
    visits[index] = DONE;
    return false;
}

bool walks_find_loop(const struct fabric *fabric, const struct tables *tables)
{
    struct port_set *follows = NEW_ARRAY(struct port_set, fabric->ports.count);
    uint8_t *visits = NEW_ARRAY(uint8_t, fabric->ports.count);
    for (uint32_t s = 0; s < tables->switch_count; s++) {
        for (unsigned lid = 1; lid <= tables->top_lid; lid++) {
            const struct port *in = way_out(fabric, tables, s, lid);
            if (!in || !is_trunk(fabric, in))
                continue;
            const struct port *out = way_out(fabric, tables, far_switch(fabric, in), lid);
            if (out && is_trunk(fabric, out))
                port_set_put(&follows[port_index(fabric, in)], out->number, true);
        }
    }
    bool found = false;
    for (uint32_t index = 0; index < fabric->ports.count && !found; index++)
        found = leads_to_loop(fabric, follows, visits, index);
    free(follows);
    free(visits);
    return found;
}

void assert_sound(const struct fabric *fabric, const struct tables *tables, const char *what)
{
    struct proof proof;
    struct error error;
    if (!prove_tables(fabric, tables, &proof, &error))
        fail_msg("%s: %s", what, error.text);
    proof_free(&proof);
    if (walks_find_loop(fabric, tables))
        fail_msg("%s: the prover missed a loop", what);

    uint32_t *parts = groups_new(fabric->nodes.count);
    FOR_EACH (port, fabric->ports)
        if (is_trunk(fabric, port) && !port->unrouted)
            groups_join(parts, port->node, port_peer(fabric, port)->node);
    FOR_EACH (end, fabric->ports) {
        if (!end->lid || (end->number && !port_carries_routes(end)))
            continue;
        uint32_t part =
            groups_leader(parts, end->number ? port_peer(fabric, end)->node : end->node);
        for (uint32_t s = 0; s < tables->switch_count; s++)
            for (unsigned lid = end->lid; lid < end->lid + (1U << end->lmc); lid++)
                if (groups_leader(parts, fabric->switches.at[s]) == part &&
                    !route_arrives(fabric, tables, s, lid))
                    fail_msg("%s: the prover missed that switch %u loses LID %u", what, s, lid);
    }
    free(parts);
}
