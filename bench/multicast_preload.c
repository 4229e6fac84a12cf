/* Preloaded into a manager, it keeps in the file that MULTICAST_CLOCK names how many multicast
 * table blocks have been sent, and the monotonic clock at the last, as two 64-bit numbers. */
#include <dlfcn.h>
#include <fcntl.h>
#include <infiniband/umad.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "base/clock.h"
#include "wire/subnet.h"

static uint64_t *figures;
static __typeof__(umad_send) *send_on;

__attribute__((constructor)) static void map_figures(void)
{
    const char *path = getenv("MULTICAST_CLOCK");
    figures =
        mmap(NULL, 2 * sizeof *figures, PROT_WRITE, MAP_SHARED, open(path ? path : "", O_RDWR), 0);
    send_on = (__typeof__(send_on))dlsym(RTLD_NEXT, "umad_send");
}

__attribute__((visibility("default"))) int umad_send(int portid, int agentid, void *umad,
                                                     int length, int timeout_ms, int retries)
{
    const struct mad *mad = umad_get_mad(umad);
    if (class_is_smp(mad_mgmt_class(mad)) && mad_method(mad) == METHOD_SET &&
        mad_attribute(mad) == ATTR_MULTICAST_TABLE) {
        figures[0]++;
        figures[1] = clock_now();
    }
    return send_on(portid, agentid, umad, length, timeout_ms, retries);
}
