#include "sim/device.h"
#include "sim/path.h"

/* What follows a datagram's GRH: both transport headers, the datagram and the invariant CRC. */
enum { GRH_PAYLOAD = 12 + 8 + MAD_SIZE + 4 };

void sim_add_tap(struct sim *sim, const struct sim_tap *tap)
{
    ARRAY_PUSH(sim->taps, tap);
}

void sim_remove_tap(struct sim *sim, const struct sim_tap *tap)
{
    FOR_EACH (held, sim->taps)
        if (*held == tap)
            *held = sim->taps.at[--sim->taps.count];
}

static struct grh global_header(const struct sim *sim, const struct packet *packet)
{
    const struct mad_address *address = &packet->address;
    struct grh grh = {0};
    grh_set_ip_version(&grh, GRH_VERSION);
    grh_set_tclass(&grh, address->traffic_class);
    grh_set_flow_label(&grh, address->flow_label);
    grh_set_payload_length(&grh, GRH_PAYLOAD);
    grh_set_next_header(&grh, GRH_NEXT_IS_TRANSPORT);
    grh_set_hop_limit(&grh, address->hop_limit);
    *grh_edit_sgid(&grh) = port_gid_at(sim, &sim->ports[packet->port], address->gid_index);
    memcpy(grh_edit_dgid(&grh), address->gid, sizeof address->gid);
    return grh;
}

void tap_show(const struct sim *sim, const struct packet *packet, struct crossing crossing)
{
    bool is_smp = packet->dest_qp == 0;
    struct grh grh = global_header(sim, packet);
    struct sim_sighting sighting = {
        .time = sim->now + (crossing.hops_before + !crossing.is_leaving) * sim->options.hop_latency,
        .port = crossing.port,
        .is_leaving = crossing.is_leaving,
        .vl = crossing.vl,
        .sl = packet->address.sl,
        .slid = packet->slid,
        .dlid = packet->dlid,
        .pkey = packet->pkey,
        .source_qp = !is_smp,
        .dest_qp = packet->dest_qp,
        .q_key = is_smp ? 0 : QP1_Q_KEY,
        .grh = packet->address.has_grh ? &grh : NULL,
        .mad = (const struct mad *)packet->bytes,
    };
    FOR_EACH (held, sim->taps) {
        const struct sim_tap *tap = *held;
        bool wanted = crossing.stays_inside || (crossing.is_leaving ? tap->leaving : tap->arriving);
        if (tap->port == NONE ? crossing.is_leaving && !crossing.hops_before
                              : wanted && tap->port == crossing.port)
            tap->see(tap->context, &sighting);
    }
}
