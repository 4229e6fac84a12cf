#include "fabric/subnets.h"

#include "base/buffer.h"
#include "fabric/build.h"
#include "fabric/names.h"

enum { MAX_LISTED = 4 };

/* Adapters do not forward, so a subnet is a set of end ports, and not of nodes. */
struct survey {
    const struct fabric *fabric;
    bool *seen;      /* by port index */
    uint32_t *queue; /* end ports */
};

struct subnet_size {
    uint32_t switches;
    uint32_t host_ports;
};

static struct subnet_size explore(struct survey *survey, uint32_t start)
{
    const struct fabric *fabric = survey->fabric;
    struct subnet_size size = {0};
    uint32_t count = 0;
    survey->queue[count++] = start;
    survey->seen[start] = true;
    for (uint32_t next = 0; next < count; next++) {
        const struct port *end = &fabric->ports.at[survey->queue[next]];
        const struct node *node = port_node(fabric, end);
        bool forwards = node_is_switch(node);
        size.switches += forwards;
        size.host_ports += !forwards;
        for (const struct port *port = end; port <= end + (forwards ? node->port_count : 0);
             port++) {
            if (port->peer == NONE)
                continue;
            uint32_t far = port_index(fabric, port_end(fabric, port_peer(fabric, port)));
            if (!survey->seen[far]) {
                survey->seen[far] = true;
                survey->queue[count++] = far;
            }
        }
    }
    return size;
}

static void add_size(struct buffer *text, struct subnet_size size)
{
    buffer_printf(text, "%u switch%s and %u host port%s", size.switches,
                  size.switches == 1 ? "" : "es", size.host_ports, size.host_ports == 1 ? "" : "s");
}

static bool has_link(const struct fabric *fabric, const struct node *node)
{
    for (unsigned number = 1; number <= node->port_count; number++)
        if (node_port(fabric, node, number)->peer != NONE)
            return true;
    return false;
}

/* A spare port is no subnet, but an adapter with no link at all is left out of the fabric. */
static bool starts_subnet(const struct fabric *fabric, const struct port *port)
{
    return port_is_end(fabric, port) &&
           (port->number == 0 || port->peer != NONE ||
            (port->number == 1 && !has_link(fabric, port_node(fabric, port))));
}

void subnets_note(const struct fabric *fabric, const char *source, const struct load_notes *notes)
{
    struct survey survey = {fabric, NEW_ARRAY(bool, fabric->ports.count),
                            NEW_ARRAY(uint32_t, fabric->ports.count)};
    struct buffer sizes = {0};
    add_size(&sizes, explore(&survey, fabric->origin));

    unsigned others = 0;
    struct subnet_size unlisted = {0};
    for (uint32_t index = 0; index < fabric->ports.count; index++) {
        const struct port *port = &fabric->ports.at[index];
        if (survey.seen[index] || !starts_subnet(fabric, port))
            continue;
        struct subnet_size size = explore(&survey, index);
        if (++others > MAX_LISTED) {
            unlisted.switches += size.switches;
            unlisted.host_ports += size.host_ports;
            continue;
        }
        buffer_printf(&sizes, "%s that of %s, with ", others == 1 ? ". Not in use:" : ";",
                      port_name(fabric, port).text);
        add_size(&sizes, size);
    }
    if (others > MAX_LISTED) {
        buffer_printf(&sizes, "; and %u more, with ", others - MAX_LISTED);
        add_size(&sizes, unlisted);
    }
    if (others)
        build_note(notes, "%s holds %u separate subnets. In use: that of %s, with %s", source,
                   others + 1, port_name(fabric, &fabric->ports.at[fabric->origin]).text,
                   buffer_string(&sizes));
    buffer_free(&sizes);
    free(survey.seen);
    free(survey.queue);
}
