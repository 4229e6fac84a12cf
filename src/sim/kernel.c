/* How the kernel sends datagrams, awaits their replies, and hands out what arrives. */
#include "sim/kernel.h"

#include <errno.h>

#include "sim/sma.h"
#include "sim/travel.h"

enum { SHORTEST_SEND = 36 };

static void post(struct sim_client *client, struct packet *packet)
{
    if (client->mail_count >= SIM_MAX_QUEUED) {
        packet_free(client->sim, packet);
        return;
    }
    client->mail_count++;
    packet_push(&client->mail, packet);
}

static struct send **bucket_of(struct sim_client *client, uint64_t tid)
{
    return &client->awaited[hash64((uint32_t)tid) % SEND_BUCKETS];
}

static void finish(struct send *send)
{
    struct sim_client *client = send->client;
    if (send == client->in_hand) {
        client->in_hand = NULL;
        return;
    }
    struct send **link = bucket_of(client, send->tid);
    while (*link != send)
        link = &(*link)->next;
    *link = send->next;
    client->awaited_count--;
    timer_cancel(&client->sim->timers, &send->timer);
    free(send);
}

void kernel_cancel_sends(struct sim_client *client, unsigned agent)
{
    for (size_t bucket = 0; bucket < SEND_BUCKETS; bucket++) {
        for (struct send *send = client->awaited[bucket], *next; send; send = next) {
            next = send->next;
            if (send->agent == agent)
                finish(send);
        }
    }
}

static unsigned path_bits_of(const struct device_port *port, unsigned lid)
{
    return lid & ((1U << port_info_lmc(&port->info)) - 1);
}

static struct packet *make_packet(const struct send *send)
{
    const struct device_port *port = send->client->port;
    struct sim *sim = send->client->sim;
    struct packet *packet = packet_new(sim);
    packet->port = index_of(sim, port);
    packet->slid =
        (uint16_t)(port_info_lid(&port->info) | path_bits_of(port, send->address.path_bits));
    packet->dlid = send->address.lid;
    packet->dest_qp = class_is_smp(send->mgmt_class) ? 0 : send->address.qp;
    packet->address = send->address;
    if (send->length == MAD_SIZE) {
        memcpy(packet->bytes, send->bytes, MAD_SIZE);
    } else {
        memset(packet->bytes, 0, MAD_SIZE);
        memcpy(packet->bytes, send->bytes, send->length);
    }
    mad_set_tid(packet_mad(packet), send->tid);
    return packet;
}

static void start_waiting(struct send *send)
{
    struct sim *sim = send->client->sim;
    timer_set(&sim->timers, &send->timer, sim->now + send->timeout_ms * MILLISECOND);
}

static void time_out(struct sim *sim, struct timer *timer)
{
    struct send *send = TIMER_OWNER(timer, struct send, timer);
    struct packet *packet = make_packet(send);
    if (send->retries) {
        send->retries--;
        start_waiting(send);
        travel_send(sim, packet);
        return;
    }
    packet->agent = send->agent;
    packet->timed_out = true;
    packet->length = sizeof(struct mad);
    post(send->client, packet);
    finish(send);
}

static void keep(const struct send *in_hand)
{
    struct sim_client *client = in_hand->client;
    struct send *send = alloc_zeroed(1, sizeof *send + in_hand->length);
    struct send **bucket = bucket_of(client, in_hand->tid);
    *send = *in_hand;
    send->bytes = memcpy(send + 1, in_hand->bytes, in_hand->length);
    send->timer = (struct timer){.fire = time_out};
    send->next = *bucket;
    *bucket = send;
    client->awaited_count++;
    start_waiting(send);
}

static bool is_duplicate(const struct send *send)
{
    if (!send->client->awaited_count)
        return false;
    for (const struct send *other = *bucket_of(send->client, send->tid); other; other = other->next)
        if (other->tid == send->tid && other->mgmt_class == send->mgmt_class &&
            other->is_response == send->is_response &&
            (!send->is_response || other->address.lid == send->address.lid))
            return true;
    return false;
}

static bool stays_local(const struct smp *smp)
{
    return mad_hop_count(smp_header(smp)) == 0 && smp_dr_slid(smp) == LID_PERMISSIVE &&
           smp_dr_dlid(smp) == LID_PERMISSIVE && sma_takes(smp_header(smp));
}

