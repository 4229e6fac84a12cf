/* A test that needs no hardware: pulls a cable of a simulated fabric, and sees the manager route
 * around it. */
#include <ibweave.h>
#include <stdio.h>
#include <stdlib.h>

static ibw_error error;

static void expect(bool holds)
{
    if (!holds) {
        fprintf(stderr, "%s\n", error.text);
        exit(1);
    }
}

int main(void)
{
    ibw_fabric *fabric = ibw_fabric_load("fattree2:8", &error);
    expect(fabric);
    ibw_sim *sim = ibw_sim_new(fabric, 1);
    ibw_port *port = ibw_sim_port(sim, "node00020", 0, &error);
    expect(port);
    expect(ibw_sim_manage(sim, &error));

    expect(ibw_sim_fault(sim, "cut leaf01:5", &error));
    expect(ibw_sim_manage(sim, &error));

    ibw_attr *info = ibw_get(port, "PortInfo", "leaf01:5", NULL, &error);
    expect(info);
    char *state = ibw_attr_format(info, "port_state", 0, &error);
    expect(state);
    ibw_routes *routes = ibw_routes_scan(port, &error);
    expect(routes && ibw_routes_prove(routes, &error));
    printf("leaf01:5 is %s, and every route is whole\n", state);

    free(state);
    ibw_routes_free(routes);
    ibw_attr_free(info);
    ibw_port_close(port);
    ibw_sim_free(sim);
    ibw_fabric_free(fabric);
    return 0;
}
