/* What keeps a rehearsal to itself: its private folder, its environment and its processes. */
#pragma once

#include <sys/resource.h>
#include <sys/types.h>

#include "base/error.h"

struct sandbox {
    char *folder;
    char *program;           /* this one */
    rlim_t descriptors;      /* how many this process may now have */
    struct rlimit inherited; /* how many its children get */
};

/* Makes the folder, and changes this process's environment into the one for its children. */
bool sandbox_create(struct sandbox *sandbox, struct error *error);
/* Removes the folder with all that is in it. */
void sandbox_destroy(struct sandbox *sandbox);

/* These return the child's id, or -1. A helper is cut off from the terminal and from SIM_HOST. */
pid_t sandbox_run(const struct sandbox *sandbox, char *const *words);
pid_t sandbox_run_helper(const struct sandbox *sandbox, char *const *words, int output, int log);

/* Signals this process's children. Orphans that the simulation's programs leave become such. */
void sandbox_signal_children(int signal);
