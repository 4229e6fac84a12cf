#include "sim/trap.h"

#include "sim/device.h"
#include "sim/partition.h"
#include "sim/travel.h"
#include "wire/congestion.h"
#include "wire/notice.h"

/* However small SubnetTimeout is, a trap that nobody hears does not flood the fabric. */
#define SHORTEST_REPEAT (100 * MILLISECOND)

struct trap {
    uint64_t tid;
    bool sent;
    uint8_t port_number; /* that it is about */
    struct notice notice;
};

struct trap_sender {
    struct timer timer;
    struct device_port *port;
    uint64_t last_sent;
    bool has_sent;
    ARRAY(struct trap) waiting; /* one for each number and port at most, the next to go first */
};

static bool can_send(const struct sim *sim, const struct device_port *port)
{
    const struct device *device = device_of(sim, port);
    return port_info_master_sm_lid(&port->info) && !device->off && !device->muted &&
           state_of(port) == PORT_ACTIVE;
}

static void remove_trap(struct trap_sender *sender, const struct trap *trap)
{
    size_t at = (size_t)(trap - sender->waiting.at);
    memmove(&sender->waiting.at[at], trap + 1, (--sender->waiting.count - at) * sizeof *trap);
}

static void schedule(struct sim *sim, struct trap_sender *sender)
{
    uint64_t gap = UINT64_C(4096) << port_info_subnet_timeout(&sender->port->info);
    if (sender->waiting.at[0].sent && gap < SHORTEST_REPEAT)
        gap = SHORTEST_REPEAT;
    timer_set(&sim->timers, &sender->timer, sender->has_sent ? sender->last_sent + gap : sim->now);
}

static struct packet *make_trap(struct sim *sim, const struct device_port *port, uint64_t tid,
                                const struct notice *notice)
{
    struct packet *packet = packet_new(sim);
    packet->port = index_of(sim, port);
    packet->slid = port_info_lid(&port->info);

    struct mad *mad = memset(packet->bytes, 0, MAD_SIZE);
    mad_set_base_version(mad, MAD_BASE_VERSION);
    mad_set_method(mad, METHOD_TRAP);
    mad_set_tid(mad, tid);
    mad_set_attribute(mad, ATTR_NOTICE);
    memcpy(smp_edit_data(packet_smp(packet)), notice, sizeof *notice);
    sim->totals.traps++;
    return packet;
}

static void transmit(struct sim *sim, const struct device_port *port, const struct trap *trap)
{
    struct packet *packet = make_trap(sim, port, trap->tid, &trap->notice);
    packet->dlid = port_info_master_sm_lid(&port->info);
    packet->dest_qp = 0;
    packet->address = (struct mad_address){.sl = port_info_master_sm_sl(&port->info)};
    mad_set_mgmt_class(packet_mad(packet), CLASS_SMP_LID);
    mad_set_class_version(packet_mad(packet), SMP_CLASS_VERSION);
    travel_send(sim, packet);
}

static void send_next(struct sim *sim, struct timer *timer)
{
    struct trap_sender *sender = TIMER_OWNER(timer, struct trap_sender, timer);
    if (!can_send(sim, sender->port))
        sender->waiting.count = 0;
    if (!sender->waiting.count)
        return;

    /* It goes to the back, so that a trap that is never repressed does not hold up the others. */
    struct trap trap = sender->waiting.at[0];
    trap.sent = true;
    remove_trap(sender, sender->waiting.at);
    ARRAY_PUSH(sender->waiting, trap);
    sender->has_sent = true;
    sender->last_sent = sim->now;
    transmit(sim, sender->port, &trap);
    schedule(sim, sender);
}

static struct notice notice_of(const struct sim *sim, const struct device_port *end_port,
                               enum notice_type type, enum trap_number number)
{
    struct notice notice = {0};
    notice_set_is_generic(&notice, 1);
    notice_set_type(&notice, type);
    notice_set_producer_type(&notice, sim->fabric->nodes.at[end_port->node].type);
    notice_set_trap_number(&notice, number);
    notice_set_issuer_lid(&notice, port_info_lid(&end_port->info));
    return notice;
}

