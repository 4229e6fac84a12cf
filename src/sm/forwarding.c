/* The phases that learn what the switches' tables hold, and write the difference wave by wave. */
#include "fabric/names.h"
#include "sm/multicast_writer.h"
#include "sm/phases.h"

/* As 4.096 us << n. Past 19 a packet may stay in a switch forever. */
enum { LONGEST_LIFETIME = 20 };

static bool is_planned(const struct fabric *fabric, const struct node *node)
{
    return node_port(fabric, node, 0)->lid != 0;
}

static struct node *switch_asked(const struct sweep *sweep, const struct answer *answer)
{
    return port_node(&sweep->scan.fabric, &sweep->scan.fabric.ports.at[answer->port]);
}

static uint32_t blocks_in_force(const struct sweep *sweep, const struct node *node)
{
    return (uint32_t)earlier(switch_top(node) / LIDS_PER_BLOCK + 1,
                             sweep->routing.tables.block_count);
}

static enum step read_block(void *context, uint32_t index, uint32_t block)
{
    struct sweep *sweep = context;
    const struct node *node = &sweep->scan.fabric.nodes.at[index];
    if (block >= blocks_in_force(sweep, node))
        return STEP_END;
    pass_get(&sweep->pass, node->first_port, ATTR_LINEAR_TABLE, block);
    return STEP_NEXT;
}

static void take_block(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    struct mirror *mirror = &sweep->context->mirror;
    const struct node *node = switch_asked(sweep, answer);
    uint32_t index = node->switch_index;
    if (!answer->data)
        return;
    memcpy(tables_block(&mirror->tables, index, answer->modifier), answer->data, LIDS_PER_BLOCK);
    if (++sweep->cursors[index] == blocks_in_force(sweep, node)) {
        mirror->known_blocks[index] = sweep->cursors[index];
        mirror->rows[index].is_read = true;
    }
}

bool read_tables(struct sweep *sweep)
{
    static const struct pass_ops ops = {.step = read_block, .answer = take_block};
    const struct fabric *fabric = &sweep->scan.fabric;
    struct mirror *mirror = &sweep->context->mirror;
    mirror_align(mirror, fabric, &sweep->routing.tables);
    sweep->cursors = NEW_ARRAY(uint32_t, fabric->switches.count);
    sweep_start_pass(sweep, &ops);
    for (uint32_t index = 0; index < fabric->switches.count; index++)
        if (!mirror->rows[index].is_read && is_planned(fabric, fabric_switch(fabric, index)))
            pass_visit(&sweep->pass, fabric->switches.at[index]);
    return sweep->pass.queue.count > 0;
}

bool count_table_changes(struct sweep *sweep)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        sweep->changes.switches +=
            is_planned(fabric, node) && switch_top(node) != sweep->routing.tables.top_lid;
    }
    for (uint32_t i = 0; i < sweep->transition.write_count; i++)
        sweep->changes.blocks +=
            is_planned(fabric, fabric_switch(fabric, sweep->transition.writes[i].switch_index));
    return false;
}

/* A later wave may rely on the write, so none is sent, and another sweep plans from here. */
static void fail_switch(struct sweep *sweep, const struct node *node)
{
    sweep->holds_plan[node->switch_index] = false;
    sweep->write_failed = sweep->repeat = true;
}

static void confirm_write(void *context, const struct answer *answer)
{
    struct sweep *sweep = context;
    struct mirror *mirror = &sweep->context->mirror;
    struct node *node = switch_asked(sweep, answer);
    uint32_t index = node->switch_index;
    bool confirmed = false;
    if (answer->data && answer->attribute == ATTR_SWITCH_INFO) {
        node->switch_info = *(const struct switch_info *)answer->data;
        mirror->rows[index].top = switch_top(node);
        confirmed = switch_top(node) == sweep->routing.tables.top_lid;
    } else if (answer->data) {
        memcpy(tables_block(&mirror->tables, index, answer->modifier), answer->data,
               LIDS_PER_BLOCK);
        confirmed = memcmp(answer->data, answer->sent, LIDS_PER_BLOCK) == 0;
    }
    if (confirmed || !sweep->holds_plan[index])
        return;

    fail_switch(sweep, node);
    struct scan_port *state = &sweep->scan.ports.at[node->first_port];
    sweep->scan.nodes.at[sweep->scan.fabric.switches.at[index]].unwritable = true;
    if (answer->outcome <= OUTCOME_REFUSED) {
        faults_add(&sweep->faults, "table_refused", true,
                   "%s did not take its forwarding table (status 0x%04x)", node_name(node).text,
                   (unsigned)answer->cause);
        /* The next sweep then routes around it. */
        state->silent = state->silent_in_scan = true;
    }
}

/* False if the switch cannot be written to. */
static bool may_write(struct sweep *sweep, uint32_t index)
{
    const struct node *node = &sweep->scan.fabric.nodes.at[index];
    const struct scan_port *state = &sweep->scan.ports.at[node->first_port];
    if (state->silent && sweep->holds_plan[node->switch_index]) {
        fail_switch(sweep, node);
        sweep->scan.nodes.at[index].unwritable |= state->silent_in_scan;
    }
    return sweep->holds_plan[node->switch_index];
}

/* The mirror cannot follow a switch through writes that may go unconfirmed, so it vouches for none
 * until they are over. */
