#include "policy/qos_file.h"

#include <strings.h>

#include "base/line.h"
#include "policy/qos_ulps.h"

enum section { TOP, GROUPS, GROUP, LEVELS, LEVEL, RULES, RULE, ULPS, SETUP, SECTION_COUNT };

static const struct {
    const char *name;
    enum section outer;
} sections[SECTION_COUNT] = {
    [TOP] = {"the top of the file", TOP}, [GROUPS] = {"port-groups", TOP},
    [GROUP] = {"port-group", GROUPS},     [LEVELS] = {"qos-levels", TOP},
    [LEVEL] = {"qos-level", LEVELS},      [RULES] = {"qos-match-rules", TOP},
    [RULE] = {"qos-match-rule", RULES},   [ULPS] = {"qos-ulps", TOP},
    [SETUP] = {"qos-setup", TOP},
};

/* A rule may name a group or level that comes later, so rules are read in a second pass. */
struct reader {
    struct qos_policy *qos;
    const struct partitions *partitions;
    enum section section;
    bool reads_rules;
    bool has_setup;
    ARRAY(struct qos_rule) ulps;
    uint32_t ulp_default;
};

#define LAST(array) (&(array).at[(array).count - 1])

static bool is(const char *word, const char *name)
{
    return strcasecmp(word, name) == 0;
}

static bool no_such_field(const struct reader *reader, const char *field, struct error *error)
{
    return FAIL(error, ERROR_INPUT, "a %s has no field \"%.40s\"", sections[reader->section].name,
                field);
}

static uint32_t find_group(const struct qos_policy *qos, const char *name)
{
    FOR_EACH (group, qos->groups)
        if (group->name && is(group->name, name))
            return (uint32_t)(group - qos->groups.at);
    return NONE;
}

static uint32_t find_level(const struct qos_policy *qos, const char *name)
{
    FOR_EACH (level, qos->levels)
        if (level->name && is(level->name, name))
            return (uint32_t)(level - qos->levels.at);
    return NONE;
}

static bool take_name(char **name, const char *value, bool is_taken, struct error *error)
{
    if (*name || is_taken)
        return FAIL(error, ERROR_INPUT, "\"%.60s\" is a second name, or one that is taken", value);
    *name = alloc_printf("%s", value);
    return true;
}

static bool add_node_type(struct qos_group *group, const char *word, struct error *error)
{
    static const char *const names[] = {
        [FOR_CAS] = "CA",  [FOR_SWITCHES] = "SWITCH", [FOR_ROUTERS] = "ROUTER",
        [FOR_ALL] = "ALL", [FOR_SELF] = "SELF",
    };
    for (unsigned audience = FOR_CAS; audience <= FOR_SELF; audience++) {
        if (is(word, names[audience])) {
            group->audiences |= 1U << audience;
            return true;
        }
    }
    return FAIL(error, ERROR_INPUT, "\"%.40s\" is none of CA, SWITCH, ROUTER, SELF and ALL", word);
}

static bool add_partition(const struct reader *reader, struct qos_group *group, const char *name,
                          struct error *error)
{
    FOR_EACH (partition, reader->partitions->list) {
        if (strcmp(partition->name, name) == 0) {
            ranges_add(&group->pkeys, partition->key, partition->key);
            return true;
        }
    }
    return FAIL(error, ERROR_INPUT, "no partition is named \"%.60s\"", name);
}

static bool add_port_name(struct qos_group *group, const char *name, struct error *error)
{
    const char *slash = strrchr(name, '/');
    uint64_t number;
    if (!slash || (slash[1] != 'P' && slash[1] != 'p') ||
        !word_number(slash + 2, 0, MAX_PORTS, &number, error))
        return FAIL(error, ERROR_INPUT, "\"%.80s\" is not DESCRIPTION/P1 or the like", name);
    ARRAY_PUSH(group->port_names,
               alloc_printf("%.*s/P%u", (int)(slash - name), name, (unsigned)number));
    return true;
}

static bool take_group_field(struct reader *reader, const char *field, char *value,
                             struct error *error)
{
    struct qos_group *group = LAST(reader->qos->groups);
    if (is(field, "name"))
        return take_name(&group->name, value, find_group(reader->qos, value) != NONE, error);
    if (is(field, "port-guid"))
        return ranges_read(&group->guids, value, UINT64_MAX, error);
    if (is(field, "pkey"))
        return ranges_read_pkeys(&group->pkeys, value, error);
    bool valid = true;
    for (const char *word; valid && (word = line_word(&value, ","));) {
        if (is(field, "port-name"))
            valid = add_port_name(group, word, error);
        else if (is(field, "partition"))
            valid = add_partition(reader, group, word, error);
        else if (is(field, "node-type"))
            valid = add_node_type(group, word, error);
        else
            valid = no_such_field(reader, field, error);
    }
    return valid;
}

