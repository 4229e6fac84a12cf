#include "query/counters.h"

#include "query/target.h"

bool query_use_counters(struct query *query, struct counter_options *options, struct error *error)
{
    static const struct mad_agent perf = {CLASS_PERF, PERF_CLASS_VERSION, false, 0, 0};
    static const struct mad_agent routed = {CLASS_SMP_LID, SMP_CLASS_VERSION, false, 0, 0};
    options->pkey_index = query->local.default_pkey_index;
    return query_use(query, &perf, error) &&
           (!options->confirm_lids || query_use(query, &routed, error));
}

static bool reading_is_over(void *context)
{
    return counters_run(context);
}

bool query_counters(struct query *query, struct counters *counters, struct counter_options options,
                    struct error *error)
{
    if (!query_needs_lids(query, error) || !query_use_counters(query, &options, error))
        return false;
    counters_start(counters, query->engine, &options);
    query_wait(query, reading_is_over, counters, NEVER);
    return !query->port->ops->failed(query->port, error);
}

static bool read_port_info(struct query *query, struct target *target, struct fabric *fabric,
                           uint32_t index, struct error *error)
{
    struct port *port = &fabric->ports.at[index];
    if (!target_get(query, target, ATTR_PORT_INFO, port->number, &port->info, sizeof port->info,
                    error))
        return false;
    port->width = port_info_link_width_active(&port->info);
    port->speed = (uint8_t)link_speed_active(&port->info, &port_end(fabric, port)->info);
    port->lid = port_is_end(fabric, port) ? port_info_lid(&port->info) : 0;
    return true;
}

/* An adapter is known only by the port that the target leads to. */
static bool read_lone_node(struct query *query, struct target *target, struct fabric *fabric,
                           struct found *found, struct error *error)
{
    struct node_info info;
    char description[DESCRIPTION_SIZE];
    if (!target_get(query, target, ATTR_NODE_INFO, 0, &info, sizeof info, error) ||
        !target_get(query, target, ATTR_NODE_DESCRIPTION, 0, description, sizeof description,
                    error))
        return false;
    unsigned count = node_info_num_ports(&info);
    bool is_switch = node_info_node_type(&info) == NODE_SWITCH;
    unsigned end = is_switch ? 0 : node_info_local_port_num(&info);
    if (count > MAX_PORTS || end > count)
        return FAIL(error, ERROR_FAULT, "its NodeInfo is invalid");
    if (target->port != NONE && is_switch && target->port > count)
        return FAIL(error, ERROR_INPUT, "its last port is %u", count);
    if (target->port != NONE && !is_switch && target->port != end)
        return FAIL(error, ERROR_INPUT,
                    "that is port %u of an adapter, whose other ports have addresses of their own",
                    end);

    fabric_add_node(fabric, &info);
    node_describe(fabric->nodes.at, description, sizeof description);
    name_map_apply(&query->names, fabric);
    fabric_set_port_guid(fabric, end, node_info_port_guid(&info));
    *found = (struct found){.node = 0, .port = is_switch ? target->port : end, .end_port = end};
    for (uint32_t port = 0; port <= count; port++)
        if ((port == end || port == found->port || found->port == NONE) &&
            !read_port_info(query, target, fabric, port, error))
            return false;
    return true;
}

const struct fabric *query_find_node(struct query *query, const char *name,
                                     struct fabric *lone_node, struct found *found,
                                     struct error *error)
{
    struct target target;
    if (!target_find(query, name, &target, error))
        return NULL;
    if (query->has_scan)
        return fabric_find(&query->scan.fabric, name, found, error) ? &query->scan.fabric : NULL;
    if (read_lone_node(query, &target, lone_node, found, error))
        return lone_node;
    error_prefix(error, "%s", name);
    return NULL;
}
