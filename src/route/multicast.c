/* Each group has a backbone: a spanning tree in which every switch links to one earlier neighbour.
 * A packet on it goes in, then out, and never in again, so the ranks allow all its turns. The
 * group's tree is the least part of its backbone that joins the members.
 *
 * In a levelled fabric the link is, where it can be, the switch's unicast route to the group's hub.
 * That makes the tree descend from the hub, and repairs it whenever unicast is repaired. */
#include "route/multicast.h"

#include <assert.h>

#include "base/random.h"
#include "base/sort.h"
#include "route/mesh.h"

/* A group at one switch. */
struct junction {
    struct port_set forwards;
    struct port_set members;
    uint16_t mlid;
    uint16_t s;
    uint8_t member_count;
    uint8_t link_count;
    uint16_t changed_positions; /* since the last commit, a bit each */
};

struct multicast {
    const struct fabric *fabric;
    const struct tables *tables;
    const struct mesh *mesh;
    /* Those off the tree are kept until the next commit, and then reused. */
    ARRAY(struct junction) junctions;
    ARRAY(uint32_t) unused;
    ARRAY(uint32_t) changed;
    struct guid_map junction_by_key;
    struct guid_map apex_by_key; /* by group and part: the earliest switch on the tree */
};

struct multicast *multicast_new(const struct fabric *fabric, const struct routing *routing)
{
    struct multicast *multicast = NEW(struct multicast);
    multicast->fabric = fabric;
    multicast->tables = &routing->tables;
    multicast->mesh = routing->mesh;
    return multicast;
}

void multicast_free(struct multicast *multicast)
{
    if (!multicast)
        return;
    ARRAY_FREE(multicast->junctions);
    ARRAY_FREE(multicast->unused);
    ARRAY_FREE(multicast->changed);
    guid_map_free(&multicast->junction_by_key);
    guid_map_free(&multicast->apex_by_key);
    free(multicast);
}

static uint64_t key_of(uint32_t mlid, uint32_t s)
{
    return (uint64_t)mlid << 32 | s;
}

static uint64_t apex_key(const struct multicast *multicast, uint16_t mlid, uint32_t s)
{
    return key_of(mlid, multicast->mesh->switches.at[s].part);
}

static struct junction *find_junction(const struct multicast *multicast, uint32_t mlid, uint32_t s)
{
    uint32_t index = guid_map_get(&multicast->junction_by_key, key_of(mlid, s));
    return index == NONE ? NULL : &multicast->junctions.at[index];
}

static bool is_on_tree(const struct junction *junction)
{
    return junction && (junction->member_count || junction->link_count);
}

/* Sets one bit of an entry. The junction that it returns lasts until the next call. */
static struct junction *forward(struct multicast *multicast, uint16_t mlid, uint32_t s,
                                unsigned number, bool forwards)
{
    uint32_t index = guid_map_get(&multicast->junction_by_key, key_of(mlid, s));
    bool is_new = index == NONE;
    if (is_new) {
        index = multicast->junctions.count;
        if (multicast->unused.count)
            index = multicast->unused.at[--multicast->unused.count];
        else
            ARRAY_PUSH(multicast->junctions, (struct junction){0});
        guid_map_put(&multicast->junction_by_key, key_of(mlid, s), index);
    }
    assert(multicast->junctions.at);
    struct junction *junction = &multicast->junctions.at[index];
    if (is_new)
        *junction = (struct junction){.mlid = mlid, .s = (uint16_t)s};
    if (!junction->changed_positions)
        ARRAY_PUSH(multicast->changed, index);
    junction->changed_positions |= (uint16_t)(1U << number / PORTS_PER_MASK);
    port_set_put(&junction->forwards, number, forwards);
    return junction;
}

static void set_link(struct multicast *multicast, uint16_t mlid, uint32_t c, bool on)
{
    const struct channel *channel = &multicast->mesh->channels.at[c];
    struct junction *end = forward(multicast, mlid, channel->from, channel->port, on);
    end->link_count = (uint8_t)(end->link_count + (on ? 1 : -1));
    end = forward(multicast, mlid, channel->to, channel->far_port, on);
    end->link_count = (uint8_t)(end->link_count + (on ? 1 : -1));
}

