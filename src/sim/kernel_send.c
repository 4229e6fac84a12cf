/* How the kernel sends datagrams and awaits their replies. */
#include <errno.h>

#include "sim/rmpp.h"
#include "sim/sma.h"
#include "sim/travel.h"

struct packet *kernel_new_packet(struct sim_client *client, const struct mad_address *to,
                                 unsigned mgmt_class)
{
    const struct device_port *port = client->port;
    struct packet *packet = packet_new(client->sim);
    packet->port = index_of(client->sim, port);
    packet->slid = (uint16_t)(port_info_lid(&port->info) | path_bits_of(port, to->path_bits));
    packet->dlid = to->lid;
    packet->dest_qp = class_is_smp(mgmt_class) ? 0 : to->qp;
    packet->address = *to;
    return packet;
}

/* Of a longer message, the start. */
static struct packet *make_packet(const struct send *send)
{
    struct packet *packet = kernel_new_packet(send->client, &send->address, send->mgmt_class);
    if (send->length >= MAD_SIZE) {
        memcpy(packet->bytes, send->bytes, MAD_SIZE);
    } else {
        memset(packet->bytes, 0, MAD_SIZE);
        memcpy(packet->bytes, send->bytes, send->length);
    }
    mad_set_tid(packet_mad(packet), send->tid);
    return packet;
}

void kernel_finish(struct send *send)
{
    struct sim_client *client = send->client;
    if (send == client->in_hand) {
        client->in_hand = NULL;
        return;
    }
    struct send **link = &client->awaited[tid_bucket(send->tid)];
    while (*link != send)
        link = &(*link)->next;
    *link = send->next;
    client->awaited_count--;
    client->held_bytes -= send->length;
    timer_cancel(&client->sim->timers, &send->timer);
    free(send);
}

void kernel_cancel_sends(struct sim_client *client, unsigned agent)
{
    for (size_t bucket = 0; bucket < TID_BUCKETS && client->awaited_count; bucket++) {
        for (struct send *send = client->awaited[bucket], *next; send; send = next) {
            next = send->next;
            if (send->agent == agent)
                kernel_finish(send);
        }
    }
}

void kernel_wait(struct send *send, unsigned milliseconds)
{
    struct sim *sim = send->client->sim;
    timer_set(&sim->timers, &send->timer, sim->now + milliseconds * MILLISECOND);
}

static bool retry(struct send *send)
{
    if (!send->retries_left)
        return false;
    send->retries_left--;
    if (send->transfer.segments)
        return rmpp_retry(send);
    kernel_wait(send, send->timeout_ms);
    travel_send(send->client->sim, make_packet(send));
    return true;
}

static void time_out(struct sim *sim, struct timer *timer)
{
    (void)sim;
    struct send *send = TIMER_OWNER(timer, struct send, timer);
    if (retry(send))
        return;
    struct sim_client *client = send->client;
    struct packet *record = make_packet(send);
    record->agent = send->agent;
    record->timed_out = true;
    record->length = sizeof(struct mad);
    kernel_finish(send);
    kernel_post(client, record);
}

static struct send *keep(const struct send *in_hand)
{
    struct sim_client *client = in_hand->client;
    struct send *send = alloc_resize(NULL, 1, sizeof *send + in_hand->length);
    struct send **bucket = &client->awaited[tid_bucket(in_hand->tid)];
    *send = *in_hand;
    send->bytes = memcpy(send + 1, in_hand->bytes, in_hand->length);
    send->timer = (struct timer){.fire = time_out};
    send->next = *bucket;
    *bucket = send;
    client->awaited_count++;
    client->held_bytes += send->length;
    return send;
}

static bool same_destination(const struct mad_address *a, const struct mad_address *b)
{
    if (a->has_grh != b->has_grh)
        return false;
    return a->has_grh ? memcmp(a->gid, b->gid, sizeof a->gid) == 0 : a->lid == b->lid;
}

static bool is_duplicate(const struct send *send)
{
    if (!send->client->awaited_count)
        return false;
    for (const struct send *other = send->client->awaited[tid_bucket(send->tid)]; other;
         other = other->next)
        if (other->tid == send->tid && other->mgmt_class == send->mgmt_class &&
            other->is_response == send->is_response &&
            (!send->is_response || same_destination(&other->address, &send->address)))
            return true;
    return false;
}

/* A reply's source LID is not compared, as the kernel does not compare it. */
static bool is_answered_by(const struct send *send, struct packet *answer)
{
    const struct mad *mad = packet_mad(answer);
    if (send->tid != mad_tid(mad) || send->mgmt_class != mad_mgmt_class(mad))
        return false;
    if (send->mgmt_class == CLASS_SMP_DIRECTED)
        return true;
    if (send->is_response == mad_is_response(mad))
        return false;
    if (send->is_response)
        return same_destination(&send->address, &answer->address);
    return send->address.has_grh == answer->address.has_grh &&
           path_bits_of(send->client->port, send->address.path_bits) == answer->address.path_bits;
}

struct send *kernel_find_send(struct sim_client *client, struct packet *answer)
{
    if (client->in_hand && is_answered_by(client->in_hand, answer))
        return client->in_hand;
    struct send *send = client->awaited[tid_bucket(mad_tid(packet_mad(answer)))];
    while (send && !is_answered_by(send, answer))
        send = send->next;
    return send;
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
    return 0;
}

static int send_plain(struct send *send)
{
    struct sim_client *client = send->client;
    client->in_hand = send->timeout_ms ? send : NULL;
    int failure = transmit(send);
    travel_run(client->sim);
    if (client->in_hand && !failure)
        kernel_wait(keep(send), send->timeout_ms);
    client->in_hand = NULL;
    return failure;
}

int sim_client_send(struct sim_client *client, unsigned agent, const struct datagram *datagram,
                    unsigned timeout_ms, unsigned retries)
{
    if (agent >= SIM_MAX_AGENTS || !client->agents[agent].tag ||
        datagram->length < sizeof(struct rmpp_mad))
        return EINVAL;
    const struct mad *mad = datagram->mad;
    bool is_active = rmpp_is_active(mad);
    bool is_segmented = is_active && client->agents[agent].rules.rmpp;
    if (is_segmented ? datagram->length < rmpp_data_offset(mad_mgmt_class(mad))
                     : datagram->length > MAD_SIZE)
        return EINVAL;
    if (datagram->length > SIM_MAX_MESSAGE)
        return ENOMEM;

    struct send send; /* field by field: zeroing it all shows in the profile */
    send.client = client;
    send.address = datagram->address;
    send.tid = mad_tid(mad);
    send.mgmt_class = mad_mgmt_class(mad);
    send.agent = (uint8_t)agent;
    send.is_response = mad_is_response(mad);
    send.timeout_ms = timeout_ms;
    send.retries = send.retries_left = retries;
    send.transfer = (struct transfer){0};
    send.length = (uint32_t)datagram->length;
    send.bytes = (const uint8_t *)mad;
    if (!send.is_response)
        send.tid = (uint64_t)client->agents[agent].tag << 32 | (uint32_t)send.tid;

    /* The segments that a program makes for itself all share one TID. */
    if (is_active == is_segmented && is_duplicate(&send))
        return EINVAL;
    if ((timeout_ms || is_segmented) && (client->awaited_count >= SIM_MAX_AWAITED ||
                                         client->held_bytes + send.length > SIM_MAX_HELD))
        return ENOMEM;
    if (!is_segmented)
        return send_plain(&send);
    rmpp_start(keep(&send));
    travel_run(client->sim);
    return 0;
}