static bool take_code(uint8_t *code, const char *value, uint64_t least, uint64_t most,
                      struct error *error)
{
    uint64_t number;
    if (*code != QOS_UNSET)
        return FAIL(error, ERROR_INPUT, "this level has that field already");
    bool valid = word_number(value, least, most, &number, error);
    *code = (uint8_t)number;
    return valid;
}

static bool take_level_field(struct reader *reader, const char *field, char *value,
                             struct error *error)
{
    enum { MOST_CODE = 63 };
    struct qos_level *level = LAST(reader->qos->levels);
    if (is(field, "name"))
        return take_name(&level->name, value, find_level(reader->qos, value) != NONE, error);
    if (is(field, "sl"))
        return take_code(&level->sl, value, 0, SL_COUNT - 1, error);
    if (is(field, "mtu-limit"))
        return take_code(&level->mtu_limit, value, MTU_256, MTU_4096, error);
    if (is(field, "rate-limit"))
        return take_code(&level->rate_limit, value, 0, MOST_CODE, error) &&
               (rate_megabits(level->rate_limit) ||
                FAIL(error, ERROR_INPUT, "%s is not the code of a rate", value));
    if (is(field, "packet-life"))
        return take_code(&level->packet_life, value, 0, MOST_CODE, error);
    if (is(field, "pkey"))
        return ranges_read_pkeys(&level->pkeys, value, error);
    /* OpenSM reads path-bits, and makes no use of them. */
    return is(field, "path-bits") || no_such_field(reader, field, error);
}

static bool add_groups(const struct qos_policy *qos, struct qos_group_list *side, char *names,
                       struct error *error)
{
    for (const char *name; (name = line_word(&names, ","));) {
        uint32_t group = find_group(qos, name);
        if (group == NONE)
            return FAIL(error, ERROR_INPUT, "no port-group is named \"%.60s\"", name);
        ARRAY_PUSH(side->list, group);
    }
    return side->list.count || FAIL(error, ERROR_INPUT, "expected the name of a port-group");
}

static bool take_rule_field(struct reader *reader, const char *field, char *value,
                            struct error *error)
{
    struct qos_rule *rule = LAST(reader->qos->rules);
    if (is(field, "source"))
        return add_groups(reader->qos, &rule->sources, value, error);
    if (is(field, "destination"))
        return add_groups(reader->qos, &rule->destinations, value, error);
    if (is(field, "service-id"))
        return ranges_read(&rule->service_ids, value, UINT64_MAX, error);
    if (is(field, "qos-class"))
        return ranges_read(&rule->qos_classes, value, UINT16_MAX, error);
    if (is(field, "pkey"))
        return ranges_read_pkeys(&rule->pkeys, value, error);
    if (!is(field, "qos-level-name"))
        return no_such_field(reader, field, error);
    rule->level = find_level(reader->qos, value);
    return rule->level != NONE ||
           FAIL(error, ERROR_INPUT, "no qos-level is named \"%.60s\"", value);
}

static bool take_ulp(struct reader *reader, char *line, struct error *error)
{
    struct qos_rule rule = {0};
    bool is_default = false;
    bool valid = qos_ulp_read(reader->qos, line, &rule, &is_default, error);
    if (is_default)
        reader->ulp_default = rule.level;
    else
        ARRAY_PUSH(reader->ulps, rule);
    return valid;
}

static bool is_read_now(const struct reader *reader)
{
    return reader->reads_rules == (reader->section == RULE || reader->section == ULPS);
}

static bool take_field(struct reader *reader, char *line, struct error *error)
{
    enum section section = reader->section;
    if (section != GROUP && section != LEVEL && section != RULE && section != ULPS)
        return FAIL(error, ERROR_INPUT, "\"%.40s\" cannot stand in %s", line,
                    sections[section].name);
    if (!is_read_now(reader))
        return true;
    if (section == ULPS)
        return take_ulp(reader, line, error);
    const char *field = line_cut(&line, ":");
    char *value = line ? line_unquoted(line_trim(line)) : NULL;
    if (value && is(field, "use"))
        return true;
    if (!value || !*value)
        return FAIL(error, ERROR_INPUT, "expected FIELD: VALUE, or end-%s", sections[section].name);
    if (section == GROUP)
        return take_group_field(reader, field, value, error);
    return (section == LEVEL ? take_level_field : take_rule_field)(reader, field, value, error);
}

