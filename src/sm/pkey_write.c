/* The phases that write P_Key tables. A port in service gets its table before its switch is told to
 * enforce it. Any other gets it between Armed and Active: a reboot before then would go unnoticed,
 * while one after it keeps the link from becoming Active. */
#include "fabric/names.h"
#include "sm/phases.h"

static bool is_to_be_written(const struct sweep *sweep, const struct port *port)
{
    const struct upkeep *upkeep = &sweep->upkeep;
    uint32_t index = port_index(&sweep->scan.fabric, port);
    if (upkeep->ports[index].in_service == upkeep->has_armed)
        return false;
    return !pkeys_are_in_place(upkeep, index) ||
           (upkeep->has_armed && upkeep->ports[index].wanted && upkeep->tenancy != TENANCY_OPEN);
}

static struct pkey_table block_of(const struct sweep *sweep, uint32_t name, uint32_t block)
{
    struct key_list table = key_lists_get(&sweep->upkeep.tables, name);
    struct pkey_table keys = {0};
    for (unsigned i = 0; i < PKEYS_PER_BLOCK; i++)
        pkey_table_set_p_key(&keys, i, key_list_at(table, block * PKEYS_PER_BLOCK + i));
    return keys;
}

static enum step write_port(void *context, uint32_t index, uint32_t number)
{
    struct sweep *sweep = context;
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct node *node = &fabric->nodes.at[index];
    if (number > node->port_count)
        return STEP_END;
    const struct port *port = node_port(fabric, node, number);
    const struct port_upkeep *known = &sweep->upkeep.ports[port_index(fabric, port)];
    if (!is_to_be_written(sweep, port))
        return STEP_NEXT;
    for (uint32_t block = 0; block * PKEYS_PER_BLOCK < pkey_room(fabric, port); block++) {
        struct pkey_table held = block_of(sweep, known->held, block);
        struct pkey_table wanted = block_of(sweep, known->wanted, block);
        bool is_in_use =
            block * PKEYS_PER_BLOCK < key_lists_get(&sweep->upkeep.tables, known->wanted).count;
        if (!known->held || (!known->in_service && is_in_use) ||
            memcmp(&held, &wanted, sizeof held) != 0)
            pass_set(&sweep->pass, port_index(fabric, port), ATTR_PKEY_TABLE,
                     pkey_modifier(fabric, port, block), &wanted, sizeof wanted);
    }
    return STEP_NEXT;
}

/* The reply shows what the port holds now. */
static void take_reply(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    const struct fabric *fabric = &sweep->scan.fabric;
    uint32_t first = (uint16_t)answer->modifier * (uint32_t)PKEYS_PER_BLOCK;
    uint32_t room = pkey_room(fabric, &fabric->ports.at[answer->port]);
    bool agrees = answer->data != NULL;
    for (unsigned i = 0; agrees && i < PKEYS_PER_BLOCK && first + i < room; i++) {
        uint16_t held = pkey_table_p_key(answer->data, i);
        agrees = (held & PKEY_BASE ? held : 0) == pkey_table_p_key(answer->sent, i);
    }
    sweep->upkeep.ports[answer->port].failed |= !agrees;
}

bool write_pkeys(struct sweep *sweep)
{
    static const struct pass_ops ops = {.step = write_port, .answer = take_reply};
    sweep_start_pass(sweep, &ops);
    return sweep_visit_where(sweep, is_to_be_written) > 0;
}

bool write_new_pkeys(struct sweep *sweep)
{
    sweep->upkeep.has_armed = true;
    return write_pkeys(sweep);
}

bool confirm_pkeys(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    FOR_EACH (port, fabric->ports) {
        struct port_upkeep *known = &sweep->upkeep.ports[port_index(fabric, port)];
        if (!is_to_be_written(sweep, port))
            continue;
        bool is_written = !known->failed && !port_is_silent(&sweep->scan, port);
        if (!is_written && !port_is_silent(&sweep->scan, port))
            faults_add(&sweep->faults, "pkeys_refused", true, "%s did not take its P_Key table%s",
                       link_name(fabric, port).text,
                       known->in_service ? "" : ", and is not brought up");
        known->held = is_written ? known->wanted : 0;
        known->blocks_read = is_written ? ALL_BLOCKS : 0;
        known->failed = false;
        sweep->repeat |= !is_written;
    }
    return false;
}
