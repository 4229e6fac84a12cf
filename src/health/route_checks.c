#include "health/route_checks.h"

#include "base/buffer.h"
#include "fabric/walk.h"
#include "health/checks.h"

enum { MAX_LINKS_NAMED = 12 };

/* What a table's entry leads to, where that is no switch index. */
enum { LEADS_TO_END = FABRIC_MAX_SWITCHES, LEADS_OUT_OF_SIGHT, LEADS_NOWHERE };

enum fate { FATE_OPEN, FATE_VISITING, FATE_SETTLED };

#define LID_SHARED (NONE - 1)

/* All that is lost by one entry value of one switch. */
struct breakage {
    uint32_t lids;
    uint32_t switch_index;
    uint32_t source; /* a switch index, and a LID that breaks here on its way from there */
    uint16_t lid;
    bool concerns_hosts;
};

struct audit {
    const struct fabric *fabric;
    const struct tables *tables;
    uint32_t *owners;        /* by LID: the end port */
    uint32_t *leads;         /* by port */
    ARRAY(uint32_t) sources; /* switch indices; those with hosts come first */
    uint32_t host_sources;
    struct turns host_turns;
    struct turns other_turns;
    ARRAY(struct breakage) breakages;
    struct guid_map breakage_by_place;

    /* By switch index, for the LID in hand. */
    const uint8_t *entries;
    uint8_t *fates;
    const uint8_t *first_fates;
    uint32_t *trail;
};

static void own_lids(struct audit *audit, const struct port *port)
{
    for (unsigned lid = port->lid; port_has_lid(port, lid) && lid <= audit->tables->top_lid; lid++)
        audit->owners[lid] =
            audit->owners[lid] == NONE ? port_index(audit->fabric, port) : LID_SHARED;
}

static uint32_t where_it_leads(const struct scan *scan, const struct port *port)
{
    const struct fabric *fabric = &scan->fabric;
    if (port->peer == NONE && scan->ports.at[port_index(fabric, port)].beyond != BEYOND_KNOWN)
        return LEADS_OUT_OF_SIGHT;
    if (!link_is_active(fabric, port))
        return LEADS_NOWHERE;
    return port_far_switch(fabric, port) == NONE ? LEADS_TO_END : port_far_switch(fabric, port);
}

/* Ports and switches that are not in service have been reported as such, and are left out. */
static void survey(struct audit *audit, const struct scan *scan)
{
    const struct fabric *fabric = audit->fabric;
    ARRAY(uint32_t) hostless = {0};
    memset(audit->owners, 0xff, (audit->tables->top_lid + 1U) * sizeof *audit->owners);
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        bool in_service = false, has_host = false;
        audit->leads[node->first_port] = LEADS_TO_END;
        FOR_PORTS (port, fabric, node) {
            audit->leads[port_index(fabric, port)] = where_it_leads(scan, port);
            in_service |= link_is_active(fabric, port);
            if (port->peer != NONE && port_is_live_host(fabric, port_peer(fabric, port))) {
                own_lids(audit, port_peer(fabric, port));
                has_host |= port_faces_host(fabric, port);
            }
        }
        if (in_service)
            own_lids(audit, node_port(fabric, node, 0));
        if (has_host)
            ARRAY_PUSH(audit->sources, index);
        else if (in_service)
            ARRAY_PUSH(hostless, index);
    }
    audit->host_sources = audit->sources.count;
    FOR_EACH (index, hostless)
        ARRAY_PUSH(audit->sources, *index);
    ARRAY_FREE(hostless);
}

static void note_break(struct audit *audit, struct breakage broken, bool circles)
{
    uint64_t entry = circles ? 256 : audit->entries[broken.switch_index];
    uint64_t place = (broken.switch_index + UINT64_C(1)) << 16 | entry << 1 | broken.concerns_hosts;
    uint32_t index = guid_map_get(&audit->breakage_by_place, place);
    if (index == NONE) {
        guid_map_put(&audit->breakage_by_place, place, index = audit->breakages.count);
        ARRAY_PUSH(audit->breakages, broken);
    }
    audit->breakages.at[index].lids++;
}

