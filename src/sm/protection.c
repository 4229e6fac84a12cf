/* The phases that give ports their management keys, and keep the keys' leases from running out. */
#include "fabric/names.h"
#include "sm/phases.h"

static uint64_t key_for(const struct policy *policy, const struct port *port)
{
    return policy->config.m_key_per_port.number ? secret_port_key(&policy->secret, port->guid)
                                                : policy->config.m_key.number;
}

static void plan_protection(const struct policy *policy, const struct port *port,
                            struct port_info *info)
{
    uint64_t key = key_for(policy, port);
    port_info_set_m_key(info, key);
    port_info_set_m_key_protect_bits(info, key ? policy->config.m_key_protection_level.number : 0);
    port_info_set_m_key_lease_period(info, policy->config.m_key_lease_period.number);
}

/* A lease means nothing without a key, and devices differ in the one they start with. */
static bool same_protection(const struct port_info *a, const struct port_info *b)
{
    return port_info_m_key(a) == port_info_m_key(b) &&
           port_info_m_key_protect_bits(a) == port_info_m_key_protect_bits(b) &&
           (!port_info_m_key(a) ||
            port_info_m_key_lease_period(a) == port_info_m_key_lease_period(b));
}

static bool lacks_protection(const struct sweep *sweep, const struct port *port)
{
    if (!port->lid)
        return false;
    struct port_info wanted = port->info;
    plan_protection(sweep->policy, port, &wanted);
    return !same_protection(&wanted, &port->info);
}

uint32_t count_key_changes(const struct sweep *sweep)
{
    uint32_t count = 0;
    if (policy_sets_keys(sweep->policy))
        FOR_EACH (port, sweep->scan.fabric.ports)
            count += lacks_protection(sweep, port);
    return count;
}

static bool store_keys(struct sweep *sweep, struct error *error)
{
    struct steward *steward = &sweep->context->steward;
    FOR_EACH (port, sweep->scan.fabric.ports) {
        if (!port->lid)
            continue;
        uint64_t wanted = key_for(sweep->policy, port);
        uint64_t held = port_info_m_key(&port->info);
        uint64_t given = key_book_get(&steward->keys.given, port->guid);
        /* A port that hides its key may still have the one that it was given. */
        uint64_t former = held ? held : given;
        if (former && former != wanted)
            steward->keys_unsaved |= key_book_put(&steward->keys.former, port->guid, former);
        steward->keys_unsaved |= key_book_put(&steward->keys.given, port->guid, wanted);
    }
    return steward_store_keys(steward, error);
}

static enum step protect_port(void *context, uint32_t index, uint32_t number)
{
    struct sweep *sweep = context;
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct node *node = &fabric->nodes.at[index];
    if (number > node->port_count)
        return STEP_END;
    const struct port *port = node_port(fabric, node, number);
    if (lacks_protection(sweep, port)) {
        struct port_info info = port->info;
        port_info_prepare_set(&info);
        plan_protection(sweep->policy, port, &info);
        send_port_info(sweep, port, &info, PORT_KEEP);
    }
    return STEP_NEXT;
}

/* A refused Set may have been applied in part, and a reply may hide the key just set. */
static void take_protection(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    const struct port *port = &sweep->scan.fabric.ports.at[answer->port];
    if (answer->data)
        scan_take_port_info(&sweep->scan, answer->port, answer->data);
    if (!lacks_protection(sweep, port))
        return;
    if (answer->was_set && !port_is_silent(&sweep->scan, port))
        pass_get(&sweep->pass, answer->port, ATTR_PORT_INFO, port->number);
    else
        faults_add(&sweep->faults, "key_refused", true, "%s did not take its M_Key%s",
                   link_name(&sweep->scan.fabric, port).text,
                   answer->data ? "" : ", and may hold one that is not known here");
}

bool protect_ports(struct sweep *sweep)
{
    static const struct pass_ops ops = {.step = protect_port, .answer = take_protection};
    struct error error;
    if (!policy_sets_keys(sweep->policy))
        return false;
    /* A key that only a port knows would lock every manager out. */
    if (!store_keys(sweep, &error)) {
        faults_add(&sweep->faults, "not_stored", true,
                   "no M_Key is changed, since the keys cannot be stored: %s", error.text);
        return false;
    }
    sweep_start_pass(sweep, &ops);
    uint32_t count = sweep_visit_where(sweep, lacks_protection);
    sweep->changes.keys += count;
    return count > 0;
}

static enum step renew_lease(void *context, uint32_t index, uint32_t number)
{
    struct sweep *sweep = context;
    const struct node *node = &sweep->scan.fabric.nodes.at[index];
    if (number > node->port_count)
        return STEP_END;
    if (node_port(&sweep->scan.fabric, node, number)->lid)
        pass_get(&sweep->pass, node->first_port + number, ATTR_PORT_INFO, number);
    return STEP_NEXT;
}

static void take_lease(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    if (answer->data &&
        !same_protection(answer->data, &sweep->scan.fabric.ports.at[answer->port].info)) {
        scan_take_port_info(&sweep->scan, answer->port, answer->data);
        sweep->discovery.changed = true;
    }
}

/* Anyone's wrong key starts a port's countdown, and the trap that tells of it may be lost. Sweeps
 * reach only switches, so every port is asked in turn. A repair goes first if there is time. */
bool renew_leases(struct sweep *sweep)
{
    static const struct pass_ops ops = {.step = renew_lease, .answer = take_lease};
    struct steward *steward = &sweep->context->steward;
    uint64_t interval = steward_lease_interval(sweep->policy);
    uint64_t waited = sweep->now - steward->leases_renewed_at;
    if (!sweep->earlier)
        steward->leases_renewed_at = sweep->now;
    if (!sweep->earlier || interval == NEVER || waited < interval ||
        (sweep->discovery.changed && waited < 2 * interval))
        return false;
    steward->leases_renewed_at = sweep->now;
    sweep_start_pass(sweep, &ops);
    pass_visit_all(&sweep->pass);
    return true;
}