/* A new event gets a new TID, so that the repress of an earlier one does not silence it. */
static void raise_trap(struct sim *sim, struct device_port *about, const struct notice *notice)
{
    struct device_port *port = end_port_of(sim, about);
    if (!can_send(sim, port))
        return;
    struct trap_sender *sender = port_memory(port)->traps;
    if (!sender) {
        sender = port->memory->traps = NEW(struct trap_sender);
        sender->timer.fire = send_next;
        sender->port = port;
    }
    struct trap *trap = NULL;
    FOR_EACH (like, sender->waiting)
        if (notice_trap_number(&like->notice) == notice_trap_number(notice) &&
            like->port_number == about->number)
            trap = like;
    if (!trap) {
        ARRAY_PUSH(sender->waiting, (struct trap){0});
        trap = &sender->waiting.at[sender->waiting.count - 1];
    }
    *trap = (struct trap){++sim->last_trap_tid, false, about->number, *notice};
    schedule(sim, sender);
}

void trap_link_change(struct sim *sim, struct device_port *port)
{
    struct notice notice = notice_of(sim, port, NOTICE_URGENT, TRAP_LINK_CHANGE);
    trap_link_change_set_lid(notice_edit_link_change(&notice), notice_issuer_lid(&notice));
    raise_trap(sim, port, &notice);
}

static void raise_local_change(struct sim *sim, struct device_port *port, unsigned flags)
{
    struct notice notice = notice_of(sim, port, NOTICE_INFO, TRAP_LOCAL_CHANGE);
    struct trap_local_change *details = notice_edit_local_change(&notice);
    trap_local_change_set_lid(details, notice_issuer_lid(&notice));
    trap_local_change_set_capability_mask(details, port_info_capability_mask(&port->info));
    trap_local_change_set_capability_mask2(details, port_info_capability_mask2(&port->info));

    /* It takes the place of one that may not have been heard. */
    if (port->memory && port->memory->traps)
        FOR_EACH (trap, port->memory->traps->waiting)
            if (notice_trap_number(&trap->notice) == TRAP_LOCAL_CHANGE)
                flags |= trap_local_change_change_flags(notice_local_change(&trap->notice));
    trap_local_change_set_other_changes(details, flags != 0);
    trap_local_change_set_change_flags(details, flags);
    raise_trap(sim, port, &notice);
}

void trap_capability_change(struct sim *sim, struct device_port *port)
{
    raise_local_change(sim, port, 0);
}

void trap_description_change(struct sim *sim, struct device_port *port)
{
    raise_local_change(sim, port, CHANGED_DESCRIPTION);
}

void trap_threshold(struct sim *sim, struct device_port *port, enum sim_counter counter)
{
    enum trap_number number;
    if (counter == SIM_INTEGRITY_ERRORS)
        number = TRAP_LINK_INTEGRITY;
    else if (counter == SIM_EXCESSIVE_OVERRUNS)
        number = TRAP_BUFFER_OVERRUN;
    else if (counter == SIM_FLOW_UPDATE_ERRORS && device_is_switch(device_of(sim, port)))
        number = TRAP_FLOW_CONTROL_WATCHDOG;
    else
        return;
    struct notice notice = notice_of(sim, end_port_of(sim, port), NOTICE_URGENT, number);
    trap_threshold_set_lid(notice_edit_threshold(&notice), notice_issuer_lid(&notice));
    trap_threshold_set_port(notice_edit_threshold(&notice), port->number);
    raise_trap(sim, port, &notice);
}

static void quote_route(struct trap_m_key *details, const struct smp *smp)
{
    enum { PATH_ROOM = 30 };
    unsigned hops = mad_hop_count(smp_header(smp));
    trap_m_key_set_dr_slid(details, smp_dr_slid(smp));
    trap_m_key_set_dr_notice(details, 1);
    trap_m_key_set_dr_path_truncated(details, hops >= PATH_ROOM);
    trap_m_key_set_dr_hop_count(details, earlier(hops, PATH_ROOM - 1));
    memcpy(trap_m_key_edit_dr_return_path(details), smp_return_path(smp), PATH_ROOM);
}

void trap_bad_m_key(struct sim *sim, struct device_port *port, struct packet *request)
{
    const struct mad *mad = packet_mad(request);
    struct notice notice = notice_of(sim, port, NOTICE_SECURITY, TRAP_BAD_M_KEY);
    struct trap_m_key *details = notice_edit_m_key(&notice);
    trap_m_key_set_lid(details, request->slid);
    trap_m_key_set_method(details, mad_method(mad));
    trap_m_key_set_attribute(details, mad_attribute(mad));
    trap_m_key_set_modifier(details, mad_modifier(mad));
    trap_m_key_set_m_key(details, smp_m_key(packet_smp(request)));
    if (mad_mgmt_class(mad) == CLASS_SMP_DIRECTED)
        quote_route(details, packet_smp(request));
    raise_trap(sim, port, &notice);
}

