/* The multicast groups of partitions.conf, and the flags that describe them. */
#pragma once

#include "base/error.h"
#include "policy/partitions.h"

struct group_flags {
    uint64_t mtu, rate, sl, q_key, tclass, flow_label;
    unsigned scopes; /* a bit each; none for the link's */
};

struct group_flags group_flags_default(void);
bool group_flags_take(struct group_flags *flags, const char *name, const char *value,
                      struct error *error);

/* Makes the address of an IP group name its partition, whose flags it must agree with. */
bool group_address_read(struct gid *mgid, const char *text, uint16_t key,
                        const struct group_flags *flags, const struct group_flags *of_partition,
                        struct error *error);

/* Adds the group once for each scope. Of two with one address, the first holds. */
bool preset_groups_add(struct partitions *partitions, struct gid mgid, uint16_t key,
                       const struct group_flags *flags, struct error *error);
