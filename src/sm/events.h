/* What the log says of sweeps and traps. */
#pragma once

#include "sm/sweep.h"
#include "wire/notice.h"

/* Logs what differs from the sweep before, which may be NULL. False if nothing does. */
bool log_sweep(const struct sweep *sweep, const struct sweep *before);

/* For a trap that tells of errors or of a wrong key. */
void log_trap(const struct sweep *sweep, const struct notice *notice);
