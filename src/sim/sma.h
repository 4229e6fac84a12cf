/* The subnet management agent of a switch, adapter or router. */
#pragma once

#include "sim/state.h"

/* As on mlx5: SMInfo, traps and replies go to programs, and the rest never does. */
static inline bool sma_takes(const struct mad *mad)
{
    unsigned method = mad_method(mad);
    if (method == METHOD_GET || method == METHOD_SET)
        return mad_attribute(mad) != ATTR_SM_INFO;
    return method == METHOD_TRAP_REPRESS;
}

enum verdict sma_handle(struct sim *sim, struct packet *packet);

/* A Get or Set, as the handler of its attribute sees it. A handler leaves the attribute as it now
 * stands in `data`, and returns the status. */
struct sma_request {
    struct sim *sim;
    struct device *device;
    struct device_port *end_port; /* the one that it reached */
    uint8_t *data;
    uint32_t modifier;
    uint8_t arrival;
    bool is_set;
    bool hide_key;
};

/* The port that a modifier names, or NULL. On an adapter, 0 is the port that the SMP came in by. */
struct device_port *sma_named_port(const struct sma_request *request, uint32_t number);

unsigned sma_port_info(struct sma_request *request);
unsigned sma_switch_info(struct sma_request *request);
unsigned sma_linear_table(struct sma_request *request);
