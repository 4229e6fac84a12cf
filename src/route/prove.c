/* No route is walked. If every switch hands each LID either to another switch or, at the LID's own
 * switch, to the right port, then a packet can only arrive or circle; and circling would show as a
 * cycle of turns. Routes are followed one by one only to describe a failure. */
#include "route/prove.h"

#include <string.h>

#include "fabric/names.h"

/* Where a LID leaves the switches. */
struct exit {
    uint32_t owner;        /* the end port; NONE for a LID that is not in use */
    uint32_t switch_index; /* NONE if no switch leads to it */
    uint8_t number;
};

struct prover {
    const struct fabric *fabric;
    const struct tables *tables;
    struct proof *proof;
    struct exit *exits; /* by LID */
    uint32_t *part;     /* by switch: the first switch that it is connected to */
};

static struct exit exit_of(const struct fabric *fabric, const struct port *end)
{
    struct exit exit = {.owner = port_index(fabric, end), .switch_index = NONE};
    const struct port *last = end;
    if (end->number)
        last = port_carries_routes(end) ? port_peer(fabric, end) : NULL;
    if (last) {
        exit.switch_index = port_node(fabric, last)->switch_index;
        exit.number = last->number;
    }
    return exit;
}

static bool find_exits(struct prover *prover, struct error *error)
{
    const struct fabric *fabric = prover->fabric;
    for (unsigned lid = 0; lid <= prover->tables->top_lid; lid++)
        prover->exits[lid] = (struct exit){.owner = NONE, .switch_index = NONE};
    FOR_EACH (port, fabric->ports) {
        if (!port->lid || !port_is_end(fabric, port))
            continue;
        struct exit exit = exit_of(fabric, port);
        for (unsigned lid = port->lid; lid < port->lid + (1U << port->lmc); lid++) {
            if (lid > prover->tables->top_lid)
                return FAIL(error, ERROR_FAULT,
                            "LID %u of %s is beyond the tables, which end at %u", lid,
                            port_name(fabric, port).text, prover->tables->top_lid);
            if (prover->exits[lid].owner != NONE)
                return FAIL(error, ERROR_FAULT, "LID %u belongs to both %s and %s", lid,
                            port_name(fabric, &fabric->ports.at[prover->exits[lid].owner]).text,
                            port_name(fabric, port).text);
            prover->exits[lid] = exit;
            prover->proof->lids++;
        }
    }
    return true;
}

/* Marks the switches that are connected to `first`, and lists them. */
static uint32_t flood_part(struct prover *prover, uint32_t first, uint32_t *members)
{
    const struct turns *graph = &prover->proof->graph;
    uint32_t count = 0;
    members[count++] = prover->part[first] = first;
    for (uint32_t i = 0; i < count; i++) {
        for (unsigned number = 1; number <= graph->last_number[members[i]]; number++) {
            uint32_t next = graph->next_switch[graph->first_port[members[i]] + number];
            if (next != NONE && prover->part[next] == NONE) {
                prover->part[next] = first;
                members[count++] = next;
            }
        }
    }
    return count;
}

/* Gathers the turns of every part. False if some switch sends a LID to the wrong kind of port. */
static bool check_entries(struct prover *prover)
{
    uint32_t switches = prover->tables->switch_count;
    uint32_t *members = NEW_ARRAY(uint32_t, switches);
    uint32_t *stops = NEW_ARRAY(uint32_t, switches);
    uint32_t *delivered = NEW_ARRAY(uint32_t, switches);
    uint16_t *lids = NEW_ARRAY(uint16_t, prover->tables->top_lid);
    bool sound = true;
    memset(prover->part, 0xff, switches * sizeof *prover->part);
    for (uint32_t first = 0; first < switches; first++) {
        if (prover->part[first] != NONE)
            continue;
        uint32_t member_count = flood_part(prover, first, members);
        uint32_t lid_count = 0;
        for (uint16_t lid = 1; lid <= prover->tables->top_lid; lid++) {
            struct exit exit = prover->exits[lid];
            if (exit.switch_index == NONE || prover->part[exit.switch_index] != first)
                continue;
            lids[lid_count++] = lid;
            delivered[exit.switch_index]++;
            sound &= tables_row(prover->tables, exit.switch_index)[lid] == exit.number;
        }
        prover->proof->routes += (uint64_t)member_count * lid_count;
        turns_add_routes(&prover->proof->graph, prover->tables, members, member_count, lids,
                         lid_count, stops);
    }
    sound &= !memcmp(stops, delivered, switches * sizeof *stops);
    free(members);
    free(stops);
    free(delivered);
    free(lids);
    return sound;
}

enum fate { UNKNOWN, VISITING, ARRIVES, LOST };

static void describe_break(const struct prover *prover, uint32_t s, unsigned lid, bool circles,
                           struct error *error)
{
    const struct fabric *fabric = prover->fabric;
    const struct node *node = fabric_switch(fabric, s);
    unsigned number = tables_row(prover->tables, s)[lid];
    if (circles)
        error_set(error, ERROR_FAULT, "it circles through %s", node_name(node).text);
    else if (number == NO_ROUTE)
        error_set(error, ERROR_FAULT, "%s has no route to it", node_name(node).text);
    else
        error_set(error, ERROR_FAULT, "%s sends it to port %u, which does not lead there",
                  node_name(node).text, number);
    error_prefix(error, "LID %u of %s is lost", lid,
                 port_name(fabric, &fabric->ports.at[prover->exits[lid].owner]).text);
}

