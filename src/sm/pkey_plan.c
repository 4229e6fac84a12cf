/* The phase that decides each port's P_Key table, and what switches are to enforce. */
#include "fabric/names.h"
#include "policy/pkey_table.h"
#include "sm/phases.h"

struct planner {
    struct sweep *sweep;
    const struct fabric *fabric;
    struct upkeep *upkeep;
    struct steward *steward;
    struct pkey_wish wish;
    struct pkey_table_plan plan;
    uint32_t adopted;
};

static const uint16_t full_member = PKEY_DEFAULT;
static const uint16_t limited_member = PKEY_DEFAULT_BASE;

static struct key_list table_named(const struct planner *planner, uint32_t name)
{
    return key_lists_get(&planner->upkeep->tables, name);
}

static struct key_list planned(const struct planner *planner)
{
    return (struct key_list){planner->plan.at, planner->plan.count};
}

static void plan_as(struct planner *planner, struct key_list table, uint32_t room)
{
    planner->plan.count = table.count < room ? table.count : room;
    planner->plan.left_out = 0;
    for (uint32_t i = 0; i < table.count; i++) {
        if (i < room)
            planner->plan.at[i] = table.at[i];
        else
            planner->plan.left_out += table.at[i] != 0;
    }
}

static void plan_from_file(struct planner *planner, const struct port *port, uint32_t room)
{
    uint32_t index = port_index(planner->fabric, port);
    const struct port_upkeep *known = &planner->upkeep->ports[index];
    struct key_list before = table_named(planner, known->held);
    partitions_wish(&planner->sweep->policy->partitions, planner->fabric, index, &planner->wish);
    /* A host that has rebooted finds its keys where it knew them. */
    if (!known->in_service && !shows_tenancy(planner->sweep, port))
        before = tenant_book_find(&planner->sweep->context->memory.tenants, port->guid);
    pkey_table_place(before, &planner->wish, room, &planner->plan);
}

static bool holds(struct key_list table, uint16_t key)
{
    for (uint32_t i = 0; i < table.count; i++)
        if (table.at[i] == key)
            return true;
    return false;
}

/* A host can write its own table, so a key counts only if its switch lets it through. */
static void plan_as_found(struct planner *planner, const struct port *port, uint32_t room)
{
    const struct port_upkeep *ports = planner->upkeep->ports;
    plan_as(planner, table_named(planner, ports[port_index(planner->fabric, port)].held), room);
    if (port->peer == NONE || !ports[port->peer].held ||
        !(port_enforcement(port_peer(planner->fabric, port)) & ENFORCE_IN))
        return;
    struct key_list allowed = table_named(planner, ports[port->peer].held);
    for (uint16_t *key = planner->plan.at; key < planner->plan.at + planner->plan.count; key++)
        if (!holds(allowed, *key | PKEY_FULL_MEMBER))
            *key = holds(allowed, *key & PKEY_BASE) ? *key & PKEY_BASE : 0;
}

/* What is stored holds, but for a manager that has just taken over: the one before it may have
 * moved tenants. Even then a table that is open to all never replaces a stored one. */
static void plan_adopted(struct planner *planner, const struct port *port, uint32_t room)
{
    const struct port_upkeep *known = &planner->upkeep->ports[port_index(planner->fabric, port)];
    struct key_list stored = tenant_book_find(&planner->sweep->context->memory.tenants, port->guid);
    bool is_tenant = shows_tenancy(planner->sweep, port);
    bool is_found = stored.at ? !planner->steward->has_led && known->in_service && is_tenant
                    : known->in_service ? table_named(planner, known->held).count > 0
                                        : is_tenant && planner->upkeep->trusts_newcomers;
    if (is_found)
        plan_as_found(planner, port, room);
    else
        plan_as(planner, stored.at ? stored : (struct key_list){&limited_member, 1}, room);
    planner->adopted += is_found && !stored.at;
}

/* Limited members could not reach the subnet administrator otherwise. */
static void make_full_member(struct planner *planner, uint32_t room)
{
    struct pkey_table_plan before = planner->plan;
    if (holds(planned(planner), PKEY_DEFAULT))
        return;
    pkey_wish_of(planned(planner), &planner->wish);
    if (holds(planned(planner), PKEY_DEFAULT_BASE))
        planner->wish.keys.count--;
    ARRAY_PUSH(planner->wish.keys, PKEY_DEFAULT);
    pkey_table_place((struct key_list){before.at, before.count}, &planner->wish, room,
                     &planner->plan);
}

static void plan_end_port(struct planner *planner, const struct port *port, uint32_t room)
{
    uint32_t index = port_index(planner->fabric, port);
    struct port_upkeep *known = &planner->upkeep->ports[index];
    enum tenancy tenancy = planner->upkeep->tenancy;
    known->is_settled = true;
    if (tenancy == TENANCY_OPEN) {
        known->wanted = known->held;
        if (known->held && !pkey_table_is_open(table_named(planner, known->held)))
            known->wanted =
                key_lists_add(&planner->upkeep->tables, (struct key_list){&full_member, 1});
        return;
    }
    (tenancy == TENANCY_FILE ? plan_from_file : plan_adopted)(planner, port, room);
    /* A port that could not be read has told nothing that is worth keeping. */
    if (known->held)
        tenant_book_put(&planner->sweep->context->memory.tenants, port->guid, planned(planner));
    if (index == planner->fabric->origin)
        make_full_member(planner, room);
    known->wanted = key_lists_add(&planner->upkeep->tables, planned(planner));
    known->is_settled = known->held && !planner->plan.left_out;
    if (planner->plan.left_out)
        faults_add(&planner->sweep->faults, "pkey_table_full", true,
                   "%s has room for %u P_Keys, so it is left out of %u of its partitions",
                   port_name(planner->fabric, port).text, room, planner->plan.left_out);
}

