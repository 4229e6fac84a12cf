/* The phases that learn what the P_Key tables hold, and whether the fabric has tenants. */
#include "policy/pkey_table.h"
#include "sm/phases.h"

static struct port_upkeep *upkeep_of(const struct sweep *sweep, const struct port *port)
{
    return &sweep->upkeep.ports[port_index(&sweep->scan.fabric, port)];
}

bool shows_tenancy(const struct sweep *sweep, const struct port *port)
{
    struct key_list table = key_lists_get(&sweep->upkeep.tables, upkeep_of(sweep, port)->held);
    /* A device may also start as a limited member, but then no manager has left its LID there. */
    bool is_untouched = table.count == 1 && table.at[0] == PKEY_DEFAULT_BASE &&
                        !port_info_master_sm_lid(&port->info);
    return table.count && !is_untouched && !pkey_table_is_open(table);
}

/* While no tenant is known, the first block of an adapter is enough, unless some manager has been
 * at work there, whose keys may lie behind holes. */
static bool is_to_be_read(const struct sweep *sweep, const struct port *port)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct port_upkeep *known = upkeep_of(sweep, port);
    if (known->blocks_read == ALL_BLOCKS || !port_is_managed(fabric, port) ||
        !pkey_room(fabric, port))
        return false;
    if (!port_is_end(fabric, port))
        return known->in_service && port_enforcement(port) &&
               port_is_end(fabric, port_peer(fabric, port));
    if (sweep->upkeep.tenancy != TENANCY_OPEN)
        return true;
    if (port->number == 0 || known->is_settled)
        return false;
    return !known->blocks_read || known->in_service || port_enforcement(port_peer(fabric, port)) ||
           !pkey_table_is_open(key_lists_get(&sweep->upkeep.tables, known->held));
}

static void read_on(struct sweep *sweep, const struct port *port)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    if (is_to_be_read(sweep, port))
        pass_get(&sweep->pass, port_index(fabric, port), ATTR_PKEY_TABLE,
                 pkey_modifier(fabric, port, upkeep_of(sweep, port)->blocks_read));
}

static enum step read_port(void *context, uint32_t index, uint32_t number)
{
    struct sweep *sweep = context;
    const struct node *node = &sweep->scan.fabric.nodes.at[index];
    if (number > node->port_count)
        return STEP_END;
    read_on(sweep, node_port(&sweep->scan.fabric, node, number));
    return STEP_NEXT;
}

static void take_block(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    const struct port *port = &sweep->scan.fabric.ports.at[answer->port];
    struct port_upkeep *known = upkeep_of(sweep, port);
    if (!answer->data) {
        known->held = 0;
        known->blocks_read = ALL_BLOCKS;
        return;
    }
    uint16_t table[MOST_PKEYS];
    uint32_t room = pkey_room(&sweep->scan.fabric, port);
    uint32_t count = 0;
    struct key_list so_far = key_lists_get(&sweep->upkeep.tables, known->held);
    for (; count < known->blocks_read * (uint32_t)PKEYS_PER_BLOCK; count++)
        table[count] = key_list_at(so_far, count);
    for (unsigned i = 0; i < PKEYS_PER_BLOCK && count < room; i++) {
        uint16_t key = pkey_table_p_key(answer->data, i);
        table[count++] = key & PKEY_BASE ? key : 0;
    }
    known->held = key_lists_add(&sweep->upkeep.tables, (struct key_list){table, count});
    known->blocks_read = count == room ? ALL_BLOCKS : (uint8_t)(known->blocks_read + 1);
    read_on(sweep, port);
}

static bool start_reading(struct sweep *sweep)
{
    static const struct pass_ops ops = {.step = read_port, .answer = take_block};
    sweep_start_pass(sweep, &ops);
    return sweep_visit_where(sweep, is_to_be_read) > 0;
}

bool read_pkeys(struct sweep *sweep)
{
    const struct tenant_book *book = &sweep->context->memory.tenants;
    if (sweep->policy->has_partition_file && !book->is_held)
        sweep->upkeep.tenancy = TENANCY_FILE;
    else if (book->has_tenants)
        sweep->upkeep.tenancy = TENANCY_ADOPTED;
    sweep->upkeep.trusts_newcomers = !sweep->installed && !book->has_tenants;
    return start_reading(sweep);
}

bool look_for_tenants(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    if (sweep->upkeep.tenancy != TENANCY_OPEN)
        return false;
    FOR_EACH (port, fabric->ports)
        if (port->lid && !upkeep_of(sweep, port)->is_settled && shows_tenancy(sweep, port) &&
            (upkeep_of(sweep, port)->in_service || sweep->upkeep.trusts_newcomers))
            sweep->upkeep.tenancy = TENANCY_ADOPTED;
    if (sweep->upkeep.tenancy == TENANCY_OPEN)
        return false;
    for (uint32_t port = 0; port < fabric->ports.count; port++)
        sweep->upkeep.ports[port].is_settled = false;
    return start_reading(sweep);
}