void trap_bad_p_key(struct sim *sim, struct device_port *port, const struct packet *packet)
{
    struct notice notice = notice_of(sim, port, NOTICE_SECURITY, TRAP_BAD_P_KEY);
    struct trap_packet_key *details = notice_edit_packet_key(&notice);
    trap_packet_key_set_lid1(details, packet->slid);
    trap_packet_key_set_lid2(details, packet->dlid);
    trap_packet_key_set_key(details, packet->pkey);
    trap_packet_key_set_sl(details, packet->address.sl);
    trap_packet_key_set_qp1(details, 1);
    trap_packet_key_set_qp2(details, packet->dest_qp);
    raise_trap(sim, port, &notice);
}

void trap_switch_bad_p_key(struct sim *sim, struct device_port *port, const struct packet *packet)
{
    enum { ALL_BUT_GIDS_VALID = 0xfc00 };
    struct notice notice =
        notice_of(sim, end_port_of(sim, port), NOTICE_SECURITY, TRAP_SWITCH_BAD_P_KEY);
    struct trap_switch_p_key *details = notice_edit_switch_p_key(&notice);
    trap_switch_p_key_set_data_valid(details, ALL_BUT_GIDS_VALID);
    trap_switch_p_key_set_lid1(details, packet->slid);
    trap_switch_p_key_set_lid2(details, packet->dlid);
    trap_switch_p_key_set_p_key(details, packet->pkey);
    trap_switch_p_key_set_sl(details, packet->address.sl);
    trap_switch_p_key_set_qp1(details, 1);
    trap_switch_p_key_set_qp2(details, packet->dest_qp);
    trap_switch_p_key_set_switch_lid(details, notice_issuer_lid(&notice));
    trap_switch_p_key_set_port(details, port->number);
    raise_trap(sim, port, &notice);
}

void trap_bad_cc_key(struct sim *sim, struct device_port *port, struct packet *request,
                     const struct class_port_info *class_info)
{
    if (!class_port_info_trap_lid(class_info))
        return;
    const struct mad *mad = packet_mad(request);
    struct notice notice = notice_of(sim, port, NOTICE_SECURITY, TRAP_BAD_CC_KEY);
    struct trap_cc_key *details = notice_edit_cc_key(&notice);
    trap_cc_key_set_lid(details, request->slid);
    trap_cc_key_set_method(details, mad_method(mad));
    trap_cc_key_set_attribute(details, mad_attribute(mad));
    trap_cc_key_set_modifier(details, mad_modifier(mad));
    trap_cc_key_set_qp(details, 1);
    trap_cc_key_set_cc_key(details, congestion_mad_cc_key((const struct congestion_mad *)mad));

    struct packet *packet = make_trap(sim, port, ++sim->last_trap_tid, &notice);
    packet->dlid = class_port_info_trap_lid(class_info);
    packet->dest_qp = class_port_info_trap_qp(class_info);
    packet->address = (struct mad_address){
        .sl = class_port_info_trap_sl(class_info),
        .pkey_index = (uint16_t)partition_match(port, class_port_info_trap_p_key(class_info)),
    };
    mad_set_mgmt_class(packet_mad(packet), CLASS_CONGESTION);
    mad_set_class_version(packet_mad(packet), CONGESTION_CLASS_VERSION);
    travel_send(sim, packet);
}

void trap_repress(struct device_port *port, uint64_t tid)
{
    struct trap_sender *sender = port->memory ? port->memory->traps : NULL;
    if (!sender)
        return;
    FOR_EACH (trap, sender->waiting) {
        if (trap->tid == tid) {
            remove_trap(sender, trap);
            return;
        }
    }
}

void trap_forget(struct sim *sim, struct device_port *port)
{
    struct trap_sender *sender = port->memory->traps;
    if (!sender)
        return;
    timer_cancel(&sim->timers, &sender->timer);
    ARRAY_FREE(sender->waiting);
    free(sender);
}
