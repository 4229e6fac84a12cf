/* The policy in force, and the management keys that it has given out. */
#pragma once

#include "sm/election.h"
#include "sm/options.h"

struct steward {
    const struct manager_options *options;
    struct policy *policy;
    struct keyring keys;
    struct keyring opensm_keys;
    bool keys_unsaved;

    bool has_led; /* has planned the partitions since it last became master */
    uint64_t leases_renewed_at;
};

/* Reads the stored keys. Close it either way. It must not move. */
bool steward_open(struct steward *steward, const struct manager_options *options,
                  struct error *error);
void steward_close(struct steward *steward);

/* Reads the files again. If anything is wrong with them, the policy in force stays whole. */
bool steward_reload(struct steward *steward, struct error *error);
void steward_revert(struct steward *steward, struct policy *policy);

/* They point into the policy. */
struct election_rules steward_election_rules(const struct policy *policy);

/* How often every port must hear from the manager to keep its key hidden; NEVER without a lease. */
uint64_t steward_lease_interval(const struct policy *policy);
/* How often every switch is checked, or NEVER. */
uint64_t steward_check_interval(const struct policy *policy);

/* Does nothing without a store, or with nothing new. */
bool steward_store_keys(struct steward *steward, struct error *error);
