/* A switch of Slurm's has either nodes or other switches below it, never both, and a job can span
 * only hosts that have a switch above them in common. */
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/sort.h"
#include "fabric/host_list.h"
#include "fabric/label.h"
#include "fabric/names.h"
#include "fabric/write.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
/* No name of a real switch holds a dot. */
#define OWN_HOSTS ".hosts"
#define COMMON_TOP "fabric.top"

struct host {
    char *name;
    const struct node *adapter;
    uint32_t switch_index;
};

struct branch {
    char *name;
    ARRAY(const char *) hosts;
    ARRAY(uint32_t) children; /* those that lead to hosts */
    bool has_parent;
    uint32_t counted_for; /* the top, plus one */
};

struct tree {
    const struct fabric *fabric;
    const uint16_t *tiers;
    ARRAY(struct host) hosts;
    struct branch *branches; /* by switch index */
    struct slurm_summary summary;
};

/* The host name without its domain, or an empty name if it is unfit for Slurm. */
static struct name short_name(const struct node *node)
{
    struct name name = host_name(node_title(node));
    name.text[strcspn(name.text, ".")] = '\0';
    if (name.text[strspn(name.text, NAME_CHARACTERS)] || name.text[0] == '-')
        name.text[0] = '\0';
    return name;
}

/* What an adapter is called until its host has named it. */
static bool is_factory_name(const struct node *node)
{
    static const char *const marks[] = {"Mellanox Technologies", "QLogic Infiniband HCA",
                                        "Intel Infiniband HCA"};
    for (size_t i = 0; i < COUNT_OF(marks); i++)
        if (strstr(node_title(node), marks[i]))
            return true;
    return strcmp(short_name(node).text, "localhost") == 0;
}

static void find_hosts(struct tree *tree, const char *pattern)
{
    const struct fabric *fabric = tree->fabric;
    FOR_EACH (node, fabric->nodes) {
        if (node->type != NODE_ADAPTER || node_is_aggregator(node) ||
            (pattern && fnmatch(pattern, node_title(node), 0) != 0))
            continue;
        uint32_t switch_index = NONE;
        FOR_PORTS (port, fabric, node)
            switch_index = switch_index == NONE ? port_far_switch(fabric, port) : switch_index;
        struct name name = short_name(node);
        if (!name.text[0] || is_factory_name(node))
            tree->summary.unnamed++;
        else if (switch_index != NONE)
            ARRAY_PUSH(tree->hosts,
                       (struct host){alloc_printf("%s", name.text), node, switch_index});
    }
}

static int compare_hosts(const void *left, const void *right)
{
    const struct host *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    if (!order)
        order = strverscmp(node_title(a->adapter), node_title(b->adapter));
    return order ? order : (node_guid(a->adapter) > node_guid(b->adapter) ? 1 : -1);
}

static void place_hosts(struct tree *tree)
{
    if (tree->hosts.count)
        qsort(tree->hosts.at, tree->hosts.count, sizeof(struct host), compare_hosts);
    FOR_EACH (host, tree->hosts) {
        if (host > tree->hosts.at && strcmp(host[-1].name, host->name) == 0)
            continue;
        ARRAY_PUSH(tree->branches[host->switch_index].hosts, host->name);
        tree->summary.hosts++;
    }
}

/* A switch goes by its GUID unless it has a name of its own. */
static void name_switches(struct tree *tree)
{
    const struct fabric *fabric = tree->fabric;
    struct guid_map holders = {0};
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        struct name name = short_name(fabric_switch(fabric, index));
        uint64_t key = label_key(name.text, strlen(name.text));
        guid_map_put(&holders, key, guid_map_get(&holders, key) == NONE ? 1 : 2);
    }
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        const struct node *node = fabric_switch(fabric, index);
        struct name name = short_name(node);
        if (!name.text[0] || is_factory_name(node) ||
            guid_map_get(&holders, label_key(name.text, strlen(name.text))) != 1)
            snprintf(name.text, sizeof name.text, "sw.%016" PRIx64, node_guid(node));
        tree->branches[index].name = alloc_printf("%s", name.text);
    }
    guid_map_free(&holders);
}

