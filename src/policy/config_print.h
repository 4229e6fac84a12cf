/* The configuration in force, for `sm --print-config`. Keys are never shown. */
#pragma once

#include "base/buffer.h"
#include "base/out.h"
#include "policy/config.h"

/* In the form of opensm.conf, where what was not given is a comment. */
void config_format(const struct config *config, struct buffer *text);
void config_out(struct out *out, const struct config *config);
