/* An address as the header of a umad buffer holds it. */
#pragma once

#include <infiniband/umad.h>

#include "transport/mad_port.h"

static inline ib_mad_addr_t address_to_umad(const struct mad_address *address)
{
    ib_mad_addr_t umad = {
        .qpn = htobe32(address->qp),
        .qkey = htobe32(address->qp ? QP1_Q_KEY : 0),
        .lid = htobe16(address->lid),
        .sl = address->sl,
        .path_bits = address->path_bits,
        .grh_present = address->has_grh,
        .gid_index = address->gid_index,
        .hop_limit = address->hop_limit,
        .traffic_class = address->traffic_class,
        .flow_label = htobe32(address->flow_label),
        .pkey_index = address->pkey_index,
    };
    memcpy(umad.gid, address->gid, sizeof umad.gid);
    return umad;
}

static inline struct mad_address address_from_umad(const ib_mad_addr_t *umad)
{
    struct mad_address address = {
        .lid = be16toh(umad->lid),
        .pkey_index = umad->pkey_index,
        .qp = be32toh(umad->qpn),
        .sl = umad->sl,
        .path_bits = umad->path_bits,
        .has_grh = umad->grh_present,
        .gid_index = umad->gid_index,
        .hop_limit = umad->hop_limit,
        .traffic_class = umad->traffic_class,
        .flow_label = be32toh(umad->flow_label),
    };
    memcpy(address.gid, umad->gid, sizeof address.gid);
    return address;
}
