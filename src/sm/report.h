/* Tells what a sweep found, proved and wrote. */
#pragma once

#include "base/buffer.h"
#include "sm/sweep.h"

/* Adds members to the object that is open. */
void report_sweep(struct out *out, const struct sweep *sweep);

/* The result in one sentence. */
void report_summary(struct buffer *text, const struct sweep *sweep);

/* Logs what is new since the sweep before, which may be NULL. False if nothing is. */
bool report_to_log(const struct sweep *sweep, const struct sweep *before);
