#include "fabric/names.h"
#include "health/checks.h"
#include "wire/words.h"

enum { PHYS_ERROR_RECOVERY = 6 };

/* What a port can do: PortInfo's width bits, and a bit for each enum link_speed. */
struct ability {
    unsigned widths;
    unsigned speeds;
};

static struct ability make_ability(const struct fabric *fabric, const struct port *port,
                                   unsigned widths, const unsigned speeds[3])
{
    const struct port_info *end = &port_end(fabric, port)->info;
    uint32_t mask = port_info_capability_mask(end);
    uint32_t mask2 = mask & CAP_MASK2 ? port_info_capability_mask2(end) : 0;
    struct ability ability = {widths, (speeds[0] & 7) << SPEED_SDR};
    if (mask & CAP_EXTENDED_SPEEDS)
        ability.speeds |= (speeds[1] & 15) << SPEED_FDR;
    if (mask2 & CAP2_EXTENDED_SPEEDS2)
        ability.speeds |= (speeds[2] & 1) << SPEED_XDR;
    return ability;
}

static struct ability supported_by(const struct fabric *fabric, const struct port *port)
{
    const struct port_info *info = &port->info;
    unsigned speeds[] = {port_info_link_speed_supported(info),
                         port_info_link_speed_ext_supported(info),
                         port_info_link_speed_ext_supported2(info)};
    return make_ability(fabric, port, port_info_link_width_supported(info), speeds);
}

static struct ability enabled_on(const struct fabric *fabric, const struct port *port)
{
    enum { EXTENDED_SPEEDS_OFF = 30 };
    const struct port_info *info = &port->info;
    unsigned extended = port_info_link_speed_ext_enabled(info);
    unsigned speeds[] = {port_info_link_speed_enabled(info),
                         extended == EXTENDED_SPEEDS_OFF ? 0 : extended,
                         port_info_link_speed_ext_enabled2(info)};
    return make_ability(fabric, port, port_info_link_width_enabled(info), speeds);
}

static struct ability in_common(struct ability a, struct ability b)
{
    return (struct ability){a.widths & b.widths, a.speeds & b.speeds};
}

static struct link_rate best_of(struct ability ability)
{
    struct link_rate best = {0};
    for (unsigned width = WIDTH_1X; width <= WIDTH_2X; width <<= 1)
        if ((ability.widths & width) && link_lanes(width) > link_lanes(best.width))
            best.width = (uint8_t)width;
    for (unsigned speed = SPEED_SDR; speed < SPEED_COUNT; speed++)
        if (ability.speeds >> speed & 1)
            best.speed = (uint8_t)speed;
    return best;
}

static uint32_t megabits_of(struct link_rate rate)
{
    return link_megabits(rate.width, rate.speed);
}

static struct ability supported_by_both(const struct fabric *fabric, const struct port *port)
{
    return in_common(supported_by(fabric, port),
                     supported_by(fabric, &fabric->ports.at[port->peer]));
}

struct link_rate link_best_rate(const struct fabric *fabric, const struct port *port)
{
    return best_of(supported_by_both(fabric, port));
}

/* The end whose settings allow no more than the link's present rate, or NULL. */
static const struct port *holding_end(const struct fabric *fabric, const struct port *port)
{
    struct ability both = supported_by_both(fabric, port);
    uint32_t active = link_megabits(port->width, port->speed);
    const struct port *ends[] = {port, &fabric->ports.at[port->peer]};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (megabits_of(best_of(in_common(both, enabled_on(fabric, ends[i])))) <= active)
            return ends[i];
    return NULL;
}

static bool is_slow(const struct fabric *fabric, const struct port *port)
{
    uint32_t active = link_megabits(port->width, port->speed);
    return active && active < megabits_of(link_best_rate(fabric, port));
}

static void check_rate(struct findings *findings, const struct fabric *fabric,
                       const struct port *port, bool limits_are_policy)
{
    if (!is_slow(fabric, port))
        return;
    const struct port *holder = holding_end(fabric, port);
    if (holder && limits_are_policy)
        return;
    struct link_rate best = link_best_rate(fabric, port);
    struct finding *finding = findings_add(
        findings, FINDING_SLOW_LINK, port_index(fabric, port),
        "%s runs at %s; both ends support %s", link_name(fabric, port).text,
        rate_name(port->width, port->speed).text, rate_name(best.width, best.speed).text);
    finding->weight = (double)megabits_of(best) / link_megabits(port->width, port->speed);
    if (holder)
        finding->fix = alloc_printf("no more is enabled on %s: enable every width and speed there, "
                                    "and reset the port",
                                    port_name(fabric, holder).text);
}