/* Without a file, a port in service goes on as it is. */
static unsigned enforcement_for(const struct planner *planner, const struct port *port)
{
    const struct switch_info *info = &port_node(planner->fabric, port)->switch_info;
    unsigned possible = (switch_info_inbound_enforcement_cap(info) ? ENFORCE_IN : 0) |
                        (switch_info_outbound_enforcement_cap(info) ? ENFORCE_OUT : 0);
    unsigned configured = policy_enforcement(planner->sweep->policy) & possible;
    enum tenancy tenancy = planner->upkeep->tenancy;
    if (tenancy == TENANCY_FILE ||
        (!configured && !planner->sweep->context->memory.tenants.is_held))
        return configured;
    bool in_service = planner->upkeep->ports[port_index(planner->fabric, port)].in_service;
    return port_enforcement(port) | (tenancy == TENANCY_ADOPTED && !in_service ? configured : 0);
}

static void plan_switch_port(struct planner *planner, const struct port *port, uint32_t room)
{
    struct port_upkeep *known = &planner->upkeep->ports[port_index(planner->fabric, port)];
    const struct port_upkeep *host = &planner->upkeep->ports[port->peer];
    known->enforcement =
        room && host->wanted ? (uint8_t)enforcement_for(planner, port) : ENFORCE_OFF;
    known->is_settled &= known->enforcement && host->wanted == host->held;
    if (known->is_settled)
        return;
    known->wanted = 0;
    if (!known->enforcement)
        return;
    pkey_wish_of(table_named(planner, host->wanted), &planner->wish);
    pkey_table_place(table_named(planner, known->held), &planner->wish, room, &planner->plan);
    known->is_settled = !planner->plan.left_out;
    if (known->is_settled) {
        known->wanted = key_lists_add(&planner->upkeep->tables, planned(planner));
        return;
    }
    known->enforcement = ENFORCE_OFF;
    faults_add(
        &planner->sweep->faults, "not_enforced", false,
        "%s: the switch has room for %u of the host's %u P_Keys, so only the host enforces them",
        link_name(planner->fabric, port).text, room, planner->wish.keys.count);
}

static void apply_policy(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    struct membership membership;
    membership_init(&membership, fabric->ports.count);
    uint32_t last = NONE;
    FOR_EACH (port, fabric->ports) {
        uint32_t index = port_index(fabric, port);
        uint32_t name = sweep->upkeep.ports[index].wanted;
        if (!port->lid)
            continue;
        const uint16_t *assumed =
            sweep->upkeep.tenancy == TENANCY_OPEN ? &full_member : &limited_member;
        struct key_list table =
            name ? key_lists_get(&sweep->upkeep.tables, name) : (struct key_list){assumed, 1};
        if (last != NONE && sweep->upkeep.ports[last].wanted == name)
            membership.list_of_port[index] = membership.list_of_port[last];
        else
            membership_set(&membership, index, table.at, table.count);
        last = index;
    }
    sweep->applied = applied_policy_create(sweep->policy, fabric, &membership,
                                           sweep->upkeep.tenancy != TENANCY_FILE);
}

/* The stored tables of ports that are away follow a file that no longer holds. */
static void open_book(struct planner *planner)
{
    struct tenant_book *book = &planner->sweep->context->memory.tenants;
    uint64_t digest =
        planner->upkeep->tenancy == TENANCY_FILE ? planner->sweep->policy->partitions_digest : 0;
    if (book->digest == digest)
        return;
    if (digest)
        tenant_book_free(book);
    book->digest = digest;
    book->unsaved = true;
}

bool plan_pkeys(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    struct planner planner = {.sweep = sweep,
                              .fabric = fabric,
                              .upkeep = &sweep->upkeep,
                              .steward = &sweep->context->steward};
    open_book(&planner);
    FOR_EACH (port, fabric->ports)
        if (port->lid && !sweep->upkeep.ports[port_index(fabric, port)].is_settled &&
            pkey_room(fabric, port))
            plan_end_port(&planner, port, pkey_room(fabric, port));
    FOR_EACH (port, fabric->ports) {
        const struct port *peer = port_peer(fabric, port);
        if (port->lid && peer && !port_is_end(fabric, peer) && link_is_planned(fabric, port))
            plan_switch_port(&planner, peer, pkey_room(fabric, peer));
    }
    for (uint32_t port = 0; port < fabric->ports.count; port++)
        sweep->changes.pkey_tables += !pkeys_are_in_place(&sweep->upkeep, port);
    ARRAY_FREE(planner.wish.keys);
    apply_policy(sweep);

    planner.steward->has_led = true;
    if (planner.adopted)
        manager_log(&sweep->context->options,
                    "%s: adopted the partitions found on %u ports; new ports become limited "
                    "members of the default partition",
                    sweep->context->memory.tenants.is_held ? "the policy waits for a reload"
                                                           : "there is no partition file",
                    planner.adopted);
    return false;
}
