#include "sim/rmpp.h"
#include "sim/travel.h"

enum { LONGEST_ACK_WAIT_MS = 2000 };

static void send_segment(const struct send *send, uint32_t number)
{
    struct packet *packet = kernel_new_packet(send->client, &send->address, send->mgmt_class);
    rmpp_cut_segment((const struct mad *)send->bytes, send->length, number, packet_mad(packet));
    mad_set_tid(packet_mad(packet), send->tid);
    travel_send(send->client->sim, packet);
}

/* Sends at least one segment: on a retry, even into a closed window. */
static void fill_window(struct send *send)
{
    struct transfer *transfer = &send->transfer;
    do
        send_segment(send, ++transfer->sent);
    while (transfer->sent < transfer->window_end && transfer->sent < transfer->segments);
    bool is_hasty = send->timeout_ms && send->timeout_ms < LONGEST_ACK_WAIT_MS;
    kernel_wait(send, is_hasty ? send->timeout_ms : LONGEST_ACK_WAIT_MS);
}

void rmpp_start(struct send *send)
{
    send->transfer.segments = rmpp_segment_count((const struct mad *)send->bytes, send->length);
    send->transfer.window_end = 1;
    fill_window(send);
}

bool rmpp_retry(struct send *send)
{
    struct transfer *transfer = &send->transfer;
    if (transfer->acknowledged == transfer->segments)
        return false;
    transfer->sent = transfer->acknowledged;
    fill_window(send);
    return true;
}

/* The headers of `packet`, turned round. */
static struct rmpp *answer(struct sim_client *client, const struct packet *packet,
                           enum rmpp_type type)
{
    const struct mad *mad = (const struct mad *)packet->bytes;
    struct packet *answer = kernel_new_packet(client, &packet->address, mad_mgmt_class(mad));
    memset(answer->bytes, 0, MAD_SIZE);
    memcpy(answer->bytes, mad, rmpp_data_offset(mad_mgmt_class(mad)));
    mad_set_method(packet_mad(answer), mad_method(mad) ^ METHOD_RESPONSE_BIT);
    travel_send(client->sim, answer);

    struct rmpp *rmpp = packet_rmpp(answer);
    rmpp_set_version(rmpp, RMPP_VERSION);
    rmpp_set_type(rmpp, type);
    rmpp_set_flags(rmpp, RMPP_ACTIVE);
    rmpp_set_segment(rmpp, 0);
    rmpp_set_length(rmpp, 0);
    return rmpp;
}

void rmpp_acknowledge(struct sim_client *client, const struct packet *packet, uint32_t segment,
                      uint32_t window_end)
{
    struct rmpp *rmpp = answer(client, packet, RMPP_ACK);
    rmpp_set_segment(rmpp, segment);
    rmpp_set_length(rmpp, window_end);
}

void rmpp_refuse(struct sim_client *client, const struct packet *packet, enum rmpp_status status)
{
    rmpp_set_status(answer(client, packet, status == RMPP_NO_RESOURCES ? RMPP_STOP : RMPP_ABORT),
                    status);
}

/* Why the kernel would abort on this packet, or 0. `send` may be NULL. */
static enum rmpp_status objection_to(const struct rmpp *rmpp, const struct send *send)
{
    unsigned status = rmpp_status(rmpp);
    uint32_t segment = rmpp_segment(rmpp);
    if (rmpp_version(rmpp) != RMPP_VERSION)
        return RMPP_BAD_VERSION;
    switch (rmpp_type(rmpp)) {
    case RMPP_ACK:
        if (status)
            return RMPP_BAD_STATUS;
        if (rmpp_length(rmpp) < segment)
            return RMPP_WINDOW_TOO_SMALL;
        if (send && (segment > send->transfer.segments || segment > send->transfer.window_end))
            return RMPP_SEGMENT_TOO_BIG;
        return 0;
    case RMPP_STOP:
        return status == RMPP_NO_RESOURCES ? 0 : RMPP_BAD_STATUS;
    case RMPP_ABORT:
        return status >= RMPP_TOOK_TOO_LONG && status <= RMPP_UNSPECIFIED ? 0 : RMPP_BAD_STATUS;
    default:
        return RMPP_BAD_TYPE;
    }
}

static void take_acknowledgement(struct send *send, struct packet *packet)
{
    struct transfer *transfer = &send->transfer;
    uint32_t segment = rmpp_segment(packet_rmpp(packet));
    uint32_t window_end = rmpp_length(packet_rmpp(packet));
    if (window_end < transfer->window_end || segment < transfer->acknowledged)
        return;
    if (segment > transfer->acknowledged)
        send->retries_left = send->retries;
    transfer->acknowledged = segment;
    transfer->window_end = window_end;

    if (segment < transfer->segments) {
        if (transfer->sent < window_end && transfer->sent < transfer->segments)
            fill_window(send);
    } else if (!send->timeout_ms) {
        kernel_finish(send);
    } else {
        /* The direction turns: this opens the window for the reply. */
        rmpp_acknowledge(send->client, packet, 0, 1);
        kernel_wait(send, send->timeout_ms);
    }
}

void rmpp_steer(struct sim_client *client, struct packet *packet)
{
    struct send *send = kernel_find_send(client, packet);
    if (send && send->transfer.acknowledged == send->transfer.segments)
        send = NULL;
    enum rmpp_status objection = objection_to(packet_rmpp(packet), send);
    if (objection)
        rmpp_refuse(client, packet, objection);
    if (!send)
        return;
    if (objection || rmpp_type(packet_rmpp(packet)) != RMPP_ACK)
        kernel_finish(send);
    else
        take_acknowledgement(send, packet);
}
