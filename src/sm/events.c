#include "sm/events.h"

#include "base/random.h"
#include "fabric/find.h"
#include "fabric/names.h"
#include "sm/report.h"

enum { MOST_LINKS_LOGGED = 16 };

static bool has_link(const struct fabric *fabric, struct link_end end, struct link_end far)
{
    const struct port *port = link_end_find(fabric, end);
    return port && port->peer != NONE &&
           link_end_key(link_end_of(fabric, port_peer(fabric, port))) == link_end_key(far);
}

static bool has_same_link(const struct fabric *ours, const struct port *port,
                          const struct fabric *theirs)
{
    /* Most sweeps move no index. */
    uint32_t index = port_index(ours, port);
    const struct port *peer = port_peer(ours, port);
    if (ours->ports.count == theirs->ports.count && theirs->ports.at[index].peer == port->peer &&
        port_end(theirs, &theirs->ports.at[port->peer])->guid == port_end(ours, peer)->guid)
        return true;
    return has_link(theirs, link_end_of(ours, port), link_end_of(ours, peer));
}

static bool log_links_only_in(const struct sweep *sweep, const struct sweep *other,
                              const char *change)
{
    const struct manager_options *options = &sweep->context->options;
    const struct fabric *fabric = &sweep->scan.fabric;
    uint32_t count = 0;
    FOR_EACH (port, fabric->ports)
        if (port->peer != NONE && port->peer > port_index(fabric, port) &&
            !has_same_link(fabric, port, &other->scan.fabric) && count++ < MOST_LINKS_LOGGED)
            manager_log(options, "link %s: %s", change, link_name(fabric, port).text);
    if (count > MOST_LINKS_LOGGED)
        manager_log(options, "%u more links are %s", count - MOST_LINKS_LOGGED, change);
    return count > 0;
}

static bool log_links(const struct sweep *sweep, const struct sweep *before)
{
    bool any_down = log_links_only_in(before, sweep, "down");
    return log_links_only_in(sweep, before, "up") || any_down;
}

static bool log_new_faults(const struct sweep *sweep, const struct sweep *before)
{
    struct guid_map known = {0};
    bool any = false;
    if (before && (before->verdict == VERDICT_LEAD || before->hidden_keys))
        FOR_EACH (fault, before->faults.list)
            guid_map_put(&known, hash_text(fault->text, strlen(fault->text)), 0);
    FOR_EACH (fault, sweep->faults.list) {
        if (guid_map_get(&known, hash_text(fault->text, strlen(fault->text))) == NONE) {
            manager_log(&sweep->context->options, "%s", fault->text);
            any = true;
        }
    }
    guid_map_free(&known);
    return any;
}

bool log_sweep(const struct sweep *sweep, const struct sweep *before)
{
    const struct sweep_changes *changes = &sweep->changes;
    bool has_moved = before && before->has_scan && sweep->has_scan &&
                     sweep->verdict == VERDICT_LEAD && log_links(sweep, before);
    bool has_new_faults =
        (sweep->verdict == VERDICT_LEAD || sweep->hidden_keys) && log_new_faults(sweep, before);
    if (before && before->result == sweep->result && before->verdict == sweep->verdict &&
        before->active_ports == sweep->active_ports &&
        !strcmp(before->error.text, sweep->error.text) && !has_new_faults && !has_moved &&
        !changes->pkey_tables && !changes->lane_tables && !changes->keys && !changes->blocks &&
        !changes->ports_configured && !changes->ports_activated)
        return false;
    struct buffer summary = {0};
    report_summary(&summary, sweep);
    manager_log(&sweep->context->options, "%s", summary.bytes);
    buffer_free(&summary);
    return true;
}

static const char *trouble_of(unsigned trap)
{
    switch (trap) {
    case TRAP_LINK_INTEGRITY:
        return "link errors above the threshold";
    case TRAP_BUFFER_OVERRUN:
        return "buffer overruns above the threshold";
    case TRAP_FLOW_CONTROL_WATCHDOG:
        return "that flow control has stopped";
    case TRAP_BAD_M_KEY:
        return "a request with a wrong M_Key";
    case TRAP_BAD_P_KEY:
    case TRAP_SWITCH_BAD_P_KEY:
        return "a packet from outside its partitions";
    case TRAP_BAD_Q_KEY:
        return "a packet with a wrong Q_Key";
    default:
        return NULL;
    }
}

void log_trap(const struct sweep *sweep, const struct notice *notice)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    unsigned trap = notice_trap_number(notice);
    const char *trouble = notice_is_generic(notice) ? trouble_of(trap) : NULL;
    uint32_t index = trouble ? fabric_port_of_lid(fabric, notice_issuer_lid(notice)) : NONE;
    if (index == NONE)
        return;
    const struct port *port = &fabric->ports.at[index];
    unsigned number = trap_threshold_port(notice_threshold(notice));
    if (trap < TRAP_BAD_M_KEY && number <= port_node(fabric, port)->port_count)
        port = node_port(fabric, port_node(fabric, port), number);
    manager_log(&sweep->context->options, "%s reports %s (trap %u)", link_name(fabric, port).text,
                trouble, trap);
}