struct destination {
    uint16_t lid;
    uint32_t last_port; /* of its switch, that delivers it */
    bool is_host;
};

/* Goes on until it meets a switch whose way to the LID has been followed already. */
static void follow(struct audit *audit, struct destination to, uint32_t source, bool from_host)
{
    struct turns *turns = from_host && to.is_host ? &audit->host_turns : &audit->other_turns;
    uint32_t length = 0, at = source;
    bool circles = false, is_lost = false;
    for (;;) {
        audit->fates[audit->trail[length++] = at] = FATE_VISITING;
        uint8_t entry = audit->entries[at];
        uint32_t port = turns->first_port[at] + entry;
        uint32_t next = entry > turns->last_number[at] ? LEADS_NOWHERE : audit->leads[port];
        if (next >= LEADS_TO_END) {
            is_lost = next == LEADS_NOWHERE || (next == LEADS_TO_END && port != to.last_port);
            break;
        }
        if (turns_channel(turns, next, audit->entries[next]) != NONE)
            turns_add(turns, port, audit->entries[next]);
        if (audit->fates[next] != FATE_OPEN) {
            circles = audit->fates[next] == FATE_VISITING;
            break;
        }
        at = next;
    }
    if (is_lost || circles)
        note_break(audit, (struct breakage){0, at, source, to.lid, from_host || to.is_host},
                   circles);
    while (length)
        audit->fates[audit->trail[--length]] = FATE_SETTLED;
}

static void follow_lid(struct audit *audit, uint16_t lid)
{
    const struct fabric *fabric = audit->fabric;
    const struct port *owner = &fabric->ports.at[audit->owners[lid]];
    struct destination to = {
        .lid = lid,
        .last_port = owner->number ? owner->peer : audit->owners[lid],
        .is_host = owner->number && !node_is_aggregator(port_node(fabric, owner)),
    };
    memcpy(audit->fates, audit->first_fates, fabric->switches.count);
    for (uint32_t i = 0; i < audit->sources.count; i++)
        if (audit->fates[audit->sources.at[i]] == FATE_OPEN)
            follow(audit, to, audit->sources.at[i], i < audit->host_sources);
}

/* Each block is turned on its side first, so that one LID's entries lie together. */
static uint64_t follow_all(struct audit *audit)
{
    uint32_t count = audit->tables->switch_count;
    uint8_t *columns = NEW_ARRAY(uint8_t, (size_t)LIDS_PER_BLOCK * count);
    uint64_t routes = 0;
    for (uint32_t block = 0; block < audit->tables->block_count; block++) {
        for (uint32_t index = 0; index < count; index++) {
            const uint8_t *entries = tables_block(audit->tables, index, block);
            for (size_t i = 0; i < LIDS_PER_BLOCK; i++)
                columns[i * count + index] = entries[i];
        }
        for (size_t i = 0; i < LIDS_PER_BLOCK; i++) {
            size_t lid = (size_t)block * LIDS_PER_BLOCK + i;
            if (lid > audit->tables->top_lid || audit->owners[lid] >= LID_SHARED)
                continue;
            audit->entries = columns + i * count;
            follow_lid(audit, (uint16_t)lid);
            routes += audit->sources.count;
        }
    }
    free(columns);
    return routes;
}

