#include "diagnose/multicast.h"

#include <arpa/inet.h>

#include "base/sort.h"
#include "diagnose/parts.h"
#include "diagnose/reads.h"
#include "fabric/find.h"
#include "health/checks.h"
#include "wire/sa.h"

enum { PORT_GROUP_SHIFT = 28, JOINED_AS_FULL_MEMBER = 1 };

/* Where no switch holds any tree, this many hosts are enough to show whether there should be one.
 */
enum { HOSTS_TO_SAMPLE = 1024 };

/* 0 if the switch does not say where its table ends. */
static unsigned stated_top(const struct fabric *fabric, const struct node *node)
{
    bool states =
        port_info_capability_mask(&node_port(fabric, node, 0)->info) & CAP_MULTICAST_FDB_TOP;
    return states ? switch_info_multicast_fdb_top(&node->switch_info) : 0;
}

static unsigned last_mlid(const struct fabric *fabric, const struct node *node)
{
    unsigned last = LID_MAX_UNICAST + switch_info_multicast_fdb_cap(&node->switch_info);
    last = (unsigned)earlier(last, LID_PERMISSIVE - 1);
    return stated_top(fabric, node) ? (unsigned)earlier(stated_top(fabric, node), last) : last;
}

struct block_reading {
    const struct fabric *fabric;
    struct multicast_block *block;
};

static void take_masks(void *context, const struct answer *answer)
{
    const struct block_reading *reading = context;
    struct multicast_block *block = reading->block;
    const struct node *node = port_node(reading->fabric, &reading->fabric->ports.at[answer->port]);
    unsigned first_number = (answer->modifier >> PORT_GROUP_SHIFT) * PORTS_PER_MASK;
    unsigned last = last_mlid(reading->fabric, node);
    block->unread[node->switch_index] |= !answer->data;
    for (unsigned i = 0; answer->data && i < MLIDS_PER_BLOCK && block->first_mlid + i <= last;
         i++) {
        for (unsigned mask = multicast_table_port_mask(answer->data, i); mask; mask &= mask - 1) {
            unsigned number = first_number + (unsigned)__builtin_ctz(mask);
            if (number > node->port_count)
                break;
            block->ports[node->first_port + number] |= 1U << i;
            block->in_use[node->switch_index] |= 1U << i;
        }
    }
}

void multicast_block_read(struct multicast_block *block, struct query *query, unsigned mlid)
{
    const struct fabric *fabric = &query->scan.fabric;
    uint32_t number = (mlid - LID_FIRST_MULTICAST) / MLIDS_PER_BLOCK;
    *block = (struct multicast_block){
        .first_mlid = (uint16_t)(LID_FIRST_MULTICAST + number * MLIDS_PER_BLOCK),
        .ports = NEW_ARRAY(uint32_t, fabric->ports.count),
        .in_use = NEW_ARRAY(uint32_t, fabric->switches.count),
        .unread = NEW_ARRAY(bool, fabric->switches.count),
    };
    struct reads reads = {0};
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        block->unread[index] = query->scan.ports.at[node->first_port].silent;
        if (block->first_mlid > last_mlid(fabric, node))
            continue;
        for (uint32_t group = 0; group <= node->port_count / PORTS_PER_MASK; group++)
            reads_add(&reads, node->first_port, group << PORT_GROUP_SHIFT | number);
    }
    reads_run(&reads, query, ATTR_MULTICAST_TABLE, take_masks,
              &(struct block_reading){fabric, block});
}

void multicast_block_free(struct multicast_block *block)
{
    free(block->ports);
    free(block->in_use);
    free(block->unread);
}

struct lookup {
    uint8_t mgid[sizeof(struct gid)];
    uint16_t mlid;
};

static uint64_t ask_for_group(void *context, uint32_t index, void *record)
{
    (void)index;
    const struct lookup *lookup = context;
    memcpy(member_record_edit_mgid(record), lookup->mgid, sizeof lookup->mgid);
    return COMPONENT(member_record, mgid);
}

static void take_group(void *context, uint32_t index, const void *record)
{
    (void)index;
    ((struct lookup *)context)->mlid = member_record_mlid(record);
}

uint16_t multicast_find(struct query *query, const char *name, struct error *error)
{
    struct locator locator;
    struct lookup lookup = {0};
    error->kind = ERROR_NONE;
    if (locator_parse(&locator, name))
        return locator.kind == LOCATOR_LID && locator.value >= LID_FIRST_MULTICAST &&
                       locator.value < LID_PERMISSIVE
                   ? (uint16_t)locator.value
                   : 0;
    if (inet_pton(AF_INET6, name, lookup.mgid) != 1 || lookup.mgid[0] != GID_MULTICAST_MARK)
        return 0;
    struct sa_reads reads = {METHOD_GET_TABLE,
                             ATTR_MEMBER_RECORD,
                             sizeof(struct member_record),
                             1,
                             ask_for_group,
                             take_group,
                             &lookup};
    if (!sa_reads_run(&reads, query))
        error_set(error, ERROR_FAULT, "the SA does not answer: name the group by its MLID");
    else if (lookup.mlid < LID_FIRST_MULTICAST)
        error_set(error, ERROR_INPUT, "the SA knows no group %s", name);
    return error->kind ? 0 : lookup.mlid;
}

