/* Faults as people type them: cut leaf03:8. docs/faults.md has every verb. */
#pragma once

#include "base/buffer.h"
#include "base/out.h"
#include "sim/sim.h"

enum { FAULT_MAX_WORDS = 64, FAULT_MAX_LINE = 4096 };

/* Carries out one fault and reports what came of it as one value. `out` may be NULL.
 * Words that are refused change nothing and report nothing. */
bool sim_fault(struct sim *sim, const char *const *words, unsigned count, struct out *out,
               struct error *error);

/* The same for a line, which is split at spaces outside of quotes. */
bool sim_fault_line(struct sim *sim, const char *line, struct out *out, struct error *error);

/* Adds a line for each verb. */
void sim_fault_help(struct buffer *text);

/* A time such as 250ms, 1.5s or 2m, of at most a day. A bare number is seconds. */
bool sim_parse_time(const char *text, uint64_t *time, struct error *error);
/* From 0 to 100, with or without the sign. */
bool sim_parse_percent(const char *text, double *percent, struct error *error);
