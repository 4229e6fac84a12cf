#include "fabric/lids.h"

enum { LID_LIMIT = LID_MAX_UNICAST + 1 };

/* An end port that is to have a LID. */
struct seat {
    struct port *port;
    struct lid_entry found;
    struct lid_entry booked; /* LID 0 if it is not in the book */
    bool in_service;
};

struct assignment {
    struct fabric *fabric;
    ARRAY(struct seat) seats;
    unsigned top_lid;
    struct seat *owner[LID_LIMIT];
    bool reserved[LID_LIMIT];
};

bool port_in_service(const struct fabric *fabric, const struct port *port)
{
    uint16_t lid = port_info_lid(&port->info);
    if (!port->has_info || lid == 0 || lid > LID_MAX_UNICAST)
        return false;
    if (port->number != 0)
        return port_info_port_state(&port->info) >= PORT_ARMED;
    for (unsigned number = 1; number <= port_node(fabric, port)->port_count; number++)
        if (port_info_port_state(&port[number].info) >= PORT_ARMED)
            return true;
    return false;
}

struct switch_key {
    uint64_t least_neighbour;
    uint64_t guid;
    const struct node *node;
};

static int compare_switches(const void *left, const void *right)
{
    const struct switch_key *a = left;
    const struct switch_key *b = right;
    if (a->least_neighbour != b->least_neighbour)
        return a->least_neighbour < b->least_neighbour ? -1 : 1;
    return (a->guid > b->guid) - (a->guid < b->guid);
}

/* Leaves that share a parent come together, so a pod's hosts share table blocks and a repair
 * rewrites few. The order does not depend on how the fabric was discovered. */
static struct switch_key *order_switches(const struct fabric *fabric)
{
    struct switch_key *keys = NEW_ARRAY(struct switch_key, fabric->switches.count);
    for (uint32_t i = 0; i < fabric->switches.count; i++) {
        const struct node *node = fabric_switch(fabric, i);
        keys[i] = (struct switch_key){UINT64_MAX, node_guid(node), node};
        for (unsigned number = 1; number <= node->port_count; number++) {
            const struct port *peer = port_peer(fabric, node_port(fabric, node, number));
            const struct node *neighbour = peer ? port_node(fabric, peer) : NULL;
            if (neighbour && node_is_switch(neighbour) &&
                node_guid(neighbour) < keys[i].least_neighbour)
                keys[i].least_neighbour = node_guid(neighbour);
        }
    }
    qsort(keys, fabric->switches.count, sizeof *keys, compare_switches);
    return keys;
}

static void add_seat(struct assignment *work, const struct lid_book *book, struct port *port)
{
    const struct lid_entry *booked = lid_book_find(book, port->guid);
    struct seat seat = {
        .port = port,
        .found = {port->guid, port->lid, port->lmc},
        .booked = booked ? *booked : (struct lid_entry){0},
        .in_service = port_in_service(work->fabric, port),
    };
    ARRAY_PUSH(work->seats, seat);
    port->lid = 0;
}

static void list_seats(struct assignment *work, const struct lid_book *book)
{
    struct fabric *fabric = work->fabric;
    struct switch_key *order = order_switches(fabric);
    for (uint32_t i = 0; i < fabric->switches.count; i++) {
        for (unsigned number = 1; number <= order[i].node->port_count; number++) {
            struct port *peer = port_peer(fabric, node_port(fabric, order[i].node, number));
            if (peer && port_is_end(fabric, peer))
                add_seat(work, book, peer);
        }
    }
    FOR_EACH (port, fabric->ports)
        if (port->peer != NONE && port_is_end(fabric, port) &&
            port_is_end(fabric, port_peer(fabric, port)))
            add_seat(work, book, port);
    for (uint32_t i = 0; i < fabric->switches.count; i++)
        add_seat(work, book, node_port(fabric, order[i].node, 0));
    free(order);
}

static uint8_t commonest_lmc(const struct assignment *work)
{
    uint32_t votes[LMC_MAX + 1] = {0};
    FOR_EACH (seat, work->seats) {
        const struct lid_entry *known =
            seat->in_service || !seat->booked.lid ? &seat->found : &seat->booked;
        votes[known->lmc] += known->lid && seat->port->number != 0;
    }
    uint8_t best = 0;
    for (unsigned lmc = 1; lmc <= LMC_MAX; lmc++)
        if (votes[lmc] > votes[best])
            best = (uint8_t)lmc;
    return best;
}

static uint8_t lmc_for(const struct seat *seat, int configured, uint8_t commonest)
{
    if (seat->port->number == 0)
        return seat->in_service ? seat->found.lmc : 0;
    if (configured != LMC_AS_FOUND)
        return (uint8_t)configured;
    return seat->in_service ? seat->found.lmc : commonest;
}

static bool try_lid(struct assignment *work, struct seat *seat, unsigned lid, bool take_reserved)
{
    unsigned count = 1U << seat->port->lmc;
    if (seat->port->lid || lid == 0 || lid % count != 0 || lid + count - 1 > work->top_lid)
        return false;
    for (unsigned i = 0; i < count; i++)
        if (work->owner[lid + i] || (work->reserved[lid + i] && !take_reserved))
            return false;
    for (unsigned i = 0; i < count; i++)
        work->owner[lid + i] = seat;
    seat->port->lid = (uint16_t)lid;
    return true;
}

