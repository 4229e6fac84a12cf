#include "policy/qos_ulps.h"

#include <strings.h>

#include "base/line.h"

/* The service IDs of these protocols end in a TCP port. */
static const struct {
    const char *name;
    uint64_t prefix;
    struct range usual_ports;
} protocols[] = {
    {"sdp", 0x10000, {0, UINT16_MAX}},
    {"rds", 0x1060000, {0x48ca, 0x48ca}},
    {"iser", 0x1060000, {0x0cbc, 0x0cbc}},
};

static bool is(const char *word, const char *name)
{
    return word && strcasecmp(word, name) == 0;
}

static bool read_tcp_ports(struct qos_rule *rule, uint64_t prefix, char *values,
                           struct error *error)
{
    bool valid = ranges_read(&rule->service_ids, values, UINT16_MAX, error);
    FOR_EACH (range, rule->service_ids.list)
        *range = (struct range){prefix + range->first, prefix + range->last};
    return valid;
}

static bool read_guids(struct qos_policy *qos, struct qos_group_list *side, char *values,
                       struct error *error)
{
    ARRAY_PUSH(side->list, qos->groups.count);
    ARRAY_PUSH(qos->groups, (struct qos_group){0});
    return ranges_read(&qos->groups.at[qos->groups.count - 1].guids, values, UINT64_MAX, error);
}

static bool read_criterion(struct qos_policy *qos, struct qos_rule *rule, const char *protocol,
                           char *values, struct error *error)
{
    const char *criterion = values ? line_word(&values, " \t") : NULL;
    bool is_any = is(protocol, "any");
    for (size_t i = 0; i < COUNT_OF(protocols); i++) {
        uint64_t prefix = protocols[i].prefix;
        if (is(protocol, protocols[i].name) && is(criterion, "port-num"))
            return read_tcp_ports(rule, prefix, values, error);
        if (is(protocol, protocols[i].name) && !criterion) {
            ranges_add(&rule->service_ids, prefix + protocols[i].usual_ports.first,
                       prefix + protocols[i].usual_ports.last);
            return true;
        }
    }
    if (is(protocol, "ipoib") && !criterion) {
        ranges_add(&rule->pkeys, PKEY_DEFAULT_BASE, PKEY_DEFAULT_BASE);
        return true;
    }
    if ((is_any || is(protocol, "ipoib")) && is(criterion, "pkey"))
        return ranges_read_pkeys(&rule->pkeys, values, error);
    if ((is_any || is(protocol, "srp")) && is(criterion, "target-port-guid"))
        return read_guids(qos, &rule->destinations, values, error);
    if (is_any && is(criterion, "source-port-guid"))
        return read_guids(qos, &rule->sources, values, error);
    if (is_any && is(criterion, "source-target-port-guid"))
        return read_guids(qos, &rule->either_end, values, error);
    if (is_any && is(criterion, "service-id"))
        return ranges_read(&rule->service_ids, values, UINT64_MAX, error);
    return (is(protocol, "default") && !criterion) ||
           FAIL(error, ERROR_INPUT, "\"%.40s%s%.40s\" is not a rule that qos-ulps can hold",
                protocol, criterion ? ", " : "", criterion ? criterion : "");
}

bool qos_ulp_read(struct qos_policy *qos, char *line, struct qos_rule *rule, bool *is_default,
                  struct error *error)
{
    char *values = line_cut(&line, ":");
    uint64_t sl;
    if (!line)
        return FAIL(error, ERROR_INPUT, "expected PROTOCOL : SL, or end-qos-ulps");
    if (!word_number(line_trim(line), 0, SL_COUNT - 1, &sl, error))
        return false;
    rule->level = qos->levels.count;
    ARRAY_PUSH(qos->levels, QOS_NO_LIMITS);
    qos->levels.at[rule->level].sl = (uint8_t)sl;
    const char *protocol = line_cut(&values, ",");
    *is_default = is(protocol, "default");
    return read_criterion(qos, rule, protocol, values, error);
}
