#include "sa/view.h"

#include "sa/capacity.h"

static void index_ends(struct view *view)
{
    const struct fabric *fabric = view->fabric;
    view->top_lid = fabric_top_lid(fabric);
    view->end_by_lid = NEW_ARRAY(uint16_t, view->top_lid + 1U);
    const struct port **port_at = NEW_ARRAY(const struct port *, view->top_lid + 1U);
    FOR_EACH (port, fabric->ports)
        if (port->lid && port->guid)
            port_at[port->lid] = port;

    for (unsigned lid = 1; lid <= view->top_lid; lid++) {
        const struct port *port = port_at[lid];
        if (!port)
            continue;
        const struct port *way_in = port->number == 0 ? port : port_peer(fabric, port);
        bool has_home = way_in && node_is_switch(port_node(fabric, way_in));
        guid_map_put(&view->end_by_guid, port->guid, view->ends.count);
        ARRAY_PUSH(view->ends, (struct end){
                                   .guid = port->guid,
                                   .port = port_index(fabric, port),
                                   .home = has_home ? way_in->node : NONE,
                                   .capacity = capacity_of_end(fabric, port),
                                   .lid = port->lid,
                                   .lmc = port->lmc,
                               });
        for (unsigned offset = 0; offset < 1U << port->lmc; offset++)
            view->end_by_lid[lid + offset] = (uint16_t)view->ends.count;
    }
    free(port_at);
}

static uint32_t count_mlids(const struct fabric *fabric)
{
    uint32_t count = LID_PERMISSIVE - LID_FIRST_MULTICAST;
    FOR_EACH (index, fabric->switches) {
        unsigned size = switch_info_multicast_fdb_cap(&fabric->nodes.at[*index].switch_info);
        if (size && size < count)
            count = size;
    }
    return count;
}

void view_init(struct view *view, const struct sa_snapshot *snapshot)
{
    const struct fabric *fabric = snapshot->fabric;
    *view = (struct view){
        .fabric = fabric,
        .tables = snapshot->tables,
        .policy = snapshot->policy,
        .membership = &snapshot->policy->membership,
        .config = &snapshot->policy->policy->config,
        .prefix = snapshot->subnet_prefix,
        .default_pkey_index = snapshot->default_pkey_index,
        .mlid_count = count_mlids(fabric),
    };
    index_ends(view);
    view->own = view_end_of(view, fabric->ports.at[fabric->origin].guid);
    capacity_sum_up_trunks(view);
}

void view_free(struct view *view)
{
    ARRAY_FREE(view->ends);
    free(view->end_by_lid);
    guid_map_free(&view->end_by_guid);
    free(view->trunks.lid_may_suffer);
    *view = (struct view){0};
}
