#include "sm/multicast_writer.h"

#include "fabric/names.h"
#include "sm/multicast_blocks.h"
#include "sm/phases.h"

/* A lone join is written at once. The larger a batch, the longer the next one gathers, so that in a
 * storm a block is written a few times rather than once for each host. */
#define GATHERING_PER_CHANGE (200 * MICROSECOND)
#define LONGEST_GATHERING (25 * MILLISECOND)
#define LULL MILLISECOND /* after which a storm counts as over */
#define SHORTEST_RETRY SECOND
#define LONGEST_RETRY (64 * SECOND)

enum { POSITION_SHIFT = 28, BLOCK_MASK = 0x1ff, LONGEST_PASS_QUEUE = 1 << 16 };

struct role_change {
    uint32_t port;
    uint16_t mlid;
    uint8_t role;
};

struct multicast_writer {
    const struct sweep_context *context;
    struct sweep *sweep; /* whose routes the trees go with; NULL while it is stopped */
    struct multicast *trees;
    struct switch_blocks *switches; /* by that sweep's switch index */
    uint32_t blocks_used;           /* the most that have ever been */
    bool may_graft;
    bool is_unproved;
    struct pass pass;

    /* They reach the trees only together with their proof. */
    ARRAY(struct role_change) changes;
    struct guid_map change_by_key;
    uint64_t first_change_at; /* NEVER until a run has seen it */
    uint64_t last_change_at;  /* the same */
    uint64_t gather_until;

    uint64_t retry_at;
    uint64_t retry_interval;
    bool has_failed; /* since the last run */
    struct multicast_counts counts;
};

struct multicast_writer *multicast_writer_create(const struct sweep_context *context)
{
    struct multicast_writer *writer = NEW(struct multicast_writer);
    writer->context = context;
    writer->first_change_at = writer->retry_at = NEVER;
    return writer;
}

static const struct fabric *fabric_of(const struct multicast_writer *writer)
{
    return &writer->sweep->scan.fabric;
}

static void forget_changes(struct multicast_writer *writer)
{
    ARRAY_FREE(writer->changes);
    guid_map_free(&writer->change_by_key);
    writer->first_change_at = NEVER;
}

void multicast_writer_stop(struct multicast_writer *writer)
{
    if (!writer->sweep)
        return;
    pass_stop(&writer->pass);
    for (uint32_t index = 0; index < fabric_of(writer)->switches.count; index++)
        switch_blocks_free(&writer->switches[index]);
    free(writer->switches);
    forget_changes(writer);
    multicast_free(writer->trees);
    sweep_release(writer->sweep);
    writer->sweep = NULL;
    writer->may_graft = writer->is_unproved = writer->has_failed = false;
    writer->retry_at = NEVER;
}

void multicast_writer_destroy(struct multicast_writer *writer)
{
    multicast_writer_stop(writer);
    free(writer);
}

static struct switch_blocks *blocks_by_guid(const struct multicast_writer *writer, uint64_t guid)
{
    uint32_t node = writer->sweep ? guid_map_get(&fabric_of(writer)->node_by_guid, guid) : NONE;
    uint32_t index = node == NONE ? NONE : fabric_of(writer)->nodes.at[node].switch_index;
    return index == NONE ? NULL : &writer->switches[index];
}

static unsigned whole_table_top(const struct node *node)
{
    unsigned top = LID_FIRST_MULTICAST - 1U + switch_info_multicast_fdb_cap(&node->switch_info);
    return top < LID_PERMISSIVE ? top : LID_PERMISSIVE - 1;
}

bool multicast_plan_top(const struct sweep *sweep, const struct node *node,
                        struct switch_info *info)
{
    const struct port *port = node_port(&sweep->scan.fabric, node, 0);
    if (!(port_info_capability_mask(&port->info) & CAP_MULTICAST_FDB_TOP))
        return false;
    /* A top of 0 is ignored. */
    unsigned top = sweep->policy->config.use_mfttop.number ? whole_table_top(node) : 0;
    bool differs = top != switch_info_multicast_fdb_top(info);
    switch_info_set_multicast_fdb_top(info, top);
    return differs;
}

