/* The log of a program that keeps running: a line an event, with the time, and repeats folded. */
#pragma once

#include <stdio.h>

#include "base/alloc.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/guid_map.h"

/* All zeros writes to standard error. */
struct log {
    FILE *file;
    ARRAY(struct log_entry {
        char *text;
        uint64_t count;
    })
    recent;
    struct guid_map by_text;
    uint64_t period_end;
    uint64_t left_out;
};

/* Appends to a file from now on. Call it again once that has been rotated. */
bool log_open(struct log *log, const char *path, struct error *error);
void log_close(struct log *log);

/* `log` is a struct log. */
void log_line(void *log, const char *text);

/* Tells of the repeats when their time has come. Returns when
 * to call again, unless a line comes first. */
uint64_t log_run(struct log *log, uint64_t now);
