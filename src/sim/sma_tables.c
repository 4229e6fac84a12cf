/* The tables of a port: P_Keys, GUIDs, SL-to-VL and arbitration. */
#include "sim/device.h"
#include "sim/partition.h"
#include "sim/sma.h"

/* In an SLtoVL Set's modifier. */
enum { ALL_OUTPUTS = 1 << 16, ALL_INPUTS = 1 << 17 };

enum { LOW_PRIORITY_BLOCK = 1, HIGH_PRIORITY_BLOCK = 3 };

/* Only a switch reads a port's number from the modifier. */
static struct device_port *table_port(const struct device_request *request, uint32_t number)
{
    return request_port(request, device_is_switch(request->device) ? number : 0);
}

unsigned sma_pkey_table(struct device_request *request)
{
    struct device_port *port = table_port(request, request->modifier >> 16);
    unsigned first = (request->modifier & UINT16_MAX) * PKEYS_PER_BLOCK;
    unsigned capacity = port ? partition_capacity(request->sim, port) : 0;
    if (first >= capacity)
        return STATUS_BAD_VALUE;

    struct pkey_table *block = (struct pkey_table *)request->data;
    for (unsigned i = 0; i < PKEYS_PER_BLOCK; i++) {
        if (request->is_set && first + i < capacity)
            partition_set_key(port, first + i, pkey_table_p_key(block, i));
        pkey_table_set_p_key(block, i, partition_key(port, first + i));
    }
    return 0;
}

/* The first GUID is the port's own, and cannot be changed. */
unsigned sma_guid_info(struct device_request *request)
{
    struct device_port *port = request->end_port;
    unsigned capacity = port_info_guid_cap(&port->info);
    if (request->modifier > (capacity - 1) / GUIDS_PER_BLOCK)
        return STATUS_BAD_VALUE;

    struct guid_info *block = (struct guid_info *)request->data;
    if (request->is_set && !port_memory(port)->guids)
        port->memory->guids = NEW_ARRAY(uint64_t, capacity);
    for (unsigned i = 0; i < GUIDS_PER_BLOCK; i++) {
        unsigned index = request->modifier * GUIDS_PER_BLOCK + i;
        if (request->is_set && index < capacity)
            port->memory->guids[index] = guid_info_guid(block, i);
        guid_info_set_guid(block, i, port_guid_at(request->sim, port, index));
    }
    return 0;
}

static void set_lanes(const struct device_request *request, struct device_port *output,
                      unsigned input, bool all_inputs)
{
    unsigned inputs = device_is_switch(request->device) ? request->device->port_count + 1U : 1;
    if (!port_memory(output)->lanes)
        output->memory->lanes = NEW_ARRAY(struct sl_to_vl, inputs);
    for (unsigned number = 0; number < inputs; number++)
        if (all_inputs || number == input)
            output->memory->lanes[number] = *(const struct sl_to_vl *)request->data;
}

unsigned sma_sl_to_vl(struct device_request *request)
{
    uint32_t modifier = device_is_switch(request->device) ? request->modifier : 0;
    bool all_inputs = modifier & ALL_INPUTS, all_outputs = modifier & ALL_OUTPUTS;
    unsigned input = all_inputs ? 0 : modifier >> 8 & UINT8_MAX;
    struct device_port *output = request_port(request, all_outputs ? 1 : modifier & UINT8_MAX);
    if (!output || input > request->device->port_count ||
        (!request->is_set && (all_inputs || all_outputs)))
        return STATUS_BAD_VALUE;

    if (request->is_set)
        set_lanes(request, output, input, all_inputs);
    for (unsigned number = 0; all_outputs && number <= request->device->port_count; number++)
        set_lanes(request, request_port(request, number), input, all_inputs);

    const struct sl_to_vl *lanes = output->memory ? output->memory->lanes : NULL;
    request_answer(request, SMP_DATA_SIZE, lanes ? &lanes[input] : NULL, sizeof *lanes);
    return 0;
}

/* Each priority has fewer entries than a block, so blocks 2 and 4 do not exist. */
unsigned sma_vl_arbitration(struct device_request *request)
{
    struct device_port *port = table_port(request, request->modifier & UINT16_MAX);
    unsigned block = request->modifier >> 16;
    if (!port || port_is_base_port0(request->sim, port) ||
        (block != LOW_PRIORITY_BLOCK && block != HIGH_PRIORITY_BLOCK))
        return STATUS_BAD_VALUE;

    bool is_high = block == HIGH_PRIORITY_BLOCK;
    size_t size = sizeof port->memory->weights[is_high];
    if (request->is_set)
        memcpy(port_memory(port)->weights[is_high], request->data, size);
    request_answer(request, SMP_DATA_SIZE, port->memory ? port->memory->weights[is_high] : NULL,
                   size);
    return 0;
}