/* Another manager's top tells how much of the table it has used. */
static unsigned blocks_below_top(const struct node *node)
{
    unsigned top = switch_info_multicast_fdb_top(&node->switch_info);
    bool tells = top >= LID_FIRST_MULTICAST && top != whole_table_top(node);
    return tells ? (top - LID_FIRST_MULTICAST) / MLIDS_PER_BLOCK + 1 : 0;
}

/* A switch shows by its unicast top that it has been reset. */
static bool is_blank(const struct node *node)
{
    return switch_info_linear_fdb_top(&node->switch_info) == 0;
}

static struct switch_blocks inherit(struct multicast_writer *writer, const struct sweep *sweep,
                                    const struct node *node)
{
    struct switch_blocks blocks = switch_blocks_for(node, is_blank(node));
    struct switch_blocks *old = sweep->installed ? blocks_by_guid(writer, node_guid(node)) : NULL;
    if (is_blank(node))
        return blocks;
    if (old && old->positions == blocks.positions && old->block_count == blocks.block_count) {
        blocks = *old;
        *old = (struct switch_blocks){0};
        switch_blocks_review(&blocks);
        return blocks;
    }
    for (unsigned block = 0; block < writer->blocks_used || block < blocks_below_top(node); block++)
        switch_blocks_touch(&blocks, block, 0);
    return blocks;
}

void multicast_writer_adopt(struct multicast_writer *writer, struct sweep *sweep, uint32_t blocks)
{
    const struct fabric *fabric = &sweep->scan.fabric;
    if (blocks > writer->blocks_used)
        writer->blocks_used = blocks;
    struct switch_blocks *switches = NEW_ARRAY(struct switch_blocks, fabric->switches.count);
    for (uint32_t index = 0; index < fabric->switches.count; index++)
        switches[index] = inherit(writer, sweep, fabric_switch(fabric, index));
    multicast_writer_stop(writer);
    writer->sweep = sweep_hold(sweep);
    writer->switches = switches;
    writer->trees = multicast_new(fabric, &sweep->routing);
}

void multicast_writer_set(struct multicast_writer *writer, uint16_t mlid, uint64_t port_guid,
                          enum multicast_role role)
{
    uint32_t port =
        writer->sweep ? guid_map_get(&fabric_of(writer)->port_by_guid, port_guid) : NONE;
    if (port == NONE || !fabric_of(writer)->ports.at[port].lid)
        return;
    writer->last_change_at = NEVER;
    uint64_t key = (uint64_t)mlid << 32 | port;
    uint32_t index = guid_map_get(&writer->change_by_key, key);
    if (index != NONE) {
        writer->changes.at[index].role = (uint8_t)role;
        return;
    }
    guid_map_put(&writer->change_by_key, key, writer->changes.count);
    ARRAY_PUSH(writer->changes, (struct role_change){port, mlid, (uint8_t)role});
}

/* Takes the changes into the trees, proves them, and queues the blocks that they touch. */
static void commit(struct multicast_writer *writer)
{
    FOR_EACH (change, writer->changes)
        multicast_set(writer->trees, change->mlid, change->port, change->role);
    forget_changes(writer);
    struct multicast_blocks changed = {0};
    struct error error;
    if (!multicast_commit(writer->trees, &writer->sweep->proof, &changed, &error)) {
        manager_log(&writer->context->options,
                    "multicast trees failed their proof and are not written: %s", error.text);
        writer->is_unproved = true;
    }
    FOR_EACH (block, changed) {
        switch_blocks_touch(&writer->switches[block->switch_index], block->block, block->position);
        if (block->block >= writer->blocks_used)
            writer->blocks_used = block->block + 1U;
        if (writer->may_graft)
            pass_visit(&writer->pass, fabric_of(writer)->switches.at[block->switch_index]);
    }
    ARRAY_FREE(changed);
}

static struct pass *pass_of(struct multicast_writer *writer)
{
    return writer->may_graft ? &writer->pass : &writer->sweep->pass;
}