/* The driver answers for its own device inside the write call, so a wrong key fails that call. */
static int send_to_driver(struct sim *sim, struct packet *packet)
{
    const struct device_port *port = &sim->ports[packet->port];
    const struct device *device = device_of(sim, port);
    packet->slid = packet->dlid = LID_PERMISSIVE;
    packet->arrival = port->number;
    enum verdict verdict = device->off || device->muted ? VERDICT_SILENT : sma_handle(sim, packet);
    if (verdict == VERDICT_REPLY)
        kernel_receive(sim, packet);
    else
        packet_free(sim, packet);
    return verdict == VERDICT_DENIED ? EINVAL : 0;
}

static int transmit(const struct send *send)
{
    struct sim *sim = send->client->sim;
    struct packet *packet = make_packet(send);
    if (send->mgmt_class == CLASS_SMP_DIRECTED) {
        if (!travel_accepts_route(send->client->port, packet_smp(packet))) {
            packet_free(sim, packet);
            return EINVAL;
        }
        if (stays_local(packet_smp(packet)))
            return send_to_driver(sim, packet);
    }
    travel_send(sim, packet);
    travel_run(sim);
    return 0;
}

int sim_client_send(struct sim_client *client, unsigned agent, const struct datagram *datagram,
                    unsigned timeout_ms, unsigned retries)
{
    if (agent >= SIM_MAX_AGENTS || !client->agents[agent].tag || datagram->length < SHORTEST_SEND ||
        datagram->length > MAD_SIZE)
        return EINVAL;

    struct send send;
    send.client = client;
    send.address = datagram->address;
    send.tid = mad_tid(datagram->mad);
    send.mgmt_class = mad_mgmt_class(datagram->mad);
    send.agent = (uint8_t)agent;
    send.is_response = mad_is_response(datagram->mad);
    send.timeout_ms = timeout_ms;
    send.retries = retries;
    send.length = (uint32_t)datagram->length;
    send.bytes = (const uint8_t *)datagram->mad;
    if (!send.is_response)
        send.tid = (uint64_t)client->agents[agent].tag << 32 | (uint32_t)send.tid;
    if (is_duplicate(&send))
        return EINVAL;
    if (timeout_ms && client->awaited_count >= SIM_MAX_AWAITED)
        return ENOMEM;

    client->in_hand = timeout_ms ? &send : NULL;
    int failure = transmit(&send);
    if (client->in_hand && !failure)
        keep(&send);
    client->in_hand = NULL;
    return failure;
}

/* The source LID is not compared, as the kernel does not compare it. */
static bool is_answered_by(const struct send *send, struct packet *reply)
{
    const struct mad *mad = packet_mad(reply);
    if (send->tid != mad_tid(mad) || send->mgmt_class != mad_mgmt_class(mad))
        return false;
    if (send->mgmt_class == CLASS_SMP_DIRECTED)
        return true;
    const struct device_port *port = send->client->port;
    return !send->is_response && send->address.has_grh == reply->address.has_grh &&
           path_bits_of(port, send->address.path_bits) == path_bits_of(port, reply->dlid);
}

static struct send *find_request(struct sim_client *client, struct packet *reply)
{
    if (client->in_hand && is_answered_by(client->in_hand, reply))
        return client->in_hand;
    struct send *send = *bucket_of(client, mad_tid(packet_mad(reply)));
    while (send && !is_answered_by(send, reply))
        send = send->next;
    return send;
}

static void refuse_unclaimed(struct sim *sim, struct packet *packet)
{
    struct mad *mad = packet_mad(packet);
    if (mad_method(mad) != METHOD_GET && mad_method(mad) != METHOD_SET) {
        packet_free(sim, packet);
        return;
    }
    mad_make_reply(mad, STATUS_BAD_ATTRIBUTE);
    travel_reply(sim, packet);
}

void kernel_receive(struct sim *sim, struct packet *packet)
{
    const struct device_port *port = &sim->ports[packet->port];
    const struct mad *mad = packet_mad(packet);
    if (mad_base_version(mad) != MAD_BASE_VERSION ||
        packet->dest_qp != !class_is_smp(mad_mgmt_class(mad))) {
        packet_free(sim, packet);
        return;
    }
    struct sim_client *client = kernel_find_agent(sim, port, mad, &packet->agent);
    if (!client) {
        refuse_unclaimed(sim, packet);
        return;
    }
    if (mad_is_response(mad)) {
        struct send *request = find_request(client, packet);
        if (!request) {
            packet_free(sim, packet);
            return;
        }
        finish(request);
    }
    packet->address.lid = packet->slid;
    packet->address.qp = packet->dest_qp;
    packet->address.path_bits =
        packet->dlid == LID_PERMISSIVE ? 0 : (uint8_t)path_bits_of(port, packet->dlid);
    packet->timed_out = false;
    packet->length = MAD_SIZE;
    post(client, packet);
}
