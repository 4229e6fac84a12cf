/* A line of the QoS policy's short form: "PROTOCOL[, CRITERION VALUES] : SL". */
#pragma once

#include "policy/qos.h"

/* Fills the rule, and adds its level and any port group to the policy. The rule of the "default"
 * line has no criterion. The rule is to be freed either way. */
bool qos_ulp_read(struct qos_policy *qos, char *line, struct qos_rule *rule, bool *is_default,
                  struct error *error);
