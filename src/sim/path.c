#include "sim/path.h"

#include "sim/device.h"
#include "sim/partition.h"
#include "sim/relay.h"
#include "sim/tally.h"
#include "sim/trap.h"

/* Any port answers to this GUID, by which hosts that need a GRH address the SA. */
#define SA_WELL_KNOWN_GUID UINT64_C(0x0200000000000002)

/* A packet's place on its way. */
struct position {
    uint32_t port0; /* of the node that it is in */
    uint8_t number; /* of the port that it came in by, or that it starts from */
    uint8_t exits;  /* the ports by which that node forwards */
    unsigned hops;
};

static struct position start_of(const struct sim *sim, const struct packet *packet)
{
    const struct device_port *port = &sim->ports[packet->port];
    return (struct position){
        .port0 = packet->port - port->number,
        .number = port->number,
        .exits = port->number ? 0 : device_of(sim, port)->port_count,
    };
}

static struct device_port *end_port_at(const struct sim *sim, const struct position *at)
{
    return &sim->ports[at->port0 + (at->exits ? 0 : at->number)];
}

/* A packet that is lost on a link arrives with a bad CRC. */
static bool survives(struct sim *sim, const struct packet *packet, struct crossing crossing)
{
    uint32_t far = sim->ports[crossing.port].cable;
    if (sim->taps.count)
        tap_show(sim, packet, crossing);
    if (sim_chance(sim, sim->loss)) {
        sim->totals.lost++;
        tally_event(sim, &sim->ports[far], SIM_LOCAL_PHYSICAL_ERRORS);
        return false;
    }
    crossing.port = far;
    crossing.is_leaving = false;
    if (sim->taps.count)
        tap_show(sim, packet, crossing);
    return true;
}

static inline bool cross(struct sim *sim, struct position *at, unsigned number, uint8_t vl,
                         const struct packet *packet)
{
    uint32_t port = at->port0 + number;
    struct hop *hop = &sim->hops[port];
    if (!hop->far_number)
        return false;
    hop->sent++;
    if ((sim->loss || sim->taps.count) &&
        !survives(sim, packet, (struct crossing){port, at->hops, vl, true, false}))
        return false;
    *at = (struct position){hop->far_port0, hop->far_number, hop->far_exits, at->hops + 1};
    return true;
}

static void count_drop(struct sim *sim, const struct relay *relay, const struct packet *packet)
{
    if (relay->counter != SIM_NO_COUNTER)
        tally_event(sim, relay->port, relay->counter);
    if (relay->counter == SIM_RCV_CONSTRAINT_ERRORS || relay->counter == SIM_XMIT_CONSTRAINT_ERRORS)
        trap_switch_bad_p_key(sim, relay->port, packet);
}

static bool follow_tables(struct sim *sim, struct position *at, const struct packet *packet)
{
    struct relay_header header = {packet->dlid, packet->pkey, packet->address.sl,
                                  packet->dest_qp == 0};
    bool moves = at->exits || !answers_to(end_port_at(sim, at), header.dlid);

    /* A packet that has passed more switches than there are is in a loop. */
    for (uint32_t passed = 0; moves; passed++) {
        struct relay relay = relay_choose(sim, &sim->ports[at->port0 + at->number], &header);
        if (relay.is_dropped) {
            count_drop(sim, &relay, packet);
            return false;
        }
        if (relay.port->number == 0)
            break;
        if (passed > sim->fabric->switches.count ||
            !cross(sim, at, relay.port->number, relay.vl, packet))
            return false;
        moves = at->exits;
    }
    return answers_to(end_port_at(sim, at), header.dlid) ||
           (header.is_smp && header.dlid == LID_PERMISSIVE);
}

/* Only switches forward. Any other node sends only by the port that the packet starts from. */
static inline bool cross_directed(struct sim *sim, struct position *at, unsigned number,
                                  const struct packet *packet)
{
    bool can_leave = at->exits ? number - 1 < at->exits : !at->hops && number == at->number;
    return can_leave && cross(sim, at, number, MANAGEMENT_VL, packet);
}

