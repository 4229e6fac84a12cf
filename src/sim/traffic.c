/* Who sends to whom, and when the flows are worked out again. */
#include "sim/flows.h"

/* Working flows out takes time, so the more there are, the longer changes are gathered first. */
#define GATHERING_TIME MILLISECOND
#define GATHERING_TIME_PER_FLOW (4 * MICROSECOND)

struct hosts {
    ARRAY(uint32_t) ports;
};

static struct hosts list_hosts(const struct sim *sim)
{
    struct hosts hosts = {0};
    for (uint32_t index = 0; index < sim->fabric->ports.count; index++) {
        const struct device_port *port = &sim->ports[index];
        const struct node *node = &sim->fabric->nodes.at[port->node];
        if (port->cable != NONE && node->type == NODE_ADAPTER && !node_is_aggregator(node))
            ARRAY_PUSH(hosts.ports, index);
    }
    return hosts;
}

static void shuffle(struct hosts *hosts, struct random *random)
{
    for (uint32_t left = hosts->ports.count; left > 1; left--) {
        uint32_t *drawn = &hosts->ports.at[random_below(random, left)], port = *drawn;
        *drawn = hosts->ports.at[left - 1];
        hosts->ports.at[left - 1] = port;
    }
}

/* In a shuffled ring each host sends to the next few, so each also hears from as many. */
static void choose_flows(struct sim *sim)
{
    struct traffic *traffic = &sim->traffic;
    struct hosts hosts = list_hosts(sim);
    uint32_t count = hosts.ports.count;
    traffic->flows_per_host = 1;
    if (traffic->asked.pattern == SIM_ALL_TO_ALL && count > 1 && count < SIM_MAX_FLOWS)
        traffic->flows_per_host = (uint32_t)earlier(count - 1, SIM_MAX_FLOWS / count);
    shuffle(&hosts, &sim->fault_random);

    for (uint32_t host = 0; host < count; host++) {
        for (uint32_t step = 1; step <= traffic->flows_per_host; step++) {
            struct flow flow = {hosts.ports.at[host], hosts.ports.at[(host + step) % count]};
            if (traffic->asked.pattern == SIM_MANY_TO_ONE)
                flow.target = traffic->asked.target;
            if (flow.source != flow.target)
                ARRAY_PUSH(traffic->flows, flow);
        }
    }
    ARRAY_FREE(hosts.ports);
}

static void measure_when_due(struct sim *sim, struct timer *timer)
{
    (void)timer;
    flows_measure(sim);
}

static void stop_when_due(struct sim *sim, struct timer *timer)
{
    (void)timer;
    sim_stop_traffic(sim);
}

void sim_stop_traffic(struct sim *sim)
{
    struct traffic *traffic = &sim->traffic;
    timer_cancel(&sim->timers, &traffic->remeasure);
    timer_cancel(&sim->timers, &traffic->end);
    if (!traffic->flows.count)
        return;
    ARRAY_FREE(traffic->flows);
    flows_measure(sim);
    ARRAY_FREE(traffic->marks);
}

struct sim_flow_totals sim_start_traffic(struct sim *sim, const struct sim_traffic *asked)
{
    sim_stop_traffic(sim);
    struct traffic *traffic = &sim->traffic;
    traffic->asked = *asked;
    traffic->remeasure.fire = measure_when_due;
    traffic->end.fire = stop_when_due;
    if (asked->duration)
        timer_set(&sim->timers, &traffic->end, sim->now + asked->duration);
    choose_flows(sim);
    return flows_measure(sim);
}

void traffic_disturb(struct sim *sim)
{
    struct traffic *traffic = &sim->traffic;
    if (traffic->flows.count && !traffic->remeasure.place)
        timer_set(&sim->timers, &traffic->remeasure,
                  sim->now + GATHERING_TIME + traffic->flows.count * GATHERING_TIME_PER_FLOW);
}

void traffic_disturb_now(struct sim *sim)
{
    if (sim->traffic.flows.count)
        timer_set(&sim->timers, &sim->traffic.remeasure, sim->now);
}
