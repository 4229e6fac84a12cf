/* The switches and the links between them, as the engines see them: numbered by GUID, so that
 * nothing depends on the order of discovery. */
#pragma once

#include "fabric/fabric.h"

/* One direction of a link. */
struct channel {
    uint16_t from;
    uint16_t to;
    uint8_t port;
    uint8_t far_port;
    uint32_t back; /* the other direction */
    uint32_t megabits;
};

struct mesh_switch {
    uint64_t guid;
    uint32_t fabric_index; /* its switch index; NONE if it is gone */
    uint32_t first_channel;
    uint32_t end_channel;
    uint32_t first_port; /* into channel_by_port */
    uint16_t part;       /* the first switch that it is connected to */
    uint8_t port_count;
};

struct mesh {
    ARRAY(struct mesh_switch) switches;
    ARRAY(struct channel) channels;
    ARRAY(uint32_t) channel_by_port;
    uint32_t *by_fabric_index;
    /* By channel. A packet may only go on to a channel of higher rank, so no credit loop forms. */
    uint32_t *rank;
    /* By channel, from the graph engine only: a spanning tree whose every turn is allowed. */
    bool *spanning;
    /* By switch: its place in a sequence where each, but the first of its part, follows a
     * neighbour. With a spanning tree, a neighbour in that tree. */
    uint16_t *position;
    /* Of a tree: the switches at its top. */
    ARRAY(uint16_t) hubs;
};

/* With `earlier`, its switches keep their numbers even if they are gone, and new ones follow. */
void mesh_from_fabric(struct mesh *mesh, const struct fabric *fabric, const struct mesh *earlier);

/* With the `unrouted` links too. */
void mesh_of_live_links(struct mesh *mesh, const struct fabric *fabric);

/* Or by hand, from all zeros: each switch and then its channels, by rising port number. */
void mesh_add_switch(struct mesh *mesh, uint64_t guid, uint8_t port_count);
void mesh_add_channel(struct mesh *mesh, struct channel channel);
/* False if some channel lacks its other direction. */
bool mesh_finish(struct mesh *mesh);

/* Of a mesh that was made from a fabric alone. The copy cannot grow. */
void mesh_copy(struct mesh *copy, const struct mesh *mesh);
void mesh_free(struct mesh *mesh);

/* Breadth first: extends the `count` switches in `queue` by all that they lead to, and gives each
 * of those a depth one above its forerunner's. Depth 0 is unvisited. Returns the new count. */
uint32_t mesh_spread(const struct mesh *mesh, uint16_t *queue, uint32_t count, uint16_t *depth);

/* The same, and then from the first switch of each part that is left, at depth 1. */
void mesh_spread_to_rest(const struct mesh *mesh, uint16_t *queue, uint32_t count, uint16_t *depth);

/* The two ends can differ while a link retrains. An unknown rate counts as a slow one. */
uint32_t mesh_megabits(const struct port *port, const struct port *peer);

/* In megabits; 0 with no channels. */
uint32_t mesh_fastest(const struct mesh *mesh);

/* NONE if the port is no channel. */
static inline uint32_t mesh_channel(const struct mesh *mesh, uint32_t s, unsigned port)
{
    const struct mesh_switch *at = &mesh->switches.at[s];
    return port > at->port_count ? NONE : mesh->channel_by_port.at[at->first_port + port];
}

/* The same cable in another mesh that shares this one's numbering, or NONE. */
static inline uint32_t mesh_same_channel(const struct mesh *other, const struct channel *channel)
{
    if (channel->from >= other->switches.count)
        return NONE;
    uint32_t c = mesh_channel(other, channel->from, channel->port);
    bool is_same = c != NONE && other->channels.at[c].to == channel->to &&
                   other->channels.at[c].far_port == channel->far_port;
    return is_same ? c : NONE;
}

static inline uint32_t mesh_degree(const struct mesh *mesh, uint32_t s)
{
    return mesh->switches.at[s].end_channel - mesh->switches.at[s].first_channel;
}

#define FOR_CHANNELS(c, mesh, s)                                \
    for (uint32_t c = (mesh)->switches.at[s].first_channel,     \
                  c##_end = (mesh)->switches.at[s].end_channel; \
         c < c##_end; c++)
