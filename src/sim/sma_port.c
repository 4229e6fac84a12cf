/* PortInfo. As on real adapters, a Set that is refused still applies its valid fields, so each step
 * here applies what it can and returns whether all of it was valid. */
#include "sim/device.h"
#include "sim/link.h"
#include "sim/sma.h"

/* What the enabled widths and speeds may be set to, besides supported bits and 0 for "keep". */
enum { ALL_WIDTHS = 255, ALL_SPEEDS = 15, ALL_EXTENDED = 31, NO_EXTENDED = 30 };
enum { ALL_EXTENDED2 = 7, NO_EXTENDED2 = 6 };

#define COPY_FIELD(name) port_info_set_##name(info, port_info_##name(wanted))

static bool is_unicast(unsigned lid)
{
    return lid != 0 && lid <= LID_MAX_UNICAST;
}

static bool set_end_port_fields(struct port_info *info, const struct port_info *wanted,
                                bool is_base)
{
    COPY_FIELD(m_key);
    COPY_FIELD(m_key_lease_period);
    COPY_FIELD(m_key_protect_bits);
    COPY_FIELD(gid_prefix);
    COPY_FIELD(master_sm_sl);
    COPY_FIELD(subnet_timeout);
    if (!is_base)
        COPY_FIELD(lmc);
    if (!port_info_m_key_violations(wanted))
        COPY_FIELD(m_key_violations);
    if (!port_info_p_key_violations(wanted))
        COPY_FIELD(p_key_violations);
    if (!port_info_q_key_violations(wanted))
        COPY_FIELD(q_key_violations);

    bool lid_valid = is_unicast(port_info_lid(wanted));
    if (lid_valid)
        COPY_FIELD(lid);
    bool sm_lid_valid = is_unicast(port_info_master_sm_lid(wanted));
    if (sm_lid_valid)
        COPY_FIELD(master_sm_lid);
    return lid_valid && sm_lid_valid;
}

static void set_switch_port_fields(struct port_info *info, const struct port_info *wanted,
                                   bool can_enforce)
{
    COPY_FIELD(vl_stall_count);
    COPY_FIELD(hoq_life);
    if (can_enforce) {
        COPY_FIELD(partition_enforcement_inbound);
        COPY_FIELD(partition_enforcement_outbound);
    }
    COPY_FIELD(filter_raw_inbound);
    COPY_FIELD(filter_raw_outbound);
}

static unsigned choose_enabled(unsigned wanted, unsigned current, unsigned supported, unsigned all,
                               bool *valid)
{
    if (wanted == all)
        return supported;
    if (wanted & ~supported)
        *valid = false;
    return wanted && !(wanted & ~supported) ? wanted : current;
}