static void report_break(struct findings *findings, const struct audit *audit,
                         const struct breakage *broken)
{
    const struct fabric *fabric = audit->fabric;
    const struct node *node = fabric_switch(fabric, broken->switch_index);
    const struct node *source = fabric_switch(fabric, broken->source);
    uint8_t entry = tables_row(audit->tables, broken->switch_index)[broken->lid];
    const struct port *exit = node_port(fabric, node, entry <= node->port_count ? entry : 0);

    struct buffer text = {0};
    buffer_printf(&text, "from %s to %s: ", node_name(source).text,
                  port_name(fabric, &fabric->ports.at[audit->owners[broken->lid]]).text);
    if (exit->peer != NONE && !link_is_active(fabric, exit)) {
        buffer_printf(&text, "LID %u is sent over %s, which is not Active", broken->lid,
                      link_name(fabric, exit).text);
    } else {
        struct walked_path path = {0};
        walk_path(&path, fabric, audit->tables, source->first_port, broken->lid);
        buffer_add_string(&text, walk_outcome(&path.walk).text);
        ARRAY_FREE(path.exits);
    }
    if (broken->lids > 1)
        buffer_printf(&text, "; %u LIDs in all are lost there", broken->lids);
    findings_add(findings, broken->concerns_hosts ? FINDING_LOST_ROUTE : FINDING_SWITCH_ROUTE,
                 port_index(fabric, exit), "%s", text.bytes)
        ->weight = broken->lids;
    buffer_free(&text);
}

void report_loop(struct findings *findings, enum finding_kind kind, const struct fabric *fabric,
                 const struct port_indices *loop, const char *remark)
{
    struct buffer text = {0};
    for (uint32_t i = 0; i < loop->count && i < MAX_LINKS_NAMED; i++) {
        const struct port *port = &fabric->ports.at[loop->at[i]];
        buffer_printf(&text, "%s\"%s\":%u -> \"%s\":%u", i ? ", " : "",
                      node_title(port_node(fabric, port)), port->number,
                      node_title(port_node(fabric, port_peer(fabric, port))),
                      port_peer(fabric, port)->number);
    }
    findings_add(findings, kind, loop->at[0], "%u links can wait on each other in a ring%s: %s%s",
                 loop->count, remark, text.bytes, loop->count > MAX_LINKS_NAMED ? ", ..." : "");
    buffer_free(&text);
}

static void check_switch_loop(struct findings *findings, struct audit *audit)
{
    struct turns *all = &audit->other_turns;
    struct port_indices loop = {0};
    for (size_t word = 0; word < (size_t)all->port_count * all->words; word++)
        all->bits[word] |= audit->host_turns.bits[word];
    if (turns_find_loop(all, &loop))
        report_loop(findings, FINDING_SWITCH_LOOP, audit->fabric, &loop, ", if they share a lane");
    ARRAY_FREE(loop);
}

uint64_t check_routes(struct findings *findings, const struct scan *scan,
                      const struct tables *tables, const bool *unread, struct port_indices *loop)
{
    const struct fabric *fabric = &scan->fabric;
    uint32_t count = fabric->switches.count;
    uint8_t *first_fates = NEW_ARRAY(uint8_t, count);
    for (uint32_t index = 0; index < count; index++)
        first_fates[index] = unread[index] ? FATE_SETTLED : FATE_OPEN;
    struct audit audit = {
        .fabric = fabric,
        .tables = tables,
        .owners = NEW_ARRAY(uint32_t, tables->top_lid + 1U),
        .leads = NEW_ARRAY(uint32_t, fabric->ports.count),
        .fates = NEW_ARRAY(uint8_t, count),
        .first_fates = first_fates,
        .trail = NEW_ARRAY(uint32_t, count),
    };
    turns_init(&audit.host_turns, fabric, true);
    turns_init(&audit.other_turns, fabric, true);
    survey(&audit, scan);

    uint64_t routes = follow_all(&audit);
    FOR_EACH (broken, audit.breakages)
        report_break(findings, &audit, broken);
    if (!turns_find_loop(&audit.host_turns, loop))
        check_switch_loop(findings, &audit);

    turns_free(&audit.host_turns);
    turns_free(&audit.other_turns);
    guid_map_free(&audit.breakage_by_place);
    ARRAY_FREE(audit.breakages);
    ARRAY_FREE(audit.sources);
    free(audit.owners);
    free(audit.leads);
    free(audit.fates);
    free(audit.trail);
    free(first_fates);
    return routes;
}
