#include "route/mesh.h"

#include <assert.h>
#include <string.h>

void mesh_add_switch(struct mesh *mesh, uint64_t guid, uint8_t port_count)
{
    uint32_t first_port = mesh->channel_by_port.count;
    ARRAY_PUSH(mesh->switches, (struct mesh_switch){
                                   .guid = guid,
                                   .fabric_index = NONE,
                                   .first_channel = mesh->channels.count,
                                   .end_channel = mesh->channels.count,
                                   .first_port = first_port,
                                   .port_count = port_count,
                               });
    mesh->channel_by_port.count += port_count + 1U;
    ARRAY_RESERVE(mesh->channel_by_port, mesh->channel_by_port.count);
    memset(mesh->channel_by_port.at + first_port, 0xff, (port_count + 1U) * sizeof(uint32_t));
}

void mesh_add_channel(struct mesh *mesh, struct channel channel)
{
    channel.from = (uint16_t)(mesh->switches.count - 1);
    struct mesh_switch *from = &mesh->switches.at[channel.from];
    mesh->channel_by_port.at[from->first_port + channel.port] = from->end_channel++;
    ARRAY_PUSH(mesh->channels, channel);
}

uint32_t mesh_spread(const struct mesh *mesh, uint16_t *queue, uint32_t count, uint16_t *depth)
{
    for (uint32_t i = 0; i < count; i++) {
        FOR_CHANNELS (c, mesh, queue[i]) {
            uint16_t to = mesh->channels.at[c].to;
            if (!depth[to])
                depth[queue[count++] = to] = (uint16_t)(depth[queue[i]] + 1);
        }
    }
    return count;
}

void mesh_spread_to_rest(const struct mesh *mesh, uint16_t *queue, uint32_t count, uint16_t *depth)
{
    count = mesh_spread(mesh, queue, count, depth);
    for (uint32_t s = 0; s < mesh->switches.count; s++) {
        if (!depth[s]) {
            depth[queue[count] = (uint16_t)s] = 1;
            count += mesh_spread(mesh, queue + count, 1, depth);
        }
    }
}

static void find_parts(struct mesh *mesh)
{
    uint16_t *queue = NEW_ARRAY(uint16_t, mesh->switches.count);
    uint16_t *depth = NEW_ARRAY(uint16_t, mesh->switches.count);
    mesh_spread_to_rest(mesh, queue, 0, depth);
    for (uint32_t i = 0, first = 0; i < mesh->switches.count; i++) {
        first = depth[queue[i]] == 1 ? queue[i] : first;
        mesh->switches.at[queue[i]].part = (uint16_t)first;
    }
    free(queue);
    free(depth);
}

bool mesh_finish(struct mesh *mesh)
{
    FOR_EACH (channel, mesh->channels) {
        if (channel->to >= mesh->switches.count || channel->to == channel->from)
            return false;
        channel->back = mesh_channel(mesh, channel->to, channel->far_port);
        if (channel->back == NONE || mesh->channels.at[channel->back].to != channel->from ||
            mesh->channels.at[channel->back].far_port != channel->port)
            return false;
    }
    find_parts(mesh);
    mesh->rank = NEW_ARRAY(uint32_t, mesh->channels.count);
    mesh->position = NEW_ARRAY(uint16_t, mesh->switches.count);
    return true;
}

struct numbering {
    uint64_t guid;
    uint16_t lid; /* tells apart switches that share a GUID */
    uint32_t fabric_index;
};

static int by_guid(const void *left, const void *right)
{
    const struct numbering *a = left;
    const struct numbering *b = right;
    if (a->guid != b->guid)
        return a->guid < b->guid ? -1 : 1;
    if (a->lid != b->lid)
        return a->lid - b->lid;
    return a->fabric_index < b->fabric_index ? -1 : 1;
}

/* Fills by_fabric_index. Returns the number of switches, those that are gone included. */
static uint32_t number_switches(struct mesh *mesh, const struct fabric *fabric,
                                const struct mesh *earlier)
{
    uint32_t count = fabric->switches.count;
    struct numbering *sorted = NEW_ARRAY(struct numbering, count);
    for (uint32_t index = 0; index < count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        sorted[index] = (struct numbering){node_guid(node), node_port(fabric, node, 0)->lid, index};
    }
    qsort(sorted, count, sizeof *sorted, by_guid);

    mesh->by_fabric_index = NEW_ARRAY(uint32_t, count);
    uint32_t known = earlier ? earlier->switches.count : 0;
    uint32_t total = known;
    for (uint32_t i = 0, old = 0; i < count; i++) {
        while (old < known && earlier->switches.at[old].guid < sorted[i].guid)
            old++;
        bool is_known = old < known && earlier->switches.at[old].guid == sorted[i].guid;
        mesh->by_fabric_index[sorted[i].fabric_index] = is_known ? old++ : total++;
    }
    free(sorted);
    return total;
}

