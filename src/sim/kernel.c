/* How the kernel hands out what arrives. */
#include "sim/kernel.h"

#include "sim/rmpp.h"
#include "sim/travel.h"

void kernel_post(struct sim_client *client, struct packet *packet)
{
    if (client->mail_count >= SIM_MAX_QUEUED || client->held_bytes + packet->room > SIM_MAX_HELD) {
        packet_free(client->sim, packet);
        return;
    }
    client->held_bytes += packet->room;
    packet_push(&client->mail, packet);
    if (!client->mail_count++ && client->on_mail)
        client->on_mail(client->context);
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

/* From here on the packet's address is the one that a reply would go to. */
static void note_sender(const struct device_port *port, struct packet *packet)
{
    packet->address.lid = packet->slid;
    packet->address.qp = packet->dest_qp;
    packet->address.path_bits =
        packet->dlid == LID_PERMISSIVE ? 0 : (uint8_t)path_bits_of(port, packet->dlid);
    packet->timed_out = false;
    packet->length = MAD_SIZE;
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
    note_sender(port, packet);

    bool is_raw_segment = rmpp_is_active(mad);
    if (is_raw_segment && client->agents[packet->agent].rules.rmpp) {
        is_raw_segment = false;
        if (!(packet = rmpp_receive(client, packet)))
            return;
    }
    if (mad_is_response(packet_mad(packet))) {
        struct send *request = kernel_find_send(client, packet);
        if (request) {
            kernel_finish(request);
        } else if (!is_raw_segment) {
            packet_free(sim, packet);
            return;
        }
    }
    kernel_post(client, packet);
}