/* Groups take the hubs in turn. 0 where there is none. */
static uint16_t hub_lid(const struct multicast *multicast, uint16_t mlid)
{
    const struct mesh *mesh = multicast->mesh;
    for (uint32_t i = 0; i < mesh->hubs.count; i++) {
        uint32_t index =
            mesh->switches.at[mesh->hubs.at[(mlid + i) % mesh->hubs.count]].fabric_index;
        if (index == NONE || !mesh_degree(mesh, mesh->by_fabric_index[index]))
            continue;
        return node_port(multicast->fabric, fabric_switch(multicast->fabric, index), 0)->lid;
    }
    return 0;
}

static bool leads_earlier(const struct mesh *mesh, uint32_t c)
{
    const struct channel *channel = &mesh->channels.at[c];
    return mesh->position[channel->to] < mesh->position[channel->from] &&
           (!mesh->spanning || mesh->spanning[c]);
}

/* The backbone's link from a switch that is not the first of its part. */
static uint32_t link_from(const struct multicast *multicast, uint16_t mlid, uint32_t s)
{
    const struct mesh *mesh = multicast->mesh;
    uint16_t hub = hub_lid(multicast, mlid);
    if (hub) {
        const uint8_t *row = tables_row(multicast->tables, mesh->switches.at[s].fabric_index);
        uint32_t c = mesh_channel(mesh, s, row[hub]);
        if (c != NONE && leads_earlier(mesh, c))
            return c;
    }
    uint32_t best = NONE;
    uint64_t highest = 0;
    FOR_CHANNELS (c, mesh, s) {
        uint64_t lot = hash64(key_of(mlid, mesh->channels.at[c].port) ^ mesh->switches.at[s].guid);
        if (leads_earlier(mesh, c) && lot >= highest) {
            best = c;
            highest = lot;
        }
    }
    return best;
}

/* The new branch and the apex each climb while they are the later one, until they meet. */
static void graft(struct multicast *multicast, uint16_t mlid, uint32_t s)
{
    const struct mesh *mesh = multicast->mesh;
    uint32_t apex = guid_map_get(&multicast->apex_by_key, apex_key(multicast, mlid, s));
    for (bool joined = apex == NONE; !joined;) {
        uint32_t *later = mesh->position[s] > mesh->position[apex] ? &s : &apex;
        uint32_t c = link_from(multicast, mlid, *later);
        *later = mesh->channels.at[c].to;
        joined = is_on_tree(find_junction(multicast, mlid, *later)) || s == apex;
        set_link(multicast, mlid, c, true);
    }
    guid_map_put(&multicast->apex_by_key, apex_key(multicast, mlid, s), apex == NONE ? s : apex);
}

static uint32_t only_link(const struct multicast *multicast, const struct junction *junction)
{
    unsigned number = 0;
    port_set_next(&junction->forwards, &number);
    return mesh_channel(multicast->mesh, junction->s, number);
}

/* Takes away the dead end at `s`, link by link. */
static void prune(struct multicast *multicast, uint16_t mlid, uint32_t s)
{
    uint64_t key = apex_key(multicast, mlid, s);
    const struct junction *junction = find_junction(multicast, mlid, s);
    if (!junction->link_count)
        guid_map_remove(&multicast->apex_by_key, key);
    while (!junction->member_count && junction->link_count == 1) {
        uint32_t c = only_link(multicast, junction);
        uint32_t next = multicast->mesh->channels.at[c].to;
        if (guid_map_get(&multicast->apex_by_key, key) == junction->s)
            guid_map_put(&multicast->apex_by_key, key, next);
        set_link(multicast, mlid, c, false);
        junction = find_junction(multicast, mlid, next);
    }
}

void multicast_set(struct multicast *multicast, uint16_t mlid, uint32_t port,
                   enum multicast_role role)
{
    const struct fabric *fabric = multicast->fabric;
    const struct port *plug = &fabric->ports.at[port];
    if (plug->number)
        plug = port_carries_routes(plug) ? port_peer(fabric, plug) : NULL;
    if (!plug || !node_is_switch(port_node(fabric, plug)))
        return;
    uint32_t s = multicast->mesh->by_fabric_index[port_node(fabric, plug)->switch_index];
    struct junction *junction = find_junction(multicast, mlid, s);
    bool was_member = junction && port_set_has(&junction->members, plug->number);
    bool received = junction && port_set_has(&junction->forwards, plug->number);
    bool is_member = role != MULTICAST_OUTSIDER;
    if (was_member == is_member && received == (role == MULTICAST_RECEIVER))
        return;

