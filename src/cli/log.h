/* The log of a program that keeps running: a line an event, with the time, and repeats folded. */
#pragma once

#include "base/alloc.h"
#include "base/clock.h"
#include "base/guid_map.h"

/* All zeros is an empty one. */
struct log {
    ARRAY(struct log_entry {
        char *text;
        uint64_t count;
    })
    recent;
    struct guid_map by_text;
    uint64_t period_end;
    uint64_t left_out;
};

/* Writes to standard error. `log` is a struct log. */
void log_line(void *log, const char *text);

/* Tells of the repeats when their time has come, or with NEVER at once and for good. Returns when
 * to call again, unless a line comes first. */
uint64_t log_run(struct log *log, uint64_t now);
