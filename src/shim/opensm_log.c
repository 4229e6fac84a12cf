/* OpenSM takes its cache and dump folders from the environment, but not its log. Left alone, a
 * rehearsal would write into the real manager's, or fail for want of permission. */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "shim/library.h"

typedef int log_opener(void *log, int flush, uint8_t flags, const char *path,
                       unsigned long max_size, int append);
log_opener osm_log_init_v2;

int osm_log_init_v2(void *log, int flush, uint8_t flags, const char *path, unsigned long max_size,
                    int append)
{
    static char own[PATH_MAX];
    const char *folder = getenv("OSM_TMP_DIR");
    if (path && folder && strcmp(path, "/var/log/opensm.log") == 0) {
        snprintf(own, sizeof own, "%s/opensm.log", folder);
        path = own;
    }
    log_opener *real = (log_opener *)dlsym(RTLD_NEXT, "osm_log_init_v2");
    return real ? real(log, flush, flags, path, max_size, append) : -1;
}
