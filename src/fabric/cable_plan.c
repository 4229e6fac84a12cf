#include "fabric/cable_plan.h"

#include <unistd.h>

#include "base/text_file.h"
#include "fabric/cable_table.h"
#include "fabric/shapes.h"
#include "fabric/topology_file.h"

static struct planned_end end_of(const struct port *port)
{
    return (struct planned_end){port->node, port->number, port->guid};
}

static void take_fabric(struct cable_plan *plan, const struct fabric *fabric)
{
    FOR_EACH (node, fabric->nodes)
        ARRAY_PUSH(plan->devices, (struct planned_device){alloc_printf("%s", node->description),
                                                          node_guid(node), node->type, 0});
    FOR_EACH (port, fabric->ports)
        if (port->peer != NONE && port->peer > port_index(fabric, port))
            ARRAY_PUSH(plan->cables,
                       (struct planned_cable){{end_of(port), end_of(port_peer(fabric, port))}, 0});
}

/* A topology goes into the fabric, and rows go into the plan. */
static bool take_file(struct cable_plan *plan, struct fabric *fabric, struct text_file *file,
                      const struct load_notes *notes, struct error *error)
{
    text_file_drop_colours(file);
    if (topology_text_has_node(file->next))
        return topology_file_take(fabric, file, notes, error);
    bool valid = cable_table_read(plan, file, error);
    text_file_close(file);
    return valid;
}

bool cable_plan_read(struct cable_plan *plan, const char *path, const struct load_notes *notes,
                     struct error *error)
{
    *plan = (struct cable_plan){.path = path};
    struct fabric fabric = FABRIC_EMPTY;
    struct text_file file;
    bool valid;
    if (shape_is_named(path) && access(path, F_OK) != 0) {
        valid = shape_build(&fabric, path, error);
    } else if (!text_file_open(&file, path, error)) {
        valid = false;
    } else {
        valid = take_file(plan, &fabric, &file, notes, error);
    }
    if (valid)
        take_fabric(plan, &fabric);
    else
        cable_plan_free(plan);
    fabric_free(&fabric);
    return valid;
}

void cable_plan_free(struct cable_plan *plan)
{
    FOR_EACH (device, plan->devices)
        free(device->name);
    ARRAY_FREE(plan->devices);
    ARRAY_FREE(plan->cables);
}