static inline bool follow_directions(struct sim *sim, struct position *at, struct packet *packet)
{
    struct smp *smp = packet_smp(packet);
    struct mad *mad = packet_mad(packet);
    unsigned count = mad_hop_count(mad);
    packet->slid = packet->dlid = LID_PERMISSIVE;
    if (smp_is_returning(smp)) {
        for (unsigned hop = count; hop >= 1; hop--) {
            mad_set_hop_pointer(mad, hop);
            if (!cross_directed(sim, at, smp_return_path(smp)[hop], packet))
                return false;
        }
        mad_set_hop_pointer(mad, 0);
        return true;
    }
    for (unsigned hop = 1; hop <= count; hop++) {
        mad_set_hop_pointer(mad, hop);
        if (!cross_directed(sim, at, smp_initial_path(smp)[hop], packet))
            return false;
        smp_edit_return_path(smp)[hop] = at->number;
    }
    mad_set_hop_pointer(mad, count + 1);
    return true;
}

/* The directed part of a route may have a LID-routed part before it and another after it. Where it
 * does, the switch at the joint readdresses the packet. */
static bool follow_directed_route(struct sim *sim, struct position *at, struct packet *packet)
{
    const struct smp *smp = packet_smp(packet);
    uint16_t first = smp_is_returning(smp) ? smp_dr_dlid(smp) : smp_dr_slid(smp);
    uint16_t last = smp_is_returning(smp) ? smp_dr_slid(smp) : smp_dr_dlid(smp);
    if (first != LID_PERMISSIVE) {
        if (!follow_tables(sim, at, packet))
            return false;
    } else if (packet->dlid != LID_PERMISSIVE && mad_hop_count(smp_header(smp))) {
        return false;
    }
    if (!follow_directions(sim, at, packet))
        return false;
    if (last == LID_PERMISSIVE)
        return true;

    packet->dlid = last;
    packet->slid = port_info_lid(&end_port_at(sim, at)->info);
    if (!at->exits)
        return answers_to(end_port_at(sim, at), last);
    at->number = 0;
    return follow_tables(sim, at, packet);
}

/* Leaves the sender's GID in the address, and the index of the one that it was sent to. */
static bool accept_gid(const struct sim *sim, const struct device_port *port, struct packet *packet)
{
    struct mad_address *address = &packet->address;
    uint64_t guid = gid_guid((const struct gid *)address->gid);
    unsigned index = 0;
    while (guid != SA_WELL_KNOWN_GUID && (!guid || port_guid_at(sim, port, index) != guid))
        if (++index >= port_info_guid_cap(&port->info))
            return false;
    struct gid source = port_gid_at(sim, &sim->ports[packet->port], address->gid_index);
    memcpy(address->gid, &source, sizeof source);
    address->gid_index = (uint8_t)index;
    return true;
}

static bool accept_on_qp1(struct sim *sim, struct device_port *port, struct packet *packet)
{
    if (state_of(port) < PORT_ARMED)
        return false;
    uint32_t index = partition_match(port, packet->pkey);
    if (index == NONE) {
        struct port_info *info = &port->info;
        port_info_set_p_key_violations(info, count_violation(port_info_p_key_violations(info)));
        trap_bad_p_key(sim, port, packet);
        return false;
    }
    packet->address.pkey_index = (uint16_t)index;
    return !packet->address.has_grh || accept_gid(sim, port, packet);
}

bool path_follow(struct sim *sim, struct packet *packet, unsigned *hops)
{
    bool is_smp = packet->dest_qp == 0;
    packet->pkey = is_smp ? PKEY_DEFAULT
                          : partition_key(&sim->ports[packet->port], packet->address.pkey_index);

    struct position at = start_of(sim, packet);
    bool is_directed = mad_mgmt_class(packet_mad(packet)) == CLASS_SMP_DIRECTED;
    if (!(is_directed ? follow_directed_route(sim, &at, packet) : follow_tables(sim, &at, packet)))
        return false;
    if (!at.hops && sim->taps.count && !is_directed)
        tap_show(sim, packet,
                 (struct crossing){packet->port, 0, is_smp ? MANAGEMENT_VL : 0, true, true});

    struct device_port *port = end_port_at(sim, &at);
    if (!is_smp && !accept_on_qp1(sim, port, packet))
        return false;
    packet->port = index_of(sim, port);
    packet->arrival = at.number;
    *hops = at.hops;
    return true;
}