/* Sends what brings one block nearer to the trees. False if nothing is to be sent now. */
static bool attend(struct multicast_writer *writer, const struct node *node, unsigned slot)
{
    struct switch_blocks *blocks = &writer->switches[node->switch_index];
    struct held_block *held = &blocks->slots.at[slot];
    struct multicast_block block = {node->switch_index, (uint16_t)(slot / blocks->positions),
                                    (uint8_t)(slot % blocks->positions)};
    uint32_t modifier = (uint32_t)block.position << POSITION_SHIFT | block.block;
    struct multicast_table wanted = {0};
    if (!writer->is_unproved)
        multicast_read(writer->trees, block, &wanted);
    held->queued = false;
    held->deferred = !held->known || memcmp(&wanted, &held->table, sizeof wanted) != 0;
    if (!held->deferred || blocks->failing || (writer->may_graft && writer->is_unproved))
        return false;

    struct pass *pass = pass_of(writer);
    uint32_t pending = pass->pending;
    if (!writer->may_graft)
        for (size_t i = 0; i < sizeof wanted.bytes; i++)
            wanted.bytes[i] &= held->table.bytes[i];
    if (!writer->may_graft && !held->known)
        pass_get(pass, node->first_port, ATTR_MULTICAST_TABLE, modifier);
    else if (!held->known || memcmp(&wanted, &held->table, sizeof wanted) != 0)
        pass_set(pass, node->first_port, ATTR_MULTICAST_TABLE, modifier, &wanted, sizeof wanted);
    held->in_flight = pass->pending > pending;
    return held->in_flight;
}

static enum step step_on_switch(void *context, uint32_t index, uint32_t step)
{
    (void)step;
    struct multicast_writer *writer = context;
    const struct node *node = &fabric_of(writer)->nodes.at[index];
    struct switch_blocks *blocks = &writer->switches[node->switch_index];
    while (blocks->queue.count)
        if (attend(writer, node, blocks->queue.at[--blocks->queue.count]))
            return STEP_NEXT;
    if (pass_awaits(pass_of(writer), index))
        return STEP_WAIT;

    /* A blank switch gets its top with its unicast one. */
    struct switch_info info = node->switch_info;
    if (!writer->may_graft && !is_blank(node) && multicast_plan_top(writer->sweep, node, &info)) {
        switch_info_prepare_set(&info);
        pass_set(pass_of(writer), node->first_port, ATTR_SWITCH_INFO, 0, &info, sizeof info);
    }
    return STEP_END;
}

static void note_failure(struct multicast_writer *writer, const struct node *node,
                         const struct answer *answer)
{
    struct switch_blocks *blocks = &writer->switches[node->switch_index];
    if (!blocks->failing && !writer->has_failed && writer->retry_interval <= SHORTEST_RETRY)
        manager_log(&writer->context->options, "%s %s its multicast table, and will be tried again",
                    node_name(node).text,
                    answer->outcome <= OUTCOME_REFUSED ? "did not take" : "is silent about");
    blocks->failing = writer->has_failed = true;
    writer->counts.failures++;
    /* The sweep is over, and whether the switch is there is for the next one to say. */
    if (writer->may_graft)
        writer->sweep->scan.ports.at[node->first_port].silent = false;
}

static void take_answer(void *context, const struct answer *answer)
{
    struct multicast_writer *writer = context;
    struct node *node = port_node(fabric_of(writer), &fabric_of(writer)->ports.at[answer->port]);
    if (answer->attribute == ATTR_SWITCH_INFO) {
        if (answer->data)
            node->switch_info = *(const struct switch_info *)answer->data;
        return;
    }
    struct switch_blocks *blocks = &writer->switches[node->switch_index];
    unsigned slot =
        (answer->modifier & BLOCK_MASK) * blocks->positions + (answer->modifier >> POSITION_SHIFT);
    struct held_block *held = &blocks->slots.at[slot];
    held->known = answer->data &&
                  (!answer->was_set || memcmp(answer->data, answer->sent, sizeof held->table) == 0);
    held->in_flight = held->queued = false;
    if (held->known) {
        held->table = *(const struct multicast_table *)answer->data;
        ++*(answer->was_set ? &writer->counts.blocks_written : &writer->counts.blocks_read);
    } else {
        note_failure(writer, node, answer);
    }
    /* The trees may have moved on meanwhile. */
    switch_blocks_queue(blocks, slot);
}

