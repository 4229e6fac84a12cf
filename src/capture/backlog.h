/* A queue of records from one thread to another. The first never waits and never makes a system
 * call for a record, and memory is taken only while the second falls behind. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { BACKLOG_CHUNK = 1 << 19, CACHE_LINE = 64 };

struct backlog;

/* It holds at least two chunks, whatever `most_bytes` is. */
struct backlog *backlog_create(size_t most_bytes);
void backlog_destroy(struct backlog *backlog);

/* The first thread. Room for a record, or NULL if the backlog is full; commit shows it. */
void *backlog_reserve(struct backlog *backlog, size_t size);
void backlog_commit(struct backlog *backlog, size_t size);
void backlog_end(struct backlog *backlog);

/* The second. Whole records, its own to change until the next call; 0 bytes if none wait. */
size_t backlog_take(struct backlog *backlog, uint8_t **records);
/* Waits a little for more. False once the first thread has ended it: take the rest. */
bool backlog_wait(struct backlog *backlog);
