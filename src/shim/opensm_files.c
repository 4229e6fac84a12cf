/* The environment moves OpenSM's cache, but not its log, and not its dumps if opensm.conf names
 * their folder, as every generated one does. Left alone, a rehearsal would write over the real
 * manager's files, or fail for want of permission. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "shim/library.h"

#define REAL_FOLDER "/var/log/"

typedef FILE *opener(const char *path, const char *mode);

static FILE *open_privately(const char *function, const char *path, const char *mode)
{
    opener *real = (opener *)dlsym(RTLD_NEXT, function);
    const char *folder = shim_program_is("opensm") ? getenv("OSM_TMP_DIR") : NULL;
    if (!folder || mode[0] == 'r' || strncmp(path, REAL_FOLDER, strlen(REAL_FOLDER)) != 0)
        return real(path, mode);
    char own[PATH_MAX];
    snprintf(own, sizeof own, "%s%s", folder, strrchr(path, '/'));
    return real(own, mode);
}

/* Named by label, because the headers may make one of these stand for the other. */
opener plain_fopen __asm__("fopen"), large_fopen __asm__("fopen64");

FILE *plain_fopen(const char *path, const char *mode)
{
    return open_privately("fopen", path, mode);
}

FILE *large_fopen(const char *path, const char *mode)
{
    return open_privately("fopen64", path, mode);
}
