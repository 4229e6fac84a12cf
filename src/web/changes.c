#include "web/changes.h"

#include "fabric/names.h"

static enum node_condition condition_of(const struct atlas *atlas, const struct node *node)
{
    return atlas->conditions[node - atlas->fabric.nodes.at];
}

/* A host that comes or goes is told of by its link. */
static void tell_condition(struct atlas *atlas, const struct node *node, enum node_condition before)
{
    const struct port *place = node_port(&atlas->fabric, node, 0);
    enum node_condition now = condition_of(atlas, node);
    if (now == before)
        return;
    if (now == NODE_SILENT)
        atlas_add_event(atlas, "error", place, "%s does not answer", node_name(node).text);
    else if (now == NODE_ANSWERS && before == NODE_SILENT)
        atlas_add_event(atlas, "good", place, "%s answers again", node_name(node).text);
    else if (node_is_switch(node) && now == NODE_GONE)
        atlas_add_event(atlas, "error", place, "%s has gone", node_name(node).text);
    else if (node_is_switch(node))
        atlas_add_event(atlas, "good", place, "%s has joined", node_name(node).text);
}

void tell_node_changes(struct atlas *atlas, const struct node *node, const struct atlas *old,
                       const struct node *was)
{
    const struct fabric *fabric = &atlas->fabric;
    tell_condition(atlas, node, was ? condition_of(old, was) : NODE_GONE);
    if (!was)
        return;
    if (strcmp(node_title(node), node_title(was)) != 0)
        atlas_add_event(atlas, "note", node_port(fabric, node, 0), "%s was called \"%s\"",
                        node_name(node).text, node_title(was));
    for (unsigned number = 0; number <= node->port_count; number++) {
        const struct port *port = node_port(fabric, node, number);
        unsigned lid = node_port(&old->fabric, was, number)->lid;
        if (lid && port->lid && port->lid != lid)
            atlas_add_event(atlas, "note", port, "%s has LID %u, in place of %u",
                            port_name(fabric, port).text, port->lid, lid);
    }
}

static bool has_same_peer(const struct fabric *fabric, const struct port *port,
                          const struct fabric *old, const struct port *was)
{
    const struct port *peer = port_peer(fabric, port), *old_peer = port_peer(old, was);
    return old_peer && old_peer->number == peer->number &&
           node_guid(port_node(old, old_peer)) == node_guid(port_node(fabric, peer));
}

static bool leads_to_gone_switch(const struct atlas *atlas, const struct port *port)
{
    const struct node *ends[] = {port_node(&atlas->fabric, port),
                                 port_node(&atlas->fabric, port_peer(&atlas->fabric, port))};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        if (node_is_switch(ends[i]) && condition_of(atlas, ends[i]) == NODE_GONE)
            return true;
    return false;
}

void tell_link_changes(struct atlas *atlas, const struct port *port, const struct atlas *old,
                       const struct port *was, enum link_condition before)
{
    const struct fabric *fabric = &atlas->fabric;
    enum link_condition now = atlas_record(atlas, port)->condition;
    if (!was || !has_same_peer(fabric, port, &old->fabric, was))
        atlas_add_event(atlas, "note", port, "%s is a new link", link_name(fabric, port).text);
    else if (now == LINK_DOWN && before < LINK_DOWN && !leads_to_gone_switch(atlas, port))
        atlas_add_event(atlas, "error", port, "%s went down", link_name(fabric, port).text);
    else if (now == LINK_INACTIVE && before == LINK_UP)
        atlas_add_event(atlas, "error", port, "%s is no longer Active",
                        link_name(fabric, port).text);
    else if (now == LINK_UP && (before == LINK_DOWN || before == LINK_INACTIVE))
        atlas_add_event(atlas, "good", port, "%s is up, at %s", link_name(fabric, port).text,
                        rate_name(port->width, port->speed).text);
    else if (now == LINK_UP && (port->width != was->width || port->speed != was->speed))
        atlas_add_event(atlas, "warning", port, "%s went from %s to %s",
                        link_name(fabric, port).text, rate_name(was->width, was->speed).text,
                        rate_name(port->width, port->speed).text);
}
