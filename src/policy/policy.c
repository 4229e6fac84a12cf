#include "policy/policy.h"

#include <errno.h>
#include <sys/stat.h>

#include "base/line.h"
#include "policy/digest.h"
#include "policy/partition_file.h"
#include "policy/qos_file.h"

struct loader {
    const struct policy_source *source;
    struct policy *policy;
    struct error *error;
};

/* Whatever else is wrong with a path, a dangling link included, is for its reader to report. */
static bool is_missing(const char *path)
{
    struct stat status;
    return lstat(path, &status) != 0 && errno == ENOENT;
}

static const char *note_loaded(struct policy *policy, const char *path)
{
    ARRAY_PUSH(policy->loaded, alloc_printf("%s", path));
    return policy->loaded.at[policy->loaded.count - 1];
}

/* The path to read, or NULL. `opensm -c` writes the default names of files that nobody has, so in
 * a file such a name is only a place to look. A flag is always meant. */
static const char *find_file(const struct loader *loader, const struct setting *setting,
                             const char *default_name)
{
    struct policy *policy = loader->policy;
    const char *folder = loader->source->default_folder;
    if (setting->given) {
        bool is_usual = default_name && strcmp(basename(setting->text), default_name) == 0;
        if (!is_usual || setting->by_flag || !is_missing(setting->text))
            return note_loaded(policy, setting->text);
        ARRAY_PUSH(policy->absent, alloc_printf("%s", setting->text));
    }
    if (!folder || !default_name)
        return NULL;
    char *path = alloc_printf("%s/%s", folder, default_name);
    if (is_missing(path)) {
        ARRAY_PUSH(policy->absent, path);
        return NULL;
    }
    ARRAY_PUSH(policy->loaded, path);
    return path;
}

static bool read_config(const struct loader *loader)
{
    const struct policy_source *source = loader->source;
    struct setting named = {
        .text = (char *)source->config_file, .given = source->config_file, .by_flag = true};
    return config_read(&loader->policy->config, find_file(loader, &named, "opensm.conf"),
                       source->overrides.at, source->overrides.count, &loader->policy->notes,
                       loader->error);
}

static bool read_partitions(const struct loader *loader)
{
    struct policy *policy = loader->policy;
    const char *path = find_file(loader, &policy->config.partition_config_file, "partitions.conf");
    policy->has_partition_file = path != NULL;
    if (path)
        return partition_file_read(&policy->partitions, path, &policy->config, &policy->notes,
                                   loader->error);
    partitions_open_to_all(&policy->partitions);
    return true;
}

static bool any_lane_option(const struct config *config)
{
    for (const struct lane_settings *lanes = config->lanes;
         lanes < config->lanes + LANE_TARGET_COUNT; lanes++)
        if (lanes->max_vls.number || lanes->high_limit.given || lanes->vlarb_high.given ||
            lanes->vlarb_low.given || lanes->sl2vl.given)
            return true;
    return false;
}

static bool read_qos(const struct loader *loader)
{
    struct policy *policy = loader->policy;
    const struct config *config = &policy->config;
    if (!config->qos.number) {
        if (any_lane_option(config) || config->qos_policy_file.by_flag)
            NOTE(&policy->notes, "warning: the qos_ options have no effect, since qos is FALSE");
        return true;
    }
    const char *path = find_file(loader, &config->qos_policy_file, "qos-policy.conf");
    return lanes_read(policy->lanes, config, loader->error) &&
           (!path ||
            qos_file_read(&policy->qos, path, &policy->partitions, &policy->notes, loader->error));
}

static bool read_congestion(const struct loader *loader)
{
    struct policy *policy = loader->policy;
    return !policy->config.congestion_control.number ||
           congestion_plan_read(&policy->congestion, &policy->config, loader->error);
}

static bool refuse_prefix_route(void *context, char *line, struct error *error)
{
    (void)context;
    return FAIL(error, ERROR_INPUT, "\"%.60s\": ibweave does not implement routes to other subnets",
                line);
}

static bool read_routes(const struct loader *loader)
{
    struct policy *policy = loader->policy;
    const struct config *config = &policy->config;
    if (!engines_read(&policy->engines, config, &policy->notes, loader->error))
        return false;
    if (policy->engines.from_file &&
        !table_file_read(&policy->engines.tables, note_loaded(policy, config->lfts_file.text),
                         loader->error))
        return false;
    if (config->root_guid_file.given && !policy->engines.uses_roots)
        NOTE(&policy->notes, "root_guid_file is not read, since routing_engine has no use for it");
    else if (config->root_guid_file.given &&
             !roots_read(&policy->engines, note_loaded(policy, config->root_guid_file.text),
                         loader->error))
        return false;
    const char *path = find_file(loader, &config->prefix_routes_file, "prefix-routes.conf");
    return !path || line_read_file(path, true, refuse_prefix_route, NULL, loader->error);
}

