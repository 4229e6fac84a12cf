/* A client of the simulator, offered as a mad_port. */
#include <stdio.h>

#include "sim/kernel.h"

enum { MOST_PKEYS = 256 };

struct simulated_port {
    struct mad_port base;
    struct sim_client *client;
    uint8_t agent_of_class[256]; /* SIM_MAX_AGENTS for none */
};

static struct simulated_port *simulated(struct mad_port *port)
{
    return (struct simulated_port *)port;
}

static bool add_agent(struct mad_port *port, const struct mad_agent *agent, struct error *error)
{
    struct sim_agent rules = {
        .mgmt_class = agent->mgmt_class,
        .class_version = agent->class_version,
        .rmpp = agent->rmpp,
        .oui = agent->oui,
        .methods = {agent->methods},
    };
    int number = sim_client_register(simulated(port)->client, &rules);
    if (number < 0)
        return FAIL(error, ERROR_UNREACHABLE, "%s: cannot register class 0x%02x: %s%s", port->name,
                    agent->mgmt_class, strerror(-number),
                    agent->methods ? " (another program may have claimed its methods)" : "");
    simulated(port)->agent_of_class[agent->mgmt_class] = (uint8_t)number;
    return true;
}

static bool claim_sm(struct mad_port *port, struct error *error)
{
    if (sim_client_claim_sm(simulated(port)->client))
        return FAIL(error, ERROR_UNREACHABLE, "%s: another subnet manager is running on this port",
                    port->name);
    return true;
}

static int send_datagram(struct mad_port *port, const struct datagram *datagram,
                         unsigned timeout_ms)
{
    unsigned agent = simulated(port)->agent_of_class[mad_mgmt_class(datagram->mad)];
    return sim_client_send(simulated(port)->client, agent, datagram, timeout_ms,
                           datagram_retries(datagram));
}

static bool receive_datagram(struct mad_port *port, struct datagram *datagram)
{
    return sim_client_receive(simulated(port)->client, datagram) >= 0;
}

static uint64_t poll_port(struct mad_port *port, uint64_t now)
{
    struct sim_client *client = simulated(port)->client;
    uint64_t next = sim_advance(client->sim, now);
    return sim_client_has_mail(client) ? now : next;
}

static void view_port(struct mad_port *port, struct mad_port_view *view)
{
    const struct sim_client *client = simulated(port)->client;
    const struct port_info *info = &client->port->info;
    uint16_t pkeys[MOST_PKEYS];
    unsigned count = sim_pkeys(client->sim, index_of(client->sim, client->port), pkeys, MOST_PKEYS);
    *view = (struct mad_port_view){
        .lid = port_info_lid(info),
        .sm_lid = port_info_master_sm_lid(info),
        .sm_sl = port_info_master_sm_sl(info),
        .state = port_info_port_state(info),
        .gid_prefix = port_info_gid_prefix(info),
        .default_pkey_index = default_pkey_index(pkeys, count),
    };
}

static bool never_failed(struct mad_port *port, struct error *error)
{
    (void)port;
    (void)error;
    return false;
}

static void close_port(struct mad_port *port)
{
    sim_client_close(simulated(port)->client);
    free(port);
}

struct mad_port *sim_open_port(struct sim *sim, uint32_t port)
{
    static const struct mad_port_ops ops = {
        .add_agent = add_agent,
        .claim_sm = claim_sm,
        .send = send_datagram,
        .receive = receive_datagram,
        .poll = poll_port,
        .view = view_port,
        .failed = never_failed,
        .close = close_port,
    };
    const struct port *model = &sim->fabric->ports.at[port];
    struct simulated_port *self = NEW(struct simulated_port);
    self->base =
        (struct mad_port){.ops = &ops, .guid = model->guid, .number = model->number, .fd = -1};
    snprintf(self->base.name, sizeof self->base.name, "simulated %s port %u",
             port_node(sim->fabric, model)->description, model->number);
    self->client = sim_client_open(sim, port);
    memset(self->agent_of_class, SIM_MAX_AGENTS, sizeof self->agent_of_class);
    return &self->base;
}
