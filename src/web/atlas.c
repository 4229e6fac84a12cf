#include "web/atlas.h"

#include "base/buffer.h"
#include "base/random.h"
#include "route/tiers.h"
#include "web/changes.h"

void atlas_init(struct atlas *atlas, struct atlas_options options)
{
    *atlas = (struct atlas){.options = options, .fabric = FABRIC_EMPTY};
}

static void free_map(struct atlas *atlas)
{
    for (uint32_t index = 0; index < atlas->fabric.ports.count; index++) {
        if (!atlas->records[index])
            continue;
        free(atlas->records[index]->errors.text);
        free(atlas->records[index]->errors.fix);
        free(atlas->records[index]);
    }
    free(atlas->records);
    free(atlas->conditions);
    fabric_free(&atlas->fabric);
}

static void free_findings(struct atlas *atlas)
{
    findings_free(&atlas->findings);
    free(atlas->first_finding);
    free(atlas->next_finding);
}

void atlas_free(struct atlas *atlas)
{
    free_map(atlas);
    free_findings(atlas);
    free(atlas->levels);
    for (size_t i = 0; i < EVENTS_KEPT; i++)
        free(atlas->events[i].text);
}

static const struct node *twin_in(const struct fabric *fabric, const struct node *node)
{
    uint32_t index = guid_map_get(&fabric->node_by_guid, node_guid(node));
    const struct node *twin = index == NONE ? NULL : &fabric->nodes.at[index];
    return twin && twin->type == node->type && twin->port_count == node->port_count ? twin : NULL;
}

const struct node *atlas_find_twin(const struct atlas *atlas, const struct node *node)
{
    return twin_in(&atlas->fabric, node);
}

/* The port of `fabric` for one of `other`, or NULL. */
static struct port *twin_port(const struct fabric *fabric, const struct fabric *other,
                              const struct port *port)
{
    const struct node *twin = twin_in(fabric, port_node(other, port));
    return twin ? node_port(fabric, twin, port->number) : NULL;
}

static void copy_node(struct fabric *fabric, const struct fabric *other, const struct node *node,
                      bool with_links)
{
    uint32_t index = fabric_add_node(fabric, &node->info);
    struct node *twin = &fabric->nodes.at[index];
    memcpy(twin->description, node->description, sizeof twin->description);
    twin->mapped_name = node->mapped_name;
    for (unsigned number = 0; number <= node->port_count; number++) {
        struct port *port = node_port(fabric, twin, number);
        *port = *node_port(other, node, number);
        port->node = index;
        port->peer = with_links ? port->peer : NONE;
    }
}

static bool is_recent(const struct atlas *atlas, const struct port_record *record)
{
    return record && atlas->now - record->linked_at <= atlas->options.forget;
}

/* A link is remembered until one of its ends has another, or for too long has had none. */
static bool is_missed(const struct atlas *atlas, const struct atlas *old, const struct port *port)
{
    if (port->peer == NONE || !is_recent(atlas, atlas_record(old, port)))
        return false;
    const struct port *ends[] = {port, port_peer(&old->fabric, port)};
    for (size_t i = 0; i < COUNT_OF(ends); i++) {
        const struct port *now = twin_port(&atlas->fabric, &old->fabric, ends[i]);
        if (now && now->peer != NONE)
            return false;
    }
    return true;
}

static void add_what_is_gone(struct atlas *atlas, const struct atlas *old)
{
    struct fabric *fabric = &atlas->fabric;
    FOR_EACH (node, old->fabric.nodes) {
        if (guid_map_get(&fabric->node_by_guid, node_guid(node)) != NONE ||
            fabric->nodes.count == FABRIC_MAX_NODES ||
            (node_is_switch(node) && fabric->switches.count == FABRIC_MAX_SWITCHES))
            continue;
        bool is_kept = false;
        FOR_PORTS (port, &old->fabric, node)
            is_kept = is_kept || is_missed(atlas, old, port);
        if (is_kept)
            copy_node(fabric, &old->fabric, node, false);
    }
    FOR_EACH (node, old->fabric.nodes) {
        const struct node *twin = twin_in(fabric, node);
        for (unsigned number = 1; twin && number <= node->port_count; number++) {
            const struct port *was = node_port(&old->fabric, node, number);
            struct port *port = node_port(fabric, twin, number), *peer;
            if (port->peer != NONE || !is_missed(atlas, old, was) ||
                !(peer = twin_port(fabric, &old->fabric, port_peer(&old->fabric, was))))
                continue;
            fabric_connect(fabric, port_index(fabric, port), port_index(fabric, peer));
            port->width = peer->width = was->width;
            port->speed = peer->speed = was->speed;
        }
    }
}

/* An adapter's port tells nothing once its link has gone: what the scan holds of it is old. */
static bool tells_state(const struct scan *scan, const struct port *port, uint32_t index)
{
    return index < scan->ports.count && port->has_info &&
           !port_is_end(&scan->fabric, &scan->fabric.ports.at[index]);
}

static enum link_condition condition_of_link(const struct atlas *atlas, const struct scan *scan,
                                             uint32_t index)
{
    const struct port *port = &atlas->fabric.ports.at[index];
    if (index < scan->ports.count && scan->fabric.ports.at[index].peer != NONE)
        return link_is_active(&atlas->fabric, port) ? LINK_UP : LINK_INACTIVE;
    if (port->peer == NONE)
        return LINK_DOWN;
    const struct port *peer = port_peer(&atlas->fabric, port);
    const struct port *witness = tells_state(scan, port, index)        ? port
                                 : tells_state(scan, peer, port->peer) ? peer
                                                                       : NULL;
    if (!witness)
        return LINK_UNKNOWN;
    return port_is_active(witness)                            ? LINK_UP
           : port_info_port_state(&witness->info) > PORT_DOWN ? LINK_INACTIVE
                                                              : LINK_DOWN;
}