uint32_t mesh_megabits(const struct port *port, const struct port *peer)
{
    uint32_t near = link_megabits(port->width, port->speed);
    uint32_t far = link_megabits(peer->width, peer->speed);
    uint32_t slower = near < far ? near : far;
    return slower ? slower : link_megabits(WIDTH_4X, SPEED_SDR);
}

uint32_t mesh_fastest(const struct mesh *mesh)
{
    uint32_t fastest = 0;
    FOR_EACH (channel, mesh->channels)
        fastest = channel->megabits > fastest ? channel->megabits : fastest;
    return fastest;
}

static void add_fabric_switch(struct mesh *mesh, const struct fabric *fabric, uint32_t index,
                              bool with_unrouted)
{
    const struct node *node = fabric_switch(fabric, index);
    mesh_add_switch(mesh, node_guid(node), node->port_count);
    mesh->switches.at[mesh->switches.count - 1].fabric_index = index;
    for (unsigned number = 1; number <= node->port_count; number++) {
        const struct port *port = node_port(fabric, node, number);
        if (port->peer == NONE)
            continue;
        const struct port *peer = port_peer(fabric, port);
        uint32_t far = port_node(fabric, peer)->switch_index;
        if (far == NONE || far == index || ((port->unrouted || peer->unrouted) && !with_unrouted))
            continue;
        mesh_add_channel(mesh, (struct channel){
                                   .to = (uint16_t)mesh->by_fabric_index[far],
                                   .port = port->number,
                                   .far_port = peer->number,
                                   .megabits = mesh_megabits(port, peer),
                               });
    }
}

static void build(struct mesh *mesh, const struct fabric *fabric, const struct mesh *earlier,
                  bool with_unrouted)
{
    *mesh = (struct mesh){0};
    uint32_t count = number_switches(mesh, fabric, earlier);
    uint32_t *fabric_index = NEW_ARRAY(uint32_t, count);
    memset(fabric_index, 0xff, count * sizeof *fabric_index);
    for (uint32_t index = 0; index < fabric->switches.count; index++)
        fabric_index[mesh->by_fabric_index[index]] = index;
    ARRAY_RESERVE(mesh->channels, fabric->ports.count);
    for (uint32_t s = 0; s < count; s++) {
        if (earlier && fabric_index[s] == NONE)
            mesh_add_switch(mesh, earlier->switches.at[s].guid, 0);
        else
            add_fabric_switch(mesh, fabric, fabric_index[s], with_unrouted);
    }
    free(fabric_index);
    bool links_have_two_ends = mesh_finish(mesh);
    assert(links_have_two_ends);
}

void mesh_from_fabric(struct mesh *mesh, const struct fabric *fabric, const struct mesh *earlier)
{
    build(mesh, fabric, earlier, false);
}

void mesh_of_live_links(struct mesh *mesh, const struct fabric *fabric)
{
    build(mesh, fabric, NULL, true);
}

void mesh_free(struct mesh *mesh)
{
    ARRAY_FREE(mesh->switches);
    ARRAY_FREE(mesh->channels);
    ARRAY_FREE(mesh->channel_by_port);
    free(mesh->by_fabric_index);
    free(mesh->rank);
    free(mesh->spanning);
    free(mesh->position);
    ARRAY_FREE(mesh->hubs);
    *mesh = (struct mesh){0};
}

void mesh_copy(struct mesh *copy, const struct mesh *mesh)
{
    *copy = *mesh;
    copy->switches.at =
        alloc_copy(mesh->switches.at, mesh->switches.count * sizeof *mesh->switches.at);
    copy->channels.at =
        alloc_copy(mesh->channels.at, mesh->channels.count * sizeof *mesh->channels.at);
    copy->channel_by_port.at =
        alloc_copy(mesh->channel_by_port.at, mesh->channel_by_port.count * sizeof(uint32_t));
    copy->by_fabric_index =
        alloc_copy(mesh->by_fabric_index, mesh->switches.count * sizeof(uint32_t));
    copy->rank = alloc_copy(mesh->rank, mesh->channels.count * sizeof *mesh->rank);
    copy->position = alloc_copy(mesh->position, mesh->switches.count * sizeof *mesh->position);
    copy->spanning = mesh->spanning ? alloc_copy(mesh->spanning, mesh->channels.count) : NULL;
}
