/* SwitchInfo and the forwarding tables. */
#include "sim/sma.h"

static struct device_switch *switch_of(const struct sma_request *request)
{
    return &request->sim->switches[request->device->switch_index];
}

static bool set_switch_info(struct switch_info *info, const struct switch_info *wanted)
{
    bool valid = switch_info_linear_fdb_top(wanted) < switch_info_linear_fdb_cap(info);
    if (valid)
        switch_info_set_linear_fdb_top(info, switch_info_linear_fdb_top(wanted));
    if (switch_info_port_state_change(wanted))
        switch_info_set_port_state_change(info, 0);
    switch_info_set_multicast_fdb_top(info, switch_info_multicast_fdb_top(wanted));
    switch_info_set_life_time_value(info, switch_info_life_time_value(wanted));
    switch_info_set_default_port(info, switch_info_default_port(wanted));
    switch_info_set_default_multicast_primary_port(
        info, switch_info_default_multicast_primary_port(wanted));
    switch_info_set_default_multicast_other_port(info,
                                                 switch_info_default_multicast_other_port(wanted));
    return valid;
}

unsigned sma_switch_info(struct sma_request *request)
{
    if (request->modifier)
        return STATUS_BAD_VALUE;
    struct switch_info *info = &switch_of(request)->info;
    bool valid = !request->is_set || set_switch_info(info, (struct switch_info *)request->data);
    memset(request->data, 0, SMP_DATA_SIZE);
    memcpy(request->data, info, sizeof *info);
    return valid ? 0 : STATUS_BAD_VALUE;
}

static void copy_inverted(uint8_t *restrict to, const uint8_t *restrict from)
{
    for (unsigned i = 0; i < LIDS_PER_BLOCK; i++)
        to[i] = (uint8_t)~from[i];
}

/* Blocks above LinearFDBTop can be read but not written, as the strictest switch might have it. */
unsigned sma_linear_table(struct sma_request *request)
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
    return 0;
}
