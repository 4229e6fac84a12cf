/* The phases that learn what the switches' tables hold, and write the difference. */
#include "fabric/names.h"
#include "sm/phases.h"

/* 4.096 us << 18, about a second: how long a packet may stay in a switch. */
enum { SWITCH_LIFETIME = 18 };

static unsigned top_of(const struct node *node)
{
    return switch_info_linear_fdb_top(&node->switch_info);
}

static bool is_planned(const struct fabric *fabric, const struct node *node)
{
    return node_port(fabric, node, 0)->lid != 0;
}

/* The switch's index in the tables that an earlier sweep wrote, if it still holds them. A switch
 * that has rebooted shows it by its top. */
static uint32_t installed_index(const struct sweep *installed, const struct node *node)
{
    if (!installed)
        return NONE;
    const struct fabric *then = &installed->scan.fabric;
    uint32_t found = guid_map_get(&then->node_by_guid, node_guid(node));
    uint32_t index = found == NONE ? NONE : then->nodes.at[found].switch_index;
    bool holds = index != NONE && installed->holds_plan[index] &&
                 top_of(node) == installed->routing.tables.top_lid;
    return holds ? index : NONE;
}

static bool can_borrow_installed(const struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    if (!sweep->installed ||
        sweep->installed->routing.tables.top_lid != sweep->routing.tables.top_lid ||
        sweep->installed->routing.tables.switch_count != fabric->switches.count)
        return false;
    for (uint32_t index = 0; index < fabric->switches.count; index++)
        if (installed_index(sweep->installed, fabric_switch(fabric, index)) != index)
            return false;
    return true;
}

static enum step read_block(void *context, uint32_t index, uint32_t block)
{
    struct sweep *sweep = context;
    const struct node *node = &sweep->scan.fabric.nodes.at[index];
    if (block >= sweep->held_blocks[node->switch_index])
        return STEP_END;
    pass_get(&sweep->pass, node->first_port, ATTR_LINEAR_TABLE, block);
    return STEP_NEXT;
}

static void take_block(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    const struct fabric *fabric = &sweep->scan.fabric;
    uint32_t index = port_node(fabric, &fabric->ports.at[answer->port])->switch_index;
    if (answer->data)
        memcpy(tables_block(&sweep->held, index, answer->modifier), answer->data, LIDS_PER_BLOCK);
    else
        sweep->held_blocks[index] = 0;
}

static const struct pass_ops read_ops = {.step = read_block, .answer = take_block};

bool read_tables(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    const struct tables *plan = &sweep->routing.tables;
    sweep->held_blocks = NEW_ARRAY(uint32_t, plan->switch_count);
    sweep->owns_held = !can_borrow_installed(sweep);
    if (sweep->owns_held)
        tables_init(&sweep->held, plan->switch_count, plan->top_lid);
    else
        sweep->held = sweep->installed->routing.tables;

    sweep_start_pass(sweep, &read_ops);
    for (uint32_t index = 0; index < plan->switch_count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        /* A top of 0 forwards nothing, whatever lies in the table. */
        if (!top_of(node) || !is_planned(fabric, node))
            continue;
        uint32_t blocks = (uint32_t)earlier(top_of(node) / LIDS_PER_BLOCK + 1, plan->block_count);
        uint32_t known = installed_index(sweep->installed, node);
        sweep->held_blocks[index] = blocks;
        if (known == NONE)
            pass_visit(&sweep->pass, fabric->switches.at[index]);
        else if (sweep->owns_held)
            memcpy(tables_row(&sweep->held, index),
                   tables_row(&sweep->installed->routing.tables, known),
                   (size_t)blocks * LIDS_PER_BLOCK);
    }
    return sweep->pass.queue.count > 0;
}

static bool block_differs(const struct sweep *sweep, uint32_t index, uint32_t block)
{
    return block >= sweep->held_blocks[index] ||
           memcmp(tables_block(&sweep->held, index, block),
                  tables_block(&sweep->routing.tables, index, block), LIDS_PER_BLOCK) != 0;
}

bool count_table_changes(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        if (!is_planned(fabric, node))
            continue;
        sweep->changes.switches += top_of(node) != sweep->routing.tables.top_lid;
        for (uint32_t block = 0; block < sweep->routing.tables.block_count; block++)
            sweep->changes.blocks += block_differs(sweep, index, block);
    }
    return false;
}

static void write_top(struct sweep *sweep, const struct node *node)
{
    struct switch_info info = node->switch_info;
    switch_info_prepare_set(&info);
    if (!top_of(node))
        switch_info_set_life_time_value(&info, SWITCH_LIFETIME);
    switch_info_set_linear_fdb_top(&info, sweep->routing.tables.top_lid);
    pass_set(&sweep->pass, node->first_port, ATTR_SWITCH_INFO, 0, &info, sizeof info);
    sweep->changes.switches++;
}

/* The top goes first, as a switch may refuse blocks above it. */
static enum step write_block(void *context, uint32_t index, uint32_t step)
{
    struct sweep *sweep = context;
    const struct node *node = &sweep->scan.fabric.nodes.at[index];
    const struct tables *plan = &sweep->routing.tables;
    if (step > plan->block_count || !sweep->holds_plan[node->switch_index])
        return STEP_END;
    if (step == 1 && pass_awaits(&sweep->pass, index))
        return STEP_WAIT;
    if (step == 0 && top_of(node) != plan->top_lid) {
        write_top(sweep, node);
    } else if (step > 0 && block_differs(sweep, node->switch_index, step - 1)) {
        pass_set(&sweep->pass, node->first_port, ATTR_LINEAR_TABLE, step - 1,
                 tables_block(plan, node->switch_index, step - 1), LIDS_PER_BLOCK);
        sweep->changes.blocks++;
    }
    return STEP_NEXT;
}

static void confirm_write(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    struct node *node = port_node(&sweep->scan.fabric, &sweep->scan.fabric.ports.at[answer->port]);
    bool confirmed = answer->data != NULL;
    if (confirmed && answer->attribute == ATTR_SWITCH_INFO) {
        node->switch_info = *(const struct switch_info *)answer->data;
        confirmed = top_of(node) == sweep->routing.tables.top_lid;
    } else if (confirmed) {
        confirmed = memcmp(answer->data, answer->sent, LIDS_PER_BLOCK) == 0;
    }
    if (!confirmed && sweep->holds_plan[node->switch_index] && answer->outcome <= OUTCOME_REFUSED)
        faults_add(&sweep->faults, "table_refused", true,
                   "%s did not take its forwarding table (status 0x%04x)", node_name(node).text,
                   (unsigned)answer->cause);
    sweep->holds_plan[node->switch_index] &= confirmed;
}

static const struct pass_ops write_ops = {.step = write_block, .answer = confirm_write};

bool write_tables(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    sweep->holds_plan = NEW_ARRAY(bool, fabric->switches.count);
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        sweep->holds_plan[index] =
            is_planned(fabric, node) && !sweep->scan.ports.at[node->first_port].silent;
    }
    sweep_start_pass(sweep, &write_ops);
    pass_visit_switches(&sweep->pass);
    return true;
}
