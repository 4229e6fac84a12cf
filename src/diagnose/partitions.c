/* A host needs the default partition to reach the SA, and a switch port that enforces partitions
 * must hold every key of the host on it. Blocks are read only while they can change the verdict. */
#include "diagnose/parts.h"
#include "diagnose/reads.h"
#include "fabric/names.h"
#include "health/checks.h"

enum { PARTITION_BITS = PKEY_FULL_MEMBER - 1 };

struct member {
    ARRAY(uint16_t) unmatched; /* its keys that the switch port has yet to show */
    bool has_default;
    bool is_unknown;
};

struct audit {
    const struct scan *scan;
    struct member *members; /* by port index */
};

/* How many keys the switch port at the host's far end enforces; 0 if it lets all pass. */
static unsigned enforced_keys(const struct fabric *fabric, const struct port *host)
{
    const struct port *peer = &fabric->ports.at[host->peer];
    bool enforces = port_info_partition_enforcement_inbound(&peer->info) ||
                    port_info_partition_enforcement_outbound(&peer->info);
    return enforces ? switch_info_partition_enforcement_cap(&port_node(fabric, peer)->switch_info)
                    : 0;
}

static unsigned own_keys(const struct fabric *fabric, const struct port *host)
{
    return node_info_partition_cap(&port_node(fabric, host)->info);
}

static unsigned keys_in_block(const struct answer *answer, unsigned capacity)
{
    return (unsigned)earlier(capacity - (answer->modifier & UINT16_MAX) * PKEYS_PER_BLOCK,
                             PKEYS_PER_BLOCK);
}

static void take_host_keys(void *context, const struct answer *answer)
{
    const struct audit *audit = context;
    const struct fabric *fabric = &audit->scan->fabric;
    const struct port *host = &fabric->ports.at[answer->port];
    struct member *member = &audit->members[answer->port];
    member->is_unknown |= !answer->data;
    for (unsigned i = 0; answer->data && i < keys_in_block(answer, own_keys(fabric, host)); i++) {
        uint16_t key = pkey_table_p_key(answer->data, i);
        member->has_default |= (key & PARTITION_BITS) == (PKEY_DEFAULT & PARTITION_BITS);
        if (key & PARTITION_BITS && enforced_keys(fabric, host))
            ARRAY_PUSH(member->unmatched, key);
    }
}

static void take_switch_keys(void *context, const struct answer *answer)
{
    const struct audit *audit = context;
    const struct fabric *fabric = &audit->scan->fabric;
    uint32_t host = fabric->ports.at[answer->port].peer;
    struct member *member = &audit->members[host];
    unsigned count = keys_in_block(answer, enforced_keys(fabric, &fabric->ports.at[host]));
    member->is_unknown |= !answer->data;
    for (unsigned i = 0; answer->data && i < count; i++) {
        uint16_t allowed = pkey_table_p_key(answer->data, i);
        uint32_t kept = 0;
        FOR_EACH (key, member->unmatched)
            if (*key != allowed && (*key | PKEY_FULL_MEMBER) != allowed)
                member->unmatched.at[kept++] = *key;
        member->unmatched.count = kept;
    }
}

static bool is_in_question(const struct audit *audit, const struct port *host)
{
    const struct fabric *fabric = &audit->scan->fabric;
    uint32_t index = port_index(fabric, host);
    return port_is_live_host(fabric, host) && !audit->members[index].is_unknown &&
           !audit->scan->ports.at[index].silent &&
           !audit->scan->ports.at[port_index(fabric, port_end(fabric, port_peer(fabric, host)))]
                .silent;
}

/* False if there was nothing left to read. */
static bool read_block(struct audit *audit, struct query *query, uint32_t block, bool of_switches)
{
    const struct fabric *fabric = &audit->scan->fabric;
    struct reads reads = {0};
    FOR_EACH (host, fabric->ports) {
        const struct member *member = &audit->members[port_index(fabric, host)];
        if (!is_in_question(audit, host))
            continue;
        unsigned first = block * PKEYS_PER_BLOCK, enforced = enforced_keys(fabric, host);
        if (of_switches && member->unmatched.count && first < enforced)
            reads_add(&reads, host->peer, (uint32_t)port_peer(fabric, host)->number << 16 | block);
        else if (!of_switches && first < own_keys(fabric, host) &&
                 (enforced || !member->has_default))
            reads_add(&reads, port_index(fabric, host), block);
    }
    bool any = reads.list.count;
    reads_run(&reads, query, ATTR_PKEY_TABLE, of_switches ? take_switch_keys : take_host_keys,
              audit);
    return any;
}

static void judge(struct findings *findings, const struct fabric *fabric, const struct port *host,
                  const struct member *member)
{
    if (!member->has_default && own_keys(fabric, host))
        findings_add(findings, FINDING_PKEY_MISMATCH, port_index(fabric, host),
                     "%s: the host lacks the default partition, so it cannot reach the SA",
                     link_name(fabric, host).text);
    if (member->unmatched.count)
        findings_add(findings, FINDING_PKEY_MISMATCH, port_index(fabric, host),
                     "%s: the switch port enforces partitions, and lacks %u of the host's keys, "
                     "such as 0x%04x",
                     link_name(fabric, host).text, member->unmatched.count,
                     member->unmatched.at[0]);
}

void inspect_partitions(struct inspection *inspection)
{
    const struct fabric *fabric = &inspection->query->scan.fabric;
    struct audit audit = {&inspection->query->scan, NEW_ARRAY(struct member, fabric->ports.count)};
    for (uint32_t block = 0; read_block(&audit, inspection->query, block, false);)
        block++;
    for (uint32_t block = 0; read_block(&audit, inspection->query, block, true);)
        block++;
    FOR_EACH (host, fabric->ports) {
        struct member *member = &audit.members[port_index(fabric, host)];
        if (is_in_question(&audit, host))
            judge(&inspection->findings, fabric, host, member);
        ARRAY_FREE(member->unmatched);
    }
    free(audit.members);
}
