#include "capture/libpcap.h"

#include <dlfcn.h>

#define FIND(name) &&(libpcap->name = dlsym(library, "pcap_" #name))

bool libpcap_load(struct libpcap *libpcap, struct error *error)
{
    void *library = dlopen(PCAP_SONAME, RTLD_LAZY);
    return (library LIBPCAP_FUNCTIONS(FIND)) ||
           FAIL(error, ERROR_FAULT, "captures need libpcap: %s", dlerror());
}
