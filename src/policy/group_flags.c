#include "policy/group_flags.h"

#include <arpa/inet.h>

#include "base/line.h"
#include "base/nearest.h"
#include "base/random.h"

enum { SIGNATURE_IPV4 = 0x401b, SIGNATURE_IPV6 = 0x601b, SCOPE_COUNT = 16 };
enum { MOST_GROUPS = 0xffff - 0xc000, MOST_RATE_CODE = 63, MOST_FLOW_LABEL = 0xfffff };

struct group_flags group_flags_default(void)
{
    struct preset_group usual = broadcast_group(PKEY_DEFAULT_BASE);
    return (struct group_flags){.mtu = usual.mtu, .rate = usual.rate};
}

bool group_flags_take(struct group_flags *flags, const char *name, const char *value,
                      struct error *error)
{
    uint64_t scope = 0;
    const struct {
        const char *name;
        uint64_t *number;
        uint64_t least, most;
    } known[] = {
        {"mtu", &flags->mtu, MTU_256, MTU_4096},
        {"rate", &flags->rate, 0, MOST_RATE_CODE},
        {"sl", &flags->sl, 0, SL_COUNT - 1},
        {"scope", &scope, 1, SCOPE_COUNT - 1},
        {"Q_Key", &flags->q_key, 0, UINT32_MAX},
        {"TClass", &flags->tclass, 0, UINT8_MAX},
        {"FlowLabel", &flags->flow_label, 0, MOST_FLOW_LABEL},
    };
    struct nearest nearest = nearest_to(name);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (!names_alike(name, known[i].name)) {
            nearest_offer(&nearest, known[i].name);
            continue;
        }
        if (!word_number(value ? value : "", known[i].least, known[i].most, known[i].number,
                         error)) {
            error_prefix(error, "%s", known[i].name);
            return false;
        }
        flags->scopes |= scope ? 1U << scope : 0;
        return rate_megabits((unsigned)flags->rate) ||
               FAIL(error, ERROR_INPUT, "rate: %s is not the code of a rate", value);
    }
    nearest_offer(&nearest, "ipoib");
    nearest_offer(&nearest, "indx0");
    nearest_offer(&nearest, "defmember");
    return FAIL(error, ERROR_INPUT, "\"%.40s\" is not a flag that can stand here%s", name,
                nearest_hint(&nearest));
}

static bool is_for_ip(const struct gid *mgid)
{
    unsigned signature = multicast_gid_signature((const struct multicast_gid *)mgid);
    return signature == SIGNATURE_IPV4 || signature == SIGNATURE_IPV6;
}

bool group_address_read(struct gid *mgid, const char *text, uint16_t key,
                        const struct group_flags *flags, const struct group_flags *of_partition,
                        struct error *error)
{
    struct multicast_gid *parts = (struct multicast_gid *)mgid;
    if (inet_pton(AF_INET6, text, mgid) != 1 || multicast_gid_mark(parts) != GID_MULTICAST_MARK)
        return FAIL(error, ERROR_INPUT, "\"%.60s\" is not a multicast GID, such as ff12::1", text);
    if (!is_for_ip(mgid))
        return true;
    unsigned named = multicast_gid_p_key(parts) & PKEY_BASE;
    if (named && named != key)
        return FAIL(error, ERROR_INPUT, "the IP group %s names P_Key 0x%04x, but is in 0x%04x",
                    text, named, key);
    if (flags->mtu != of_partition->mtu || flags->rate != of_partition->rate)
        return FAIL(error, ERROR_INPUT, "the IP group %s must have its partition's MTU and rate",
                    text);
    multicast_gid_set_p_key(parts, key | PKEY_FULL_MEMBER);
    return true;
}

bool preset_groups_add(struct partitions *partitions, struct gid mgid, uint16_t key,
                       const struct group_flags *flags, struct error *error)
{
    struct preset_group group = broadcast_group(key);
    if (flags->q_key || !is_for_ip(&mgid))
        group.q_key = (uint32_t)flags->q_key;
    group.flow_label = (uint32_t)flags->flow_label;
    group.mtu = (uint8_t)flags->mtu;
    group.rate = (uint8_t)flags->rate;
    group.sl = (uint8_t)flags->sl;
    group.tclass = (uint8_t)flags->tclass;
    group.mgid = mgid;
    unsigned scopes = flags->scopes ? flags->scopes : 1U << SCOPE_LINK;
    for (unsigned scope = 1; scope < SCOPE_COUNT; scope++) {
        multicast_gid_set_scope((struct multicast_gid *)&group.mgid, scope);
        group.hop_limit = scope == SCOPE_LINK ? 0 : UINT8_MAX;
        uint64_t hash = hash64(hash64(gid_prefix(&group.mgid)) ^ gid_guid(&group.mgid)) | 1;
        if (!(scopes >> scope & 1) || guid_map_get(&partitions->group_by_hash, hash) != NONE)
            continue;
        guid_map_put(&partitions->group_by_hash, hash, partitions->groups.count);
        ARRAY_PUSH(partitions->groups, group);
    }
    return partitions->groups.count <= MOST_GROUPS ||
           FAIL(error, ERROR_INPUT, "more groups than the %d multicast LIDs", MOST_GROUPS);
}
