#include "diagnose/storage.h"

#include "fabric/names.h"
#include "health/checks.h"
#include "query/access.h"
#include "wire/modifiers.h"

struct unit {
    struct query *query;
    uint32_t port;
    struct error error;
};

static bool ask(struct unit *unit, unsigned attribute, const void *modifier, uint8_t data[MAD_SIZE])
{
    struct access access = {
        .info = catalog_class(CLASS_DEVICE),
        .attribute = catalog_attribute(CLASS_DEVICE, attribute),
        .query = unit->query,
        .target = target_of_port(unit->query, unit->port),
    };
    memcpy(access.modifier, modifier, sizeof access.modifier);
    return access_get(&access, data, &unit->error);
}

static bool read_services(struct unit *unit, struct storage_target *target)
{
    unsigned count = io_controller_service_entries(&target->profile);
    for (unsigned first = 0; first < count; first += SERVICES_PER_BLOCK) {
        unsigned taken = (unsigned)earlier(count - first, SERVICES_PER_BLOCK);
        struct services_modifier which = {0};
        services_modifier_set_slot(&which, target->slot);
        services_modifier_set_first(&which, first);
        services_modifier_set_last(&which, first + taken - 1);
        uint8_t data[MAD_SIZE];
        if (!ask(unit, ATTR_SERVICE_ENTRIES, &which, data))
            return false;
        for (unsigned i = 0; i < taken; i++)
            ARRAY_PUSH(target->services, *service_entries_entry((const void *)data, i));
    }
    return true;
}

static bool read_unit(struct storage *storage, struct unit *unit)
{
    uint8_t slots[MAD_SIZE], profile[MAD_SIZE];
    struct slot_modifier which = {0};
    if (!ask(unit, ATTR_IO_UNIT_INFO, &which, slots))
        return false;
    for (unsigned slot = 1; slot <= io_unit_info_max_controllers((const void *)slots); slot++) {
        if (io_unit_info_controller_list((const void *)slots, slot - 1) != IO_SLOT_FILLED)
            continue;
        slot_modifier_set_slot(&which, slot);
        if (!ask(unit, ATTR_IO_CONTROLLER, &which, profile))
            return false;
        ARRAY_PUSH(storage->targets,
                   (struct storage_target){.port = unit->port,
                                           .slot = slot,
                                           .profile = *(const struct io_controller *)profile});
        if (!read_services(unit, &storage->targets.at[storage->targets.count - 1]))
            return false;
    }
    return true;
}

bool storage_find(struct storage *storage, struct query *query, struct error *error)
{
    const struct fabric *fabric = &query->scan.fabric;
    *storage = (struct storage){0};
    if (!query_needs_lids(query, error) || !query_scan(query, error))
        return false;
    check_reach(&storage->gaps, &query->scan);
    FOR_EACH (port, fabric->ports) {
        if (!port->lid || !(port_info_capability_mask(&port->info) & CAP_DEVICE_MANAGEMENT))
            continue;
        struct unit unit = {.query = query, .port = port_index(fabric, port)};
        if (!read_unit(storage, &unit))
            findings_add(&storage->gaps, FINDING_UNCHECKED, unit.port, "the controllers of %s: %s",
                         link_name(fabric, port).text, unit.error.text);
    }
    return true;
}

void storage_free(struct storage *storage)
{
    FOR_EACH (target, storage->targets)
        ARRAY_FREE(target->services);
    ARRAY_FREE(storage->targets);
    findings_free(&storage->gaps);
}