    if (!is_on_tree(junction))
        graft(multicast, mlid, s);
    junction = forward(multicast, mlid, s, plug->number, role == MULTICAST_RECEIVER);
    port_set_put(&junction->members, plug->number, is_member);
    junction->member_count = (uint8_t)(junction->member_count + is_member - was_member);
    if (!junction->member_count)
        prune(multicast, mlid, s);
}

static const struct port_set *ports_of(const void *context, struct group_entry entry)
{
    const struct multicast *multicast = context;
    const struct junction *junction =
        find_junction(multicast, entry.mlid, multicast->mesh->by_fabric_index[entry.switch_index]);
    return junction ? &junction->forwards : NULL;
}

static void list_changed_blocks(const struct multicast *multicast, struct multicast_blocks *changed)
{
    ARRAY(uint64_t) keys = {0};
    FOR_EACH (index, multicast->changed) {
        const struct junction *junction = &multicast->junctions.at[*index];
        uint64_t key = (uint64_t)multicast->mesh->switches.at[junction->s].fabric_index << 32 |
                       (uint64_t)(junction->mlid - LID_FIRST_MULTICAST) / MLIDS_PER_BLOCK << 8;
        for (unsigned left = junction->changed_positions; left; left &= left - 1)
            ARRAY_PUSH(keys, key | (unsigned)__builtin_ctz(left));
    }
    sort_numbers(keys.at, keys.count);
    FOR_EACH (key, keys)
        if (key == keys.at || key[0] != key[-1])
            ARRAY_PUSH(*changed, (struct multicast_block){(uint32_t)(*key >> 32),
                                                          (uint16_t)(*key >> 8), (uint8_t)*key});
    ARRAY_FREE(keys);
}

bool multicast_commit(struct multicast *multicast, struct proof *proof,
                      struct multicast_blocks *changed, struct error *error)
{
    list_changed_blocks(multicast, changed);
    ARRAY(struct group_entry) entries = {0};
    FOR_EACH (index, multicast->changed) {
        struct junction *junction = &multicast->junctions.at[*index];
        junction->changed_positions = 0;
        if (!is_on_tree(junction)) {
            guid_map_remove(&multicast->junction_by_key, key_of(junction->mlid, junction->s));
            ARRAY_PUSH(multicast->unused, *index);
            continue;
        }
        uint32_t switch_index = multicast->mesh->switches.at[junction->s].fabric_index;
        ARRAY_PUSH(entries, (struct group_entry){switch_index, junction->mlid});
    }
    multicast->changed.count = 0;
    struct group_tables tables = {ports_of, multicast};
    bool proved = prove_groups(multicast->fabric, &tables, entries.at, entries.count, proof, error);
    ARRAY_FREE(entries);
    return proved;
}

void multicast_read(const struct multicast *multicast, struct multicast_block block,
                    struct multicast_table *table)
{
    unsigned first_port = block.position * (unsigned)PORTS_PER_MASK;
    for (unsigned i = 0; i < MLIDS_PER_BLOCK; i++) {
        uint16_t mlid =
            (uint16_t)(i + LID_FIRST_MULTICAST + block.block * (unsigned)MLIDS_PER_BLOCK);
        const struct port_set *ports =
            ports_of(multicast, (struct group_entry){block.switch_index, mlid});
        uint64_t mask = ports ? ports->words[first_port / 64] >> first_port % 64 : 0;
        multicast_table_set_port_mask(table, i, (uint16_t)mask);
    }
}

bool multicast_prune(const struct multicast *multicast, struct multicast_block block,
                     struct multicast_table *held)
{
    struct multicast_table wanted = {0};
    multicast_read(multicast, block, &wanted);
    bool pruned = false;
    for (size_t i = 0; i < sizeof held->bytes; i++) {
        pruned |= (held->bytes[i] & ~wanted.bytes[i]) != 0;
        held->bytes[i] &= wanted.bytes[i];
    }
    return pruned;
}
