/* OpenSM's QoS policy file, in its full form and its short one (qos-ulps). */
#pragma once

#include "policy/config.h"
#include "policy/qos.h"

/* The policy is to be freed either way. */
bool qos_file_read(struct qos_policy *qos, const char *path, const struct partitions *partitions,
                   struct notes *notes, struct error *error);