static void begin_section(struct reader *reader, enum section section)
{
    reader->section = section;
    reader->has_setup |= section == SETUP;
    if (section == GROUP && is_read_now(reader))
        ARRAY_PUSH(reader->qos->groups, (struct qos_group){0});
    else if (section == LEVEL && is_read_now(reader))
        ARRAY_PUSH(reader->qos->levels, QOS_NO_LIMITS);
    else if (section == RULE && is_read_now(reader))
        ARRAY_PUSH(reader->qos->rules, (struct qos_rule){.level = NONE});
}

static bool end_section(struct reader *reader, struct error *error)
{
    const struct qos_policy *qos = reader->qos;
    enum section section = reader->section;
    const char *lacks = NULL;
    if (is_read_now(reader) && ((section == GROUP && !LAST(qos->groups)->name) ||
                                (section == LEVEL && !LAST(qos->levels)->name)))
        lacks = "name";
    else if (is_read_now(reader) && section == RULE && LAST(qos->rules)->level == NONE)
        lacks = "qos-level-name";
    reader->section = sections[section].outer;
    return !lacks || FAIL(error, ERROR_INPUT, "this %s has no %s", sections[section].name, lacks);
}

static bool take_line(void *context, char *line, struct error *error)
{
    struct reader *reader = context;
    const struct qos_policy *qos = reader->qos;
    if (qos->groups.count > QOS_MAX_GROUPS || qos->levels.count > QOS_MAX_RULES ||
        qos->rules.count + reader->ulps.count > QOS_MAX_RULES)
        return FAIL(error, ERROR_INPUT, "past the limit of %d port groups, or %d levels or rules",
                    QOS_MAX_GROUPS, QOS_MAX_RULES);
    if (strncasecmp(line, "end-", strlen("end-")) == 0 && reader->section != TOP &&
        is(line + strlen("end-"), sections[reader->section].name))
        return end_section(reader, error);
    for (enum section inner = GROUPS; inner < SECTION_COUNT; inner++) {
        if (sections[inner].outer == reader->section && is(line, sections[inner].name)) {
            begin_section(reader, inner);
            return true;
        }
    }
    return reader->section == SETUP || take_field(reader, line, error);
}

static bool read_pass(struct reader *reader, const char *path, struct error *error)
{
    if (!line_read_file(path, false, take_line, reader, error))
        return false;
    return reader->section == TOP || FAIL(error, ERROR_INPUT, "%s: the file ends before end-%s",
                                          path, sections[reader->section].name);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static void settle(struct qos_policy *qos)
{
    FOR_EACH (group, qos->groups) {
        ranges_settle(&group->guids);
        ranges_settle(&group->pkeys);
        if (group->port_names.count)
            qsort(group->port_names.at, group->port_names.count, sizeof(char *), compare_names);
    }
    FOR_EACH (level, qos->levels)
        ranges_settle(&level->pkeys);
    FOR_EACH (rule, qos->rules) {
        ranges_settle(&rule->service_ids);
        ranges_settle(&rule->qos_classes);
        ranges_settle(&rule->pkeys);
    }
}

bool qos_file_read(struct qos_policy *qos, const char *path, const struct partitions *partitions,
                   struct notes *notes, struct error *error)
{
    *qos = (struct qos_policy){0};
    struct reader reader = {.qos = qos, .partitions = partitions, .ulp_default = NONE};
    bool whole = read_pass(&reader, path, error);
    reader.reads_rules = true;
    whole = whole && read_pass(&reader, path, error);

    /* The short form has its turn after the full one. */
    FOR_EACH (rule, reader.ulps)
        ARRAY_PUSH(qos->rules, *rule);
    ARRAY_FREE(reader.ulps);
    settle(qos);
    if (reader.has_setup)
        NOTE(notes, "%s: qos-setup is ignored, as by OpenSM; the qos_ options set the lanes", path);

    qos->default_level = find_level(qos, "DEFAULT");
    if (qos->default_level == NONE)
        qos->default_level = reader.ulp_default;
    if (whole && qos->default_level == NONE)
        return FAIL(error, ERROR_INPUT,
                    "%s: it has neither a qos-level named DEFAULT nor a default in qos-ulps", path);
    return whole;
}
