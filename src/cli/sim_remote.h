/* How a command inside a simulation asks the simulator that runs it. */
#pragma once

#include "base/error.h"

/* Prints the simulator's answer, and returns the exit status. */
int sim_remote_fault(const char *const *words, unsigned count, bool json);

enum { WATCH_NAME_SIZE = 1024 };

/* Returns a socket that brings what cli/sim_watch.h describes, and the port's name; or -1. */
int sim_remote_watch(const char *port, unsigned wishes, char name[WATCH_NAME_SIZE],
                     struct error *error);
