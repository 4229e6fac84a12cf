#include "scan/faults.h"

#include "base/buffer.h"
#include "fabric/names.h"

void faults_add(struct faults *faults, const char *kind, bool keeps_down, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    ARRAY_PUSH(faults->list, (struct fault){kind, text.bytes, keeps_down});
}

static void add_unlinked(struct faults *faults, const struct scan *scan, const struct port *port)
{
    const struct fabric *fabric = &scan->fabric;
    const struct scan_port *state = &scan->ports.at[port_index(fabric, port)];
    if (state->beyond == BEYOND_CLAIMED || state->beyond == BEYOND_DUPLICATE)
        faults_add(faults, "duplicate_guid", true,
                   "the node beyond %s is left down: it has the same GUID as %s",
                   port_name(fabric, port).text,
                   link_name(fabric, &fabric->ports.at[state->claim]).text);
    else if (state->beyond == BEYOND_INVALID)
        faults_add(faults, "invalid_node", true,
                   "the node beyond %s is left down: its NodeInfo has no GUID, or an impossible "
                   "type or port",
                   port_name(fabric, port).text);
    else if (state->beyond != BEYOND_KNOWN)
        faults_add(faults, "silent_node", true,
                   "%s has a link, but the node beyond it does not answer",
                   port_name(fabric, port).text);
    else if (port_index(fabric, port) == fabric->origin && port->number != 0)
        faults_add(faults, "no_link", true, "the local port %s has no link",
                   port_name(fabric, port).text);
}

static void add_odd_cable(struct faults *faults, const struct fabric *fabric,
                          const struct port *port)
{
    const struct port *peer = port_peer(fabric, port);
    if (port_is_end(fabric, port) && port_is_end(fabric, peer))
        faults_add(faults, "back_to_back", false,
                   "%s joins two adapters with no switch between them",
                   link_name(fabric, port).text);
    else if (peer->node == port->node)
        faults_add(faults, "looped_cable", false,
                   "%s is a cable looped into its own switch, and carries no route",
                   link_name(fabric, port).text);
}

void faults_add_from_scan(struct faults *faults, const struct scan *scan)
{
    FOR_EACH (port, scan->fabric.ports) {
        if (port->peer == NONE)
            add_unlinked(faults, scan, port);
        else if (port->peer > port_index(&scan->fabric, port))
            add_odd_cable(faults, &scan->fabric, port);
        if (scan->ports.at[port_index(&scan->fabric, port)].silent)
            faults_add(faults, "silent_node", false,
                       "%s does not answer; its links are Active, so its routes stay",
                       link_name(&scan->fabric, port).text);
    }
}

bool faults_keep_down(const struct faults *faults)
{
    FOR_EACH (fault, faults->list)
        if (fault->keeps_down)
            return true;
    return false;
}

void faults_out(struct out *out, const struct faults *faults)
{
    out_table(out, "faults");
    FOR_EACH (fault, faults->list) {
        out_object(out, NULL);
        out_string(out, "kind", fault->kind);
        out_bool(out, "keeps_down", fault->keeps_down);
        out_string(out, "message", fault->text);
        out_end(out);
    }
    out_end(out);
}

void faults_free(struct faults *faults)
{
    FOR_EACH (fault, faults->list)
        free(fault->text);
    ARRAY_FREE(faults->list);
}
