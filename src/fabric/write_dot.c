#include <inttypes.h>

#include "fabric/names.h"
#include "fabric/write.h"

/* Graphviz reads backslash escapes and HTML entities in a label. */
static void add_label(struct buffer *text, const char *title)
{
    struct buffer harmless = {0};
    buffer_add_harmless(&harmless, title, strlen(title));
    for (const char *at = buffer_string(&harmless); *at; at++) {
        if (*at == '"' || *at == '\\')
            buffer_add_char(text, '\\');
        buffer_add_char(text, *at);
        if (*at == '&')
            buffer_add_string(text, "amp;");
    }
    buffer_free(&harmless);
}

/* Hosts are level 0. */
static unsigned level_of(const struct node *node, const uint16_t *tiers)
{
    return node_is_switch(node) ? tiers[node->switch_index] : 0;
}

static void add_level(struct buffer *text, const struct fabric *fabric, const uint16_t *tiers,
                      unsigned level)
{
    buffer_printf(text, "  subgraph level%u {\n    rank=same;\n    node [shape=%s];\n", level,
                  level ? "box" : "ellipse");
    FOR_EACH (node, fabric->nodes) {
        if (level_of(node, tiers) != level || node_is_aggregator(node))
            continue;
        buffer_printf(text, "    n%016" PRIx64 " [label=\"", node_guid(node));
        add_label(text, node_title(node));
        buffer_add_string(text, "\"];\n");
    }
    buffer_add_string(text, "  }\n");
}

/* Each link is drawn from its upper end, which puts that end above. */
static bool draws_link(const struct fabric *fabric, const uint16_t *tiers, const struct port *port)
{
    const struct port *peer = port_peer(fabric, port);
    if (!peer || node_is_aggregator(port_node(fabric, peer)))
        return false;
    unsigned near = level_of(port_node(fabric, port), tiers);
    unsigned far = level_of(port_node(fabric, peer), tiers);
    return near > far || (near == far && port < peer);
}

static bool run_together(const struct fabric *fabric, const struct port *a, const struct port *b)
{
    return port_peer(fabric, a)->node == port_peer(fabric, b)->node && a->width == b->width &&
           a->speed == b->speed;
}

/* Equal links between two nodes are one edge, which the first of them draws. */
static void add_edge(struct buffer *text, const struct fabric *fabric, const uint16_t *tiers,
                     const struct port *port)
{
    const struct node *node = port_node(fabric, port);
    unsigned count = 0;
    FOR_PORTS (other, fabric, node) {
        if (!draws_link(fabric, tiers, other) || !run_together(fabric, port, other))
            continue;
        if (other < port)
            return;
        count++;
    }
    buffer_printf(text, "  n%016" PRIx64 " -- n%016" PRIx64 " [tooltip=\"%s\"", node_guid(node),
                  node_guid(port_node(fabric, port_peer(fabric, port))),
                  rate_name(port->width, port->speed).text);
    if (count > 1)
        buffer_printf(text, ", label=\"%u links\", penwidth=2", count);
    buffer_add_string(text, "];\n");
}

void write_dot(struct buffer *text, const struct fabric *fabric, const uint16_t *tiers)
{
    unsigned top = 0;
    for (uint32_t index = 0; index < fabric->switches.count; index++)
        top = tiers[index] > top ? tiers[index] : top;
    buffer_add_string(text, "graph fabric {\n  ranksep=2;\n  splines=line;\n");
    for (unsigned level = top + 1; level-- > 0;)
        add_level(text, fabric, tiers, level);
    FOR_EACH (port, fabric->ports)
        if (draws_link(fabric, tiers, port))
            add_edge(text, fabric, tiers, port);
    buffer_add_string(text, "}\n");
}