static const char *state_word(const struct port *port)
{
    const char *word = words_name(WIRE_PORT_STATE, port_info_port_state(&port->info));
    return word ? word : "unknown";
}

const char *link_state_word(const struct fabric *fabric, const struct port *port)
{
    const struct port *peer = port_peer(fabric, port);
    return state_word(peer && port_info_port_state(&peer->info) < port_info_port_state(&port->info)
                          ? peer
                          : port);
}

static unsigned data_lanes(unsigned vls)
{
    return vls >= VLS_15 ? 15 : 1U << vls >> 1;
}

static void check_agreement(struct findings *findings, const struct fabric *fabric,
                            const struct port *port)
{
    const struct port *peer = &fabric->ports.at[port->peer];
    uint32_t index = port_index(fabric, port);
    if (!port_is_active(port) || !port_is_active(peer)) {
        findings_add(findings, FINDING_NOT_ACTIVE, index, "%s: the ends are %s and %s",
                     link_name(fabric, port).text, state_word(port), state_word(peer));
        return;
    }
    unsigned mtus[] = {port_info_neighbor_mtu(&port->info), port_info_neighbor_mtu(&peer->info)};
    if (mtus[0] != mtus[1])
        findings_add(findings, FINDING_MTU_MISMATCH, index, "%s: the ends use MTU %u and %u",
                     link_name(fabric, port).text, 128U << mtus[0], 128U << mtus[1]);
    unsigned vls[] = {port_info_operational_vls(&port->info),
                      port_info_operational_vls(&peer->info)};
    if (vls[0] != vls[1])
        findings_add(findings, FINDING_VL_MISMATCH, index, "%s: the ends use %u and %u data lanes",
                     link_name(fabric, port).text, data_lanes(vls[0]), data_lanes(vls[1]));
}

/* An unused port polls, sleeps or is disabled. One that trains has something plugged in. */
static void check_unlinked(struct findings *findings, const struct fabric *fabric,
                           const struct port *port)
{
    unsigned physical = port_info_port_physical_state(&port->info);
    if (port->number && port_info_port_state(&port->info) == PORT_DOWN &&
        (physical == PHYS_TRAINING || physical == PHYS_ERROR_RECOVERY))
        findings_add(findings, FINDING_UNTRAINED_LINK, port_index(fabric, port),
                     "%s is Down, and in %s", port_name(fabric, port).text,
                     physical == PHYS_TRAINING ? "training" : "error recovery");
}

static bool stands_for_link(const struct fabric *fabric, const struct port *port)
{
    return port->peer != NONE && port->peer > port_index(fabric, port) && port->has_info &&
           port_peer(fabric, port)->has_info;
}

/* Where settings hold most links back, somebody chose that. It is told once, and is no fault. */
static bool check_limit_policy(struct findings *findings, const struct fabric *fabric)
{
    uint32_t links = 0, held = 0;
    const struct port *example = NULL;
    FOR_EACH (port, fabric->ports) {
        if (!stands_for_link(fabric, port))
            continue;
        links++;
        if (is_slow(fabric, port) && holding_end(fabric, port) && !held++)
            example = port;
    }
    if (!example || held < 2 || 2 * held <= links)
        return false;
    struct link_rate best = link_best_rate(fabric, example);
    findings_add(findings, FINDING_LIMITED_LINKS, NONE,
                 "%u of %u links have less enabled than both ends support, such as %s at %s of %s",
                 held, links, link_name(fabric, example).text,
                 rate_name(example->width, example->speed).text,
                 rate_name(best.width, best.speed).text);
    return true;
}

void check_links(struct findings *findings, const struct fabric *fabric)
{
    bool limits_are_policy = check_limit_policy(findings, fabric);
    FOR_EACH (port, fabric->ports) {
        if (port->peer == NONE)
            check_unlinked(findings, fabric, port);
        if (!stands_for_link(fabric, port))
            continue;
        check_agreement(findings, fabric, port);
        if (port_peer(fabric, port)->node == port->node && node_is_switch(port_node(fabric, port)))
            findings_add(findings, FINDING_LOOPED_CABLE, port_index(fabric, port),
                         "%s carries nothing", link_name(fabric, port).text);
        else
            check_rate(findings, fabric, port, limits_are_policy);
    }
}

void check_link(struct findings *findings, const struct fabric *fabric, const struct port *port)
{
    check_agreement(findings, fabric, port);
    check_rate(findings, fabric, port, false);
}