#define CHOOSE_ENABLED(enabled, supported, all)                            \
    choose_enabled(port_info_##enabled(wanted), port_info_##enabled(info), \
                   port_info_##supported(info), all, &valid)

static bool set_extended_speeds(struct port_info *info, const struct port_info *wanted)
{
    bool valid = true;
    unsigned first = 0, second = 0;
    if (port_info_link_speed_ext_enabled(wanted) != NO_EXTENDED)
        first = CHOOSE_ENABLED(link_speed_ext_enabled, link_speed_ext_supported, ALL_EXTENDED);
    if (port_info_link_speed_ext_enabled2(wanted) != NO_EXTENDED2)
        second = CHOOSE_ENABLED(link_speed_ext_enabled2, link_speed_ext_supported2, ALL_EXTENDED2);
    port_info_set_link_speed_ext_enabled(info, first);
    port_info_set_link_speed_ext_enabled2(info, second);
    return valid;
}

/* Widths and speeds take effect when the link next trains. */
static bool set_link_fields(struct port_info *info, const struct port_info *wanted)
{
    bool valid = true;
    COPY_FIELD(vl_high_limit);
    COPY_FIELD(local_phy_errors);
    COPY_FIELD(overrun_errors);
    port_info_set_link_width_enabled(
        info, CHOOSE_ENABLED(link_width_enabled, link_width_supported, ALL_WIDTHS));
    port_info_set_link_speed_enabled(
        info, CHOOSE_ENABLED(link_speed_enabled, link_speed_supported, ALL_SPEEDS));

    unsigned mtu = port_info_neighbor_mtu(wanted);
    if (mtu == 0 || mtu > port_info_mtu_cap(info))
        valid = false;
    else
        COPY_FIELD(neighbor_mtu);

    unsigned vls = port_info_operational_vls(wanted);
    if (vls > port_info_vl_cap(info))
        valid = false;
    else if (vls)
        COPY_FIELD(operational_vls);

    unsigned when_down = port_info_link_down_default_state(wanted);
    if (when_down > PHYS_POLLING)
        valid = false;
    else if (when_down)
        COPY_FIELD(link_down_default_state);
    return valid;
}

static void restart_link(struct sim *sim, struct device_port *port, enum phys_state physical)
{
    if (port->number == 0) {
        port_info_set_port_state(&port->info, PORT_INIT);
        return;
    }
    if (physical == PHYS_KEEP) {
        link_drop(sim, port, true);
    } else {
        link_fail(sim, port, true);
        port_info_set_port_physical_state(&port->info, physical);
    }
    link_train(sim, port, true);
}

static bool set_state(struct sim *sim, struct device_port *port, const struct port_info *wanted)
{
    enum port_state state = port_info_port_state(wanted);
    enum phys_state physical = port_info_port_physical_state(wanted);
    if (state == PORT_KEEP && physical == PHYS_KEEP)
        return true;
    if (port_is_base_port0(sim, port) || physical > PHYS_DISABLED)
        return false;
    if (state <= PORT_DOWN) {
        restart_link(sim, port, physical);
        return true;
    }

    /* Only the next step is allowed, and the far end must be armed before this one is active. */
    if (physical != PHYS_KEEP || (state != PORT_ARMED && state != PORT_ACTIVE) ||
        state != state_of(port) + 1)
        return false;
    if (state == PORT_ACTIVE && port->number && state_of(&sim->ports[port->cable]) < PORT_ARMED)
        return false;
    port_info_set_port_state(&port->info, state);
    return true;
}

static bool set_port_info(const struct device_request *request, struct device_port *port)
{
    const struct port_info *wanted = (const struct port_info *)request->data;
    bool is_base = port_is_base_port0(request->sim, port);
    bool valid = true;
    if (port == request->end_port)
        valid = set_end_port_fields(&port->info, wanted, is_base);
    else
        set_switch_port_fields(&port->info, wanted, request->device->pkey_capacity);
    if (!is_base)
        valid &= set_link_fields(&port->info, wanted);
    if (!is_base && (request->modifier & PORT_INFO_EXTENDED_SPEEDS))
        valid &= set_extended_speeds(&port->info, wanted);
    return set_state(request->sim, port, wanted) && valid;
}

unsigned sma_port_info(struct device_request *request)
{
    /* A device that knows no extended speeds reads all of the modifier as the port's number. */
    uint32_t number = request->modifier;
    if (request->device->top_speed >= SPEED_FDR)
        number &= ~PORT_INFO_EXTENDED_SPEEDS;
    struct device_port *port = request_port(request, number);
    if (!port)
        return STATUS_BAD_VALUE;

    /* An adapter's other ports may belong to other subnets: they can be read but not set. */
    bool is_ours = port == request->end_port || device_is_switch(request->device);
    bool valid = !request->is_set || !is_ours || set_port_info(request, port);

    struct port_info *shown = (struct port_info *)request->data;
    bool reregisters = request->is_set && is_ours && port_info_client_reregister(shown) &&
                       (port_info_capability_mask(&port->info) & CAP_CLIENT_REREGISTER);
    request->sim->totals.reregistrations += reregisters;
    *shown = port->info;
    port_info_set_client_reregister(shown, reregisters);
    port_info_set_local_port_num(shown, request->arrival);
    if (request->hide_key || !is_ours)
        port_info_set_m_key(shown, 0);
    return valid ? 0 : STATUS_BAD_VALUE;
}
