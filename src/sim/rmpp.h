/* RMPP as the kernel runs it: long messages cross the fabric as segments, a window at a time. */
#pragma once

#include "sim/kernel.h"
#include "wire/segments.h"

static inline struct rmpp *packet_rmpp(struct packet *packet)
{
    return rmpp_mad_edit_rmpp((struct rmpp_mad *)packet->bytes);
}

void rmpp_start(struct send *send);

/* Sends again what is not acknowledged. False if all of it is. */
bool rmpp_retry(struct send *send);

/* Takes an acknowledgement, or a STOP or ABORT, or anything else that is no DATA. */
void rmpp_steer(struct sim_client *client, struct packet *packet);

/* Answers the sender of `packet` with an ACK, a STOP or an ABORT. */
void rmpp_acknowledge(struct sim_client *client, const struct packet *packet, uint32_t segment,
                      uint32_t window_end);
void rmpp_refuse(struct sim_client *client, const struct packet *packet, enum rmpp_status status);

/* Takes over any active packet. Returns the whole message once there is one, else NULL. */
struct packet *rmpp_receive(struct sim_client *client, struct packet *packet);

void rmpp_cancel_receives(struct sim_client *client, unsigned agent);
