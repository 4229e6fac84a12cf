#include <inttypes.h>

#include "fabric/label.h"
#include "fabric/write.h"

/* The stock program shows 63 bytes of a description, and a blank for all but printable ASCII. */
static void add_description(struct buffer *text, const struct node *node)
{
    size_t start = text->length;
    buffer_add(text, node->description, strnlen(node->description, DESCRIPTION_SIZE - 1));
    for (char *at = text->bytes + start; *at; at++)
        if (*at < ' ' || *at > '~')
            *at = ' ';
}

static void add_title(struct buffer *text, const struct node *node)
{
    if (node->mapped_name)
        buffer_add_harmless(text, node->mapped_name, strlen(node->mapped_name));
    else
        add_description(text, node);
}

static void add_rate(struct buffer *text, const struct port *port, const char *gap)
{
    if (link_lanes(port->width))
        buffer_printf(text, "%ux", link_lanes(port->width));
    else
        buffer_add_string(text, "??");
    buffer_add_string(text, gap);
    buffer_add_string(text, port->speed ? link_speed_name(port->speed) : "???");
}

static void add_heading(struct buffer *text, const struct fabric *fabric, const struct node *node)
{
    const struct node_words *words = node_words(node->type);
    const struct port *own = node_port(fabric, node, 0);
    buffer_printf(text, "\nvendid=0x%x\ndevid=0x%x\n", (unsigned)node_info_vendor_id(&node->info),
                  (unsigned)node_info_device_id(&node->info));
    if (node_info_system_image_guid(&node->info))
        buffer_printf(text, "sysimgguid=0x%" PRIx64 "\n", node_info_system_image_guid(&node->info));
    buffer_printf(text, "%s=0x%" PRIx64, words->guid_key, node_guid(node));
    if (node_is_switch(node))
        buffer_printf(text, "(%" PRIx64 ")", own->guid);
    buffer_printf(text, "\n%s\t%u \"%c-%016" PRIx64 "\"\t\t# \"", words->record, node->port_count,
                  words->letter, node_guid(node));
    if (node_is_switch(node)) {
        add_title(text, node);
        buffer_printf(text, "\" %s port 0 lid %u lmc %u\n",
                      switch_info_enhanced_port0(&node->switch_info) ? "enhanced" : "base",
                      own->lid, own->lmc);
    } else {
        add_description(text, node); /* the one place where the stock program ignores the map */
        buffer_add_string(text, "\"\n");
    }
}

static void add_link(struct buffer *text, const struct fabric *fabric, const struct port *port)
{
    const struct port *peer = port_peer(fabric, port);
    const struct node *far = port_node(fabric, peer);
    bool is_end = port_is_end(fabric, port);
    buffer_printf(text, "[%u]", port->number);
    if (is_end)
        buffer_printf(text, "(%" PRIx64 ") ", port->guid);
    buffer_printf(text, "\t\"%c-%016" PRIx64 "\"[%u]", node_words(far->type)->letter,
                  node_guid(far), peer->number);
    if (!node_is_switch(far))
        buffer_printf(text, "%s(%" PRIx64 ") ", is_end ? " " : "", peer->guid);
    buffer_add_string(text, "\t\t# ");
    if (is_end)
        buffer_printf(text, "lid %u lmc %u ", port->lid, port->lmc);
    buffer_add_char(text, '"');
    add_title(text, far);
    buffer_printf(text, "\" lid %u ", port_end(fabric, peer)->lid);
    add_rate(text, port, "");
    buffer_add_char(text, '\n');
}

void write_topology(struct buffer *text, const struct fabric *fabric)
{
    static const uint8_t order[] = {NODE_SWITCH, NODE_ADAPTER, NODE_ROUTER};
    for (size_t i = 0; i < COUNT_OF(order); i++) {
        FOR_EACH (node, fabric->nodes) {
            if (node->type != order[i])
                continue;
            add_heading(text, fabric, node);
            FOR_PORTS (port, fabric, node)
                if (port->peer != NONE)
                    add_link(text, fabric, port);
        }
    }
}

static void add_list_end(struct buffer *text, const struct fabric *fabric, const struct port *port)
{
    const struct port *end = port_end(fabric, port);
    buffer_printf(text, "%s %5u %2u 0x%016" PRIx64 " ",
                  node_words(port_node(fabric, port)->type)->column, end->lid, port->number,
                  end->guid);
}

static void add_list_line(struct buffer *text, const struct fabric *fabric, const struct port *port)
{
    const struct port *peer = port_peer(fabric, port);
    add_list_end(text, fabric, port);
    add_rate(text, port, " ");
    if (peer) {
        buffer_add_string(text, " - ");
        add_list_end(text, fabric, peer);
        buffer_add_string(text, "( '");
    } else {
        buffer_printf(text, "%36s'", "");
    }
    add_title(text, port_node(fabric, port));
    if (peer) {
        buffer_add_string(text, "' - '");
        add_title(text, port_node(fabric, peer));
    }
    buffer_add_string(text, peer ? "' )\n" : "'\n");
}

void write_port_list(struct buffer *text, const struct fabric *fabric)
{
    FOR_EACH (node, fabric->nodes) {
        for (unsigned number = node->port_count; number >= 1; number--) {
            const struct port *port = node_port(fabric, node, number);
            if (node_is_switch(node) || port->peer != NONE ||
                port_index(fabric, port) == fabric->origin)
                add_list_line(text, fabric, port);
        }
    }
}
