#include "sa/capacity.h"

#include "fabric/walk.h"
#include "wire/match.h"

/* Past this many weak links nearly every LID crosses one, so finding out which is not worth it. */
enum { MOST_WEAK_TRUNK_PORTS = 256 };

enum { SLOWEST_MEGABITS = 2500, LAST_ORIGINAL_RATE = 18 };

static const struct capacity unlimited = {UINT32_MAX, MTU_4096};

static struct capacity narrower(struct capacity a, struct capacity b)
{
    return (struct capacity){a.megabits < b.megabits ? a.megabits : b.megabits,
                             a.mtu < b.mtu ? a.mtu : b.mtu};
}

static bool fits_in(struct capacity a, struct capacity b)
{
    return a.megabits <= b.megabits && a.mtu <= b.mtu;
}

/* Zero stands for unknown, which limits nothing. */
static struct capacity known(uint32_t megabits, uint8_t mtu)
{
    struct capacity stated = {megabits ? megabits : UINT32_MAX, mtu ? mtu : MTU_4096};
    return narrower(stated, unlimited);
}

static struct capacity of_link(const struct fabric *fabric, const struct port *port)
{
    const struct port *peer = port_peer(fabric, port);
    uint32_t megabits = link_megabits(port->width, port->speed);
    return narrower(known(megabits, port_info_neighbor_mtu(&port->info)),
                    known(megabits, port_info_neighbor_mtu(&peer->info)));
}

struct capacity capacity_of_end(const struct fabric *fabric, const struct port *port)
{
    struct capacity own = known(0, port_info_mtu_cap(&port->info));
    return port->peer == NONE ? own : narrower(own, of_link(fabric, port));
}

static bool is_trunk(const struct fabric *fabric, const struct port *port)
{
    return port_carries_routes(port) && node_is_switch(port_node(fabric, port)) &&
           node_is_switch(port_node(fabric, port_peer(fabric, port)));
}

static void mark_lids_through(struct view *view, const struct port *port)
{
    const uint8_t *row = tables_row(view->tables, port_node(view->fabric, port)->switch_index);
    const uint8_t *end = row + view->top_lid + 1;
    for (const uint8_t *at = row; (at = memchr(at, port->number, (size_t)(end - at))); at++)
        view->trunks.lid_may_suffer[at - row] = true;
}

void capacity_sum_up_trunks(struct view *view)
{
    struct trunk {
        const struct port *port;
        struct capacity capacity;
    };
    const struct fabric *fabric = view->fabric;
    struct trunk_summary *summary = &view->trunks;
    ARRAY(struct trunk) trunks = {0};
    *summary = (struct trunk_summary){.worst = unlimited};
    FOR_EACH (port, fabric->ports) {
        if (!is_trunk(fabric, port))
            continue;
        struct capacity link = of_link(fabric, port);
        ARRAY_PUSH(trunks, (struct trunk){port, link});
        summary->worst = narrower(summary->worst, link);
        if (link.megabits > summary->best.megabits)
            summary->best.megabits = link.megabits;
        if (link.mtu > summary->best.mtu)
            summary->best.mtu = link.mtu;
    }

    uint32_t weak = 0;
    FOR_EACH (trunk, trunks)
        if (!fits_in(summary->best, trunk->capacity))
            trunks.at[weak++] = *trunk;
    trunks.count = weak;
    if (weak <= MOST_WEAK_TRUNK_PORTS) {
        summary->lid_may_suffer = NEW_ARRAY(bool, view->top_lid + 1U);
        FOR_EACH (trunk, trunks)
            mark_lids_through(view, trunk->port);
    }
    ARRAY_FREE(trunks);
}

/* Narrows `capacity`, which holds that of the two ends, by the trunks on the way to the LID. */
static bool narrow_by_route(const struct view *view, const struct end *from, const struct end *to,
                            uint16_t lid, struct capacity *capacity)
{
    const struct trunk_summary *trunks = &view->trunks;
    if (from != to && from->home != NONE && to->home != NONE) {
        if (from->home == to->home || fits_in(*capacity, trunks->worst))
            return true;
        if (trunks->lid_may_suffer && !trunks->lid_may_suffer[lid]) {
            *capacity = narrower(*capacity, trunks->best);
            return true;
        }
    }
    struct path_limits limits;
    bool arrives = walk_limits(&limits, view->fabric, view->tables, from->port, lid);
    *capacity = narrower(*capacity, known(limits.megabits, limits.mtu));
    return arrives;
}

bool capacity_of_path(const struct view *view, const struct end *source, uint16_t source_lid,
                      const struct end *destination, uint16_t destination_lid,
                      struct capacity *capacity)
{
    *capacity = narrower(source->capacity, destination->capacity);
    return narrow_by_route(view, source, destination, destination_lid, capacity) &&
           narrow_by_route(view, destination, source, source_lid, capacity);
}

uint8_t capacity_rate(const struct view *view, uint32_t megabits)
{
    bool is_known = megabits >= SLOWEST_MEGABITS && megabits != UINT32_MAX;
    uint8_t rate = rate_within(is_known ? megabits : SLOWEST_MEGABITS);
    while (rate > LAST_ORIGINAL_RATE && view->config->use_original_extended_sa_rates_only.number)
        rate = rate_within(rate_megabits(rate) - 1);
    return rate;
}

static unsigned next_below(enum wire_format format, unsigned value)
{
    unsigned lowest = format == WIRE_MTU ? MTU_256 : 0;
    if (format != WIRE_RATE)
        return value > lowest ? value - 1 : UNACHIEVABLE;
    unsigned rate = rate_within(rate_megabits(value) - 1);
    return rate ? rate : UNACHIEVABLE;
}

uint8_t capacity_select(enum wire_format format, enum selector selector, unsigned wanted,
                        unsigned best)
{
    if (format == WIRE_RATE && selector != SELECT_BEST && !rate_megabits(wanted))
        return UNACHIEVABLE;
    unsigned value = best;
    while (value != UNACHIEVABLE && !selector_accepts(format, selector, wanted, value))
        value = next_below(format, value);
    return (uint8_t)value;
}