static void send_write(struct sweep *sweep, const struct node *node, unsigned attribute,
                       uint32_t block, const void *data, size_t size)
{
    sweep->context->mirror.rows[node->switch_index].is_read = false;
    pass_set(&sweep->pass, node->first_port, attribute, block, data, size);
}

/* False if the switch needs no Set. */
static bool plan_switch_info(const struct sweep *sweep, const struct node *node,
                             struct switch_info *info)
{
    const struct setting *lifetime = &sweep->policy->config.packet_life_time;
    *info = node->switch_info;
    switch_info_prepare_set(info);
    struct switch_info found = *info;
    if (!switch_top(node) || lifetime->given)
        switch_info_set_life_time_value(info, lifetime->number);
    if (!switch_top(node))
        multicast_plan_top(sweep, node, info);
    switch_info_set_linear_fdb_top(info, sweep->routing.tables.top_lid);
    return memcmp(info, &found, sizeof found) != 0;
}

static enum step write_top(void *context, uint32_t index, uint32_t step)
{
    (void)step;
    struct sweep *sweep = context;
    const struct node *node = &sweep->scan.fabric.nodes.at[index];
    struct switch_info info;
    if (!plan_switch_info(sweep, node, &info) || !may_write(sweep, index))
        return STEP_END;
    send_write(sweep, node, ATTR_SWITCH_INFO, 0, &info, sizeof info);
    sweep->changes.switches++;
    return STEP_END;
}

/* The tops go first, as a switch may refuse blocks above its own. */
bool write_tops(struct sweep *sweep)
{
    static const struct pass_ops ops = {.step = write_top, .answer = confirm_write};
    const struct fabric *fabric = &sweep->scan.fabric;
    sweep->holds_plan = NEW_ARRAY(bool, fabric->switches.count);
    for (uint32_t index = 0; index < fabric->switches.count; index++)
        sweep->holds_plan[index] = is_planned(fabric, fabric_switch(fabric, index));
    sweep_start_pass(sweep, &ops);
    pass_visit_switches(&sweep->pass);
    return true;
}

static enum step write_block(void *context, uint32_t index, uint32_t step)
{
    struct sweep *sweep = context;
    const struct node *node = &sweep->scan.fabric.nodes.at[index];
    uint32_t next = sweep->cursors[node->switch_index] + step;
    const struct block_write *write = sweep->batch + next;
    if (next >= sweep->batch_count || write->switch_index != node->switch_index ||
        !may_write(sweep, index))
        return STEP_END;
    send_write(sweep, node, ATTR_LINEAR_TABLE, write->block, write->ports, LIDS_PER_BLOCK);
    sweep->changes.blocks++;
    return STEP_NEXT;
}

static void start_batch(struct sweep *sweep, const struct block_write *writes, uint32_t count)
{
    static const struct pass_ops ops = {.step = write_block, .answer = confirm_write};
    sweep->batch = writes;
    sweep->batch_count = count;
    sweep_start_pass(sweep, &ops);
    for (uint32_t i = 0; i < count; i++) {
        if (i > 0 && writes[i].switch_index == writes[i - 1].switch_index)
            continue;
        sweep->cursors[writes[i].switch_index] = i;
        pass_visit(&sweep->pass, sweep->scan.fabric.switches.at[writes[i].switch_index]);
    }
}

uint64_t packet_lifetime(const struct fabric *fabric)
{
    unsigned longest = 0;
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        unsigned code = switch_info_life_time_value(&fabric_switch(fabric, index)->switch_info);
        longest = code > longest ? code : longest;
    }
    return UINT64_C(4096) << earlier(longest, LONGEST_LIFETIME);
}

static void end_writing(struct sweep *sweep, uint32_t waves_written)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    struct mirror *mirror = &sweep->context->mirror;
    uint32_t block_count = mirror->tables.block_count;
    bool is_whole = waves_written == sweep->transition.waves.count;
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        if (sweep->holds_plan[index] && (is_whole || mirror->known_blocks[index] == block_count)) {
            mirror->rows[index].is_read = true;
            mirror->known_blocks[index] = block_count;
        }
    }
    for (uint32_t later = waves_written; later < sweep->transition.waves.count; later++) {
        const struct wave *wave = &sweep->transition.waves.at[later];
        for (uint32_t i = 0; i < wave->count; i++)
            sweep->holds_plan[wave->writes[i].switch_index] = false;
    }
}

/* Comes back three times for each wave: for its pause, its urgent writes and the rest. */
bool write_waves(struct sweep *sweep)
{
    enum { PAUSE, URGENT, REST, TURNS };
    uint32_t number = sweep->phase_turn / TURNS;
    uint32_t turn = sweep->phase_turn % TURNS;
    if (number == sweep->transition.waves.count ||
        (turn == PAUSE && number > 0 && sweep->write_failed)) {
        end_writing(sweep, number);
        return false;
    }
    const struct wave *wave = &sweep->transition.waves.at[number];
    if (turn == PAUSE && wave->needs_pause)
        sweep->wait_until = sweep->now + packet_lifetime(&sweep->scan.fabric);
    else if (turn == URGENT)
        start_batch(sweep, wave->writes, wave->urgent_count);
    else if (turn == REST)
        start_batch(sweep, wave->writes + wave->urgent_count, wave->count - wave->urgent_count);
    sweep->phase_returns = true;
    return true;
}
