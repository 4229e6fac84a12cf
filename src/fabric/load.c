#include "fabric/load.h"

#include <errno.h>
#include <unistd.h>

#include "fabric/shapes.h"
#include "fabric/subnets.h"
#include "fabric/topology_file.h"

static bool make_fabric(struct fabric *fabric, const char *source, const struct load_notes *notes,
                        struct error *error)
{
    if (access(source, F_OK) == 0 || errno != ENOENT)
        return topology_file_read(fabric, source, notes, error);
    if (shape_is_named(source))
        return shape_build(fabric, source, error);

    struct buffer forms = {0};
    shapes_list(&forms);
    error_set(error, ERROR_INPUT, "%.400s: no such file, and no shape. The shapes are %s", source,
              buffer_string(&forms));
    buffer_free(&forms);
    return false;
}

/* For a fabric with no linked adapter. */
static uint32_t fallback_origin(const struct fabric *fabric)
{
    if (fabric->switches.count)
        return fabric_switch(fabric, 0)->first_port;
    FOR_EACH (port, fabric->ports)
        if (port->peer != NONE)
            return port_index(fabric, port);
    return fabric->nodes.at[0].first_port + 1;
}

bool fabric_load(struct fabric *fabric, const char *source, const struct load_notes *notes,
                 struct error *error)
{
    *fabric = FABRIC_EMPTY;
    if (!make_fabric(fabric, source, notes, error)) {
        fabric_free(fabric);
        return false;
    }
    if (fabric->origin == NONE)
        fabric->origin = fallback_origin(fabric);
    if (notes)
        subnets_note(fabric, source, notes);
    return true;
}
