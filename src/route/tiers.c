#include "route/tiers.h"

#include "route/levels.h"

uint16_t *tiers_find(const struct fabric *fabric)
{
    uint32_t count = fabric->switches.count;
    struct baseline plan = {.first_host = NEW_ARRAY(uint32_t, count + 1)};
    mesh_from_fabric(&plan.mesh, fabric, NULL);
    for (uint32_t s = 0; s < count; s++) {
        FOR_PORTS (port, fabric, fabric_switch(fabric, plan.mesh.switches.at[s].fabric_index))
            if (port_faces_host(fabric, port))
                ARRAY_PUSH(plan.host_ports, port->number);
        plan.first_host[s + 1] = plan.host_ports.count;
    }

    uint16_t *levels = levels_find(&plan);
    uint16_t *tiers = NEW_ARRAY(uint16_t, count);
    for (uint32_t s = 0; s < count; s++)
        tiers[plan.mesh.switches.at[s].fabric_index] = levels[s];
    free(levels);
    free(plan.first_host);
    ARRAY_FREE(plan.host_ports);
    mesh_free(&plan.mesh);
    return tiers;
}
