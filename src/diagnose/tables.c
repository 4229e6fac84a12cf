#include "diagnose/tables.h"

#include "diagnose/reads.h"
#include "fabric/names.h"

struct reading {
    const struct fabric *fabric;
    struct tables *tables;
    bool *unread;
    struct findings *findings;
};

static void take_block(void *context, const struct answer *answer)
{
    const struct reading *reading = context;
    const struct fabric *fabric = reading->fabric;
    const struct node *node = port_node(fabric, &fabric->ports.at[answer->port]);
    if (answer->data)
        memcpy(tables_block(reading->tables, node->switch_index, answer->modifier), answer->data,
               LIDS_PER_BLOCK);
    else if (answer->outcome == OUTCOME_REFUSED && !reading->unread[node->switch_index])
        findings_add(reading->findings, FINDING_UNCHECKED, answer->port,
                     "the routes of %s: it refuses to show block %u of its table",
                     node_name(node).text, answer->modifier);
    reading->unread[node->switch_index] |= !answer->data;
}

static unsigned top_of(const struct node *node, const struct tables *tables)
{
    return (unsigned)earlier(switch_info_linear_fdb_top(&node->switch_info), tables->top_lid);
}

void read_switch_tables(struct tables *tables, bool *unread, struct query *query,
                        struct findings *findings)
{
    struct scan *scan = &query->scan;
    const struct fabric *fabric = &scan->fabric;
    tables_init(tables, fabric->switches.count, fabric_top_lid(fabric));
    bool *in_use = NEW_ARRAY(bool, tables->block_count);
    FOR_EACH (port, fabric->ports)
        for (unsigned lid = port->lid; port_has_lid(port, lid) && lid <= tables->top_lid; lid++)
            in_use[lid / LIDS_PER_BLOCK] = true;

    struct reads reads = {0};
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        unsigned top = top_of(node, tables);
        memset(tables_row(tables, index), NO_ROUTE, tables_row_size(tables));
        for (uint32_t block = 0; top && block <= top / LIDS_PER_BLOCK; block++)
            if (in_use[block])
                reads_add(&reads, node->first_port, block);
    }
    reads_run(&reads, query, ATTR_LINEAR_TABLE, take_block,
              &(struct reading){fabric, tables, unread, findings});
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        unread[index] |= scan->ports.at[node->first_port].silent;
        size_t kept = unread[index] ? 0 : top_of(node, tables) + 1;
        memset(tables_row(tables, index) + kept, NO_ROUTE, tables_row_size(tables) - kept);
    }
    free(in_use);
}