static bool leads_to_hosts(const struct branch *branch)
{
    return branch->hosts.count || branch->children.count;
}

static void find_children(struct tree *tree, uint32_t index)
{
    FOR_PORTS (port, tree->fabric, fabric_switch(tree->fabric, index)) {
        uint32_t far = port_far_switch(tree->fabric, port);
        if (far == NONE || tree->tiers[far] >= tree->tiers[index] ||
            !leads_to_hosts(&tree->branches[far]))
            continue;
        ARRAY_PUSH(tree->branches[index].children, far);
        tree->branches[far].has_parent = true;
    }
}

static void add_line(struct buffer *text, const char *name, const char *kind, const char **members,
                     uint32_t count)
{
    buffer_printf(text, "SwitchName=%s %s=", name, kind);
    host_list_add(text, members, count);
    buffer_add_char(text, '\n');
}

static void add_branch(struct buffer *text, const struct tree *tree, const struct branch *branch)
{
    if (!branch->children.count) {
        add_line(text, branch->name, "Nodes", branch->hosts.at, branch->hosts.count);
        return;
    }
    const char *below[MAX_PORTS + 1];
    uint32_t count = 0;
    FOR_EACH (child, branch->children)
        below[count++] = tree->branches[*child].name;
    char *own = alloc_printf("%s" OWN_HOSTS, branch->name);
    if (branch->hosts.count) {
        add_line(text, own, "Nodes", branch->hosts.at, branch->hosts.count);
        below[count++] = own;
    }
    add_line(text, branch->name, "Switches", below, count);
    free(own);
}

static uint32_t count_hosts_below(struct tree *tree, uint32_t index, uint32_t top)
{
    struct branch *branch = &tree->branches[index];
    if (branch->counted_for == top + 1)
        return 0;
    branch->counted_for = top + 1;
    uint32_t count = branch->hosts.count;
    FOR_EACH (child, branch->children)
        count += count_hosts_below(tree, *child, top);
    return count;
}

static void add_common_top(struct buffer *text, struct tree *tree)
{
    ARRAY(const char *) tops = {0};
    bool has_one = false;
    for (uint32_t index = 0; index < tree->fabric->switches.count && !has_one; index++) {
        if (!leads_to_hosts(&tree->branches[index]) || tree->branches[index].has_parent)
            continue;
        has_one = count_hosts_below(tree, index, index) == tree->summary.hosts;
        ARRAY_PUSH(tops, tree->branches[index].name);
    }
    if (!has_one && tops.count)
        add_line(text, COMMON_TOP, "Switches", tops.at, tops.count);
    ARRAY_FREE(tops);
}

static void add_branches(struct buffer *text, struct tree *tree)
{
    uint32_t count = tree->fabric->switches.count;
    uint64_t *lowest_first = NEW_ARRAY(uint64_t, count);
    for (uint32_t index = 0; index < count; index++)
        lowest_first[index] = (uint64_t)tree->tiers[index] << 32 | index;
    sort_numbers(lowest_first, count);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t index = (uint32_t)lowest_first[i];
        find_children(tree, index);
        if (leads_to_hosts(&tree->branches[index]))
            add_branch(text, tree, &tree->branches[index]);
    }
    free(lowest_first);
}

struct slurm_summary write_slurm(struct buffer *text, const struct fabric *fabric,
                                 const uint16_t *tiers, const char *pattern)
{
    struct tree tree = {
        .fabric = fabric,
        .tiers = tiers,
        .branches = NEW_ARRAY(struct branch, fabric->switches.count),
    };
    find_hosts(&tree, pattern);
    place_hosts(&tree);
    name_switches(&tree);
    add_branches(text, &tree);
    add_common_top(text, &tree);

    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        free(tree.branches[index].name);
        ARRAY_FREE(tree.branches[index].hosts);
        ARRAY_FREE(tree.branches[index].children);
    }
    free(tree.branches);
    FOR_EACH (host, tree.hosts)
        free(host->name);
    ARRAY_FREE(tree.hosts);
    return tree.summary;
}
