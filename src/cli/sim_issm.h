/* The issm device of a simulated port: a file that shows IsSM while a program has it open, and that
 * only one can open at a time. */
#pragma once

#include "cli/loop.h"
#include "sim/sim.h"

struct issm;

/* `changed` is called after IsSM has come or gone by itself. */
struct issm *issm_create(struct sim *sim, struct loop *loop, const char *folder,
                         void (*changed)(void *context), void *context);
void issm_destroy(struct issm *issm);

/* NULL, with errno, on failure. */
const char *issm_path(struct issm *issm, uint32_t port);

/* Takes note of every open and close so far. */
void issm_catch_up(struct issm *issm);
