/* What a sweep found and did, for people and for programs. */
#pragma once

#include "route/quality.h"
#include "sm/sweep.h"

/* Each of these writes members of the open object. The first holds the next two. */
void report_sweep(struct out *out, const struct sweep *sweep);
void report_managers(struct out *out, const struct sweep *sweep);
void report_outcome(struct out *out, const struct sweep *sweep);
void report_rebalance_gain(struct out *out, const struct gain *gain);

/* One line. */
void report_summary(struct buffer *text, const struct sweep *sweep);

const char *sm_state_name(unsigned state);