static void keep_known_lids(struct assignment *work, const struct lid_book *book)
{
    FOR_EACH (seat, work->seats)
        if (seat->in_service && seat->found.lid == seat->booked.lid)
            try_lid(work, seat, seat->found.lid, true);
    FOR_EACH (seat, work->seats)
        if (seat->in_service)
            try_lid(work, seat, seat->found.lid, true);
    FOR_EACH (seat, work->seats)
        try_lid(work, seat, seat->booked.lid, true);

    FOR_EACH (entry, book->entries) {
        uint32_t port = guid_map_get(&work->fabric->port_by_guid, entry->guid);
        if (port == NONE || !work->fabric->ports.at[port].lid)
            memset(&work->reserved[entry->lid], true, 1U << entry->lmc);
    }
    FOR_EACH (seat, work->seats)
        try_lid(work, seat, seat->found.lid, false);
}

static void give_free_lids(struct assignment *work, bool take_reserved)
{
    unsigned next[LMC_MAX + 1] = {0}; /* nothing of that size fits below */
    FOR_EACH (seat, work->seats) {
        unsigned *lid = &next[seat->port->lmc];
        while (!seat->port->lid && *lid <= work->top_lid &&
               !try_lid(work, seat, *lid, take_reserved))
            *lid += 1U << seat->port->lmc;
    }
}

static bool overlap(const struct lid_entry *a, const struct lid_entry *b)
{
    return b->lid && a->lid < b->lid + (1 << b->lmc) && b->lid < a->lid + (1 << a->lmc);
}

static void describe(const struct assignment *work, struct lid_plan *plan)
{
    FOR_EACH (seat, work->seats) {
        plan->ports += seat->port->lid != 0;
        plan->added += seat->port->lid && !seat->found.lid;
        if (!seat->found.lid || seat->found.lid == seat->port->lid)
            continue;
        const struct seat *owner = work->owner[seat->found.lid];
        bool had_it_too = owner && owner != seat && overlap(&seat->found, &owner->found);
        uint32_t rival = had_it_too ? port_index(work->fabric, owner->port) : NONE;
        ARRAY_PUSH(plan->moves,
                   (struct lid_move){port_index(work->fabric, seat->port), rival, seat->found.lid});
    }
}

static void update_book(const struct assignment *work, struct lid_book *book)
{
    for (uint32_t i = book->entries.count; i-- > 0;) {
        struct lid_entry entry = book->entries.at[i];
        bool given_away = false;
        for (unsigned lid = entry.lid; lid < entry.lid + (1U << entry.lmc); lid++)
            given_away |= work->owner[lid] && work->owner[lid]->found.guid != entry.guid;
        if (given_away)
            lid_book_put(book, (struct lid_entry){.guid = entry.guid});
    }
    FOR_EACH (seat, work->seats)
        if (seat->port->lid && seat->port->guid)
            lid_book_put(book,
                         (struct lid_entry){seat->port->guid, seat->port->lid, seat->port->lmc});
}

bool lids_assign(struct fabric *fabric, struct lid_book *book, const struct lid_options *options,
                 struct lid_plan *plan, struct error *error)
{
    struct assignment *work = NEW(struct assignment);
    work->fabric = fabric;
    work->top_lid = options->top_lid ? options->top_lid : LID_MAX_UNICAST;
    list_seats(work, book);

    uint8_t commonest = commonest_lmc(work);
    *plan =
        (struct lid_plan){.lmc = options->lmc == LMC_AS_FOUND ? commonest : (uint8_t)options->lmc};
    unsigned needed = 0;
    FOR_EACH (seat, work->seats) {
        seat->port->lmc = lmc_for(seat, options->lmc, commonest);
        needed += 1U << seat->port->lmc;
    }
    keep_known_lids(work, book);
    give_free_lids(work, false);
    give_free_lids(work, true);
    describe(work, plan);

    bool fits = plan->ports == work->seats.count ||
                (work->top_lid < LID_MAX_UNICAST && needed <= LID_MAX_UNICAST);
    if (fits)
        update_book(work, book);
    else
        error_set(error, ERROR_INPUT,
                  "%u ports need %u LIDs at LMC %u, which do not fit in the %d of a subnet",
                  work->seats.count, needed, plan->lmc, LID_MAX_UNICAST);
    ARRAY_FREE(work->seats);
    free(work);
    return fits;
}

void lid_plan_free(struct lid_plan *plan)
{
    ARRAY_FREE(plan->moves);
}

bool lids_fill(struct fabric *fabric, int lmc, struct error *error)
{
    struct lid_book book = {0};
    struct lid_plan plan;
    bool assigned = lids_assign(fabric, &book, &(struct lid_options){.lmc = lmc}, &plan, error);
    lid_plan_free(&plan);
    lid_book_free(&book);
    return assigned;
}
