/* Everything that a site has configured, as one value: loaded whole or not at all, never changed
 * afterwards, and shared by counting its holders, from any thread. */
#pragma once

#include <stdatomic.h>

#include "policy/config.h"
#include "policy/qos.h"

/* An option as a flag gives it, which overrules the file. */
struct policy_override {
    const char *name;
    const char *value;
    const char *origin;
};

/* All zeros gives the defaults, and opens no file. */
struct policy_source {
    const char *config_file;    /* or NULL */
    const char *default_folder; /* where files that nobody named are looked for; or NULL */
    ARRAY(struct policy_override) overrides;
};

struct policy {
    atomic_uint holders;
    struct config config;
    struct partitions partitions; /* open to all, without a file */
    struct qos_policy qos;
    uint64_t digest; /* of all that managers of one fabric must agree on, but for keys */
};

/* `earlier` is the policy in force, or NULL: a file that it was loaded from must still be there. */
struct policy *policy_load(const struct policy_source *source, const struct policy *earlier,
                           struct error *error);
struct policy *policy_defaults(void);

struct policy *policy_hold(struct policy *policy);
/* Takes NULL too. */
void policy_release(struct policy *policy);
