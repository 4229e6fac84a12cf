#include "fabric/walk.h"

#include <stdio.h>

static uint32_t stop(struct walk *walk, enum walk_state state, uint32_t at)
{
    walk->state = state;
    walk->at = at;
    return NONE;
}

static uint32_t deliver(struct walk *walk, uint32_t end)
{
    bool arrived = port_has_lid(&walk->fabric->ports.at[end], walk->lid);
    return stop(walk, arrived ? WALK_ARRIVED : WALK_WRONG_END, end);
}

static inline uint32_t leave_by(struct walk *walk, uint32_t exit)
{
    const struct fabric *fabric = walk->fabric;
    const struct port *entry = port_peer(fabric, &fabric->ports.at[exit]);
    if (!entry)
        return stop(walk, WALK_NO_LINK, exit);
    walk->at = port_index(fabric, entry);
    walk->links++;
    if (!node_is_switch(port_node(fabric, entry)))
        deliver(walk, walk->at);
    else if (entry->node == walk->landmark)
        walk->state = WALK_LOOP;
    else if ((walk->links & (walk->links - 1)) == 0)
        walk->landmark = entry->node; /* Brent's method: it moves at each power of two */
    return exit;
}

uint32_t walk_start(struct walk *walk, const struct fabric *fabric, uint32_t source, uint16_t lid)
{
    const struct port *port = &fabric->ports.at[source];
    *walk = (struct walk){
        .fabric = fabric,
        .state = WALK_AT_SWITCH,
        .lid = lid,
        .at = source,
        .landmark = port->node,
    };
    if (port_has_lid(port, lid))
        return deliver(walk, source);
    return node_is_switch(port_node(fabric, port)) ? NONE : leave_by(walk, source);
}

static inline uint32_t step(struct walk *walk, const struct node *node, uint8_t entry)
{
    if (entry > node->port_count)
        return stop(walk, entry == NO_ROUTE ? WALK_NO_ROUTE : WALK_BAD_PORT, walk->at);
    return entry ? leave_by(walk, node->first_port + entry) : deliver(walk, node->first_port);
}

uint32_t walk_step(struct walk *walk, uint8_t entry)
{
    return step(walk, walk_switch(walk), entry);
}

static inline uint32_t step_by_tables(struct walk *walk, const struct tables *tables)
{
    const struct node *node = walk_switch(walk);
    bool listed = walk->lid <= tables->top_lid && node->switch_index < tables->switch_count;
    return step(walk, node, listed ? tables_row(tables, node->switch_index)[walk->lid] : NO_ROUTE);
}

struct name walk_outcome(const struct walk *walk)
{
    static const struct {
        const char *before, *after;
        bool names_port;
    } phrases[] = {
        [WALK_AT_SWITCH] = {"is on its way, at", "", false},
        [WALK_ARRIVED] = {"arrives at", "", true},
        [WALK_NO_ROUTE] = {"is dropped at", ", which has no route for it", false},
        [WALK_BAD_PORT] = {"is dropped at", ", which routes it to a port it does not have", false},
        [WALK_NO_LINK] = {"is sent out of", ", which has no link", true},
        [WALK_WRONG_END] = {"is delivered to", ", which does not have that LID", true},
        [WALK_LOOP] = {"goes round in a loop through", "", false},
    };
    const struct port *port = &walk->fabric->ports.at[walk->at];
    struct name place = phrases[walk->state].names_port ? port_name(walk->fabric, port)
                                                        : node_name(walk_switch(walk));
    struct name outcome;
    snprintf(outcome.text, sizeof outcome.text, "LID %u %s %.110s%s", walk->lid,
             phrases[walk->state].before, place.text, phrases[walk->state].after);
    return outcome;
}

bool walk_path(struct walked_path *path, const struct fabric *fabric, const struct tables *tables,
               uint32_t source, uint16_t lid)
{
    struct walk *walk = &path->walk;
    path->exits.count = 0;
    for (uint32_t exit = walk_start(walk, fabric, source, lid);;
         exit = step_by_tables(walk, tables)) {
        if (exit != NONE)
            ARRAY_PUSH(path->exits, exit);
        if (walk->state != WALK_AT_SWITCH)
            return walk->state == WALK_ARRIVED;
    }
}

/* Zero stands for unknown, so it never wins. */
static uint32_t least_known(uint32_t a, uint32_t b)
{
    return a - 1 < b - 1 ? a : b;
}

bool walk_limits(struct path_limits *limits, const struct fabric *fabric,
                 const struct tables *tables, uint32_t source, uint16_t lid)
{
    const struct port *first = &fabric->ports.at[source];
    uint32_t mtu = port_info_mtu_cap(&first->info), megabits = 0;
    struct walk walk;
    for (uint32_t exit = walk_start(&walk, fabric, source, lid);;
         exit = step_by_tables(&walk, tables)) {
        if (exit != NONE) {
            const struct port *port = &fabric->ports.at[exit];
            mtu = least_known(mtu, port_info_neighbor_mtu(&port->info));
            mtu = least_known(mtu, port_info_neighbor_mtu(&port_peer(fabric, port)->info));
            megabits = least_known(megabits, link_megabits(port->width, port->speed));
        }
        if (walk.state != WALK_AT_SWITCH)
            break;
    }
    *limits = (struct path_limits){
        .megabits = walk.links ? megabits : link_megabits(first->width, first->speed),
        .links = walk.links,
        .mtu = (uint8_t)least_known(mtu, port_info_mtu_cap(&fabric->ports.at[walk.at].info)),
    };
    return walk.state == WALK_ARRIVED;
}