static const struct pass_ops pass_ops = {.step = step_on_switch, .answer = take_answer};

bool multicast_writer_prune(struct multicast_writer *writer)
{
    struct sweep *sweep = writer->sweep;
    commit(writer);
    pass_start(&sweep->pass, writer->context->engine, &sweep->scan, &pass_ops, writer);
    FOR_EACH (index, fabric_of(writer)->switches)
        if (node_port(fabric_of(writer), &fabric_of(writer)->nodes.at[*index], 0)->lid)
            pass_visit(&sweep->pass, *index);
    return !pass_run(&sweep->pass);
}

static void recall_deferred(struct multicast_writer *writer)
{
    const struct fabric *fabric = fabric_of(writer);
    writer->retry_at = NEVER;
    for (uint32_t index = 0; index < fabric->switches.count; index++)
        if (node_port(fabric, fabric_switch(fabric, index), 0)->lid &&
            switch_blocks_recall(&writer->switches[index]))
            pass_visit(&writer->pass, fabric->switches.at[index]);
}

static void restart_pass(struct multicast_writer *writer)
{
    pass_start(&writer->pass, writer->context->engine, &writer->sweep->scan, &pass_ops, writer);
}

void multicast_writer_resume(struct multicast_writer *writer)
{
    if (!writer->sweep || writer->may_graft)
        return;
    writer->may_graft = true;
    writer->has_failed = false;
    writer->retry_interval = SHORTEST_RETRY;
    restart_pass(writer);
    recall_deferred(writer);
}

/* Returns when the changes that are gathered are due. */
static uint64_t commit_if_due(struct multicast_writer *writer, uint64_t now, bool more_to_come)
{
    if (!writer->changes.count)
        return NEVER;
    writer->first_change_at = earlier(writer->first_change_at, now);
    writer->last_change_at = earlier(writer->last_change_at, now);
    uint64_t latest = writer->first_change_at + LONGEST_GATHERING;
    uint64_t due =
        more_to_come
            ? latest
            : earlier(earlier(writer->gather_until, writer->last_change_at + LULL), latest);
    if (now < due)
        return due;
    writer->gather_until =
        now + earlier(writer->changes.count * GATHERING_PER_CHANGE, LONGEST_GATHERING);
    commit(writer);
    return NEVER;
}

uint64_t multicast_writer_run(struct multicast_writer *writer, uint64_t now, bool more_to_come)
{
    if (!writer->may_graft)
        return NEVER;
    if (writer->has_failed && writer->retry_at == NEVER) {
        writer->retry_at = now + writer->retry_interval;
        writer->retry_interval = earlier(2 * writer->retry_interval, LONGEST_RETRY);
    }
    if (now >= writer->retry_at) {
        writer->has_failed = false;
        recall_deferred(writer);
    }
    uint64_t due = commit_if_due(writer, now, more_to_come);
    if (pass_run(&writer->pass)) {
        if (!writer->has_failed)
            writer->retry_interval = SHORTEST_RETRY;
        if (writer->pass.queue.count > LONGEST_PASS_QUEUE)
            restart_pass(writer);
    }
    return earlier(due, writer->retry_at);
}

const struct multicast_table *multicast_writer_block(const struct multicast_writer *writer,
                                                     uint64_t switch_guid, unsigned block,
                                                     unsigned position)
{
    const struct switch_blocks *blocks = blocks_by_guid(writer, switch_guid);
    unsigned slot = blocks ? block * blocks->positions + position : 0;
    return blocks && slot < blocks->slots.count && blocks->slots.at[slot].known
               ? &blocks->slots.at[slot].table
               : NULL;
}

struct multicast_counts multicast_writer_counts(const struct multicast_writer *writer)
{
    struct multicast_counts counts = writer->counts;
    counts.is_settled = writer->may_graft && !writer->is_unproved && !writer->has_failed &&
                        !writer->changes.count && !writer->pass.pending &&
                        writer->pass.started == writer->pass.queue.count;
    return counts;
}
