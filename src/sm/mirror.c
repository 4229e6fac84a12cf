#include "sm/mirror.h"

#include "base/clock.h"

static bool has_same_rows(const struct mirror *mirror, const struct fabric *fabric,
                          const struct tables *plan)
{
    if (!mirror->rows || mirror->tables.switch_count != plan->switch_count ||
        mirror->tables.block_count != plan->block_count)
        return false;
    for (uint32_t index = 0; index < plan->switch_count; index++)
        if (mirror->rows[index].guid != node_guid(fabric_switch(fabric, index)))
            return false;
    return true;
}

static void rearrange(struct mirror *mirror, const struct fabric *fabric, const struct tables *plan)
{
    struct mirror old = *mirror;
    tables_init(&mirror->tables, plan->switch_count, plan->top_lid);
    mirror->rows = NEW_ARRAY(struct mirror_row, plan->switch_count);
    mirror->known_blocks = NEW_ARRAY(uint32_t, plan->switch_count);
    for (uint32_t from = 0; from < old.tables.switch_count; from++) {
        uint32_t node = guid_map_get(&fabric->node_by_guid, old.rows[from].guid);
        uint32_t to = node == NONE ? NONE : fabric->nodes.at[node].switch_index;
        if (to == NONE)
            continue;
        mirror->rows[to] = old.rows[from];
        mirror->known_blocks[to] = (uint32_t)earlier(old.known_blocks[from], plan->block_count);
        /* What is cut off here is still in force, unless the top comes down first. */
        mirror->rows[to].is_read &= old.rows[from].top / LIDS_PER_BLOCK < old.tables.block_count;
        memcpy(tables_row(&mirror->tables, to), tables_row(&old.tables, from),
               (size_t)mirror->known_blocks[to] * LIDS_PER_BLOCK);
    }
    mirror_free(&old);
}

void mirror_align(struct mirror *mirror, const struct fabric *fabric, const struct tables *plan)
{
    if (!has_same_rows(mirror, fabric, plan))
        rearrange(mirror, fabric, plan);
    mirror->tables.top_lid = plan->top_lid;
    for (uint32_t index = 0; index < plan->switch_count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        struct mirror_row *row = &mirror->rows[index];
        if (row->is_read && row->top == switch_top(node))
            continue;
        /* A top of 0 forwards nothing, whatever lies in the table. */
        *row = (struct mirror_row){node_guid(node), switch_top(node), !switch_top(node)};
        mirror->known_blocks[index] = 0;
    }
}

void mirror_free(struct mirror *mirror)
{
    if (mirror->rows)
        tables_free(&mirror->tables);
    free(mirror->rows);
    free(mirror->known_blocks);
    *mirror = (struct mirror){0};
}
