/* Lists the ports of the local adapter's fabric that have counted symbol errors.
 * To try it: ibweave sim fattree2:8 --sm -- ./port_errors */
#include <ibweave.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

static void show(void *context, const ibw_attr *counters, const ibw_error *error)
{
    const uint64_t *guid = context;
    uint64_t number, errors;
    if (error)
        fprintf(stderr, "%s\n", error->text);
    else if (ibw_attr_get(counters, "port_select", &number, NULL) &&
             ibw_attr_get(counters, "symbol_errors", &errors, NULL) && errors)
        printf("0x%016" PRIx64 ":%" PRIu64 " symbol_errors=%" PRIu64 "\n", *guid, number, errors);
}

int main(void)
{
    ibw_error error;
    ibw_port *port = ibw_port_open(NULL, 0, 64, &error);
    ibw_fabric *fabric = port ? ibw_scan(port, &error) : NULL;
    uint64_t *guids = fabric ? calloc(ibw_fabric_nodes(fabric), sizeof *guids) : NULL;
    if (fabric && !guids)
        abort();
    bool is_well = fabric;
    for (size_t node = 0; is_well && node < ibw_fabric_nodes(fabric); node++) {
        guids[node] = ibw_node_guid(fabric, node);
        for (unsigned number = 1; is_well && number <= ibw_node_ports(fabric, node); number++)
            if (ibw_link_megabits(fabric, node, number))
                is_well = ibw_submit(port, "PortCounters", guids[node], number, NULL, show,
                                     &guids[node], &error);
    }
    if (is_well)
        ibw_wait(port);
    else
        fprintf(stderr, "%s\n", error.text);
    free(guids);
    ibw_fabric_free(fabric);
    ibw_port_close(port);
    return is_well ? 0 : (int)error.kind;
}
