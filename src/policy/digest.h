/* Numbers by which two managers can tell whether their policies differ. They follow the values, so
 * comments, spacing, paths and names do not count, and they are the same on any machine. Keys are
 * left out, since a digest travels in the open. */
#pragma once

#include "policy/policy.h"

uint64_t digest_partitions(const struct policy *policy);
uint64_t digest_policy(const struct policy *policy);
