#include "sim/relay.h"

#include "sim/link.h"
#include "sim/partition.h"

static struct relay drop(struct device_port *port, enum sim_counter counter)
{
    return (struct relay){.port = port, .is_dropped = true, .counter = (uint8_t)counter};
}

uint8_t relay_lane(const struct device_port *exit, unsigned input, unsigned sl)
{
    const struct port_memory *memory = exit->memory;
    return memory && memory->lanes ? sl_to_vl_vl(&memory->lanes[input], sl % SL_COUNT) : 0;
}

static unsigned operational_lanes(const struct device_port *port)
{
    unsigned vls = port_info_operational_vls(&port->info);
    return vls == VLS_15 ? MANAGEMENT_VL : 1U << (vls - 1);
}

/* SMPs need only a trained link. Anything else leaves only Active ports, on a lane in use. */
static struct relay leave(const struct sim *sim, struct device_port *entry,
                          struct device_port *exit, const struct relay_header *header)
{
    if (header->is_smp ? !link_is_up(sim, exit) : state_of(exit) != PORT_ACTIVE)
        return drop(exit, SIM_INACTIVE_DISCARDS);
    if (header->is_smp)
        return (struct relay){.port = exit, .vl = MANAGEMENT_VL};

    unsigned vl = relay_lane(exit, entry == exit ? 0 : entry->number, header->sl);
    if (vl >= operational_lanes(exit))
        return drop(entry, entry == exit ? SIM_XMIT_DISCARDS : SIM_VL_MAPPING_ERRORS);
    if (port_info_partition_enforcement_outbound(&exit->info) &&
        partition_match(exit, header->pkey) == NONE)
        return drop(exit, SIM_XMIT_CONSTRAINT_ERRORS);
    return (struct relay){.port = exit, .vl = (uint8_t)vl};
}

struct relay relay_choose(const struct sim *sim, struct device_port *entry,
                          const struct relay_header *header)
{
    const struct device *device = device_of(sim, entry);
    if (!device_is_switch(device))
        return leave(sim, entry, entry, header);

    if (!header->is_smp && state_of(entry) < PORT_ARMED)
        return drop(entry, SIM_NO_COUNTER);
    if (!header->is_smp && port_info_partition_enforcement_inbound(&entry->info) &&
        !partition_allows_sending(entry, header->pkey))
        return drop(entry, SIM_RCV_CONSTRAINT_ERRORS);

    unsigned number = NO_ROUTE;
    if (header->dlid <= switch_info_linear_fdb_top(&sim->switches[device->switch_index].info))
        number = linear_entry(sim, device->switch_index, header->dlid);
    if (number > device->port_count)
        return drop(entry, SIM_DLID_MAPPING_ERRORS);

    struct device_port *exit = &sim->ports[device->port0 + number];
    if (number == 0)
        return (struct relay){.port = exit};
    return exit == entry ? drop(entry, SIM_LOOPING_ERRORS) : leave(sim, entry, exit, header);
}
