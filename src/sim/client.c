/* Clients, their agents and their claim to be the manager. */
#include <assert.h>
#include <errno.h>

#include "sim/rmpp.h"
#include "sim/trap.h"

/* A tag holds the agent's number, its client's slot, and a count that tells it from their earlier
 * users. */
enum { AGENT_BITS = 5, SLOT_BITS = 14, SERIAL_LIMIT = (1 << (32 - SLOT_BITS - AGENT_BITS)) - 1 };

enum { MAX_CLASS_VERSION = 0x82 };

struct sim_client *sim_client_open(struct sim *sim, uint32_t end_port)
{
    struct device_port *port = &sim->ports[end_port];
    assert(port_is_end(sim->fabric, &sim->fabric->ports.at[end_port]));
    uint32_t slot = 0;
    while (slot < sim->clients.count && sim->clients.at[slot])
        slot++;
    _Static_assert(SIM_MAX_CLIENTS <= 1 << SLOT_BITS, "a tag holds the slot");
    assert(slot < SIM_MAX_CLIENTS);
    if (slot == sim->clients.count)
        ARRAY_PUSH(sim->clients, NULL);

    struct sim_client *client = NEW(struct sim_client);
    client->sim = sim;
    client->port = port;
    client->next = port->clients;
    client->slot = slot;
    TAILQ_INIT(&client->receptions_by_age);
    return port->clients = sim->clients.at[slot] = client;
}

bool kernel_has_sm(const struct device_port *port)
{
    for (const struct sim_client *client = port->clients; client; client = client->next)
        if (client->is_sm)
            return true;
    return false;
}

static void show_sm(struct sim_client *client, bool is_sm)
{
    struct port_info *info = &client->port->info;
    uint32_t mask = port_info_capability_mask(info) & ~(uint32_t)CAP_IS_SM;
    client->is_sm = is_sm;
    port_info_set_capability_mask(info, is_sm ? mask | CAP_IS_SM : mask);
    trap_capability_change(client->sim, client->port);
}

int sim_client_claim_sm(struct sim_client *client)
{
    if (kernel_has_sm(client->port))
        return EAGAIN;
    show_sm(client, true);
    return 0;
}

void sim_client_close(struct sim_client *client)
{
    for (unsigned agent = 0; agent < SIM_MAX_AGENTS; agent++)
        sim_client_unregister(client, agent);
    if (client->is_sm)
        show_sm(client, false);
    for (struct datagram unread; sim_client_receive(client, &unread) >= 0;)
        continue;

    struct sim_client **link = &client->port->clients;
    while (*link != client)
        link = &(*link)->next;
    *link = client->next;
    client->sim->clients.at[client->slot] = NULL;
    free(client);
}

/* The agent on a port that has claimed any of the methods in `wanted`. */
static struct sim_client *find_claim(const struct device_port *port, const struct sim_agent *wanted,
                                     uint8_t *number)
{
    for (struct sim_client *client = port->clients; client; client = client->next) {
        for (*number = 0; *number < SIM_MAX_AGENTS; ++*number) {
            const struct sim_agent *rules = &client->agents[*number].rules;
            if (rules->mgmt_class == wanted->mgmt_class &&
                rules->class_version == wanted->class_version &&
                (!class_has_oui(rules->mgmt_class) || rules->oui == wanted->oui) &&
                ((rules->methods[0] & wanted->methods[0]) |
                 (rules->methods[1] & wanted->methods[1])))
                return client;
        }
    }
    return NULL;
}

struct sim_client *kernel_find_agent(const struct sim *sim, const struct device_port *port,
                                     const struct mad *mad, uint8_t *agent)
{
    if (mad_is_response(mad)) {
        uint32_t tag = (uint32_t)(mad_tid(mad) >> 32);
        uint32_t slot = tag >> AGENT_BITS & ((1 << SLOT_BITS) - 1);
        struct sim_client *client = slot < sim->clients.count ? sim->clients.at[slot] : NULL;
        *agent = tag % SIM_MAX_AGENTS;
        return tag && client && client->port == port && client->agents[*agent].tag == tag ? client
                                                                                          : NULL;
    }
    struct sim_agent wanted = {
        .mgmt_class = mad_mgmt_class(mad),
        .class_version = mad_class_version(mad),
        .oui = vendor_mad_oui((const struct vendor_mad *)mad),
    };
    wanted.methods[mad_method(mad) / 64] = UINT64_C(1) << mad_method(mad) % 64;
    return find_claim(port, &wanted, agent);
}

/* Class 0 stands for no class: such an agent only sends requests and receives their replies. */
static bool is_valid(const struct sim_agent *agent)
{
    unsigned mgmt_class = agent->mgmt_class;
    if (mgmt_class == 0)
        return true;
    return (mgmt_class <= CLASS_OUI_LAST || mgmt_class == CLASS_SMP_DIRECTED) &&
           agent->class_version <= MAX_CLASS_VERSION &&
           (!agent->rmpp || rmpp_data_offset(mgmt_class)) &&
           (!class_has_oui(mgmt_class) || agent->oui);
}

int sim_client_register(struct sim_client *client, const struct sim_agent *agent)
{
    uint32_t number = 0;
    while (number < SIM_MAX_AGENTS && client->agents[number].tag)
        number++;
    if (number == SIM_MAX_AGENTS)
        return -ENOMEM;
    uint8_t rival;
    if (!is_valid(agent) || (agent->mgmt_class && find_claim(client->port, agent, &rival)))
        return -EINVAL;

    uint32_t serial = client->sim->registrations++ % SERIAL_LIMIT + 1;
    client->agents[number] = (struct agent){
        .rules = agent->mgmt_class ? *agent : (struct sim_agent){.rmpp = agent->rmpp},
        .tag = (serial << SLOT_BITS | client->slot) << AGENT_BITS | number,
    };
    return (int)number;
}

int sim_client_unregister(struct sim_client *client, unsigned agent)
{
    if (agent >= SIM_MAX_AGENTS || !client->agents[agent].tag)
        return EINVAL;
    kernel_cancel_sends(client, agent);
    rmpp_cancel_receives(client, agent);
    client->agents[agent] = (struct agent){0};
    return 0;
}

void sim_client_watch(struct sim_client *client, void (*on_mail)(void *context), void *context)
{
    client->on_mail = on_mail;
    client->context = context;
}

bool sim_client_has_mail(const struct sim_client *client)
{
    return client->mail.first;
}

int sim_client_receive(struct sim_client *client, struct datagram *datagram)
{
    if (client->being_read)
        packet_free(client->sim, client->being_read);
    struct packet *packet = client->being_read = packet_pop(&client->mail);
    if (!packet)
        return -1;
    client->mail_count--;
    client->held_bytes -= packet->room;
    datagram->address = packet->address;
    datagram->mad = packet_mad(packet);
    datagram->length = packet->length;
    datagram->timed_out = packet->timed_out;
    return packet->agent;
}