static enum node_condition condition_of_node(const struct atlas *atlas, const struct scan *scan,
                                             const struct node *node)
{
    bool is_scanned = node->first_port < scan->ports.count;
    FOR_PORTS (port, &atlas->fabric, node) {
        if (port->peer == NONE)
            continue;
        uint32_t index = port_index(&atlas->fabric, port);
        if (is_scanned ? port_is_silent(scan, &scan->fabric.ports.at[index])
                       : condition_of_link(atlas, scan, index) < LINK_DOWN)
            return NODE_SILENT;
    }
    return is_scanned ? NODE_ANSWERS : NODE_GONE;
}

static struct port_record *new_record(void)
{
    struct port_record *record = NEW(struct port_record);
    record->condition = LINK_DOWN;
    memset(record->history, 0xff, sizeof record->history);
    return record;
}

/* Moves the node's records over from the old atlas, and tells what has changed. */
static void follow_node(struct atlas *atlas, struct atlas *old, const struct scan *scan,
                        const struct node *node)
{
    const struct fabric *fabric = &atlas->fabric;
    const struct node *was = twin_in(&old->fabric, node);
    if (old->round)
        tell_node_changes(atlas, node, old, was);
    FOR_PORTS (port, fabric, node) {
        uint32_t index = port_index(fabric, port);
        const struct port *old_port = was ? node_port(&old->fabric, was, port->number) : NULL;
        struct port_record *record = old_port ? atlas_record(old, old_port) : NULL;
        if (port->peer == NONE && !is_recent(atlas, record))
            continue;
        if (record)
            old->records[port_index(&old->fabric, old_port)] = NULL;
        else
            record = new_record();
        atlas->records[index] = record;
        enum link_condition before = record->condition;
        record->condition = (uint8_t)condition_of_link(atlas, scan, index);
        if (record->condition < LINK_DOWN)
            record->linked_at = atlas->now;
        if (index < scan->ports.count && scan->fabric.ports.at[index].peer != NONE)
            record->best = link_best_rate(fabric, port);
        if (old->round && port_leads_link(fabric, port))
            tell_link_changes(atlas, port, old, old_port, before);
    }
}

static uint64_t fingerprint(const struct fabric *fabric)
{
    uint64_t hash = 0;
    FOR_EACH (node, fabric->nodes) {
        hash =
            hash64(hash ^ node_guid(node)) + hash_text(node_title(node), strlen(node_title(node)));
        FOR_PORTS (port, fabric, node)
            hash = hash64(hash + port->peer);
    }
    return hash;
}

void atlas_follow(struct atlas *atlas, const struct scan *scan, uint64_t now, double time)
{
    struct atlas old = *atlas;
    struct fabric *fabric = &atlas->fabric;
    atlas->now = now;
    atlas->times[++atlas->round % HISTORY_ROUNDS] = time;
    *fabric = FABRIC_EMPTY;
    ARRAY_RESERVE(fabric->nodes, scan->fabric.nodes.count);
    ARRAY_RESERVE(fabric->ports, scan->fabric.ports.count);
    FOR_EACH (node, scan->fabric.nodes)
        copy_node(fabric, &scan->fabric, node, true);
    atlas->scanned_ports = fabric->ports.count;
    add_what_is_gone(atlas, &old);

    atlas->records = NEW_ARRAY(struct port_record *, fabric->ports.count);
    atlas->conditions = NEW_ARRAY(uint8_t, fabric->nodes.count);
    for (uint32_t node = 0; node < fabric->nodes.count; node++)
        atlas->conditions[node] = (uint8_t)condition_of_node(atlas, scan, &fabric->nodes.at[node]);
    FOR_EACH (node, fabric->nodes)
        follow_node(atlas, &old, scan, node);
    free_map(&old);

    atlas->topology = fingerprint(fabric);
    if (!atlas->levels || atlas->topology != old.topology) {
        free(atlas->levels);
        atlas->levels = tiers_find(fabric);
    }
}

void atlas_take_findings(struct atlas *atlas, struct findings *findings)
{
    free_findings(atlas);
    findings_sort(findings);
    atlas->findings = *findings;
    *findings = (struct findings){0};
    atlas->first_finding = NEW_ARRAY(uint32_t, atlas->fabric.ports.count);
    atlas->next_finding = NEW_ARRAY(uint32_t, atlas->findings.list.count);
    memset(atlas->first_finding, 0xff, atlas->fabric.ports.count * sizeof(uint32_t));
    for (uint32_t index = atlas->findings.list.count; index-- > 0;) {
        uint32_t port = atlas->findings.list.at[index].port;
        if (port == NONE)
            continue;
        atlas->next_finding[index] = atlas->first_finding[port];
        atlas->first_finding[port] = index;
    }
}

void atlas_add_event(struct atlas *atlas, const char *severity, const struct port *port,
                     const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    struct fabric_event *event = &atlas->events[atlas->event_count % EVENTS_KEPT];
    free(event->text);
    *event = (struct fabric_event){
        .serial = ++atlas->event_count,
        .time = atlas_time(atlas),
        .severity = severity,
        .guid = node_guid(port_node(&atlas->fabric, port)),
        .port = port->number,
        .text = text.bytes,
    };
}