static void count_lost_routes_to(struct prover *prover, unsigned lid, uint8_t *fate, uint32_t *path,
                                 struct error *error)
{
    const struct turns *graph = &prover->proof->graph;
    struct exit exit = prover->exits[lid];
    memset(fate, UNKNOWN, graph->switch_count);
    if (tables_row(prover->tables, exit.switch_index)[lid] == exit.number)
        fate[exit.switch_index] = ARRIVES;
    for (uint32_t start = 0; start < graph->switch_count; start++) {
        if (prover->part[start] != prover->part[exit.switch_index])
            continue;
        uint32_t length = 0;
        uint32_t s = start;
        while (s != NONE && fate[s] == UNKNOWN) {
            fate[path[length++] = s] = VISITING;
            uint32_t channel = turns_channel(graph, s, tables_row(prover->tables, s)[lid]);
            s = channel == NONE ? NONE : graph->next_switch[channel];
        }
        bool arrives = s != NONE && fate[s] == ARRIVES;
        if (!arrives && length && !prover->proof->lost_routes)
            describe_break(prover, path[length - 1], lid, s != NONE, error);
        prover->proof->lost_routes += arrives ? 0 : length;
        while (length)
            fate[path[--length]] = arrives ? ARRIVES : LOST;
    }
}

static void count_lost_routes(struct prover *prover, struct error *error)
{
    uint8_t *fate = NEW_ARRAY(uint8_t, prover->tables->switch_count);
    uint32_t *path = NEW_ARRAY(uint32_t, prover->tables->switch_count);
    for (unsigned lid = 1; lid <= prover->tables->top_lid; lid++)
        if (prover->exits[lid].switch_index != NONE)
            count_lost_routes_to(prover, lid, fate, path, error);
    free(fate);
    free(path);
}

static bool has_no_loop(const struct fabric *fabric, struct proof *proof, struct error *error)
{
    proof->turns = turns_count(&proof->graph);
    proof->loop.count = 0;
    if (!turns_find_loop(&proof->graph, &proof->loop))
        return true;
    return FAIL(error, ERROR_FAULT, "a credit loop of %u links runs through %s", proof->loop.count,
                link_name(fabric, &fabric->ports.at[proof->loop.at[0]]).text);
}

bool prove_tables(const struct fabric *fabric, const struct tables *tables, struct proof *proof,
                  struct error *error)
{
    *proof = (struct proof){0};
    if (tables->switch_count != fabric->switches.count)
        return FAIL(error, ERROR_FAULT, "there are tables for %u switches, and the fabric has %u",
                    tables->switch_count, fabric->switches.count);
    turns_init(&proof->graph, fabric, false);
    proof->channels = proof->graph.channel_count;
    struct prover prover = {
        .fabric = fabric,
        .tables = tables,
        .proof = proof,
        .exits = NEW_ARRAY(struct exit, tables->top_lid + 1U),
        .part = NEW_ARRAY(uint32_t, tables->switch_count),
    };
    bool proved = find_exits(&prover, error);
    if (proved) {
        proved = check_entries(&prover);
        proved &= has_no_loop(fabric, proof, error);
        if (!proved)
            count_lost_routes(&prover, error);
    }
    free(prover.exits);
    free(prover.part);
    return proved;
}

/* A packet that came by `channel` goes on by each of `ports`, but not back. True for a new turn. */
static bool add_fan(const struct fabric *fabric, struct turns *graph, uint32_t channel,
                    const struct port_set *ports)
{
    uint32_t s = graph->next_switch[channel];
    unsigned back = fabric->ports.at[channel].peer - graph->first_port[s];
    bool added = false;
    for (unsigned word = 0; word < graph->words; word++) {
        uint64_t onward = ports->words[word] & graph->is_channel[s * graph->words + word];
        if (back / 64 == word)
            onward &= ~(UINT64_C(1) << back % 64);
        added |= (onward & ~turns_after(graph, channel)[word]) != 0;
        turns_after(graph, channel)[word] |= onward;
    }
    return added;
}

static bool add_group_turns(const struct fabric *fabric, const struct group_tables *tables,
                            struct group_entry entry, struct turns *graph)
{
    const struct port_set *ports = tables->ports(tables->context, entry);
    bool added = false;
    for (unsigned number = 0; ports && port_set_next(ports, &number); number++) {
        uint32_t out = turns_channel(graph, entry.switch_index, number);
        if (out == NONE)
            continue;
        struct group_entry next = {graph->next_switch[out], entry.mlid};
        const struct port_set *next_ports = tables->ports(tables->context, next);
        if (!next_ports)
            continue;
        added |= add_fan(fabric, graph, out, next_ports);
        uint32_t in = fabric->ports.at[out].peer;
        if (port_set_has(next_ports, fabric->ports.at[in].number))
            added |= add_fan(fabric, graph, in, ports);
    }
    return added;
}

bool prove_groups(const struct fabric *fabric, const struct group_tables *tables,
                  const struct group_entry *entries, uint32_t count, struct proof *proof,
                  struct error *error)
{
    bool added = proof->loop.count > 0;
    for (uint32_t i = 0; i < count; i++)
        added |= add_group_turns(fabric, tables, entries[i], &proof->graph);
    return !added || has_no_loop(fabric, proof, error);
}

void proof_free(struct proof *proof)
{
    ARRAY_FREE(proof->loop);
    turns_free(&proof->graph);
}
