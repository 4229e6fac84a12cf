#include "fabric/table_file.h"

#include <inttypes.h>

#include "base/buffer.h"
#include "fabric/lids.h"
#include "fabric/names.h"

static struct port *owner_of(const struct table_file *file, const struct fabric *fabric,
                             unsigned lid)
{
    uint32_t index =
        file->owners[lid] ? guid_map_get(&fabric->port_by_guid, file->owners[lid]) : NONE;
    return index == NONE ? NULL : &fabric->ports.at[index];
}

void table_file_lend_lids(const struct table_file *file, struct fabric *fabric)
{
    for (unsigned lid = 1; lid <= LID_MAX_UNICAST; lid++) {
        struct port *owner = owner_of(file, fabric, lid);
        if (owner && !owner->lid) {
            owner->lid = (uint16_t)lid;
            owner->lmc = 0;
        } else if (owner && owner->lmc < LMC_MAX && lid + 1U == owner->lid + (2U << owner->lmc)) {
            owner->lmc++;
        }
    }
}

/* By the fabric's LID: the file's LID that has its routes, or 0. For the caller to free. */
static uint16_t *match_lids(const struct table_file *file, const struct fabric *fabric)
{
    uint16_t *listed_as = NEW_ARRAY(uint16_t, LID_MAX_UNICAST + 1);
    uint16_t *first_listed = NEW_ARRAY(uint16_t, fabric->ports.count);
    for (uint16_t lid = LID_MAX_UNICAST; lid; lid--) {
        const struct port *owner = owner_of(file, fabric, lid);
        if (owner)
            first_listed[port_index(fabric, owner)] = lid;
    }
    FOR_EACH (port, fabric->ports) {
        unsigned first = first_listed[port_index(fabric, port)];
        for (unsigned lid = port->lid; port_has_lid(port, lid) && lid <= LID_MAX_UNICAST; lid++) {
            unsigned listed = first + lid - port->lid;
            if (!first)
                listed_as[lid] = (uint16_t)(file->owners[lid] ? 0 : lid);
            else if (listed <= LID_MAX_UNICAST && file->owners[listed] == port->guid)
                listed_as[lid] = (uint16_t)listed;
        }
    }
    free(first_listed);
    return listed_as;
}

static bool is_present(const struct fabric *fabric, uint32_t s)
{
    return node_port(fabric, fabric_switch(fabric, s), 0)->lid;
}

static bool fill_row(const struct table_file *file, const struct fabric *fabric, uint32_t s,
                     const uint16_t *listed_as, struct tables *tables, struct error *error)
{
    const struct node *node = fabric_switch(fabric, s);
    uint32_t index = guid_map_get(&file->by_guid, node_guid(node));
    uint8_t *row = memset(tables_row(tables, s), NO_ROUTE, tables_row_size(tables));
    if (!is_present(fabric, s))
        return true;
    if (index == NONE)
        return FAIL(error, ERROR_INPUT, "%s has no table", node_name(node).text);
    const struct listed_table *table = &file->switches.at[index];
    for (unsigned lid = 1; lid <= tables->top_lid; lid++) {
        if (listed_as[lid] && listed_as[lid] < table->ports.count)
            row[lid] = table->ports.at[listed_as[lid]];
        if (row[lid] != NO_ROUTE && row[lid] > node->port_count)
            return FAIL(error, ERROR_INPUT,
                        "%s has %u ports, and its table sends LID 0x%04x to port %u",
                        node_name(node).text, node->port_count, listed_as[lid], row[lid]);
    }
    return true;
}

bool table_file_apply(const struct table_file *file, const struct fabric *fabric,
                      struct tables *tables, struct error *error)
{
    uint16_t *listed_as = match_lids(file, fabric);
    tables_init(tables, fabric->switches.count, fabric_top_lid(fabric));
    bool fits = true;
    for (uint32_t s = 0; fits && s < fabric->switches.count; s++)
        fits = fill_row(file, fabric, s, listed_as, tables, error);
    FOR_EACH (table, file->switches)
        if (fits && guid_map_get(&fabric->node_by_guid, table->guid) == NONE)
            fits = FAIL(error, ERROR_INPUT, "it has no switch 0x%016" PRIx64, table->guid);
    free(listed_as);
    if (!fits) {
        error_prefix(error, "the tables do not fit this fabric");
        tables_free(tables);
    }
    return fits;
}

/* The same length for every LID, so that only the port needs filling in. */
#define ENTRY_FORMAT "0x%04x 000 # portguid 0x%016" PRIx64 "\n"
enum { ENTRY_LENGTH = 41, ENTRY_PORT_AT = 7 };

static void write_table(FILE *stream, const struct fabric *fabric, const struct tables *tables,
                        uint32_t s, char (*entries)[ENTRY_LENGTH + 1], struct buffer *text)
{
    const struct node *node = fabric_switch(fabric, s);
    const uint8_t *row = tables_row(tables, s);
    unsigned count = 0;
    text->length = 0;
    buffer_printf(text, "Unicast lids [0-%u] of switch Lid %u guid 0x%016" PRIx64 " ('",
                  tables->top_lid, node_port(fabric, node, 0)->lid, node_guid(node));
    buffer_add_harmless(text, node->description, strlen(node->description));
    buffer_add_string(text, "'):\n");
    for (unsigned lid = 1; lid <= tables->top_lid; lid++) {
        if (row[lid] == NO_ROUTE || !entries[lid][0])
            continue;
        buffer_add(text, entries[lid], ENTRY_LENGTH);
        char *digits = text->bytes + text->length - ENTRY_LENGTH + ENTRY_PORT_AT;
        digits[0] = (char)('0' + row[lid] / 100);
        digits[1] = (char)('0' + row[lid] / 10 % 10);
        digits[2] = (char)('0' + row[lid] % 10);
        count++;
    }
    buffer_printf(text, "%u lids dumped\n", count);
    fwrite(text->bytes, 1, text->length, stream);
}

void table_file_write(FILE *stream, const struct fabric *fabric, const struct tables *tables)
{
    char(*entries)[ENTRY_LENGTH + 1] = alloc_zeroed(tables->top_lid + 1U, sizeof *entries);
    FOR_EACH (port, fabric->ports)
        for (uint16_t lid = port->lid; port_has_lid(port, lid) && lid <= tables->top_lid; lid++)
            snprintf(entries[lid], sizeof *entries, ENTRY_FORMAT, lid, port->guid);
    struct buffer text = {0};
    for (uint32_t s = 0; s < tables->switch_count && !ferror(stream); s++)
        if (is_present(fabric, s))
            write_table(stream, fabric, tables, s, entries, &text);
    buffer_free(&text);
    free(entries);
}
