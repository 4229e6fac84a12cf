#include "policy/qos.h"

#include <stdio.h>

static void free_rule(struct qos_rule *rule)
{
    ARRAY_FREE(rule->sources.list);
    ARRAY_FREE(rule->destinations.list);
    ARRAY_FREE(rule->either_end.list);
    ARRAY_FREE(rule->service_ids.list);
    ARRAY_FREE(rule->qos_classes.list);
    ARRAY_FREE(rule->pkeys.list);
}

void qos_policy_free(struct qos_policy *qos)
{
    FOR_EACH (group, qos->groups) {
        free(group->name);
        ARRAY_FREE(group->guids.list);
        ARRAY_FREE(group->pkeys.list);
        FOR_EACH (name, group->port_names)
            free(*name);
        ARRAY_FREE(group->port_names);
    }
    FOR_EACH (level, qos->levels) {
        free(level->name);
        ARRAY_FREE(level->pkeys.list);
    }
    FOR_EACH (rule, qos->rules)
        free_rule(rule);
    ARRAY_FREE(qos->groups);
    ARRAY_FREE(qos->levels);
    ARRAY_FREE(qos->rules);
}

static int compare_name(const void *name, const void *item)
{
    return strcmp(name, *(char *const *)item);
}

static bool is_in_group(const struct qos_group *group, const struct fabric *fabric,
                        const struct membership *membership, uint32_t index, const char *name)
{
    const struct port *port = &fabric->ports.at[index];
    unsigned audiences = 1U << FOR_ALL | 1U << port_node(fabric, port)->type |
                         (index == fabric->origin ? 1U << FOR_SELF : 0);
    if (group->audiences & audiences || ranges_hold(&group->guids, port->guid))
        return true;
    for (const uint16_t *key = membership_keys(membership, index); *key; key++)
        if (ranges_hold(&group->pkeys, *key & PKEY_BASE))
            return true;
    return group->port_names.count && bsearch(name, group->port_names.at, group->port_names.count,
                                              sizeof *group->port_names.at, compare_name);
}

void qos_ports_init(struct qos_ports *ports, const struct qos_policy *qos,
                    const struct fabric *fabric, const struct membership *membership)
{
    *ports = (struct qos_ports){.words_per_port = (qos->groups.count + 63) / 64};
    if (!qos->groups.count)
        return;
    ports->bits = NEW_ARRAY(uint64_t, (size_t)fabric->ports.count * ports->words_per_port);
    FOR_EACH (port, fabric->ports) {
        if (!port->guid)
            continue;
        uint32_t index = port_index(fabric, port);
        uint64_t *bits = ports->bits + (size_t)index * ports->words_per_port;
        char name[DESCRIPTION_SIZE + sizeof "/P255"];
        snprintf(name, sizeof name, "%s/P%u", port_node(fabric, port)->description, port->number);
        for (uint32_t group = 0; group < qos->groups.count; group++)
            if (is_in_group(&qos->groups.at[group], fabric, membership, index, name))
                bits[group / 64] |= UINT64_C(1) << group % 64;
    }
}

void qos_ports_free(struct qos_ports *ports)
{
    free(ports->bits);
    ports->bits = NULL;
}

static bool meets_groups(const struct qos_ports *ports, const struct qos_group_list *groups,
                         uint32_t port)
{
    FOR_EACH (group, groups->list)
        if (ports->bits[(size_t)port * ports->words_per_port + *group / 64] >> *group % 64 & 1)
            return true;
    return !groups->list.count;
}

static bool meets_ranges(const struct ranges *ranges, bool was_given, uint64_t value)
{
    return !ranges->list.count || (was_given && ranges_hold(ranges, value));
}

const struct qos_level *qos_match(const struct qos_policy *qos, const struct qos_ports *ports,
                                  const struct qos_query *query)
{
    FOR_EACH (rule, qos->rules)
        if (meets_ranges(&rule->service_ids, query->has_service_id, query->service_id) &&
            meets_ranges(&rule->qos_classes, query->has_qos_class, query->qos_class) &&
            meets_ranges(&rule->pkeys, query->pkey != 0, query->pkey & PKEY_BASE) &&
            meets_groups(ports, &rule->sources, query->source) &&
            meets_groups(ports, &rule->destinations, query->destination) &&
            (meets_groups(ports, &rule->either_end, query->source) ||
             meets_groups(ports, &rule->either_end, query->destination)))
            return &qos->levels.at[rule->level];
    return qos->levels.count ? &qos->levels.at[qos->default_level] : NULL;
}
