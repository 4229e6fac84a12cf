#include "fabric/names.h"
#include "health/checks.h"

static void check_beyond(struct findings *findings, const struct scan *scan, uint32_t index)
{
    const struct fabric *fabric = &scan->fabric;
    const struct scan_port *state = &scan->ports.at[index];
    struct name name = port_name(fabric, &fabric->ports.at[index]);
    if (state->beyond == BEYOND_CLAIMED || state->beyond == BEYOND_DUPLICATE)
        findings_add(findings, FINDING_DUPLICATE_GUID, index,
                     "the node beyond %s has the same GUID as %s", name.text,
                     link_name(fabric, &fabric->ports.at[state->claim]).text);
    else if (state->beyond == BEYOND_INVALID)
        findings_add(
            findings, FINDING_SILENT_NODE, index,
            "the node beyond %s gives a NodeInfo with no GUID, or an impossible type or port",
            name.text);
    else
        findings_add(findings, FINDING_SILENT_NODE, index,
                     "%s has a link, but the node beyond it does not answer", name.text);
}

void check_reach(struct findings *findings, const struct scan *scan)
{
    const struct fabric *fabric = &scan->fabric;
    for (uint32_t index = 0; index < fabric->ports.count; index++) {
        const struct port *port = &fabric->ports.at[index];
        if (port->peer == NONE && scan->ports.at[index].beyond != BEYOND_KNOWN)
            check_beyond(findings, scan, index);
        else if (port->peer == NONE && index == fabric->origin && port->number != 0)
            findings_add(findings, FINDING_NO_LINK, index, "%s has no link",
                         port_name(fabric, port).text);
        else if (scan->ports.at[index].silent && (port->peer != NONE || port->number == 0))
            findings_add(findings, FINDING_SILENT_NODE, index, "%s has stopped answering",
                         link_name(fabric, port).text);
    }
}

/* A port that is not Active may well hold an old LID, which does no harm. */
static bool uses_lid(const struct fabric *fabric, const struct port *port)
{
    if (!port_is_end(fabric, port))
        return false;
    return port->number == 0 ? port->lid != 0 : port->peer != NONE && port_is_active(port);
}

void check_lids(struct findings *findings, const struct fabric *fabric)
{
    const struct port **owners = NEW_ARRAY(const struct port *, LID_PERMISSIVE + 1);
    FOR_EACH (port, fabric->ports) {
        if (!uses_lid(fabric, port))
            continue;
        if (!port->lid)
            findings_add(findings, FINDING_NOT_ACTIVE, port_index(fabric, port),
                         "%s is Active, but has no LID", link_name(fabric, port).text);
        bool told = false;
        for (unsigned lid = port->lid; port_has_lid(port, lid); lid++) {
            if (owners[lid] && !told)
                findings_add(findings, FINDING_DUPLICATE_LID, port_index(fabric, port),
                             "LID %u belongs to both %s and %s", lid,
                             link_name(fabric, owners[lid]).text, link_name(fabric, port).text);
            told |= owners[lid] != NULL;
            owners[lid] = port;
        }
    }
    free(owners);
}

void check_topology(struct findings *findings, const struct scan *scan)
{
    check_reach(findings, scan);
    check_links(findings, &scan->fabric);
    check_lids(findings, &scan->fabric);
    check_uplinks(findings, &scan->fabric);
}
