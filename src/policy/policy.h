/* Everything that a site has configured, as one value: loaded whole or not at all, never changed
 * afterwards, and shared by counting its holders, from any thread. */
#pragma once

#include <stdatomic.h>

#include "fabric/keyring.h"
#include "fabric/name_map.h"
#include "policy/congestion.h"
#include "policy/engines.h"
#include "policy/lanes.h"
#include "policy/qos.h"

/* All zeros gives the defaults, and opens no file. */
struct policy_source {
    const char *config_file;    /* or NULL */
    const char *default_folder; /* where files that nobody named are looked for; or NULL */
    ARRAY(struct config_override) overrides;
};

struct policy {
    atomic_uint holders;
    struct config config;
    struct partitions partitions; /* open to all, without a file */
    bool has_partition_file;
    struct qos_policy qos;
    struct lanes lanes[LANE_TARGET_COUNT];
    struct congestion_plan congestion;
    struct engines engines;
    struct name_map names;
    struct secret secret;
    ARRAY(uint64_t) allowed_managers; /* counts only if allowed_sm_guids is given */

    /* Of what managers of one fabric must agree on, but for keys; and of its partitions alone. */
    uint64_t digest;
    uint64_t partitions_digest;

    ARRAY(char *) loaded; /* paths */
    ARRAY(char *) absent; /* those of a default name, which did not count as named */
    struct notes notes;
};

/* `earlier` is the policy in force, or NULL: a file that it was loaded from must still be there. */
struct policy *policy_load(const struct policy_source *source, const struct policy *earlier,
                           struct error *error);
struct policy *policy_defaults(void);

/* Fails if the policy went without this file, which was loaded before. */
bool policy_check_loaded_before(const struct policy *policy, const char *path, struct error *error);

/* What switches are to check, as ENFORCE_ bits. */
unsigned policy_enforcement(const struct policy *policy);

/* Whether ports are to be given management keys, or none, and not left with what they have. */
static inline bool policy_sets_keys(const struct policy *policy)
{
    return policy->config.m_key.given || policy->config.m_key_per_port.number;
}

struct policy *policy_hold(struct policy *policy);
/* Takes NULL too. */
void policy_release(struct policy *policy);