static bool read_keys(const struct loader *loader)
{
    struct policy *policy = loader->policy;
    struct config *config = &policy->config;
    struct setting *level = &config->m_key_protection_level;
    const char *path = find_file(loader, &config->secret_file, NULL);
    if (path && !secret_read(&policy->secret, path, loader->error))
        return false;
    if (!config->m_key_per_port.number)
        return true;
    if (!path) {
        error_set(loader->error, ERROR_INPUT, "keys for each port need a secret_file");
        return setting_blame(&config->m_key_per_port, loader->error);
    }
    if (level->number > 1) {
        error_set(loader->error, ERROR_INPUT,
                  "at this level a port hides the GUID that its own key is derived from; "
                  "m_key_per_port needs level 1");
        return setting_blame(level, loader->error);
    }
    /* At level 0 a port shows its key to anybody, which is not what keys for each port are for. */
    if (level->given && !level->number)
        NOTE(&policy->notes, "m_key_per_port raises m_key_protection_level to 1");
    level->number = 1;
    return true;
}

static bool read_allowed_managers(const struct loader *loader)
{
    const struct setting *setting = &loader->policy->config.allowed_sm_guids;
    char *list = alloc_printf("%s", setting->given ? setting->text : "");
    char *rest = list;
    bool valid = true;
    for (const char *word; valid && (word = line_word(&rest, ", \t"));) {
        uint64_t guid;
        valid = word_number(word, 0, UINT64_MAX, &guid, loader->error);
        if (valid && guid)
            ARRAY_PUSH(loader->policy->allowed_managers, guid);
    }
    free(list);
    return valid || setting_blame(setting, loader->error);
}

static bool read_names(const struct loader *loader)
{
    const char *path = find_file(loader, &loader->policy->config.node_name_map_name, NULL);
    return !path || name_map_read(&loader->policy->names, path, loader->error);
}

bool policy_check_loaded_before(const struct policy *policy, const char *path, struct error *error)
{
    FOR_EACH (absent, policy->absent)
        if (strcmp(*absent, path) == 0)
            return FAIL(error, ERROR_INPUT, "%s: it was loaded before, and is missing now", path);
    return true;
}

struct policy *policy_load(const struct policy_source *source, const struct policy *earlier,
                           struct error *error)
{
    static bool (*const readers[])(const struct loader *) = {
        read_config, read_partitions, read_qos,   read_congestion,
        read_routes, read_keys,       read_names, read_allowed_managers,
    };
    struct policy *policy = NEW(struct policy);
    policy->holders = 1;
    bool whole = true;
    for (size_t i = 0; whole && i < COUNT_OF(readers); i++)
        whole = readers[i](&(struct loader){source, policy, error});
    for (uint32_t i = 0; whole && earlier && i < earlier->loaded.count; i++)
        whole = policy_check_loaded_before(policy, earlier->loaded.at[i], error);
    if (!whole) {
        policy_release(policy);
        return NULL;
    }
    policy->partitions_digest = digest_partitions(policy);
    policy->digest = digest_policy(policy);
    return policy;
}

struct policy *policy_defaults(void)
{
    struct error error;
    return policy_load(&(struct policy_source){0}, NULL, &error);
}

unsigned policy_enforcement(const struct policy *policy)
{
    const struct config *config = &policy->config;
    return config->no_partition_enforcement.number ? ENFORCE_OFF
                                                   : (unsigned)config->part_enforce.number;
}

struct policy *policy_hold(struct policy *policy)
{
    policy->holders++;
    return policy;
}

void policy_release(struct policy *policy)
{
    if (!policy || --policy->holders)
        return;
    config_free(&policy->config);
    partitions_free(&policy->partitions);
    qos_policy_free(&policy->qos);
    name_map_free(&policy->names);
    ARRAY_FREE(policy->engines.roots);
    table_file_free(&policy->engines.tables);
    ARRAY_FREE(policy->allowed_managers);
    FOR_EACH (path, policy->loaded)
        free(*path);
    FOR_EACH (path, policy->absent)
        free(*path);
    FOR_EACH (line, policy->notes.lines)
        free(*line);
    ARRAY_FREE(policy->loaded);
    ARRAY_FREE(policy->absent);
    ARRAY_FREE(policy->notes.lines);
    explicit_bzero(policy, sizeof *policy);
    free(policy);
}
