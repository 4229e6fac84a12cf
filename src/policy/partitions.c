#include "policy/partitions.h"

enum { IPOIB_Q_KEY = 0x0b1b, RATE_10_GBPS = 3 };

struct partition *partitions_add(struct partitions *partitions, uint16_t key, const char *name)
{
    uint32_t index = guid_map_get(&partitions->by_key, key);
    if (index == NONE) {
        index = partitions->list.count;
        char *own = *name ? alloc_printf("%s", name) : alloc_printf("0x%04x", key);
        ARRAY_PUSH(partitions->list, (struct partition){.name = own, .key = key});
        guid_map_put(&partitions->by_key, key, index);
    }
    return &partitions->list.at[index];
}

void partitions_add_rule(struct partitions *partitions, struct partition_rule rule)
{
    rule.order = partitions->rules.count;
    ARRAY_PUSH(partitions->rules, rule);
}

struct preset_group broadcast_group(uint16_t key)
{
    struct preset_group group = {
        .q_key = IPOIB_Q_KEY,
        .p_key = key | PKEY_FULL_MEMBER,
        .mtu = MTU_2048,
        .rate = RATE_10_GBPS,
    };
    /* ff12:401b:PKEY::ffff:ffff, as RFC 4391 has it. */
    gid_set_prefix(&group.mgid, UINT64_C(0xff12401b) << 32 | (uint64_t)group.p_key << 16);
    gid_set_guid(&group.mgid, UINT32_MAX);
    return group;
}

static int compare_numbers(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int compare_subjects(const struct partition_rule *a, const struct partition_rule *b)
{
    if (a->audience != b->audience)
        return a->audience - b->audience;
    return a->guid != b->guid ? compare_numbers(a->guid, b->guid) : a->key - b->key;
}

static int compare_rules(const void *left, const void *right)
{
    const struct partition_rule *a = left;
    const struct partition_rule *b = right;
    int order = compare_subjects(a, b);
    return order ? order : compare_numbers(a->order, b->order);
}

static void drop_overruled(struct partitions *partitions)
{
    struct partition_rule *rules = partitions->rules.at;
    uint32_t kept = 1;
    for (uint32_t i = 1; i < partitions->rules.count; i++) {
        struct partition_rule rule = rules[i];
        if (compare_subjects(&rules[kept - 1], &rule) == 0)
            rule.at_index0 |= rules[--kept].at_index0;
        rules[kept++] = rule;
    }
    partitions->rules.count = kept;
}

void partitions_finish(struct partitions *partitions)
{
    /* Limited members could not reach the subnet administrator otherwise. */
    partitions_add_rule(partitions, (struct partition_rule){.key = PKEY_DEFAULT_BASE,
                                                            .audience = FOR_SELF,
                                                            .member = MEMBER_FULL});
    qsort(partitions->rules.at, partitions->rules.count, sizeof *partitions->rules.at,
          compare_rules);
    drop_overruled(partitions);

    /* A rule for nobody ends the list, and stands for every audience that has none. */
    uint32_t end = partitions->rules.count;
    ARRAY_PUSH(partitions->rules, (struct partition_rule){0});
    for (size_t i = 0; i < COUNT_OF(partitions->first_rule_for); i++)
        partitions->first_rule_for[i] = end;
    for (uint32_t i = end; i-- > 0;) {
        const struct partition_rule *rule = &partitions->rules.at[i];
        partitions->first_rule_for[rule->audience] = i;
        if (rule->audience == FOR_GUID)
            guid_map_put(&partitions->first_rule_by_guid, rule->guid, i);
    }
}

void partitions_free(struct partitions *partitions)
{
    FOR_EACH (partition, partitions->list)
        free(partition->name);
    ARRAY_FREE(partitions->list);
    ARRAY_FREE(partitions->groups);
    ARRAY_FREE(partitions->rules);
    guid_map_free(&partitions->by_key);
    guid_map_free(&partitions->group_by_hash);
    guid_map_free(&partitions->first_rule_by_guid);
}

void partitions_open_to_all(struct partitions *partitions)
{
    *partitions = (struct partitions){0};
    partitions_add(partitions, PKEY_DEFAULT_BASE, "Default");
    partitions_add_rule(partitions, (struct partition_rule){.key = PKEY_DEFAULT_BASE,
                                                            .audience = FOR_ALL,
                                                            .member = MEMBER_FULL});
    ARRAY_PUSH(partitions->groups, broadcast_group(PKEY_DEFAULT_BASE));
    partitions_finish(partitions);
}

/* The runs of rules that can name one port. Each is in order of its keys. */
struct runs {
    const struct partition_rule *next[4];
    unsigned count;
};

static void add_run(struct runs *runs, const struct partitions *partitions, uint32_t first)
{
    if (first != NONE && partitions->rules.at[first].audience)
        runs->next[runs->count++] = &partitions->rules.at[first];
}

/* Takes the rules for the lowest key that is left, and gives the one that holds. */
static struct partition_rule take_lowest(struct runs *runs)
{
    struct partition_rule holds = *runs->next[0];
    for (unsigned i = 1; i < runs->count; i++) {
        const struct partition_rule *rule = runs->next[i];
        if (rule->key < holds.key || (rule->key == holds.key && rule->order > holds.order))
            holds = *rule;
    }
    for (unsigned i = runs->count; i-- > 0;) {
        const struct partition_rule *rule = runs->next[i];
        if (rule->key != holds.key)
            continue;
        holds.at_index0 |= rule->at_index0;
        bool goes_on = rule[1].audience == rule->audience && rule[1].guid == rule->guid;
        runs->next[i] = goes_on ? rule + 1 : runs->next[--runs->count];
    }
    return holds;
}

void partitions_wish(const struct partitions *partitions, const struct fabric *fabric,
                     uint32_t end_port, struct pkey_wish *wish)
{
    const struct port *port = &fabric->ports.at[end_port];
    struct runs runs = {0};
    add_run(&runs, partitions, partitions->first_rule_for[FOR_ALL]);
    add_run(&runs, partitions, partitions->first_rule_for[port_node(fabric, port)->type]);
    if (end_port == fabric->origin)
        add_run(&runs, partitions, partitions->first_rule_for[FOR_SELF]);
    if (port->guid)
        add_run(&runs, partitions, guid_map_get(&partitions->first_rule_by_guid, port->guid));

    wish->keys.count = 0;
    wish->at_index0 = 0;
    uint32_t asked_at = 0;
    while (runs.count) {
        struct partition_rule rule = take_lowest(&runs);
        uint16_t strongest = rule.member & MEMBER_FULL ? rule.key | PKEY_FULL_MEMBER : rule.key;
        ARRAY_PUSH(wish->keys, strongest);
        if (rule.member == MEMBER_BOTH)
            ARRAY_PUSH(wish->keys, rule.key);
        if (rule.at_index0 && rule.order >= asked_at) {
            wish->at_index0 = strongest;
            asked_at = rule.order;
        }
    }
}
