#include "fabric/tables.h"

void tables_init(struct tables *tables, uint32_t switch_count, uint16_t top_lid)
{
    *tables = (struct tables){
        .switch_count = switch_count,
        .block_count = top_lid / LIDS_PER_BLOCK + 1U,
        .top_lid = top_lid,
    };
    tables->ports = alloc_pages(switch_count * tables_row_size(tables));
}

void tables_free(struct tables *tables)
{
    free_pages(tables->ports, tables->switch_count * tables_row_size(tables));
    *tables = (struct tables){0};
}

uint16_t fabric_top_lid(const struct fabric *fabric)
{
    unsigned top = 0;
    FOR_EACH (port, fabric->ports) {
        unsigned last = port->lid + (1U << port->lmc) - 1;
        if (port->lid && last <= LID_MAX_UNICAST && last > top)
            top = last;
    }
    return (uint16_t)top;
}
