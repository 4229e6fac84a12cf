/* How a command inside a simulation asks the simulator that runs it. */
#pragma once

#include <stdbool.h>

/* Prints the simulator's answer, and returns the exit status. */
int sim_remote_fault(const char *const *words, unsigned count, bool json);
