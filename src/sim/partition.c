#include "sim/partition.h"

#include "sim/device.h"

enum { PARTITION_BITS = PKEY_FULL_MEMBER - 1 };

unsigned partition_capacity(const struct sim *sim, const struct device_port *port)
{
    return port->number ? device_of(sim, port)->pkey_capacity : SWITCH_PORT0_PKEYS;
}

/* A table is kept only as far as it was written. One that never was holds the default key. */
static unsigned length_of(const struct device_port *port)
{
    return port->memory && port->memory->pkeys.count ? port->memory->pkeys.count : 1;
}

uint16_t partition_key(const struct device_port *port, unsigned index)
{
    if (port->memory && index < port->memory->pkeys.count)
        return port->memory->pkeys.at[index];
    return index ? 0 : PKEY_DEFAULT;
}

void partition_set_key(struct device_port *port, unsigned index, uint16_t key)
{
    if (partition_key(port, index) == key)
        return;
    struct port_memory *memory = port_memory(port);
    while (memory->pkeys.count <= index) {
        uint16_t unwritten = partition_key(port, memory->pkeys.count);
        ARRAY_PUSH(memory->pkeys, unwritten);
    }
    memory->pkeys.at[index] = key;
}

static uint32_t find(const struct device_port *port, unsigned key, bool must_be_full)
{
    for (unsigned index = 0; (key & PARTITION_BITS) && index < length_of(port); index++) {
        unsigned held = partition_key(port, index);
        if (!((held ^ key) & PARTITION_BITS) && (!must_be_full || (held & PKEY_FULL_MEMBER)))
            return index;
    }
    return NONE;
}

uint32_t partition_match(const struct device_port *port, uint16_t key)
{
    return find(port, key, !(key & PKEY_FULL_MEMBER));
}

bool partition_allows_sending(const struct device_port *port, uint16_t key)
{
    return find(port, key, key & PKEY_FULL_MEMBER) != NONE;
}

uint16_t partition_shared(const struct device_port *source, const struct device_port *target)
{
    for (unsigned index = 0; index < length_of(source); index++)
        if (partition_match(target, partition_key(source, index)) != NONE)
            return partition_key(source, index);
    return 0;
}
