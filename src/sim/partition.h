/* A port's P_Key table, and the checks that go by it. */
#pragma once

#include "sim/state.h"

/* As NVIDIA's devices have them. */
enum { ADAPTER_PKEYS = 128, SWITCH_PORT0_PKEYS = 8, SWITCH_PORT_PKEYS = 32 };

unsigned partition_capacity(const struct sim *sim, const struct device_port *port);

/* 0, which is no key, past the end of the table. */
uint16_t partition_key(const struct device_port *port, unsigned index);
void partition_set_key(struct device_port *port, unsigned index, uint16_t key);

/* The index of the first key that may receive a packet with this one, or NONE. */
uint32_t partition_match(const struct device_port *port, uint16_t key);

/* Inbound enforcement: whether the table holds this key, or the full membership of its partition.
 */
bool partition_allows_sending(const struct device_port *port, uint16_t key);

/* The first of the source's keys that the target would receive, or 0. */
uint16_t partition_shared(const struct device_port *source, const struct device_port *target);
