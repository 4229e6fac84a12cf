/* SwitchInfo and the forwarding tables. */
#include "sim/sma.h"

static struct device_switch *switch_of(const struct device_request *request)
{
    return &request->sim->switches[request->device->switch_index];
}

/* 0 lets every MLID through, and the highest unicast LID none. */
static bool set_multicast_top(struct switch_info *info, unsigned top)
{
    bool valid = top == 0 || top - LID_MAX_UNICAST <= switch_info_multicast_fdb_cap(info);
    if (valid)
        switch_info_set_multicast_fdb_top(info, top);
    return valid;
}

static bool set_switch_info(struct switch_info *info, const struct switch_info *wanted)
{
    bool valid = switch_info_linear_fdb_top(wanted) < switch_info_linear_fdb_cap(info);
    if (valid)
        switch_info_set_linear_fdb_top(info, switch_info_linear_fdb_top(wanted));
    if (switch_info_port_state_change(wanted))
        switch_info_set_port_state_change(info, 0);
    switch_info_set_life_time_value(info, switch_info_life_time_value(wanted));
    switch_info_set_default_port(info, switch_info_default_port(wanted));
    switch_info_set_default_multicast_primary_port(
        info, switch_info_default_multicast_primary_port(wanted));
    switch_info_set_default_multicast_other_port(info,
                                                 switch_info_default_multicast_other_port(wanted));
    return set_multicast_top(info, switch_info_multicast_fdb_top(wanted)) && valid;
}

unsigned sma_switch_info(struct device_request *request)
{
    if (request->modifier)
        return STATUS_BAD_VALUE;
    struct switch_info *info = &switch_of(request)->info;
    bool valid = !request->is_set || set_switch_info(info, (struct switch_info *)request->data);
    request_answer(request, SMP_DATA_SIZE, info, sizeof *info);
    return valid ? 0 : STATUS_BAD_VALUE;
}

static void tell_watcher(const struct device_request *request, enum smp_attribute table,
                         uint32_t block)
{
    const struct sim_table_watch *watch = &request->sim->table_watch;
    if (watch->written)
        watch->written(watch->context, request->end_port->node, table, block);
}

static void copy_inverted(uint8_t *restrict to, const uint8_t *restrict from)
{
    for (unsigned i = 0; i < LIDS_PER_BLOCK; i++)
        to[i] = (uint8_t)~from[i];
}

/* Blocks above LinearFDBTop can be read but not written, as the strictest switch might have it. */
unsigned sma_linear_table(struct device_request *request)
{
    struct device_switch *unit = switch_of(request);
    uint32_t block = request->modifier;
    unsigned top =
        request->is_set ? switch_info_linear_fdb_top(&unit->info) : unit->linear_capacity - 1U;
    if (!unit->linear_capacity || block > top / LIDS_PER_BLOCK)
        return STATUS_BAD_VALUE;

    uint8_t *entries = linear_block(request->sim, request->device->switch_index, block);
    if (!request->is_set) {
        copy_inverted(request->data, entries);
        return 0;
    }
    copy_inverted(entries, request->data);
    if (block >= unit->linear_blocks)
        unit->linear_blocks = (uint16_t)(block + 1);
    request->sim->totals.table_sets++;
    tell_watcher(request, ATTR_LINEAR_TABLE, block);
    return 0;
}

static uint32_t multicast_index(const struct device *device, uint32_t block, unsigned group)
{
    return block * (device->port_count / PORTS_PER_MASK + 1U) + group;
}

/* The bits of ports that the switch does not have stay clear. */
static void set_multicast_block(const struct device_request *request, uint32_t index,
                                unsigned group)
{
    struct device_switch *unit = switch_of(request);
    while (unit->multicast.count <= index)
        ARRAY_PUSH(unit->multicast, (struct multicast_table){0});
    unsigned ports = request->device->port_count + 1U - group * PORTS_PER_MASK;
    unsigned present = ports < PORTS_PER_MASK ? (1U << ports) - 1 : UINT16_MAX;
    const struct multicast_table *wanted = (const struct multicast_table *)request->data;
    for (unsigned i = 0; i < MLIDS_PER_BLOCK; i++)
        multicast_table_set_port_mask(&unit->multicast.at[index], i,
                                      multicast_table_port_mask(wanted, i) & present);
}

unsigned sma_multicast_table(struct device_request *request)
{
    enum { GROUP_SHIFT = 28 };
    const struct device_switch *unit = switch_of(request);
    unsigned group = request->modifier >> GROUP_SHIFT;
    uint32_t block = request->modifier & ((1U << GROUP_SHIFT) - 1);
    if (group > request->device->port_count / PORTS_PER_MASK ||
        (uint64_t)block * MLIDS_PER_BLOCK >= unit->multicast_capacity)
        return STATUS_BAD_VALUE;

    uint32_t index = multicast_index(request->device, block, group);
    if (request->is_set) {
        set_multicast_block(request, index, group);
        request->sim->totals.multicast_sets++;
        tell_watcher(request, ATTR_MULTICAST_TABLE, block);
    }
    request_answer(request, SMP_DATA_SIZE,
                   index < unit->multicast.count ? &unit->multicast.at[index] : NULL,
                   SMP_DATA_SIZE);
    return 0;
}

bool sim_multicast_route(const struct sim *sim, uint32_t node, uint16_t mlid, unsigned number)
{
    const struct device *device = &sim->devices[node];
    if (mlid < LID_FIRST_MULTICAST || number > device->port_count)
        return false;
    const struct device_switch *unit = &sim->switches[device->switch_index];
    unsigned entry = mlid - (unsigned)LID_FIRST_MULTICAST;
    uint32_t index = multicast_index(device, entry / MLIDS_PER_BLOCK, number / PORTS_PER_MASK);
    if (index >= unit->multicast.count)
        return false;
    unsigned mask = multicast_table_port_mask(&unit->multicast.at[index], entry % MLIDS_PER_BLOCK);
    return mask >> number % PORTS_PER_MASK & 1;
}
