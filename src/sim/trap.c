#include "sim/trap.h"

#include "sim/device.h"
#include "sim/travel.h"
#include "wire/notice.h"

enum { TYPE_URGENT = 1, TYPE_SECURITY = 2, TYPE_INFORMATION = 4 };

/* However small SubnetTimeout is, a trap that nobody hears does not flood the fabric. */
#define SHORTEST_REPEAT (100 * MILLISECOND)

struct trap {
    uint64_t tid;
    bool sent;
    struct notice notice;
};

struct trap_sender {
    struct timer timer;
    struct device_port *port;
    uint64_t last_sent;
    bool has_sent;
    ARRAY(struct trap) waiting; /* one of each number at most, the next to go first */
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

static void transmit(struct sim *sim, const struct device_port *port, const struct trap *trap)
{
    struct packet *packet = packet_new(sim);
    packet->port = index_of(sim, port);
    packet->slid = port_info_lid(&port->info);
    packet->dlid = port_info_master_sm_lid(&port->info);
    packet->dest_qp = 0;
    packet->address = (struct mad_address){.sl = port_info_master_sm_sl(&port->info)};

    struct mad *mad = memset(packet->bytes, 0, MAD_SIZE);
    mad_set_base_version(mad, MAD_BASE_VERSION);
    mad_set_mgmt_class(mad, CLASS_SMP_LID);
    mad_set_class_version(mad, SMP_CLASS_VERSION);
    mad_set_method(mad, METHOD_TRAP);
    mad_set_tid(mad, trap->tid);
    mad_set_attribute(mad, ATTR_NOTICE);
    memcpy(smp_edit_data(packet_smp(packet)), &trap->notice, SMP_DATA_SIZE);
    sim->totals.traps++;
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

/* Returns the trap's details to fill in, or NULL if the port has nobody to tell. A new event gets a
 * new TID, so that the repress of an earlier one does not silence it. */
static uint8_t *raise_trap(struct sim *sim, struct device_port *port, unsigned type,
                           unsigned number)
{
    if (!can_send(sim, port))
        return NULL;
    struct trap_sender *sender = port_memory(port)->traps;
    if (!sender) {
        sender = port->memory->traps = NEW(struct trap_sender);
        sender->timer.fire = send_next;
        sender->port = port;
    }
    uint32_t at = 0;
    while (at < sender->waiting.count &&
           notice_trap_number(&sender->waiting.at[at].notice) != number)
        at++;
    if (at == sender->waiting.count)
        ARRAY_PUSH(sender->waiting, (struct trap){0});

    struct trap *trap = &sender->waiting.at[at];
    *trap = (struct trap){.tid = ++sim->last_trap_tid};
    notice_set_is_generic(&trap->notice, 1);
    notice_set_type(&trap->notice, type);
    notice_set_producer_type(&trap->notice, sim->fabric->nodes.at[port->node].type);
    notice_set_trap_number(&trap->notice, number);
    notice_set_issuer_lid(&trap->notice, port_info_lid(&port->info));
    schedule(sim, sender);
    return notice_edit_details(&trap->notice);
}

void trap_link_change(struct sim *sim, struct device_port *port)
{
    uint8_t *details = raise_trap(sim, port, TYPE_URGENT, TRAP_LINK_CHANGE);
    if (details)
        wire_put(details, 0, 16, port_info_lid(&port->info));
}

void trap_capability_change(struct sim *sim, struct device_port *port)
{
    uint8_t *details = raise_trap(sim, port, TYPE_INFORMATION, TRAP_LOCAL_CHANGE);
    if (!details)
        return;
    wire_put(details, 16, 16, port_info_lid(&port->info));
    wire_put(details, 48, 32, port_info_capability_mask(&port->info));
}

void trap_bad_m_key(struct sim *sim, struct device_port *port, struct packet *request)
{
    uint8_t *details = raise_trap(sim, port, TYPE_SECURITY, 256);
    if (!details)
        return;
    wire_put(details, 16, 16, request->slid);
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
