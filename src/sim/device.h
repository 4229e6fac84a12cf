/* What a simulated node is made of, and how it comes up. */
#pragma once

#include "sim/state.h"

enum {
    LINEAR_CAPACITY = LID_MAX_UNICAST + 1,
    MULTICAST_CAPACITY = LID_PERMISSIVE - LID_FIRST_MULTICAST
};

/* Gives the node the hardware that the fabric describes, and its power-on settings. */
void device_build(struct sim *sim, uint32_t node);

/* Back to the power-on settings. Its links must be down. */
void device_reset(struct sim *sim, uint32_t node);

/* Frees all that the node was told or has counted. */
void device_forget(struct sim *sim, uint32_t node);

/* Shows a switch's capacity for P_Keys in its SwitchInfo. */
void device_offer_enforcement(struct sim *sim, const struct device *device);

struct port_memory *port_memory(struct device_port *port);

/* An end port's own GUID at index 0, then those that it was given. 0 for none. */
uint64_t port_guid_at(const struct sim *sim, const struct device_port *port, unsigned index);
struct gid port_gid_at(const struct sim *sim, const struct device_port *port, unsigned index);

/* A switch's port 0 that has no link state of its own. */
bool port_is_base_port0(const struct sim *sim, const struct device_port *port);
