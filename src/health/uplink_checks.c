/* Leaves that share a spine are peers, and should have as many uplinks as each other. */
#include "base/buffer.h"
#include "base/groups.h"
#include "base/sort.h"
#include "fabric/names.h"
#include "health/checks.h"
#include "route/tiers.h"

enum { MAX_SPINES_NAMED = 3 };

struct leaf {
    uint32_t switch_index;
    uint8_t uplinks;
    uint8_t hosts;
};

struct survey {
    const struct fabric *fabric;
    uint16_t *tiers;
    ARRAY(struct leaf) leaves;
    unsigned commonest; /* number of uplinks, in the whole fabric */
};

static uint32_t spine_beyond(const struct survey *survey, const struct port *port)
{
    uint32_t far = port_far_switch(survey->fabric, port);
    return far != NONE && survey->tiers[far] == 2 ? far : NONE;
}

static void find_leaves(struct survey *survey, uint32_t *groups)
{
    const struct fabric *fabric = survey->fabric;
    uint32_t having[MAX_PORTS + 1] = {0};
    for (uint32_t index = 0; index < fabric->switches.count; index++) {
        struct leaf leaf = {.switch_index = index};
        unsigned sideways = 0;
        if (survey->tiers[index] != 1)
            continue;
        FOR_PORTS (port, fabric, fabric_switch(fabric, index)) {
            leaf.hosts += port_faces_host(fabric, port);
            if (spine_beyond(survey, port) != NONE) {
                leaf.uplinks++;
                groups_join(groups, spine_beyond(survey, port), index);
            } else if (port_far_switch(fabric, port) != NONE) {
                sideways++;
            }
        }
        if (leaf.uplinks <= sideways)
            continue;
        ARRAY_PUSH(survey->leaves, leaf);
        having[leaf.uplinks]++;
    }
    for (unsigned uplinks = 1; uplinks <= MAX_PORTS; uplinks++)
        if (having[uplinks] && having[uplinks] >= having[survey->commonest])
            survey->commonest = uplinks;
}

/* In a mesh or a torus every switch has hosts, and none has uplinks. */
static bool is_tree(const struct survey *survey)
{
    const struct fabric *fabric = survey->fabric;
    uint32_t on_leaves = 0, elsewhere = 0;
    FOR_EACH (leaf, survey->leaves)
        on_leaves += leaf->hosts;
    FOR_EACH (port, fabric->ports)
        elsewhere += port_faces_host(fabric, port);
    elsewhere -= on_leaves;
    return on_leaves >= 4 * elsewhere;
}

struct norm {
    unsigned uplinks;
    uint32_t having;
    const struct leaf *model;
    unsigned most_hosts;
};

/* The most uplinks that a quarter of the peers have. One leaf alone sets no norm, unless the rest
 * of the fabric bears it out. */
static struct norm find_norm(const struct survey *survey, const uint64_t *peers, uint32_t count)
{
    uint32_t having[MAX_PORTS + 1] = {0};
    struct norm norm = {0};
    for (uint32_t i = 0; i < count; i++)
        having[survey->leaves.at[(uint32_t)peers[i]].uplinks]++;
    for (uint32_t i = 0; i < count; i++) {
        const struct leaf *leaf = &survey->leaves.at[(uint32_t)peers[i]];
        uint32_t alike = having[leaf->uplinks];
        if (leaf->uplinks > norm.uplinks && 4 * alike >= count &&
            (alike > 1 || leaf->uplinks == survey->commonest))
            norm = (struct norm){leaf->uplinks, alike, leaf, 0};
        if (leaf->uplinks == norm.uplinks && leaf->hosts > norm.most_hosts)
            norm.most_hosts = leaf->hosts;
    }
    return norm;
}

static unsigned links_to(const struct survey *survey, const struct node *node, uint32_t spine)
{
    unsigned links = 0;
    FOR_PORTS (port, survey->fabric, node)
        links += spine_beyond(survey, port) == spine;
    return links;
}

/* Where a complete peer has uplinks that this leaf lacks. */
static void add_hints(struct buffer *text, const struct survey *survey, const struct node *leaf,
                      const struct node *model)
{
    const struct fabric *fabric = survey->fabric;
    unsigned named = 0;
    FOR_PORTS (port, fabric, model) {
        uint32_t spine = spine_beyond(survey, port);
        if (spine == NONE || port->number > leaf->port_count ||
            node_port(fabric, leaf, port->number)->peer != NONE ||
            links_to(survey, leaf, spine) >= links_to(survey, model, spine))
            continue;
        if (named++ < MAX_SPINES_NAMED)
            buffer_printf(text, "; its port %u is down, where a peer reaches %s", port->number,
                          node_name(fabric_switch(fabric, spine)).text);
    }
}

static void check_peers(struct findings *findings, const struct survey *survey,
                        const uint64_t *peers, uint32_t count)
{
    struct norm norm = find_norm(survey, peers, count);
    for (uint32_t i = 0; i < count; i++) {
        const struct leaf *leaf = &survey->leaves.at[(uint32_t)peers[i]];
        const struct node *node = fabric_switch(survey->fabric, leaf->switch_index);
        if (leaf->uplinks >= norm.uplinks)
            continue;
        /* A leaf for few hosts is built with few uplinks. */
        if (2 * leaf->uplinks <= norm.uplinks &&
            (4 * leaf->hosts <= norm.most_hosts ||
             leaf->hosts * norm.uplinks <= norm.most_hosts * leaf->uplinks))
            continue;
        struct buffer hints = {0};
        add_hints(&hints, survey, node, fabric_switch(survey->fabric, norm.model->switch_index));
        findings_add(findings, FINDING_FEW_UPLINKS, node->first_port,
                     "%s has %u uplink%s, where %u of its %u peers have %u%s", node_name(node).text,
                     leaf->uplinks, leaf->uplinks == 1 ? "" : "s", norm.having, count - 1,
                     norm.uplinks, buffer_string(&hints))
            ->weight = (double)norm.uplinks / leaf->uplinks;
        buffer_free(&hints);
    }
}

void check_uplinks(struct findings *findings, const struct fabric *fabric)
{
    struct survey survey = {.fabric = fabric, .tiers = tiers_find(fabric)};
    uint32_t *groups = groups_new(fabric->switches.count);
    find_leaves(&survey, groups);

    uint32_t count = is_tree(&survey) ? survey.leaves.count : 0;
    uint64_t *order = NEW_ARRAY(uint64_t, count);
    for (uint32_t i = 0; i < count; i++)
        order[i] = (uint64_t)groups_leader(groups, survey.leaves.at[i].switch_index) << 32 | i;
    sort_numbers(order, count);
    for (uint32_t start = 0, end = 0; start < count; start = end) {
        while (end < count && order[end] >> 32 == order[start] >> 32)
            end++;
        check_peers(findings, &survey, order + start, end - start);
    }
    free(order);
    free(groups);
    free(survey.tiers);
    ARRAY_FREE(survey.leaves);
}
