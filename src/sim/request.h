/* A Get or Set, as a device's agents see it. */
#pragma once

#include "sim/state.h"

/* A handler leaves the attribute as it now stands in `data`, and returns the status. */
struct device_request {
    struct sim *sim;
    struct device *device;
    struct device_port *end_port; /* the one that it reached */
    uint8_t *data;
    uint32_t modifier;
    uint8_t arrival;
    bool is_set;
    bool hide_key;
};

enum { DEVICE_RESPONSE_TIME = 16 };

static inline struct device_request request_of(struct sim *sim, struct packet *packet,
                                               uint8_t *data)
{
    struct device_port *port = &sim->ports[packet->port];
    return (struct device_request){
        .sim = sim,
        .device = device_of(sim, port),
        .end_port = port,
        .data = data,
        .modifier = mad_modifier(packet_mad(packet)),
        .arrival = packet->arrival,
        .is_set = mad_method(packet_mad(packet)) == METHOD_SET,
    };
}

/* The port that a request names, or NULL. On an adapter, 0 is the port that it came in by. */
static inline struct device_port *request_port(const struct device_request *request,
                                               uint32_t number)
{
    if (number > request->device->port_count)
        return NULL;
    return number ? &request->sim->ports[request->device->port0 + number] : request->end_port;
}

static inline const struct node *request_model(const struct device_request *request)
{
    return &request->sim->fabric->nodes.at[request->end_port->node];
}

static inline bool request_has_version(const struct mad *mad, unsigned class_version)
{
    return mad_base_version(mad) == MAD_BASE_VERSION && mad_class_version(mad) == class_version;
}

/* Replaces the `room` bytes of a request's data with an attribute, which may be NULL for zeros. */
static inline void request_answer(const struct device_request *request, size_t room,
                                  const void *attribute, size_t size)
{
    memset(request->data, 0, room);
    if (attribute)
        memcpy(request->data, attribute, size);
}
