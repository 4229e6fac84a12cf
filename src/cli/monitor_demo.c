#include "cli/monitor_demo.h"

#include <inttypes.h>
#include <math.h>

#include "sim/fault_words.h"
#include "sim/traffic.h"

enum { ROUNDS_A_FLAP = 30 };

/* A link between switches that each have another, or a host's that is not the monitor's own. */
static bool may_fail(const struct fabric *fabric, const struct port *port, bool is_trunk)
{
    if (!node_is_switch(port_node(fabric, port)) || port->peer == NONE)
        return false;
    if (!is_trunk)
        return port_faces_host(fabric, port) && port->peer != fabric->origin;
    const struct port *ends[] = {port, port_peer(fabric, port)};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        unsigned trunks = 0;
        FOR_PORTS (other, fabric, port_node(fabric, ends[i]))
            trunks += port_far_switch(fabric, other) != NONE;
        if (trunks < 2)
            return false;
    }
    return port->node < ends[1]->node;
}

/* Strikes the link that lies so many percent into those that may fail. */
static void strike(struct sim *sim, const struct fabric *fabric, bool is_trunk, unsigned percent,
                   const char *verb, const char *operands)
{
    ARRAY(const struct port *) ports = {0};
    FOR_EACH (port, fabric->ports)
        if (may_fail(fabric, port, is_trunk))
            ARRAY_PUSH(ports, port);
    if (ports.count) {
        const struct port *port = ports.at[(uint64_t)ports.count * percent / 100];
        char *line = alloc_printf("%s 0x%016" PRIx64 ":%u %s", verb,
                                  node_guid(port_node(fabric, port)), port->number, operands);
        sim_fault_line(sim, line, NULL, &(struct error){0});
        free(line);
    }
    ARRAY_FREE(ports);
}

void monitor_demo_play(struct sim *sim, const struct fabric *fabric, uint64_t round)
{
    if (round % ROUNDS_A_FLAP == 1)
        strike(sim, fabric, false, 17, "errors", "link_downed=1");
    if (round == 0) {
        strike(sim, fabric, false, 71, "degrade", "2x");
        strike(sim, fabric, true, 83, "errors", "symbol_errors=7/s");
    } else if (round == 1) {
        strike(sim, fabric, true, 29, "cut", "");
    } else {
        /* Traffic starts only now, or what the cut drops would add findings of its own. */
        double load = 17 + 5 * sin((double)round / 4) + 2 * sin((double)round * 1.3);
        sim_start_traffic(sim, &(struct sim_traffic){.pattern = SIM_UNIFORM, .load = load});
    }
}