/* An SA lists a group's members only to those it trusts, but tells anyone a port's groups. */
struct roll {
    const struct fabric *fabric;
    ARRAY(uint32_t) hosts;
    ARRAY(uint64_t) members; /* the MLID above the port index, in order */
    uint32_t next;
};

static uint64_t ask_for_host(void *context, uint32_t index, void *record)
{
    const struct roll *roll = context;
    const struct port *port = &roll->fabric->ports.at[roll->hosts.at[index]];
    gid_set_prefix(member_record_edit_port_gid(record), port_info_gid_prefix(&port->info));
    gid_set_guid(member_record_edit_port_gid(record), port->guid);
    member_record_set_join_state(record, JOINED_AS_FULL_MEMBER);
    return COMPONENT(member_record, port_gid) | COMPONENT(member_record, join_state);
}

static void take_membership(void *context, uint32_t index, const void *record)
{
    struct roll *roll = context;
    uint64_t mlid = member_record_mlid(record);
    if (mlid >= LID_FIRST_MULTICAST && mlid < LID_PERMISSIVE)
        ARRAY_PUSH(roll->members, mlid << 32 | roll->hosts.at[index]);
}

static void call_roll(struct roll *roll, struct inspection *inspection, bool has_trees)
{
    const struct fabric *fabric = roll->fabric;
    FOR_EACH (port, fabric->ports)
        if (port_is_live_host(fabric, port) && (has_trees || roll->hosts.count < HOSTS_TO_SAMPLE))
            ARRAY_PUSH(roll->hosts, port_index(fabric, port));
    struct sa_reads reads = {METHOD_GET_TABLE,
                             ATTR_MEMBER_RECORD,
                             sizeof(struct member_record),
                             roll->hosts.count,
                             ask_for_host,
                             take_membership,
                             roll};
    if (inspection->master != NONE && !sa_reads_run(&reads, inspection->query))
        findings_add(&inspection->findings, FINDING_UNCHECKED, inspection->master,
                     "the members of multicast groups: the SA does not answer");
    sort_numbers(roll->members.at, roll->members.count);
}

static uint32_t mlids_in_use(const struct multicast_block *block, const struct fabric *fabric)
{
    uint32_t in_use = 0;
    for (uint32_t index = 0; index < fabric->switches.count; index++)
        in_use |= block->in_use[index];
    return in_use;
}

static void check_block(struct inspection *inspection, const struct multicast_block *block,
                        struct roll *roll)
{
    uint32_t in_use = mlids_in_use(block, roll->fabric);
    ARRAY(uint32_t) members = {0};
    for (unsigned i = 0; i < MLIDS_PER_BLOCK; i++) {
        unsigned mlid = block->first_mlid + i;
        members.count = 0;
        /* Several groups may share an MLID. */
        for (; roll->next < roll->members.count && roll->members.at[roll->next] >> 32 == mlid;
             roll->next++)
            if (!members.count ||
                members.at[members.count - 1] != (uint32_t)roll->members.at[roll->next])
                ARRAY_PUSH(members, (uint32_t)roll->members.at[roll->next]);
        if (!(in_use >> i & 1) && !members.count)
            continue;
        inspection->multicast_groups++;
        check_multicast_tree(&inspection->findings, &inspection->query->scan, block, mlid,
                             members.at, members.count);
    }
    ARRAY_FREE(members);
}

/* Managers give out MLIDs from the lowest up. So where switches state no top, reading ends with the
 * first block that is empty everywhere and lies past all the groups that hosts have joined. */
void inspect_multicast(struct inspection *inspection)
{
    const struct fabric *fabric = &inspection->query->scan.fabric;
    struct roll roll = {.fabric = fabric};
    unsigned top = 0;
    for (uint32_t index = 0; index < fabric->switches.count; index++)
        if (stated_top(fabric, fabric_switch(fabric, index)) > top)
            top = stated_top(fabric, fabric_switch(fabric, index));

    bool goes_on = fabric->switches.count > 0;
    for (unsigned mlid = LID_FIRST_MULTICAST; goes_on && mlid < LID_PERMISSIVE;
         mlid += MLIDS_PER_BLOCK) {
        struct multicast_block block;
        multicast_block_read(&block, inspection->query, mlid);
        bool has_trees = mlids_in_use(&block, fabric);
        if (mlid == LID_FIRST_MULTICAST)
            call_roll(&roll, inspection, has_trees);
        check_block(inspection, &block, &roll);
        multicast_block_free(&block);
        goes_on = has_trees || mlid + MLIDS_PER_BLOCK <= top || roll.next < roll.members.count;
    }
    ARRAY_FREE(roll.hosts);
    ARRAY_FREE(roll.members);
}
