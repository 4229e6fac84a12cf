/* Spreads independent jobs over threads. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { PARALLEL_MAX_THREADS = 16 };

/* The number of threads to use: `wanted`, or one a core for 0, within the limit. */
unsigned parallel_threads(unsigned wanted);

/* Calls `run` once for each job below `jobs`, and returns when all are done. Calls that overlap in
 * time differ in `worker`, which is below parallel_threads(threads). */
void parallel_for(unsigned threads, uint32_t jobs,
                  void (*run)(void *context, uint32_t job, unsigned worker), void *context);

/* Faults in fresh memory. Threads that first meet in one huge page would each clear a copy of it.
 */
void parallel_touch(unsigned threads, uint8_t *pages, size_t size);
